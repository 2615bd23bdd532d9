"""What the web doors keep besides users: tokens, failed logins, sent forms, the signing key."""

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

READ = "read"
WRITE = "write"
REVIEW = "review"
SCOPES = (READ, WRITE, REVIEW)
"""Each includes those before it."""
FAILED, REFUSED, LIFTED = "failed", "refused", "lifted"


class Token(models.Model):
    """The secret itself is never stored. Make and revoke tokens through `memories.auth.tokens`."""

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="tokens", verbose_name=_("user")
    )
    name = models.CharField(_("name"), max_length=100, blank=True)
    scope = models.CharField(_("scope"), max_length=10, choices=[(s, s) for s in SCOPES])
    projects = models.JSONField(_("projects"), default=list, blank=True)  # Empty: every project.
    digest = models.CharField(max_length=64, unique=True, editable=False)
    prefix = models.CharField(_("token"), max_length=16, editable=False)  # To tell them apart.
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    last_used_at = models.DateTimeField(_("last use"), null=True, blank=True)
    revoked_at = models.DateTimeField(_("revoked"), null=True, blank=True)
    expires_at = models.DateTimeField(_("expires"), null=True, blank=True)
    # The user's own scope when it was last looked at, to tell when it has shrunk. Empty: none.
    user_scope = models.CharField(max_length=10, blank=True, default="", db_default="")

    class Meta:
        verbose_name = _("token")
        verbose_name_plural = _("tokens")
        ordering = ("-created_at", "-id")

    def __str__(self) -> str:
        return f"{self.prefix}…"

    @property
    def expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()


class LoginAttempt(models.Model):
    """A login that has not succeeded, or the lifting of a lock. All the servers count together."""

    address = models.CharField(max_length=64)
    account = models.CharField(max_length=64)  # A digest: people type passwords there too.
    time = models.DateTimeField(db_index=True)
    outcome = models.CharField(max_length=10, default=FAILED, db_default=FAILED)

    def __str__(self) -> str:
        return f"Login attempt from {self.address}"


class SentForm(models.Model):
    """A form that was sent, and its answer. In SQL, since a repeat may reach another server."""

    key = models.CharField(max_length=64, primary_key=True)  # A keyed digest of its fields.
    time = models.DateTimeField(db_index=True)
    location = models.TextField(blank=True)  # Empty until it is answered.
    notices = models.JSONField(default=list)

    def __str__(self) -> str:
        return "Sent form"


class SigningKey(models.Model):
    """One row: Django's secret key. In SQL, so that all the servers share it."""

    value = models.CharField(max_length=100)

    def __str__(self) -> str:
        return "Signing key"
