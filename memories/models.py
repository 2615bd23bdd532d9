"""The SQL tables: the mirror, the audit trail, the usage log, and what the web doors keep."""

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

READ = "read"
WRITE = "write"
REVIEW = "review"
SCOPES = (READ, WRITE, REVIEW)  # Each includes those before it.
FAILED, REFUSED, LIFTED = "failed", "refused", "lifted"


class MemoryRecord(models.Model):
    """A memory's metadata. LanceDB is the truth; these rows follow it."""

    id = models.CharField(primary_key=True, max_length=64)
    file_name = models.TextField(_("file name"))
    title = models.TextField(_("title"))
    type = models.CharField(_("type"), max_length=20)
    project = models.TextField(_("project"))
    topic_key = models.TextField(_("topic key"), blank=True)
    status = models.CharField(_("status"), max_length=20)
    revision = models.PositiveIntegerField(_("revision"))
    date = models.DateField(_("date"))
    changed_at = models.DateTimeField(_("last change"))
    author = models.TextField(_("author"))
    personal = models.BooleanField(_("personal"))
    owner = models.TextField(blank=True)
    deleted = models.BooleanField(_("deleted"))
    erased = models.BooleanField()
    anchored = models.BooleanField()
    replaces_approved = models.BooleanField()
    in_conflict = models.BooleanField()

    class Meta:
        verbose_name = _("memory")
        verbose_name_plural = _("memories")
        indexes = (
            models.Index(fields=["-date", "-changed_at", "-id"], name="memory_newest"),
            models.Index(
                fields=["deleted", "project", "type", "status", "personal", "owner", "date"],
                name="memory_counts",
            ),
        )


class MirrorState(models.Model):
    """One row: how far into the store the mirror has got."""

    store_id = models.CharField(max_length=64)
    seq = models.BigIntegerField()
    rows = models.BigIntegerField()


class AuditEntry(models.Model):
    """Names a memory by its id alone, so that erasing the memory leaves no title or slug here."""

    # For a revision, derived from it: rebuilding the mirror then adds no entry twice.
    key = models.CharField(max_length=200, unique=True)
    time = models.DateTimeField(_("time"), db_index=True)
    actor = models.TextField(_("who"))
    door = models.TextField(_("door"))
    action = models.CharField(_("action"), max_length=40)
    project = models.TextField(_("project"), blank=True)
    memory_id = models.CharField(max_length=64, blank=True, db_index=True)
    revision = models.PositiveIntegerField(_("revision"), null=True, blank=True)
    detail = models.TextField(_("detail"), blank=True)
    personal = models.BooleanField(default=False)
    owner = models.TextField(blank=True)
    revision_id = models.CharField(max_length=64, null=True, blank=True, unique=True)
    imported_by = models.TextField(blank=True, default="", db_default="")
    imported_at = models.DateTimeField(null=True, blank=True)
    # The second memory, when a conflict was settled by keeping both.
    other_memory_id = models.CharField(max_length=64, blank=True, default="", db_default="")

    class Meta:
        verbose_name = _("audit entry")
        verbose_name_plural = _("audit trail")
        ordering = ("-time", "-id")


class Recall(models.Model):
    """One answer or injection that gave memories to an assistant, or a search that found none.

    It stays where it was written: no backup or export carries it.
    """

    time = models.DateTimeField(db_index=True)
    door = models.TextField()
    occasion = models.CharField(max_length=20)
    project = models.TextField()
    size = models.PositiveIntegerField()  # In bytes.
    # These two are kept only for a search that found nothing.
    question = models.TextField(blank=True)
    owner = models.TextField(blank=True)


class RecalledMemory(models.Model):
    """One memory of a recall, named by its id alone."""

    time = models.DateTimeField(db_index=True)
    door = models.TextField()
    occasion = models.CharField(max_length=20)
    memory_id = models.CharField(max_length=64, db_index=True)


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


class SentForm(models.Model):
    """A form that was sent, and its answer. In SQL, since a repeat may reach another server."""

    key = models.CharField(max_length=64, primary_key=True)  # A keyed digest of its fields.
    time = models.DateTimeField(db_index=True)
    location = models.TextField(blank=True)  # Empty until it is answered.
    notices = models.JSONField(default=list)


class SigningKey(models.Model):
    """One row: Django's secret key. In SQL, so that all the servers share it."""

    value = models.CharField(max_length=100)
