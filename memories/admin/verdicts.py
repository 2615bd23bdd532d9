"""Approving, rejecting and deprecating, for every form in the admin that offers it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Final, NamedTuple

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from memories import limits
from memories.admin import access, cards, labels, pages, queue, verdict_notices
from memories.errors import Collision, InvalidInput
from memories.read import lookup
from memories.rules import validation
from memories.runtime.workspace import Workspace, workspace_of
from memories.types import APPROVED, PROPOSED, REJECTED, STATUSES, Actor, Memory
from memories.write import review
from memories.write.batch import Batch, Fingerprints
from memories.write.transaction import transact

_MOST_AT_ONCE: Final = 500


class Shown(NamedTuple):
    """What a page showed of a memory."""

    revision: int
    code: str = ""  # As `Card.code`.


Seen = dict[str, Shown]  # By id.


@dataclass
class Outcome:
    reviewed: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)  # Since the reviewer saw them: left alone.
    unseen: int = 0  # Not approved, because the page did not show how their code changed.
    lost: int = 0  # Not approved, because the reviewer must first decide on a lost symbol.
    reverted: int = 0  # Of those reviewed, the edits whose approved text is back.
    postponed: int = 0  # Of those reviewed, duplicates that stay until the kept one is approved.
    warnings: list[str] = field(default_factory=list)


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
    outcome.warnings = pages.warnings(batch.redactor.kinds, batch.notices)
    if outcome.changed:
        outcome.warnings.append(verdict_notices.changed(len(outcome.changed)))
    if outcome.unseen:
        outcome.warnings.append(verdict_notices.unseen(outcome.unseen))
    if outcome.lost:
        outcome.warnings.append(verdict_notices.lost(outcome.lost))
    return outcome


def _as_seen(batch: Batch, memory_id: str, shown: Shown) -> Memory | None:
    memory = batch.catalog.get(memory_id)
    if memory and batch.actor.sees(memory) and memory.exists and memory.number == shown.revision:
        return memory
    return None


def _seen(request: HttpRequest, name: str) -> Seen:
    seen: Seen = {}
    for item in request.POST.getlist(name):
        memory_id, _colon, rest = item.partition(":")
        number, _colon, code = rest.partition(":")
        seen[memory_id] = Shown(pages.revision_seen(number), code)
    return seen


@require_POST
def view(request: HttpRequest) -> HttpResponse:
    actor = access.reviewer(request)
    status, seen = request.POST.get("status", ""), _seen(request, "item")
    if status not in STATUSES or len(seen) > _MOST_AT_ONCE:
        raise BadRequest("Unknown status, or too many memories.")
    in_place = request.headers.get("Accept") == "application/json"
    before = (
        cards.of(
            workspace_of(request),
            actor,
            list(lookup.by_ids(workspace_of(request), actor, seen).values()),
        )
        if in_place
        else []
    )
    reopenable = {card.memory.id for card in before if card.reopenable}
    outcome = _attempt(request, seen, status)
    if in_place:
        return _redrawn(request, outcome, reopenable)
    now = lookup.by_ids(workspace_of(request), actor, outcome.reviewed).values()
    if status == PROPOSED and all(memory.head.status == APPROVED for memory in now):
        status = APPROVED  # Their files are the default branch's again, which `on_merge` approves.
    for text in verdict_notices.done(
        status, len(outcome.reviewed), outcome.reverted, outcome.postponed
    ):
        messages.success(request, text)
    pages.warn(request, outcome.warnings)
    return pages.back(request, reverse("admin:review_queue"))


def _attempt(request: HttpRequest, seen: Seen, status: str) -> Outcome:
    if not seen:
        return Outcome(warnings=[_("Select at least one memory first.")])
    try:
        note = validation.note(request.POST.get("note", ""))
        return apply(
            workspace_of(request),
            access.reviewer(request),
            seen,
            status,
            note,
            _seen(request, "kept"),
            drop_gone="drop_gone" in request.POST,
            notes={key: validation.note(request.POST.get(f"note-{key}", "")) for key in seen},
        )
    except (InvalidInput, Collision) as error:
        if error.field != "note":
            return Outcome(warnings=[labels.told(error)])
        advice = _("Nothing was reviewed. A note is plain text of at most %(most)d characters.")
        return Outcome(warnings=[advice % {"most": limits.NOTE_CHARACTERS}])


def _redrawn(request: HttpRequest, outcome: Outcome, reopenable: set[str]) -> JsonResponse:
    """New HTML for each card, so that the queue goes on without a reload."""
    actor = access.reader(request)
    now = lookup.by_ids(workspace_of(request), actor, outcome.reviewed + outcome.changed)
    html = dict.fromkeys(outcome.changed, "")
    waiting = queue.waiting(workspace_of(request), actor)
    still_waiting = {memory.id for memory in waiting.every}
    for card in cards.of(
        workspace_of(request), actor, [m for key, m in now.items() if m.exists and m.id == key]
    ):
        changed = card.memory.id in outcome.changed
        template = "card" if card.memory.id in still_waiting else "decided"
        html[card.memory.id] = render_to_string(
            f"admin/parts/{template}.html",
            {
                "card": card,
                "changed": changed,
                "reopenable": card.memory.id in reopenable and not changed,
                "access": access.of(request),
                "here": request.POST.get("next", ""),
            },
            request,
        )
    tabs = queue.tabs(waiting, request.POST.get("project", ""))
    return JsonResponse(
        {
            "cards": html,
            "warnings": outcome.warnings,
            "proposed": len(waiting.proposed),
            "waiting": len(waiting.every),
            "tabs": {key: len(memories) for key, memories in tabs.items()},
        }
    )
