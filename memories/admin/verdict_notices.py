"""What a page says after a review."""

from django.utils.translation import gettext as _
from django.utils.translation import ngettext


def done(status: str, reviewed: int, reverted: int, postponed: int) -> list[str]:
    count = reviewed - reverted - postponed
    texts = [_given(status, count)] if count else []
    if reverted:
        text = ngettext(
            "%(count)d edit rejected. The approved text is back.",
            "%(count)d edits rejected. The approved texts are back.",
            reverted,
        )
        texts.append(text % {"count": reverted})
    if postponed:
        texts.append(_("The other memory stays approved until you approve the one that you kept."))
    return texts


def changed(count: int) -> str:
    return ngettext(
        "%(count)d memory changed after you saw it, so it was not reviewed. Read it again.",
        "%(count)d memories changed after you saw them, so they were not reviewed. "
        "Read them again.",
        count,
    ) % {"count": count}


def unseen(count: int) -> str:
    return ngettext(
        "%(count)d memory was not approved, because its code has changed. "
        "Open it to see the change first.",
        "%(count)d memories were not approved, because their code has changed. "
        "See the changes in the review queue first.",
        count,
    ) % {"count": count}


def lost(count: int) -> str:
    return ngettext(
        "%(count)d memory was not approved, because its symbol is gone. "
        "Edit its files, or choose on its card to drop that anchor.",
        "%(count)d memories were not approved, because their symbols are gone. "
        "Edit their files, or choose on each card to drop that anchor.",
        count,
    ) % {"count": count}


def _given(status: str, count: int) -> str:
    texts = {
        "approved": ngettext("%(count)d memory approved.", "%(count)d memories approved.", count),
        "rejected": ngettext("%(count)d memory rejected.", "%(count)d memories rejected.", count),
        "proposed": ngettext("%(count)d memory reopened.", "%(count)d memories reopened.", count),
        "deprecated": ngettext(
            "%(count)d memory deprecated.", "%(count)d memories deprecated.", count
        ),
    }
    return texts[status] % {"count": count}
