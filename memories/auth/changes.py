"""What follows any change of an account: its audit entries, and its tokens, logins and lock."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.utils import timezone

from memories.auth import lockout, tokens
from memories.models import LIFTED, LoginAttempt, Token
from memories.sql import audit
from memories.sql.database import Database
from memories.types import Actor


@contextmanager
def watching(database: Database, actor: Actor, username: str) -> Iterator[list[Token]]:
    """Put it round whatever may change or add this account.

    Afterwards, the list holds the tokens that were narrowed or revoked.
    """
    changed: list[Token] = []
    with database.use():
        if before := _account(username):
            changed += tokens.follow_rights(database, actor, before)
    yield changed
    with database.use():
        after = _account(username)
        if before and after:
            _follow(database, actor, before, after)
            changed += tokens.follow_rights(database, actor, after)
        elif after:
            record_new(database, actor, after)


def record_new(database: Database, actor: Actor, user: User) -> None:
    rights = [*_groups(user), *(["superuser"] if user.is_superuser else [])]
    detail = f"{user.username} ({', '.join(rights)})" if rights else user.username
    audit.record(database, actor, "create_user", detail=detail)


def unlock(database: Database, actor: Actor, user: User) -> None:
    """No failure so far counts against it, while they still do against others at its address."""
    with database.use():
        had_attempts = lockout.attempts_of(user).exists()
        account = lockout.account_digest(user.username)
        LoginAttempt.objects.filter(account=account).delete()
        LoginAttempt.objects.create(account=account, outcome=LIFTED, time=timezone.now())
    if had_attempts:
        audit.record(database, actor, "unlock_user", detail=user.username)


def _account(username: str) -> User | None:
    return User.objects.filter(username=username).prefetch_related("groups").first()


def _groups(user: User) -> list[str]:
    return sorted(group.name for group in user.groups.all())


def _follow(database: Database, actor: Actor, before: User, after: User) -> None:
    def record(action: str, what: str = "") -> None:
        detail = f"{after.username}: {what}" if what else after.username
        audit.record(database, actor, action, detail=detail)

    if _groups(before) != _groups(after):
        old, new = (", ".join(_groups(user)) or "∅" for user in (before, after))
        record("change_groups", f"{old} → {new}")
    if before.is_staff != after.is_staff:
        record("grant_staff" if after.is_staff else "remove_staff")
    if before.is_superuser != after.is_superuser:
        record("grant_superuser" if after.is_superuser else "remove_superuser")
    if before.email != after.email:
        record("change_email")
    if before.is_active != after.is_active:
        record("activate_user" if after.is_active else "deactivate_user")
    if before.password != after.password:
        record("change_password")
        unlock(database, actor, after)
    # On the way back too, since an old database may keep the logins of those shut out.
    if (before.is_active, before.is_staff) != (after.is_active, after.is_staff):
        for session in Session.objects.all():
            if session.get_decoded().get(SESSION_KEY) == str(after.pk):
                session.delete()
