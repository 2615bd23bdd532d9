"""Bearer tokens for REST and `/mcp`."""

import datetime as dt
import hashlib
import logging
import secrets
from collections.abc import Iterable

from django.contrib.auth.models import User
from django.db import Error as DatabaseError
from django.utils import timezone

from memories.auth import accounts
from memories.errors import InvalidInput
from memories.models import Token
from memories.models.access import SCOPES
from memories.rules import validation
from memories.sql import audit
from memories.sql.database import Database
from memories.types import Actor

logger = logging.getLogger(__name__)

PREFIX = "aimem_"
NAME_CHARACTERS = 100
LAST_USE_PRECISION = dt.timedelta(minutes=1)
REFUSAL = (
    "Send a valid token as `Authorization: Bearer TOKEN`. This one is missing, unknown or "
    "revoked, or its user is deactivated. Make one in the admin or with `aimemory create_token`."
)


def create(
    database: Database,
    actor: Actor,
    user: User,
    scope: str,
    projects: Iterable[str] = (),
    name: str = "",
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
    )
    with database.selected():
        token.save()
    _audit(database, actor, "create_token", token)
    return token, secret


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
    working = Token.objects.filter(revoked_at=None, user__is_active=True).select_related("user")
    with database.selected():
        token = working.filter(digest=_digest(secret)).first()
    if token:
        _note_use(token)
    return token


def actor_for(token: Token, door: str) -> Actor:
    return accounts.actor_for(token.user, door, scope=token.scope, projects=token.projects)


def _digest(secret: str) -> str:
    """192 random bits need no slow hash, and no key that a restored backup would lack."""
    return hashlib.sha256(secret.encode("ascii")).hexdigest()


def _note_use(token: Token) -> None:
    now = timezone.now()
    if token.last_used_at is None or now - token.last_used_at >= LAST_USE_PRECISION:
        try:
            Token.objects.filter(pk=token.pk).update(last_used_at=now)
        except DatabaseError as error:  # A full disk should not stop reads.
            logger.warning("The last use of token %s was not recorded: %s", token, error)


def _audit(database: Database, actor: Actor, action: str, token: Token) -> None:
    """The entry names no project: a token bound to one of them must not learn the others."""
    audit.record(
        database, actor, action, detail=f"{token} ({token.scope}) of {token.user.username}"
    )
