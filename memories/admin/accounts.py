"""What the site's own account pages share with those of the administrators."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.admin.forms import AdminAuthenticationForm
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from memories.admin import access
from memories.auth import changes
from memories.runtime.workspace import workspace_of

_NARROWED = _("The token %(token)s now has the scope “%(scope)s”.")


class LoginForm(AdminAuthenticationForm):
    def confirm_login_allowed(self, user: Any) -> None:
        """It is asked only after the right password, so Django's "wrong password" would mislead."""
        if not user.is_staff:
            raise forms.ValidationError(
                _("This account may not log in. Ask an administrator to tick its “Staff status”.")
            )
        super().confirm_login_allowed(user)


def watched(request: HttpRequest, username: str, view: Callable[[], Any]) -> HttpResponse:
    """Run a view that may change this account, and say what became of its tokens."""
    response: HttpResponse
    if request.method != "POST" or not username.isprintable():
        response = view()
        return response
    database, actor = workspace_of(request).database, access.reader(request)
    with changes.watching(database, actor, username) as changed:
        response = view()
    for token in changed:
        text = _("The token %(token)s is revoked.") if token.revoked_at else _NARROWED
        messages.warning(request, text % {"token": token, "scope": token.scope})
    return response
