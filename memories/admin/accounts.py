"""What the site's own account pages share with those of the administrators."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.admin.forms import AdminAuthenticationForm
from django.http import HttpRequest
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


@contextmanager
def watched(request: HttpRequest, username: str) -> Iterator[None]:
    """Put it round a view that may change this account. It says what became of the tokens."""
    if request.method != "POST" or not username.isprintable():
        yield
        return
    database, actor = workspace_of(request).database, access.of(request).actor
    with changes.watching(database, actor, username) as changed:
        yield
    for token in changed:
        text = _("The token %(token)s is revoked.") if token.revoked_at else _NARROWED
        messages.warning(request, text % {"token": token, "scope": token.scope})
