"""Failed logins, as an account's administrator sees them."""

import datetime as dt

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from memories.models import LoginAttempt

WINDOW = dt.timedelta(minutes=15)


def account_digest(username: str) -> str:
    name = User.normalize_username(username.strip())
    return salted_hmac("aimemory.login", name, algorithm="sha256").hexdigest()


def failures_of(user: User) -> QuerySet[LoginAttempt]:
    """Those that still count. Deleting them lifts the account's lock."""
    recent = LoginAttempt.objects.filter(time__gt=timezone.now() - WINDOW)
    return recent.filter(account=account_digest(user.username))
