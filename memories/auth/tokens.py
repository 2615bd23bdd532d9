"""Bearer tokens for REST and `/mcp`."""

import datetime as dt
import hashlib
import logging
import re
import secrets
from collections.abc import Collection, Iterable
from contextlib import suppress

from django.contrib.auth.models import User
from django.db import Error as DatabaseError
from django.db.models import F
from django.utils import timezone

from memories.auth import accounts
from memories.errors import InvalidInput
from memories.models import SCOPES, Token
from memories.rules import validation
from memories.sql import audit
from memories.sql.database import Database
from memories.types import Actor

logger = logging.getLogger(__name__)

PREFIX = "aimem_"
NAME_CHARACTERS = 100
MOST_DAYS = 3650
LAST_USE_PRECISION = dt.timedelta(minutes=1)
REFUSAL = (
    "Send a valid token as `Authorization: Bearer TOKEN`. This one is missing, unknown, expired "
    "or revoked, or its user is deactivated or has lost their group. "
    "Make one in the admin or with `aimemory create_token`."
)
_SERVER = Actor(name="AI Memory", door="server")


def create(
    database: Database,
    actor: Actor,
    user: User,
    scope: str,
    projects: Iterable[str] = (),
    name: str = "",
    days: int | None = None,
) -> tuple[Token, str]:
    """The token, and its secret, which cannot be had again. The caller decides who may ask."""
    if not user.is_active:
        raise InvalidInput(
            f"The user `{user.username}` is deactivated. Activate them in the admin first.", "user"
        )
    secret = PREFIX + secrets.token_hex(24)
    token = Token(
        user=user,
        name=validation.line(name, "name", NAME_CHARACTERS),
        scope=validation.one_of(scope, "scope", SCOPES),
        projects=sorted({validation.project(project) for project in projects}),
        digest=_digest(secret),
        prefix=secret[: len(PREFIX) + 6],
        expires_at=expiry(days),
    )
    with database.selected():
        token.user_scope = accounts.scope_of(user) or ""
        token.save()
    _audit(database, actor, "create_token", token)
    return token, secret


def exceeds_user(token: Token) -> bool:
    """Whether it can do more than its user's login. An account with no password has none."""
    is_person = token.user_scope or token.user.has_usable_password()
    return bool(is_person) and not accounts.includes(token.user_scope or None, token.scope)


def expiry(days: int | None) -> dt.datetime | None:
    if days is not None and not 1 <= days <= MOST_DAYS:
        raise InvalidInput(f"A token can last from 1 to {MOST_DAYS} days, or for ever.", "days")
    return None if days is None else timezone.now() + dt.timedelta(days=days)


def named_projects(lines: Iterable[str], known: Collection[str]) -> list[str]:
    """Commas and semicolons separate names, unless a known project has one in its own."""
    names: list[str] = []
    for line in lines:
        parts = [part for part in re.split("[,;]", line) if part.strip()]
        is_one = not parts or line.strip().lower() in known
        names += map(validation.project, [line] if is_one else parts)
    return list(dict.fromkeys(names))


def follow_rights(database: Database, actor: Actor, user: User) -> list[Token]:
    """Narrow or revoke the tokens of a user who has lost rights. Returns those tokens.

    Only a loss counts: a token may have been made wider than its user's group on purpose.
    """
    changed = []
    with database.selected():
        scope = accounts.scope_of(user)
        live = Token.objects.filter(user=user, revoked_at=None).select_related("user")
        for token in live:
            has_shrunk = token.user_scope and not accounts.includes(scope, token.user_scope)
            if not user.is_active or (has_shrunk and scope is None):
                revoke(database, actor, token)
                changed.append(token)
            elif has_shrunk and scope and not accounts.includes(scope, token.scope):
                token.scope = scope
                token.save(update_fields=["scope"])
                _audit(database, actor, "narrow_token", token)
                changed.append(token)
        with suppress(DatabaseError):  # A full disk should not stop reads; the next use retries.
            live.update(user_scope=scope or "")
    return changed


def revoke(database: Database, actor: Actor, token: Token) -> None:
    now = timezone.now()
    with database.selected():
        revoked = Token.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=now)
    if revoked:
        token.revoked_at = now
        _audit(database, actor, "revoke_token", token)


def from_header(database: Database, authorization: str) -> Token | None:
    scheme, _, secret = authorization.strip().partition(" ")
    return authenticate(database, secret.strip()) if scheme.lower() == "bearer" else None


def authenticate(database: Database, secret: str) -> Token | None:
    """The token, if it works. Never cached: a revocation holds at once, on every server."""
    if not (secret.startswith(PREFIX) and secret.isascii()):
        return None
    database.ensure()
    found = Token.objects.filter(digest=_digest(secret), revoked_at=None).select_related("user")
    with database.selected():
        by_group = list(found.annotate(group=F("user__groups__name")))
        if not by_group:
            return None
        token: Token | None = by_group[0]
        user, groups = by_group[0].user, [row.group for row in by_group]
        # The account may have been changed straight in the database.
        if (accounts.scope_with(user, groups) or "") != by_group[0].user_scope:
            follow_rights(database, _SERVER, user)
            token = found.first()
    if token is None or token.expired or not token.user.is_active:
        return None
    now = timezone.now()
    if token.last_used_at is None or now - token.last_used_at >= LAST_USE_PRECISION:
        try:
            Token.objects.filter(pk=token.pk).update(last_used_at=now)
        except DatabaseError as error:  # A full disk should not stop reads.
            logger.warning("The last use of token %s was not recorded: %s", token, error)
    return token


def actor_for(token: Token, door: str) -> Actor:
    return accounts.actor_for(token.user, door, scope=token.scope, projects=token.projects)


def _digest(secret: str) -> str:
    """192 random bits need no slow hash, and no key that a restored backup would lack."""
    return hashlib.sha256(secret.encode("ascii")).hexdigest()


def _audit(database: Database, actor: Actor, action: str, token: Token) -> None:
    """The entry names no project: a token bound to one of them must not learn the others."""
    detail = f"{token} ({token.scope}) of {token.user.username}"
    audit.record(database, actor, action, detail=detail)
