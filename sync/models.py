"""What the admin and the REST API list. The store and the export files are the truth."""

from django.db import models
from django.utils.translation import gettext_lazy as _


class SyncArtifact(models.Model):
    """A snapshot or journal in this checkout."""

    project = models.TextField(_("project"))
    kind = models.CharField(
        _("kind"), max_length=20, choices=[("snapshot", _("snapshot")), ("journal", _("journal"))]
    )
    state = models.CharField(
        _("state"),
        max_length=20,
        choices=[("active", _("active")), ("covered", _("covered")), ("manual", _("manual"))],
    )
    path = models.TextField(_("path"))  # From MEMORY_PATH, with forward slashes.
    checksum = models.CharField(_("checksum"), max_length=80)
    records = models.PositiveIntegerField(_("records"))
    size = models.PositiveBigIntegerField(_("bytes"))
    changed_at = models.DateTimeField(_("newest change"), null=True, blank=True)

    class Meta:
        verbose_name = _("sync file")
        verbose_name_plural = _("sync files")
        ordering = ("project", "-changed_at", "path")

    def __str__(self) -> str:
        return self.path


class SyncRun(models.Model):
    """An import, export, compaction or clean-up that changed something."""

    time = models.DateTimeField(_("time"), db_index=True)
    project = models.TextField(_("project"))
    actor = models.TextField(_("who"))
    action = models.CharField(_("action"), max_length=20)  # import, export, compact, cleanup
    files = models.TextField(_("files"), blank=True)  # Their names, one a line.
    created = models.PositiveIntegerField(_("created"), default=0)
    updated = models.PositiveIntegerField(_("updated"), default=0)
    deleted = models.PositiveIntegerField(_("deleted"), default=0)
    skipped = models.PositiveIntegerField(_("skipped"), default=0)
    conflicts = models.PositiveIntegerField(_("conflicts"), default=0)
    exported = models.PositiveIntegerField(_("exported"), default=0)

    class Meta:
        verbose_name = _("sync run")
        verbose_name_plural = _("sync runs")
        ordering = ("-time", "-id")

    def __str__(self) -> str:
        return f"{self.action} by {self.actor}"


class ConflictRecord(models.Model):
    """An open conflict. Both texts are in the store."""

    id = models.CharField(primary_key=True, max_length=32)
    memory_id = models.CharField(max_length=64, db_index=True)
    project = models.TextField(_("project"))
    type = models.CharField(_("type"), max_length=20)
    kind = models.CharField(
        _("kind"),
        max_length=20,
        choices=[
            ("edit", _("both sides changed it")),
            ("deletion", _("one side deleted it")),
            ("topic", _("same topic, no shared history")),
            ("title", _("same title, no shared history")),
        ],
    )
    file_name = models.TextField(_("file name"))
    title = models.TextField(_("title"))
    incoming_author = models.TextField(_("incoming author"))
    incoming_time = models.DateTimeField(_("incoming change"))

    class Meta:
        verbose_name = _("conflict")
        verbose_name_plural = _("conflicts")
        ordering = ("-incoming_time", "id")

    def __str__(self) -> str:
        return self.title
