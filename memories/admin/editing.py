"""Changing a memory through the one write path. A refused form comes back as it was typed."""

from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from memories.admin import access, diffs, labels, markdown, pages, verdicts
from memories.admin.cards import NOT_SHOWN, Card
from memories.admin.forms import AddForm, EditForm
from memories.errors import Collision, InvalidInput, NotFound, StaleRevision, Unavailable
from memories.read import lookup, statistics
from memories.runtime.workspace import Workspace, workspace_of
from memories.types import APPROVED, Actor, Memory
from memories.write import review, save
from memories.write.file_changes import FileChanged

_REFUSALS = (InvalidInput, Collision, Unavailable)
_AS_MERGED = gettext_lazy("Saved. The default branch has this text, so it counts as approved.")


def add(request: HttpRequest) -> HttpResponse:
    actor = _author(request)
    data = request.POST if request.method == "POST" else None
    project = request.GET.get("project") or workspace_of(request).default_project(actor)
    title = " ".join(request.GET.get("title", "").split())
    form = AddForm(data, initial={"project": project, "title": title})
    if form.is_valid():
        given = form.cleaned_data | form.guidance() | {"files": form.entries()}
        draft = save.Draft(**{name: value for name, value in given.items() if value})
        try:
            return _saved(request, save.save(workspace_of(request), actor, draft), added=True)
        except _REFUSALS as error:
            form.refuse(error, actor)
    context = {
        "title": _("New memory"),
        "form": form,
        "projects": statistics.of(workspace_of(request), actor).by_project,
        "way_back": pages.way_back(request, reverse("admin:memories_memoryrecord_changelist")),
    }
    return pages.render(request, "admin/memory/form.html", context)


def change(request: HttpRequest, memory_id: str) -> HttpResponse:
    actor, memory = _author(request), access.memory(request, memory_id)
    if request.method != "POST":
        if not Card(workspace_of(request), memory).changeable:
            return HttpResponseRedirect(pages.memory_url(memory.id))
        return _edit_page(
            request, memory, EditForm(initial=EditForm.values_of(memory)), memory.number
        )
    form, seen = EditForm(request.POST), _seen(request, memory, memory_id)
    if form.is_valid():
        # Saving takes new fingerprints, so an approval's code is compared before the save.
        approves = "approve" in request.POST and seen == memory.number
        if approves and Card(workspace_of(request), memory).code != request.POST.get("code", ""):
            return _edit_page(request, memory, form, seen, 409, code_overtaken=True)
        try:
            return _saved(request, _update(workspace_of(request), actor, memory, form, seen))
        except NotFound:  # Its file has gone, or can no longer be read.
            return _edit_page(request, access.memory(request, memory_id), form, seen, 409)
        except StaleRevision:
            return _overtaken(request, access.memory(request, memory_id), form, seen)
        except _REFUSALS as error:
            form.refuse(error, actor)
    return _edit_page(request, memory, form, seen)


def _seen(request: HttpRequest, memory: Memory, memory_id: str) -> int:
    """If the page's memory has since been merged into this one, no revision of this was seen."""
    number = pages.revision_seen(request.POST.get("revision", ""))
    return number if memory.id == memory_id else 0


def _author(request: HttpRequest) -> Actor:
    return access.reviewer(request) if "approve" in request.POST else access.writer(request)


def _update(
    workspace: Workspace, actor: Actor, memory: Memory, form: EditForm, seen: int
) -> save.Receipt:
    untouched = form.entries() == [anchor.entry for anchor in memory.head.files]
    return save.update(
        workspace,
        actor,
        memory.file_name,
        title=form.cleaned_data["title"],
        content=form.cleaned_data["content"],
        files=None if untouched else form.entries(),
        expected_revision=seen,
        undelete=True,
        **form.guidance(),
    )


def _edit_page(
    request: HttpRequest, memory: Memory, form: EditForm, seen: int, status: int = 200, **more: Any
) -> HttpResponse:
    context = {
        "title": _("Edit memory"),
        "card": Card(workspace_of(request), memory),
        "form": form,
        "revision": seen,
        "way_back": pages.way_back(request, pages.memory_url(memory.id)),
    }
    return pages.render(request, "admin/memory/form.html", context | more, status)


