"""API tokens. A superuser manages everybody's; others manage their own, within their own scope."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from memories.admin import access, labels, pages, resending
from memories.admin.access import Request
from memories.admin.forms import ExplainedForm
from memories.admin.lists import Listing
from memories.auth import tokens
from memories.errors import InvalidInput
from memories.models import SCOPES, Token
from memories.read import lookup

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

    def __init__(self, request: Request, known: Sequence[str]) -> None:
        data = request.POST if request.method == "POST" else None
        super().__init__(data, initial={"user": request.user})
        users = User.objects.filter(is_active=True).order_by("username")
        owners = users if request.auth.superuser else users.filter(pk=request.user.pk)
        scopes = SCOPES[: SCOPES.index(access.of(request).scope) + 1]
        fields: dict[str, Any] = self.fields
        fields["user"].queryset = owners
        fields["scope"].choices = [(scope, labels.SCOPES[scope]) for scope in scopes]
        fields["projects"].choices = [(project, project) for project in known]


def _known_projects(request: Request) -> list[str]:
    workspace = request.workspace
    return sorted({workspace.config.project, *lookup.projects(workspace, request.auth)})


def _managed(request: Request) -> QuerySet[Token]:
    every = Token.objects.select_related("user")
    return every if request.auth.superuser else every.filter(user=request.user)


def view(request: Request) -> HttpResponse:
    known = _known_projects(request)

    def rows(shown: list[Token]) -> list[tuple[Token, list[str]]]:
        return [(token, [p for p in token.projects if p not in known]) for token in shown]

    columns = ("name", "user", "scope", "created_at", "last_used_at", "revoked_at")
    listing = Listing(request, columns, "-3")
    return listing.render(_("tokens"), "admin/tokens/list.html", _managed(request), rows)


def create(request: Request) -> HttpResponse:
    known = _known_projects(request)
    form = TokenForm(request, known)
    context: dict[str, Any] = {"title": _("New token"), "form": form}
    if form.is_valid():
        given = dict(form.cleaned_data)
        lines = [line for line in given.pop("project").splitlines() if line.strip()]
        try:
            given["projects"] += tokens.named_projects(lines, known)
            token, secret = tokens.create(request.workspace.database, request.auth, **given)
        except InvalidInput as error:
            form.refuse(error, request.auth)
        else:
            # Shown in this answer alone: a redirect would need somewhere to keep the secret.
            context.update(token=token, secret=secret, exceeds_user=tokens.exceeds_user(token))
            context["unknown"] = [project for project in given["projects"] if project not in known]
            notice = (messages.INFO, _ALREADY_MADE % {"token": token})
            resending.answer_repeats(request, reverse("admin:tokens"), [notice])
    return pages.render(request, "admin/tokens/form.html", context)


@require_POST
def revoke(request: Request, token_id: int) -> HttpResponse:
    token = get_object_or_404(_managed(request), pk=token_id)
    tokens.revoke(request.workspace.database, request.auth, token)
    messages.success(request, _("The token is revoked."))
    return redirect("admin:tokens")
