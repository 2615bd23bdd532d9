"""Changes that are staged and not yet committed."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from memories.anchors.checkout import Checkout
from memories.errors import Forbidden, NotFound, StaleRevision
from memories.index.catalog import Records, View
from memories.index.indexer import Text
from memories.read import lookup
from memories.redaction.redactor import Redactor
from memories.rules import branches, revisions
from memories.runtime.workspace import Workspace
from memories.store import rows
from memories.store.rows import Row
from memories.types import Actor, Anchor, Memory, Revision


class Fingerprints:
    """Anchors as they are now, traced ahead of the write lock."""

    def __init__(self, checkout: Checkout, fresh: Iterable[Anchor] = ()) -> None:
        self._checkout = checkout
        self._now = {anchor: anchor for anchor in fresh}
        self.missing: set[Anchor] = set()
        self.lost: set[Anchor] = set()  # Their symbol is gone from a file that is still there.

    def take(self, anchors: Iterable[Anchor]) -> None:
        new = set(anchors) - self._now.keys()
        self._now |= self._checkout.refresh_each(new)
        self.lost |= {a for a, trace in self._checkout.traces(new).items() if trace.file_remains}
        self.missing = set()

    def now(self, anchor: Anchor) -> Anchor:
        """It never traces. An anchor that was not taken is noted, and comes back as it is."""
        if anchor not in self._now:
            self.missing.add(anchor)
        return self._now.get(anchor, anchor)


class Batch:
    """Changes waiting for their commit. `catalog` shows the store as it will be after it."""

    def __init__(
        self,
        workspace: Workspace,
        actor: Actor,
        stored: Records,
        redactor: Redactor,
        branch: str | None = None,
    ) -> None:
        self.workspace = workspace
        self.actor = actor
        self.branch = branch  # Whose versions it shows and changes: see `Workspace.branch_for`.
        self.catalog = View(stored, lambda memory: branches.seen_from(memory, branch))
        self.fingerprints = Fingerprints(workspace.checkout)
        self.redactor = redactor
        self.notices: list[str] = []  # Filled at the commit: what fell back, and why.
        self.rows: list[Row] = []
        self.memories: list[Memory] = []
        self.earlier: Sequence[Memory] = ()  # Staged by other writes of the same commit.
        self.new_texts: dict[str, Text] = {}
        self.new_anchors: set[Anchor] = set()

    def current(self, file_name: str, expected_revision: int | None = None) -> Memory:
        """The memory to change, provided that it is still the revision that the caller saw."""
        memory = lookup.resolve(self.catalog, self.actor, file_name)
        if memory.head.erased:
            raise NotFound(
                "That memory was erased, and cannot be changed. Save a new one.", "fileName"
            )
        if not memory.head.content:
            raise NotFound(
                "A teammate deleted that memory before sharing its text, "
                "so only they can bring it back.",
                "fileName",
            )
        if expected_revision not in (None, memory.number):
            raise StaleRevision(
                f"The memory is at revision {memory.number}, not {expected_revision}. Nothing was "
                f"written. Read it again, merge your change, and use "
                f"expectedRevision={memory.number}.",
                memory.number,
            )
        return memory

    def put(self, memory: Memory, *, history: Iterable[Revision] = ()) -> Memory:
        """Stage a memory's new state, and revisions to keep in its history beside it."""
        if not self.actor.may_use(memory.head.project):
            raise Forbidden(
                "This token cannot write to that project. Name one of its own in `project`: "
                f"{', '.join(sorted(self.actor.projects or ()))}.",
                "project",
            )
        before = self.catalog.get(memory.id)
        if before is None or memory.head != before.head:
            memory = replace(memory, head=self.redactor.revision(memory.head))
        if memory.conflicting:
            memory = replace(
                memory, conflicting=tuple(map(self.redactor.revision, memory.conflicting))
            )
        self.rows += [rows.from_revision(memory.id, self.redactor.revision(r)) for r in history]
        self.rows.append(rows.from_memory(memory, self.actor, revisions.now()))
        self.catalog.put(memory)
        self.memories.append(memory)
        self.new_anchors |= set(memory.head.files) - set(before.head.files if before else ())
        if not memory.exists:
            self.new_texts.pop(memory.id, None)
        elif not (before and before.exists and Text.of_memory(before) == Text.of_memory(memory)):
            self.new_texts[memory.id] = Text.of_memory(memory)
        return memory

    def advance(self, head: Revision, branch: str | None = None) -> Memory:
        """Stage a revision as its memory's new head, on the batch's branch unless one is named."""
        before = self.catalog.get(head.memory_id)
        if branch is None:
            branch = before.branch if before and self.branch is None else self.branch or ""
        before = before and branches.seen_from(before, branch)
        commits = self.workspace.refs.now().commits_of(branch) if branch else ()
        return self.put(branches.written(before, revisions.advance(before, head), branch, commits))