def _overtaken(request: HttpRequest, memory: Memory, form: EditForm, seen: int) -> HttpResponse:
    """Show what the other person changed. Saving again is then a choice made with open eyes."""
    then = next(
        (
            past.revision
            for past in lookup.history(workspace_of(request), memory)
            if past.number == seen
        ),
        None,
    )
    changes = diffs.between(then, memory.head)
    return _edit_page(request, memory, form, memory.number, 409, overtaken=True, changes=changes)


def _saved(request: HttpRequest, receipt: save.Receipt, *, added: bool = False) -> HttpResponse:
    written, memory = receipt.written[0], receipt.memory
    pages.warn(request, pages.warnings(receipt.redacted, receipt.notices))
    if added and written.outcome == save.UPDATED:
        messages.info(request, _("That topic key exists, so this is a new revision of its memory."))
    if "approve" in request.POST:
        workspace = workspace_of(request)
        code = request.POST.get("code", "") if Card(workspace, memory).stale else ""
        if written.replaced and Card(workspace, written.replaced).stale:
            code = NOT_SHOWN  # The form for a new memory did not show the topic's changed code.
        seen = {memory.id: verdicts.Shown(memory.number, code)}
        outcome = verdicts.apply(workspace, access.reviewer(request), seen, APPROVED)
        pages.warn(request, outcome.warnings)
        if outcome.reviewed:
            messages.success(request, _("Saved and approved."))
    elif written.outcome == save.UNCHANGED:
        messages.info(request, _("This text was already stored, so nothing was written."))
    elif memory.head.action == "undelete":
        messages.success(request, _("The memory is back."))
    elif memory.head.status == APPROVED and memory.head.action != "check":
        messages.success(request, _AS_MERGED)
    elif memory.head.status == APPROVED:
        messages.info(
            request, _("The text is the same. It stays stale until it is approved again.")
        )
    else:
        messages.success(request, _("Saved. It is proposed until somebody reviews it."))
    related = urlencode([("related", other.id) for other in written.related])
    return pages.back(request, pages.memory_url(memory.id) + (f"?{related}" if related else ""))


@require_POST
def preview(request: HttpRequest) -> HttpResponse:
    """The content as it would be stored and shown."""
    access.writer(request)
    return HttpResponse(
        markdown.render(workspace_of(request).redactor().text(request.POST.get("content", "")))
    )


@require_POST
def delete(request: HttpRequest, memory_id: str) -> HttpResponse:
    return _step(request, memory_id, review.delete, _("Deleted. Its history is kept."))


@require_POST
def undelete(request: HttpRequest, memory_id: str) -> HttpResponse:
    return _step(request, memory_id, review.undelete, _("The memory is back."))


@require_POST
def restore(request: HttpRequest, memory_id: str) -> HttpResponse:
    done = _("Restored as a new revision. It is proposed until somebody reviews it.")
    return _step(request, memory_id, review.restore, done, request.POST.get("restore", ""))


@require_POST
def pin(request: HttpRequest, memory_id: str) -> HttpResponse:
    access.reviewer(request)
    pinned = "off" not in request.POST
    done = _("Pinned. Briefings give it first.") if pinned else _("It is no longer pinned.")
    return _step(request, memory_id, partial(review.pin, pinned=pinned), done)


def _step(
    request: HttpRequest,
    memory_id: str,
    write: Callable[..., save.Receipt],
    done: str,
    *arguments: str,
) -> HttpResponseRedirect:
    actor, memory = access.writer(request), access.memory(request, memory_id)
    seen = _seen(request, memory, memory_id)
    try:
        receipt = write(
            workspace_of(request), actor, memory.file_name, *arguments, expected_revision=seen
        )
    except (StaleRevision, FileChanged, NotFound) as error:
        if error.field == "revisionId":
            raise
        messages.warning(
            request, _("The memory changed after you saw it, so nothing was done. Read it again.")
        )
    except Collision:
        messages.warning(
            request,
            _("Another memory of this type has that title, so nothing was done. Choose another."),
        )
        return HttpResponseRedirect(pages.memory_url(memory.id, "change"))
    except InvalidInput as error:
        pages.warn(request, [labels.told(error)])
    else:
        head, is_new = receipt.memory.head, receipt.memory.number > seen
        if is_new and head.action == "revert":
            done = _("The approved text is back, and the edit is withdrawn.")
        elif is_new and (head.action, head.status) == ("restore", APPROVED):
            done = str(_AS_MERGED)
        messages.success(request, done)
        pages.warn(request, pages.warnings(receipt.redacted, receipt.notices))
    return HttpResponseRedirect(pages.memory_url(memory.id))
