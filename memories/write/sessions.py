"""What a working session leaves behind: its summary, its prompt, and a checkpoint of both."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain

from memories import limits
from memories.errors import Collision, InvalidInput
from memories.index.catalog import Group
from memories.redaction.redactor import Redactor
from memories.rules import names, revisions, summaries, validation
from memories.runtime.workspace import Workspace
from memories.types import DURABLE_TYPES, PROMPT, SESSION_TYPES, SUMMARY, Actor, Memory
from memories.write.batch import Batch
from memories.write.drafts import Checked, Draft, check
from memories.write.receipts import UNCHANGED, Receipt, Written
from memories.write.save import save, stage, write_texts


def _draft(kind: str, content: str, field: str, project: str | None, redactor: Redactor) -> Draft:
    """A summary or a prompt, with a title made from its text."""
    content = validation.content(content, field)
    if kind == SUMMARY:
        summaries.require_sections(content, field)
    elif len(content) < limits.SHORTEST_PROMPT:
        raise InvalidInput(
            f"`{field}` is too trivial to keep: under {limits.SHORTEST_PROMPT} characters. "
            "Save the user's whole request, or no prompt.",
            field,
        )
    content = redactor.text(content)  # Before the title, whose preview could cut a secret in two.
    label, gist = "Prompt", content
    if kind == SUMMARY:
        label, gist = "Session", summaries.sections(content).get(summaries.GOAL) or "summary"
    title = f"{label}: {names.preview(gist)} ({revisions.now().astimezone():%Y-%m-%d %H:%M:%S})"
    return Draft(title=title, content=content, type=kind, project=project)


def _save(
    kind: str, workspace: Workspace, actor: Actor, content: str, project: str | None = None
) -> Receipt:
    redactor = workspace.redactor()
    return save(workspace, actor, _draft(kind, content, "content", project, redactor), redactor)


save_summary = partial(_save, SUMMARY)
save_prompt = partial(_save, PROMPT)


@contextmanager
def _part(name: str) -> Iterator[None]:
    try:
        yield
    except (InvalidInput, Collision) as error:
        problem = f"Nothing was saved. In {name}: {error.problem}"
        raise InvalidInput(
            problem, name, advice=error.advice, code=error.code, **error.values
        ) from error


def checkpoint(
    workspace: Workspace,
    actor: Actor,
    *,
    project: str | None = None,
    summary: str | None = None,
    prompt: str | None = None,
    durable: Sequence[Draft] = (),
) -> Receipt:
    """Save all the parts in one commit, or none. Repeating it adds nothing."""
    redactor = workspace.redactor()
    if len(durable) > limits.CHECKPOINT_MEMORIES:
        raise InvalidInput(
            f"`durableMemories` has {len(durable)} items; the limit is "
            f"{limits.CHECKPOINT_MEMORIES}. Nothing was saved. Send them in several checkpoints.",
            "durableMemories",
        )
    parts: dict[str, Checked] = {}
    for name, kind, text in (("summary", SUMMARY, summary), ("prompt", PROMPT, prompt)):
        if text is not None:
            with _part(name):
                draft = _draft(kind, text, name, project, redactor)
                parts[name] = check(workspace, draft, actor, redactor)
    for position, draft in enumerate(durable):
        with _part(name := f"durableMemories[{position}]"):
            validation.one_of(draft.type, "type", DURABLE_TYPES)
            new = check(workspace, replace(draft, project=project), actor, redactor)
            _refuse_clash(new, parts.values())
            parts[name] = new
    if not parts:
        raise InvalidInput(
            "There is nothing to save. Give a `summary`, a `prompt` or `durableMemories`."
        )
    return _commit(workspace, actor, parts, redactor)


def _commit(
    workspace: Workspace, actor: Actor, parts: dict[str, Checked], redactor: Redactor
) -> Receipt:
    # The summary and prompt remember the call, so a late repeat cannot undo edits made since.
    call = f"checkpoint:{_digest(parts)}"

    def stage_parts(batch: Batch) -> list[Written]:
        written: dict[str, Written] = {}
        earlier = {name: _repeated(batch, draft) for name, draft in parts.items()}
        is_repeat = any(memory and memory.head.source == call for memory in earlier.values())
        for name, draft in parts.items():
            with _part(name):
                memory = earlier[name] or (_saved_as(batch, draft) if is_repeat else None)
                if memory:
                    written.setdefault(memory.id, Written(memory, UNCHANGED))
                elif not is_repeat:
                    source = call if draft.type in SESSION_TYPES else ""
                    item = stage(batch, replace(draft, source=source))
                    written.setdefault(item.memory.id, item)
        return list(written.values())

    texts = [draft.text for draft in parts.values()]
    fresh = [anchor for draft in parts.values() for anchor in draft.files or ()]
    return write_texts(workspace, actor, stage_parts, texts, fresh, redactor)


def _digest(parts: dict[str, Checked]) -> str:
    said = [
        (d.type, d.content)
        if d.type in SESSION_TYPES
        else (d.type, d.topic_key, *d.text, *chain.from_iterable(d.guidance.values()))
        for d in parts.values()
    ]
    return hashlib.sha256(json.dumps(said).encode()).hexdigest()[:32]


def _saved_as(batch: Batch, draft: Checked) -> Memory | None:
    """The memory that a durable part became, whatever it says by now."""
    key = (draft.project, draft.type)
    found = batch.catalog.on_topic(*key, draft.topic_key) or batch.catalog.titled(*key, draft.title)
    return next(filter(batch.actor.sees, found), None)


def _refuse_clash(new: Checked, earlier: Iterable[Checked]) -> None:
    for other in earlier:
        if other.type != new.type or (other.text, other.guidance) == (new.text, new.guidance):
            continue
        if new.topic_key and new.topic_key.casefold() == other.topic_key.casefold():
            raise InvalidInput("An earlier item has this `topic_key` too. Merge the two.")
        if not new.topic_key and new.title == other.title:
            raise InvalidInput("An earlier item has this `title` too. Merge them, or retitle one.")


def _repeated(batch: Batch, draft: Checked) -> Memory | None:
    """A summary or prompt that an earlier try saved. Its title differs, by the timestamp."""
    if draft.type not in SESSION_TYPES:
        return None
    branch = batch.workspace.summary_branch(batch.actor, draft.type)

    def is_ours(group: Group) -> bool:
        return (
            (group.project, group.type) == (draft.project, draft.type)
            and batch.actor.owns(group.owner)
            and batch.actor.may_use(group.project)
        )

    with batch.workspace.catalog() as catalog:
        staged = (m for m in batch.earlier if m.exists and is_ours(Group.of(m)))
        earlier = chain(staged, catalog.newest(is_ours))
        same = (m for m in earlier if m.head.content == draft.content and m.head.branch == branch)
        return next(same, None)
