"""The admin site: its own pages, who may enter, and what a refusal looks like."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial, wraps
from typing import Any, cast
from urllib.parse import urlsplit

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.forms import AdminAuthenticationForm
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import BadRequest, PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, URLResolver, path, re_path, reverse
from django.utils.translation import gettext_lazy as _
from django.views.i18n import set_language

from memories.admin import access, figures, pages, queue, resending
from memories.auth import accounts, changes
from memories.errors import Forbidden, NotFound
from memories.runtime.workspace import workspace_of

_NARROWED = _("The token %(token)s now has the scope “%(scope)s”.")
_PROBLEMS = {
    400: (
        _("That request was incomplete"),
        _("Nothing was changed. Reload the page and try again."),
    ),
    403: (_("Your account cannot do that"), _("An administrator can put you in a group that can.")),
    404: (_("There is nothing here"), _("It may have been erased, or the address may be wrong.")),
}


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


class MemorySite(admin.AdminSite):
    site_header = site_title = "AI Memory"
    site_url = None
    enable_nav_sidebar = False
    login_form = LoginForm

    def __init__(self, name: str = "admin") -> None:
        super().__init__(name)
        # Apps that this one may not import add their pages, and what the frame shows of them.
        self.pages: dict[str, tuple[str, Callable[..., HttpResponse]]] = {}  # Address and view.
        self.extras: dict[str, Callable[[Any], object]] = {"waiting_count": queue.count_waiting}

    def has_permission(self, request: HttpRequest) -> bool:
        return super().has_permission(request) and accounts.scope_of(request.user) is not None

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        context = super().each_context(request)
        if context["has_permission"]:
            context |= {"access": access.of(request), "here": request.get_full_path()}
            context |= {name: cache(partial(get, request)) for name, get in self.extras.items()}
        return context

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        return []  # The navigation is in the order of the work, not by app.

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        @wraps(view)
        def explained(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
            try:
                access.of(request)  # Sets `request.auth`, for every page.
                return resending.once(request, lambda: view(request, *args, **kwargs))
            except BadRequest:
                status = 400
            except (PermissionDenied, Forbidden):
                status = 403
            except (Http404, NotFound):
                status = 404
            title, advice = _PROBLEMS[status]
            context = {"title": title, "advice": advice}
            return pages.render(request, "admin/problem.html", context, status)

        guarded = super().admin_view(explained, cacheable)

        @wraps(guarded)
        def entered(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
            came_from = urlsplit(request.headers.get("Referer", ""))
            is_ours = came_from.netloc == request.get_host() and came_from.path != request.path
            if request.method == "POST" and is_ours and not self.has_permission(request):
                # The login leads back to the form's page, since its action may take only POST.
                page = came_from._replace(scheme="", netloc="").geturl()
                return redirect_to_login(page, reverse("admin:login"))
            return guarded(request, *args, **kwargs)

        return entered

    def index(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return figures.home_page(cast(access.Request, request))

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> Any:
        with watched(request, request.user.get_username()):
            return super().password_change(request, extra_context)

    def app_index(self, request: HttpRequest, app_label: str, extra_context: Any = None) -> Any:
        return redirect("admin:index")

    def get_urls(self) -> list[URLResolver | URLPattern]:
        ours = [path(at, self.admin_view(view), name=key) for key, (at, view) in self.pages.items()]
        ours.append(re_path("^(memories|sync)/$", self.admin_view(self.app_index)))
        return [path("language/", set_language, name="language"), *ours, *super().get_urls()]
