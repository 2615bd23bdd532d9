"""Web accounts: what each may do, and who it is to the memories."""

import itertools
import re
import secrets
from collections.abc import Collection, Iterable
from dataclasses import replace

from django.contrib.auth.models import AbstractBaseUser, AnonymousUser, User
from django.core.exceptions import ValidationError
from django.utils import timezone

from memories import git
from memories.config import Config
from memories.errors import InvalidInput, NotFound
from memories.models import READ, REVIEW, SCOPES, WRITE
from memories.sql import audit
from memories.sql.database import Database
from memories.types import Actor

GROUP_SCOPES = {"readers": READ, "writers": WRITE, "reviewers": REVIEW}
FIRST_USERNAME = "admin"


def includes(scope: str | None, needed: str) -> bool:
    return scope is not None and SCOPES.index(scope) >= SCOPES.index(needed)


def scope_of(user: AbstractBaseUser | AnonymousUser) -> str | None:
    """What a logged-in user may do: the widest of their groups. Superusers may review."""
    if not isinstance(user, User):
        return None
    return scope_with(user, user.groups.values_list("name", flat=True))


def scope_with(user: User, groups: Iterable[str | None]) -> str | None:
    if not user.is_active:
        return None
    if user.is_superuser:
        return REVIEW
    scopes = (GROUP_SCOPES[name] for name in groups if name in GROUP_SCOPES)
    return max(scopes, key=SCOPES.index, default=None)


def first_administrator() -> User | None:
    return User.objects.filter(is_superuser=True).order_by("pk").first()


def actor_for(
    user: User, door: str, *, scope: str | None = None, projects: Collection[str] = ()
) -> Actor:
    """A token gives its own scope and projects; a login has the user's scope, everywhere."""
    return Actor(
        name=user.username,
        door=door,
        owner=user.username,
        owns_local=user.is_superuser and user == first_administrator(),
        superuser=user.is_superuser,
        projects=frozenset(projects) or None,
        can_write=includes(scope or scope_of(user), WRITE),
        zone=timezone.get_current_timezone(),  # In the admin, the browser's.
    )


def actor_for_login(config: Config, user: User, door: str, scope: str | None) -> Actor:
    """Every clone has an "admin", so that login acts under the git name of whoever runs it."""
    actor = actor_for(user, door, scope=scope)
    is_default = actor.owns_local and re.fullmatch(rf"{FIRST_USERNAME}\d*", user.username)
    if is_default and git.git_dir(config.workspace) and not config.on_s3:
        return replace(actor, name=config.author)
    return actor


def named(database: Database, username: str) -> User:
    with database.use():
        user = User.objects.filter(username=_username(username)).first()
    if user is None:
        raise NotFound(
            f"There is no user `{username}`. Add them in the admin or with `createsuperuser`, "
            "or pass --create-user for an account that only uses tokens."
        )
    return user


def for_tokens(database: Database, actor: Actor, username: str) -> User:
    """The user with this name. A new one cannot log in until given a password and a group."""
    with database.use():
        user, created = User.objects.get_or_create(
            username=_username(username), defaults={"password": "!", "is_staff": True}
        )
    if created:
        audit.record(database, actor, "create_user", detail=user.username)
    return user


def create_first_administrator(database: Database, actor: Actor) -> tuple[User, str] | None:
    """The new account and its random password, or None if there is an administrator."""
    with database.use():
        if first_administrator():
            return None
        with database.write_lock.held():  # Two servers may be starting together.
            if first_administrator():
                return None
            password = re.sub("[_-]", "x", secrets.token_urlsafe(15))  # One word, to double-click.
            # An account that already has the name must not be promoted for it.
            names = (f"{FIRST_USERNAME}{n if n > 1 else ''}" for n in itertools.count(1))
            free = next(name for name in names if not User.objects.filter(username=name).exists())
            user = User.objects.create_superuser(free, password=password)
    audit.record(database, actor, "create_user", detail=f"{user.username}, the first administrator")
    return user, password


def _username(value: str) -> str:
    name = User.normalize_username(value.strip())
    try:
        User._meta.get_field("username").clean(name, None)
    except ValidationError:
        raise InvalidInput(
            "`user` must be 1 to 150 letters, digits and the characters @ . + - _", "user"
        ) from None
    return name
