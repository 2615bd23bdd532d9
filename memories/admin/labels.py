"""The words that people see for the values that the store keeps."""

from typing import Final

from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

TYPES: Final = {
    "decision": _("Decision"),
    "convention": _("Convention"),
    "pattern": _("Pattern"),
    "bugfix": _("Bug fix"),
    "config": _("Configuration"),
    "general": _("General"),
    "session_summary": _("Session summary"),
    "prompt": _("Prompt"),
}

STATUSES: Final = {
    "proposed": _("Proposed"),
    "approved": _("Approved"),
    "deprecated": _("Deprecated"),
    "rejected": _("Rejected"),
}

SCOPES: Final = {
    "read": _("Read"),
    "write": _("Read and write"),
    "review": _("Read, write and review"),
}

OCCASIONS: Final = {
    "search": _("Searches"),
    "briefing": _("Briefings"),
    "context": _("Recent context"),
    "prompt": _("On a prompt"),
    "file": _("On opening a file"),
    "failure": _("On a failed command"),
}

ACTIONS: Final = {
    "create": pgettext_lazy("somebody did", "saved"),
    "edit": pgettext_lazy("somebody did", "edited"),
    "review": pgettext_lazy("somebody did", "reviewed"),
    "check": pgettext_lazy("somebody did", "checked"),
    "revert": pgettext_lazy("somebody did", "rejected an edit"),
    "delete": pgettext_lazy("somebody did", "deleted"),
    "undelete": pgettext_lazy("somebody did", "undeleted"),
    "restore": pgettext_lazy("somebody did", "restored"),
    "supersede": pgettext_lazy("somebody did", "superseded"),
    "pin": pgettext_lazy("somebody did", "pinned"),
    "unpin": pgettext_lazy("somebody did", "unpinned"),
    "dismiss_pair": pgettext_lazy("somebody did", "ruled out a duplicate of"),
    "reconsider_pair": pgettext_lazy("somebody did", "reconsidered a duplicate of"),
    "merge": pgettext_lazy("somebody did", "merged"),
    "resolve": pgettext_lazy("somebody did", "settled a conflict"),
    "separate": pgettext_lazy("somebody did", "kept both"),
    "erase": pgettext_lazy("somebody did", "erased"),
    "import": pgettext_lazy("somebody did", "imported"),
    "export": pgettext_lazy("somebody did", "exported"),
    "purge": pgettext_lazy("somebody did", "purged"),
    "compact": pgettext_lazy("somebody did", "compacted"),
    "cleanup": pgettext_lazy("somebody did", "cleaned up"),
    "reindex": pgettext_lazy("somebody did", "reindexed"),
    "backup": pgettext_lazy("somebody did", "made a backup"),
    "restore_backup": pgettext_lazy("somebody did", "restored a backup"),
    "create_user": pgettext_lazy("somebody did", "added a user"),
    "create_token": pgettext_lazy("somebody did", "created a token"),
    "revoke_token": pgettext_lazy("somebody did", "revoked a token"),
}

_VERDICTS: Final = {
    "proposed": pgettext_lazy("somebody did", "reopened"),
    "approved": pgettext_lazy("somebody did", "approved"),
    "deprecated": pgettext_lazy("somebody did", "deprecated"),
    "rejected": pgettext_lazy("somebody did", "rejected"),
}


def deed(action: str, status: str = "") -> str:
    """A verb for what was done. A review is named after the status that it gave."""
    verdict = _VERDICTS.get(status) if action == "review" else None
    return str(verdict or ACTIONS.get(action) or action.replace("_", " "))
