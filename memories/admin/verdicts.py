"""Approving, rejecting and deprecating, for every form in the admin that offers it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from memories import limits
from memories.admin import access, cards, labels, pages, queue
from memories.admin.access import Request
from memories.errors import Collision, InvalidInput
from memories.models import REVIEW
from memories.read import lookup
from memories.rules import validation
from memories.runtime.workspace import Workspace
from memories.types import APPROVED, PROPOSED, REJECTED, STATUSES, Actor, Memory
from memories.write import review
from memories.write.batch import Batch, Fingerprints
from memories.write.transaction import transact

_MOST_AT_ONCE = 500


@dataclass
class Outcome:
    """What became of the memories of a review, and what a page says of it."""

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
        return _told((given[status], n), (reverted, self.reverted), (postponed, self.postponed))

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
        return _told((changed, len(self.changed)), (unseen, self.unseen), (lost, self.lost))


def _told(*counts: tuple[str, int]) -> list[str]:
    return [text % {"count": count} for text, count in counts if count]


class Shown(NamedTuple):
    """What a page showed of a memory."""

    revision: int
    code: str = ""  # As `Card.code`.


Seen = dict[str, Shown]  # By id.


def apply(
    workspace: Workspace,
    actor: Actor,
    seen: Seen,
    status: str,
    note: str = "",
    kept: Seen | None = None,
    *,
    drop_gone: bool = False,
    notes: Mapping[str, str] | None = None,
) -> Outcome:
    """Review, in one commit, each memory that is still at the revision that was seen.

    An approval vouches for the anchored code too, so that must also be as it was seen.
    A `kept` memory supersedes the others instead, and nothing is done if it has changed.
    `notes` are for single memories, by id, and come before the `note` for all.
    """
    fingerprints, codes = Fingerprints(workspace.checkout), {}
    if status == APPROVED:
        # The fingerprints that are compared with the page are the very ones that get stored.
        memories = lookup.by_ids(workspace, actor, seen).values()
        fingerprints.take(anchor for memory in memories for anchor in memory.head.files)
        codes = {m.id: review.code_version(workspace, m, fingerprints) for m in memories}

    def stage(batch: Batch) -> Outcome:
        outcome, clean_note = Outcome(), batch.redactor.text(note)
        keepers = [_as_seen(batch, *item) for item in (kept or {}).items()]
        grounds_hold = all(keepers)
        for memory_id, shown in seen.items():
            memory = _as_seen(batch, memory_id, shown) if grounds_hold else None
            approves = status == APPROVED
            if memory and approves and shown.code == cards.NOT_SHOWN:
                outcome.unseen += 1
            elif not memory or (approves and codes.get(memory_id) != shown.code):
                outcome.changed.append(memory_id)
            elif approves and not drop_gone and fingerprints.lost & set(memory.head.files):
                outcome.lost += 1
            elif keepers and keepers[0]:
                keeper = batch.current(keepers[0].file_name)
                outcome.postponed += review.stage_replacement(batch, keeper, memory).served
                outcome.reviewed.append(memory_id)
            else:
                own_note = batch.redactor.text((notes or {}).get(memory_id, ""))
                whole_note = "\n".join(filter(None, [own_note, clean_note]))
                review.stage_review(batch, memory, status, whole_note, drop_gone=drop_gone)
                outcome.reverted += status == REJECTED and memory.approved is not None
                outcome.reviewed.append(memory_id)
        return outcome

    batch, outcome = transact(workspace, actor, stage, fingerprints=fingerprints)
    outcome.warnings = pages.warnings(batch.redactor.kinds, batch.notices) + outcome.refusals()
    return outcome


def _as_seen(batch: Batch, memory_id: str, shown: Shown) -> Memory | None:
    memory = batch.catalog.get(memory_id)
    if memory and batch.actor.sees(memory) and memory.exists and memory.number == shown.revision:
        return memory
    return None


def _seen(request: Request, name: str) -> Seen:
    seen: Seen = {}
    for item in request.POST.getlist(name):
        memory_id, _colon, rest = item.partition(":")
        number, _colon, code = rest.partition(":")
        seen[memory_id] = Shown(pages.revision_seen(number), code)
    return seen


@require_POST
def view(request: Request) -> HttpResponse:
    access.require(request, REVIEW)
    status, seen = request.POST.get("status", ""), _seen(request, "item")
    if status not in STATUSES or len(seen) > _MOST_AT_ONCE:
        raise BadRequest("Unknown status, or too many memories.")
    if request.headers.get("Accept") == "application/json":
        return _in_place(request, seen, status)
    outcome = _attempt(request, seen, status)
    now = lookup.by_ids(request.workspace, request.auth, outcome.reviewed).values()
    if status == PROPOSED and all(memory.head.status == APPROVED for memory in now):
        status = APPROVED  # Their files are the default branch's again, which `on_merge` approves.
    for text in outcome.successes(status):
        messages.success(request, text)
    pages.warn(request, outcome.warnings)
    return pages.back(request, reverse("admin:review_queue"))


def _attempt(request: Request, seen: Seen, status: str) -> Outcome:
    if not seen:
        return Outcome(warnings=[_("Select at least one memory first.")])
    try:
        note = validation.note(request.POST.get("note", ""))
        notes = {key: validation.note(request.POST.get(f"note-{key}", "")) for key in seen}
        kept, drop = _seen(request, "kept"), "drop_gone" in request.POST
        workspace, actor = request.workspace, request.auth
        return apply(workspace, actor, seen, status, note, kept, drop_gone=drop, notes=notes)
    except (InvalidInput, Collision) as error:
        if error.field != "note":
            return Outcome(warnings=[labels.told(error)])
        advice = _("Nothing was reviewed. A note is plain text of at most %(most)d characters.")
        return Outcome(warnings=[advice % {"most": limits.NOTE_CHARACTERS}])


def _in_place(request: Request, seen: Seen, status: str) -> JsonResponse:
    """Answers with new HTML for each card, so that the queue goes on without a reload."""
    workspace, actor = request.workspace, request.auth
    before = cards.of(request, lookup.by_ids(workspace, actor, seen).values())
    reopenable = {card.memory.id for card in before if card.reopenable}
    outcome = _attempt(request, seen, status)
    now = lookup.by_ids(workspace, actor, outcome.reviewed + outcome.changed)
    waiting = queue.waiting(workspace, actor)
    still_waiting = {memory.id for memory in waiting.every}
    html = dict.fromkeys(outcome.changed, "")
    context: dict[str, Any] = {"access": access.of(request), "here": request.POST.get("next", "")}
    for card in cards.of(request, [m for key, m in now.items() if m.exists and m.id == key]):
        key, changed = card.memory.id, card.memory.id in outcome.changed
        context.update(card=card, changed=changed, reopenable=key in reopenable and not changed)
        template = "card" if key in still_waiting else "decided"
        html[key] = render_to_string(f"admin/parts/{template}.html", context, request)
    tabs = waiting.tabs(request.POST.get("project", ""))
    answer = {
        "cards": html,
        "warnings": outcome.warnings,
        "proposed": len(waiting.proposed),
        "waiting": len(waiting.every),
        "tabs": {key: len(memories) for key, memories in tabs.items()},
    }
    return JsonResponse(answer)
