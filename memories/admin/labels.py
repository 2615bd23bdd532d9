"""The words that people see for the values that the store keeps."""

import re
from typing import Final

from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext, pgettext_lazy

from memories.errors import AIMemoryError, Notice
from memories.sql import trail
from memories.types import Revision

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

GUIDANCE: Final = {
    "applies_to": _("Applies to"),
    "use_when": _("Use when"),
    "forbid": _("Forbidden in code"),
    "forbid_command": _("Forbidden command"),
    "requires_change": _("Requires a change in"),
    "example": _("Example that breaks it"),
}

FIELDS: Final = {
    "action": _("action"),
    "actor": _("who"),
    "changed_at": _("newest change"),
    "created_at": _("created"),
    "date": _("date"),
    "days": _("date"),
    "door": _("door"),
    "files": _("files"),
    "incoming.author": _("incoming author"),
    "incoming.time": _("incoming change"),
    "kind": _("kind"),
    "last_used_at": _("last use"),
    "memory": _("memory"),
    "name": _("name"),
    "only": _("only"),
    "path": _("path"),
    "project": _("project"),
    "records": _("records"),
    "revoked_at": _("revoked"),
    "scope": _("scope"),
    "size": _("bytes"),
    "state": _("state"),
    "status": _("status"),
    "time": _("time"),
    "title": _("title"),
    "type": _("type"),
    "user": _("user"),
}

SYNC: Final = {
    "snapshot": _("snapshot"),
    "journal": _("journal"),
    "active": _("active"),
    "covered": _("covered"),
    "manual": _("manual"),
    "edit": _("both sides changed it"),
    "deletion": _("one side deleted it"),
    "topic": _("same topic, no shared history"),
    "title": _("same title, no shared history"),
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
    "broken": _("On a broken check"),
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
    "recover": pgettext_lazy("somebody did", "recovered"),
    "supersede": pgettext_lazy("somebody did", "superseded"),
    "pin": pgettext_lazy("somebody did", "pinned"),
    "unpin": pgettext_lazy("somebody did", "unpinned"),
    "dismiss_pair": pgettext_lazy("somebody did", "ruled out a duplicate of"),
    "reconsider_pair": pgettext_lazy("somebody did", "reconsidered a duplicate of"),
    "adopt": pgettext_lazy("somebody did", "adopted"),
    "discard": pgettext_lazy("somebody did", "rejected"),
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
    "change_groups": pgettext_lazy("somebody did", "changed a user's groups"),
    "change_password": pgettext_lazy("somebody did", "changed a password"),
    "change_email": pgettext_lazy("somebody did", "changed an email address"),
    "activate_user": pgettext_lazy("somebody did", "reactivated a user"),
    "deactivate_user": pgettext_lazy("somebody did", "deactivated a user"),
    "grant_staff": pgettext_lazy("somebody did", "let a user log in"),
    "remove_staff": pgettext_lazy("somebody did", "stopped a user from logging in"),
    "grant_superuser": pgettext_lazy("somebody did", "made a user a superuser"),
    "remove_superuser": pgettext_lazy("somebody did", "took superuser status away"),
    "unlock_user": pgettext_lazy("somebody did", "lifted a login lock"),
    "narrow_token": pgettext_lazy("somebody did", "narrowed a token"),
    "create_token": pgettext_lazy("somebody did", "created a token"),
    "revoke_token": pgettext_lazy("somebody did", "revoked a token"),
}

_VERDICTS: Final = {
    "proposed": pgettext_lazy("somebody did", "reopened"),
    "approved": pgettext_lazy("somebody did", "approved"),
    "deprecated": pgettext_lazy("somebody did", "deprecated"),
    "rejected": pgettext_lazy("somebody did", "rejected"),
}


_TOLD: Final = {
    "learned_rule": _("Nothing was done. A learned rule is changed in its source: %(source)s."),
    "approved_on_merge": _(
        "Nothing was done. It is on the default branch, so it counts as approved. "
        "Edit, deprecate or reject it instead."
    ),
    "pins_too_long": _(
        "The pinned memories are too long for one briefing, which only names those that do not "
        "fit. Shorten or unpin some."
    ),
    "pin_inherited": _("The memory that it replaces was pinned, so this one is pinned now."),
    "approve_first": _("Nothing was done. That memory already replaces another: approve it first."),
    "not_kept": _(
        "Nothing was done. Only a current, shared memory of the same project can replace it."
    ),
}


def told(what: AIMemoryError | str) -> str:
    """An error or a notice of the write path, in the reader's language if we have it."""
    if isinstance(what, AIMemoryError | Notice) and what.code in _TOLD:
        return str(_TOLD[what.code]) % what.values
    return str(what)


def guidance(revision: Revision) -> dict[str, str]:
    """The text of each field, by its name. A list has one item a line."""
    values = {name: getattr(revision, name) for name in GUIDANCE}
    return {name: v if isinstance(v, str) else "\n".join(v) for name, v in values.items()}


def deed(action: str, status: str = "") -> str:
    """A verb for what was done. A review is named after the status that it gave."""
    verdict = _VERDICTS.get(status) if action == "review" else None
    return str(verdict or ACTIONS.get(action) or action.replace("_", " "))


def deeds() -> dict[str, str]:
    """By each action, and by each status that a review can give."""
    return {value: str(words) for value, words in (ACTIONS | _VERDICTS).items()}


_SIDES: Final = {
    trail.KEPT_LOCAL: _("Kept the local side."),
    trail.KEPT_INCOMING: _("Kept the incoming side."),
    trail.MERGED: _("Merged both sides by hand."),
}


def note(action: str, text: str) -> str:
    """What the program wrote is put in the reader's language. What people wrote stays."""
    if action == "resolve":
        return str(_SIDES.get(text, text))
    if action in ("import", "export", "purge", "reindex", "compact", "cleanup"):
        return re.sub(r"\b(\d+) (\w+)", _counted, text)
    return text


def _counted(found: re.Match[str]) -> str:
    count = int(found[1])
    forms = {
        "conflicts": ngettext("%d conflict", "%d conflicts", count),
        "files": ngettext("%d file", "%d files", count),
        "memories": ngettext("%d memory", "%d memories", count),
        "created": ngettext("%d created", "%d created", count),
        "updated": ngettext("%d updated", "%d updated", count),
        "deleted": ngettext("%d deleted", "%d deleted", count),
        "skipped": ngettext("%d skipped", "%d skipped", count),
        "exported": ngettext("%d exported", "%d exported", count),
    }
    return forms[found[2]] % count if found[2] in forms else found[0]
