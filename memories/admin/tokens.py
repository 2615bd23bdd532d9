"""API tokens. A superuser manages everybody's; others manage their own, within their own scope."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.admin.views.main import ChangeList
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, reverse
from django.utils.decorators import method_decorator
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from memories.admin import access, labels, pages, resending
from memories.admin.forms import ExplainedForm
from memories.admin.lists import Listing
from memories.auth import accounts, tokens
from memories.errors import InvalidInput
from memories.models import Token
from memories.models.access import SCOPES
from memories.read import lookup
from memories.runtime.workspace import workspace_of

_ALREADY_MADE = _(
    "That form has already made the token %(token)s, which cannot be shown again. "
    "If you did not copy it, revoke it and make another."
)

_LIFETIMES = (
    ("", _("Never")),
    (7, _("In 7 days")),
    (30, _("In 30 days")),
    (90, _("In 90 days")),
    (365, _("In a year")),
)


class TokenForm(ExplainedForm):
    name = forms.CharField(
        label=_("Name"),
        required=False,
        max_length=tokens.NAME_CHARACTERS,
        help_text=_("What will use it, such as a dashboard."),
    )
    user = forms.ModelChoiceField(User.objects.none(), label=_("User"), empty_label=None)
    scope = forms.ChoiceField(label=_("Scope"))
    days = forms.TypedChoiceField(
        label=_("Expires"), required=False, coerce=int, empty_value=None, choices=_LIFETIMES
    )
    projects = forms.MultipleChoiceField(
        label=_("Projects"),
        required=False,
        widget=forms.CheckboxSelectMultiple({"class": "choices"}),
        help_text=_("With none chosen or named, the token works in every project."),
    )
    project = forms.CharField(
        label=_("Other projects"),
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text=_("Those that have no memory yet, one a line."),
    )

    def __init__(self, data: Any, maker: access.Access, known: Sequence[str] = ()) -> None:
        super().__init__(data, initial={"user": maker.user})
        users = User.objects.filter(is_active=True).order_by("username")
        owners = users if maker.actor.superuser else users.filter(pk=maker.user.pk)
        scopes = [(s, labels.SCOPES[s]) for s in SCOPES if accounts.includes(maker.scope, s)]
        self.fields["user"].queryset = owners  # type: ignore[attr-defined]
        self.fields["scope"].choices = scopes  # type: ignore[attr-defined]
        self.fields["projects"].choices = [(p, p) for p in known]  # type: ignore[attr-defined]


def _known_projects(request: HttpRequest) -> list[str]:
    workspace = workspace_of(request)
    return sorted({workspace.config.project, *lookup.projects(workspace, access.reader(request))})


class TokenAdmin(Listing):
    change_list_template = "admin/tokens/list.html"
    row_template = "admin/rows/token.html"
    list_display = ("name", "user", "scope", "created_at", "last_used_at", "revoked_at")
    ordering = ("-created_at",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Token]:
        every, asker = Token.objects.select_related("user"), access.of(request)
        return every if asker.actor.superuser else every.filter(user=asker.user)

    def rows(self, request: HttpRequest, listing: ChangeList) -> list[Token]:
        known, shown = set(_known_projects(request)), list(listing.result_list)
        for token in shown:
            token.unknown = [project for project in token.projects if project not in known]
        return shown

    def get_urls(self) -> list[URLPattern]:
        return [
            *super().get_urls(),
            self.route("add/", self.create, "add"),
            self.route("<int:token_id>/revoke/", self.revoke, "revoke"),
        ]

    def create(self, request: HttpRequest) -> HttpResponse:
        maker, known = access.of(request), _known_projects(request)
        form = TokenForm(request.POST if request.method == "POST" else None, maker, known)
        context: dict[str, Any] = {"title": _("New token"), "form": form}
        if form.is_valid():
            given = form.cleaned_data
            lines = [line for line in given["project"].splitlines() if line.strip()]
            try:
                projects = [*given["projects"], *tokens.named_projects(lines, known)]
                context["unknown"] = [project for project in projects if project not in known]
                # Shown in this answer alone: a redirect would need somewhere to keep the secret.
                context["token"], context["secret"] = tokens.create(
                    workspace_of(request).database,
                    maker.actor,
                    given["user"],
                    given["scope"],
                    projects,
                    given["name"],
                    given["days"],
                )
            except InvalidInput as error:
                form.refuse(error, access.reader(request))
            else:
                context["exceeds_user"] = tokens.exceeds_user(context["token"])
                notice = (messages.INFO, _ALREADY_MADE % {"token": context["token"]})
                resending.answer_repeats(
                    request, reverse("admin:memories_token_changelist"), [notice]
                )
        return pages.render(request, "admin/tokens/form.html", context)

    @method_decorator(require_POST)
    def revoke(self, request: HttpRequest, token_id: int) -> HttpResponse:
        token = get_object_or_404(self.get_queryset(request), pk=token_id)
        tokens.revoke(workspace_of(request).database, access.reader(request), token)
        messages.success(request, _("The token is revoked."))
        return redirect("admin:memories_token_changelist")
