"""Which failed logins lock whom."""

import datetime as dt
import math

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from memories.models import FAILED, LIFTED, LoginAttempt

WINDOW = dt.timedelta(minutes=15)
# The first is low and the others high, so that a stranger cannot easily lock a colleague out.
MOST_FAILURES = {("account", "address"): 10, ("address",): 50, ("account",): 100}


def account_digest(username: str) -> str:
    name = User.normalize_username(username.strip())
    return salted_hmac("aimemory.login", name, algorithm="sha256").hexdigest()


def recent() -> QuerySet[LoginAttempt]:
    return LoginAttempt.objects.filter(time__gt=timezone.now() - WINDOW)


def attempts_of(user: User) -> QuerySet[LoginAttempt]:
    """Its recent logins that failed or were refused."""
    return recent().filter(account=account_digest(user.username)).exclude(outcome=LIFTED)


def seconds_to_wait(account: str, address: str) -> int:
    who, now = {"account": account, "address": address}, timezone.now()
    failures = recent().filter(outcome=FAILED).order_by("-time")
    if lifted := recent().filter(account=account, outcome=LIFTED).first():
        failures = failures.filter(time__gt=lifted.time)
    ends = [
        failure.time + WINDOW
        for fields, most in MOST_FAILURES.items()
        for failure in failures.filter(**{field: who[field] for field in fields})[most - 1 : most]
    ]
    return math.ceil((max([now, *ends]) - now).total_seconds())


def is_locked(user: User) -> bool:
    """At any address from which it has tried to log in."""
    tried = attempts_of(user).values_list("account", "address").distinct()
    return any(seconds_to_wait(*who) for who in tried)
