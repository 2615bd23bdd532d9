"""Accounts, for superusers only. A group decides what an account may do."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.forms import SetPasswordForm, UserChangeForm
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext_lazy as _

from memories.admin import access
from memories.admin.site import watched
from memories.auth import changes, lockout
from memories.runtime.workspace import workspace_of

_GROUPS_HELP = _(
    "Readers browse and search. Writers also create, edit and delete. "
    "Reviewers also approve, reject and settle conflicts."
)
_LOSS_HELP = _(
    "A narrower group also narrows the user's tokens, and leaving no group revokes them. "
    "Giving the rights back does not undo that."
)
_FLAGS_HELP = {
    "is_active": _("Clearing it ends the user's logins and revokes their tokens, for good."),
    "is_staff": _("Lets the user log in. Clearing it ends their logins; tokens keep working."),
}
_STALE = _(
    "This account changed after you opened its form, so nothing was saved. "
    "The form now shows it as it is. Make your change again."
)


def _state(user: User) -> str:
    """A digest of all that the form shows."""
    groups = sorted(group.pk for group in user.groups.all())
    shown = user.password, user.email, groups, user.is_active, user.is_staff, user.is_superuser
    return salted_hmac("aimemory.account", repr(shown), algorithm="sha256").hexdigest()


class AccountForm(UserChangeForm):  # type: ignore[type-arg]
    seen = forms.CharField(widget=forms.HiddenInput, required=False)
    unlock = forms.BooleanField(
        label=_("Lift the login lock"),
        required=False,
        help_text=_("This account has recent failed logins, and too many of them lock it."),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["seen"] = _state(self.instance)
        for name in self.fields.keys() & _FLAGS_HELP.keys():
            self.fields[name].help_text = _FLAGS_HELP[name]
        if groups := self.fields.get("groups"):
            groups.help_text = f"{_GROUPS_HELP} {_LOSS_HELP}"


class ResetForm(SetPasswordForm):  # type: ignore[type-arg]
    """Django's own also offers to disable the password, for sites with other ways to log in."""

    new_password1 = new_password2 = None  # type: ignore[assignment]
    password1, password2 = SetPasswordForm.create_password_fields()

    def clean(self) -> dict[str, Any]:
        self.validate_passwords()
        self.validate_password_for_user(self.user)
        return self.cleaned_data | {"set_usable_password": True}

    def save(self, commit: bool = True) -> Any:
        return self.set_password_and_save(self.user, commit=commit)


class AccountAdmin(UserAdmin):  # type: ignore[type-arg]
    """Personal memories belong to a username, so an account is never renamed or deleted."""

    form = AccountForm
    change_password_form = ResetForm
    change_user_password_template = "admin/users/password.html"
    actions = None
    filter_horizontal = ()
    list_display = ("username", "group_names", "is_active", "is_superuser", "lock", "last_login")
    list_filter = ("groups", "is_active")
    show_facets = admin.ShowFacets.NEVER
    fieldsets = (
        (None, {"fields": ("username", "password", "email", "seen")}),
        (_("Access"), {"fields": ("groups", "is_active", "is_staff", "is_superuser")}),
    )
    add_fieldsets = ((None, {"fields": ("username", "password1", "password2", "groups")}),)

    @admin.display(description=_("Groups"))
    def group_names(self, user: User) -> str:
        return ", ".join(group.name for group in user.groups.all())

    @admin.display(description=_("Login lock"))
    def lock(self, user: User) -> str:
        return str(_("Locked")) if lockout.is_locked(user) else ""

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).prefetch_related("groups")

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        is_failing = obj and lockout.attempts_of(obj).exists()
        lock = [(None, {"fields": ("unlock",)})] if is_failing else []
        return [*super().get_fieldsets(request, obj), *lock]

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        username = User.normalize_username(request.POST.get("username", "").strip())
        with watched(request, username):
            return super().add_view(request, *args, **kwargs)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> Any:
        username, seen = self._username(request, object_id), request.POST.get("seen")
        if username and seen and seen != _state(User.objects.get(username=username)):
            messages.error(request, _STALE)
            return redirect(request.get_full_path())
        with watched(request, username):
            return super().change_view(request, object_id, *args, **kwargs)

    def user_change_password(self, request: HttpRequest, id: str, form_url: str = "") -> Any:
        with watched(request, self._username(request, id)):
            return super().user_change_password(request, id, form_url)

    def _username(self, request: HttpRequest, object_id: str) -> str:
        if not self.has_change_permission(request):
            raise PermissionDenied
        user = self.get_object(request, object_id)
        return str(user.username) if user else ""

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        if obj == request.user:  # Nobody locks themselves out.
            return ("username", "is_active", "is_staff", "is_superuser")
        return ("username",) if obj else ()

    def formfield_for_manytomany(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        return db_field.formfield(widget=forms.CheckboxSelectMultiple, help_text=_GROUPS_HELP)

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        obj.is_staff = obj.is_staff or not change
        super().save_model(request, obj, form, change)
        if form.cleaned_data.get("unlock"):
            changes.unlock(workspace_of(request).database, access.of(request).actor, obj)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return access.of(request).actor.superuser

    has_add_permission = has_change_permission = has_view_permission

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
