"""Who did what, when, and through which door."""

from django.db import models
from django.utils.translation import gettext_lazy as _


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

    def __str__(self) -> str:
        return f"{self.action} by {self.actor}"
