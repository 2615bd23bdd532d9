"""Metadata of the memories, for lists and counts. LanceDB is the truth; these rows follow it."""

from django.db import models
from django.utils.translation import gettext_lazy as _


class MemoryRecord(models.Model):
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

    def __str__(self) -> str:
        return self.title or self.file_name


class MirrorState(models.Model):
    """One row: how far into the store the mirror has got."""

    store_id = models.CharField(max_length=64)
    seq = models.BigIntegerField()
    rows = models.BigIntegerField()

    def __str__(self) -> str:
        return f"{self.rows} rows of store {self.store_id}"
