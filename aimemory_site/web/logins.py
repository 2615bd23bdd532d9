"""Limits failed logins. A refusal comes before the password is hashed, so it is quick."""

import math
from collections.abc import Callable
from typing import Any

from django.contrib.auth.models import User
from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from aimemory_site.web import failures
from memories.auth import lockout
from memories.errors import Unavailable
from memories.models import REFUSED, LoginAttempt
from memories.runtime.workspace import workspace_of


class LoginLimit(MiddlewareMixin):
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
    username = request.POST.get("username", "").strip()
    who = {
        "account": lockout.account_digest(username),
        "address": request.META.get("REMOTE_ADDR", "")[:64],
    }
    now = timezone.now()
    if seconds := lockout.seconds_to_wait(**who):
        # Noted once, so that the list of users shows a bystander as locked.
        is_known = username.isprintable() and User.objects.filter(username=username).exists()
        if is_known and not lockout.recent().filter(**who).exists():
            LoginAttempt.objects.create(**who, time=now, outcome=REFUSED)
        return _refusal(request, seconds)
    LoginAttempt.objects.filter(time__lte=now - lockout.WINDOW).delete()
    LoginAttempt.objects.create(**who, time=now)  # Beforehand, so that parallel guesses count.
    response = attempt()
    if response.status_code == 302:
        LoginAttempt.objects.filter(**who).delete()
        SessionStore.clear_expired()
    return response


def _refusal(request: HttpRequest, seconds: int) -> HttpResponse:
    minutes = math.ceil(seconds / 60)
    message = ngettext("Try again in %d minute.", "Try again in %d minutes.", minutes) % minutes
    response = failures.respond(request, 429, _("Too many failed logins"), message)
    response["Retry-After"] = seconds
    return response
