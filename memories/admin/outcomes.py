"""What became of the memories of a review, and what a page says of it."""

from dataclasses import dataclass, field

from django.utils.translation import gettext as _
from django.utils.translation import ngettext


@dataclass
class Outcome:
    reviewed: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)  # Since the reviewer saw them: left alone.
    unseen: int = 0  # Not approved, because the page did not show how their code changed.
    lost: int = 0  # Not approved, because the reviewer must first decide on a lost symbol.
    reverted: int = 0  # Of those reviewed, the edits whose approved text is back.
    postponed: int = 0  # Of those reviewed, duplicates that stay until the kept one is approved.
    warnings: list[str] = field(default_factory=list)

    def successes(self, status: str) -> list[str]:
        n = len(self.reviewed) - self.reverted - self.postponed
        given = {
            "approved": ngettext("%(count)d memory approved.", "%(count)d memories approved.", n),
            "rejected": ngettext("%(count)d memory rejected.", "%(count)d memories rejected.", n),
            "proposed": ngettext("%(count)d memory reopened.", "%(count)d memories reopened.", n),
            "deprecated": ngettext(
                "%(count)d memory deprecated.", "%(count)d memories deprecated.", n
            ),
        }
        reverted = ngettext(
            "%(count)d edit rejected. The approved text is back.",
            "%(count)d edits rejected. The approved texts are back.",
            self.reverted,
        )
        postponed = _("The other memory stays approved until you approve the one that you kept.")
        return _told({given[status]: n, reverted: self.reverted, postponed: self.postponed})

    def refusals(self) -> list[str]:
        changed = ngettext(
            "%(count)d memory changed after you saw it, so it was not reviewed. Read it again.",
            "%(count)d memories changed after you saw them, so they were not reviewed. "
            "Read them again.",
            len(self.changed),
        )
        unseen = ngettext(
            "%(count)d memory was not approved, because its code has changed. "
            "Open it to see the change first.",
            "%(count)d memories were not approved, because their code has changed. "
            "See the changes in the review queue first.",
            self.unseen,
        )
        lost = ngettext(
            "%(count)d memory was not approved, because its symbol is gone. "
            "Edit its files, or choose on its card to drop that anchor.",
            "%(count)d memories were not approved, because their symbols are gone. "
            "Edit their files, or choose on each card to drop that anchor.",
            self.lost,
        )
        return _told({changed: len(self.changed), unseen: self.unseen, lost: self.lost})


def _told(counts: dict[str, int]) -> list[str]:
    return [text % {"count": count} for text, count in counts.items() if count]
