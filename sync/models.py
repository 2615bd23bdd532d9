"""What each sync did. The store and the export files are the truth of all else."""

from django.db import models
from django.utils.translation import gettext_lazy as _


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
