"""What an import and `learn` have in common: reading sources, staging changes, and the report."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

from memories.errors import InvalidInput
from memories.index.catalog import Records
from memories.runtime.workspace import Workspace
from memories.types import Actor, Memory, Progress
from memories.write.batch import Batch
from memories.write.transaction import transaction

ACTIONS = CREATE, UPDATE, DELETE, SKIP, ERROR = "create", "update", "delete", "skip", "error"
UNCHANGED = "Unchanged."
T = TypeVar("T")


class Item(NamedTuple):
    """What became of one file, record or commit."""

    action: str
    memory: Memory | None = None
    reason: str = ""
    source: str = ""
    notices: tuple[str, ...] = ()
    redacted: tuple[str, ...] = ()
    kind: str = ""  # Of the lesson, if it is one.

    def as_json(self) -> dict[str, Any]:
        head = self.memory.head if self.memory else None
        facts = ("title", "type", "project", "status", "date")
        return {
            "action": self.action,
            "source": self.source,
            "reason": self.reason,
            "fileName": head.file_name if head else "",
            **{name: str(getattr(head, name)) if head else "" for name in facts},
            "notices": self.notices,
        }


@dataclass
class Reading(Generic[T]):
    """All that was found in some sources."""

    notes: list[T] = field(default_factory=list)
    ignored: list[Item] = field(default_factory=list)  # Templates, indexes and the like.
    failed: list[Item] = field(default_factory=list)

    def ignore(self, source: str, reason: str) -> None:
        self.ignored.append(Item(SKIP, None, reason, source))

    def fail(self, source: str, reason: str) -> None:
        self.failed.append(Item(ERROR, None, reason, source))

    @contextmanager
    def attempt(self, source: str) -> Iterator[None]:
        """A source that cannot be read blocks no other."""
        try:
            yield
        except InvalidInput as error:
            self.fail(source, str(error))


class Run:
    """A plan stages the same changes as a run that is applied, and commits none."""

    def __init__(
        self, workspace: Workspace, actor: Actor, apply: bool, progress: Progress | None
    ) -> None:
        self.workspace, self.actor, self.applied = workspace, actor, apply
        self.progress = progress or (lambda done, total: None)
        self.redactor = workspace.redactor()
        self.items: list[Item] = []
        self.notices: list[str] = []
        self.has_written = False

    @cached_property
    def stored(self) -> Records:
        return self.workspace.snapshot()

    @property
    def counts(self) -> dict[str, int]:
        return dict.fromkeys(ACTIONS, 0) | Counter(item.action for item in self.items)

    @property
    def changed(self) -> list[Memory]:
        return [item.memory for item in self.items if item.memory and item.action != SKIP]

    @property
    def errors(self) -> list[Item]:
        return [item for item in self.items if item.action == ERROR]

    def write(
        self, things: Sequence[T], stage: Callable[[Batch, Sequence[T]], Iterable[Item]], size: int
    ) -> None:
        """Editors' saves get their turn between commits. A plan holds no lock, and is one batch."""
        size = size if self.applied else max(len(things), 1)
        for start in range(0, len(things), size):
            some = things[start : start + size]
            with (
                transaction(self.workspace, self.actor, redactor=self.redactor)
                if self.applied
                else nullcontext(Batch(self.workspace, self.actor, self.stored, self.redactor))
            ) as batch:
                self.items += stage(batch, some)
            self.has_written |= self.applied and bool(batch.rows)
            self.notices += (text for text in batch.notices if text not in self.notices)
            self.progress(start + len(some), len(things))
