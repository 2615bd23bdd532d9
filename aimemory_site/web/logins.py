"""Limits failed logins. A refusal comes before the password is hashed, so it is quick."""

import datetime as dt
import math
from collections.abc import Callable
from typing import Any

from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from aimemory_site.web import failures
from memories.auth.lockout import WINDOW, account_digest
from memories.errors import Unavailable
from memories.models import LoginAttempt
from memories.runtime.workspace import workspace_of

# The first is low and the others high, so that a stranger cannot easily lock a colleague out.
MOST_FAILURES = {("account", "address"): 10, ("address",): 50, ("account",): 100}


class LoginLimit:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        return self.get_response(request)

    def process_view(
        self, request: HttpRequest, view: Callable[..., HttpResponse], args: Any, kwargs: Any
    ) -> HttpResponse | None:
        match = request.resolver_match
        if request.method != "POST" or not match or match.view_name != "admin:login":
            return None
        try:
            with workspace_of(request).database.selected():
                return _log_in(request, lambda: view(request, *args, **kwargs))
        except Unavailable as error:
            return failures.unavailable(request, error)


def _log_in(request: HttpRequest, attempt: Callable[[], HttpResponse]) -> HttpResponse:
    who = {
        "account": account_digest(request.POST.get("username", "")),
        "address": request.META.get("REMOTE_ADDR", "")[:64],
    }
    now = timezone.now()
    if seconds := _seconds_to_wait(who, now):
        return _refusal(request, seconds)
    LoginAttempt.objects.filter(time__lte=now - WINDOW).delete()
    LoginAttempt.objects.create(**who, time=now)  # Beforehand, so that parallel guesses count.
    response = attempt()
    if response.status_code == 302:
        LoginAttempt.objects.filter(**who).delete()
        SessionStore.clear_expired()
    return response


def _seconds_to_wait(who: dict[str, str], now: dt.datetime) -> int:
    times = LoginAttempt.objects.order_by("-time").values_list("time", flat=True)
    ends = [
        time + WINDOW
        for fields, most in MOST_FAILURES.items()
        for time in times.filter(**{field: who[field] for field in fields})[most - 1 : most]
    ]
    return math.ceil((max([now, *ends]) - now).total_seconds())


def _refusal(request: HttpRequest, seconds: int) -> HttpResponse:
    minutes = math.ceil(seconds / 60)
    message = ngettext("Try again in %d minute.", "Try again in %d minutes.", minutes) % minutes
    response = failures.respond(request, 429, _("Too many failed logins"), message)
    response["Retry-After"] = seconds
    return response
