"""The current state of every memory, held in the process and looked up without a scan."""

import bisect
import datetime as dt
import heapq
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from memories.rules import names
from memories.types import FROM_HISTORY, SESSION_TYPES, Memory


class Group(NamedTuple):
    """All that filters and permissions look at. Memories are many; their groups are few."""

    project: str
    type: str
    status: str
    personal: bool
    owner: str
    learned: str = ""
    found_in: str = ""

    @classmethod
    def of(cls, memory: Memory) -> "Group":
        head = memory.head
        facts = (head.project, head.type, head.status, head.personal, head.owner, head.learned)
        return cls(*facts, memory.found_in)

    @property
    def from_history(self) -> bool:
        """Whether its memories were learned from commits, and nobody has approved them."""
        return self.learned == FROM_HISTORY


GroupFilter = Callable[[Group], bool]
_Recency = tuple[dt.date, dt.datetime, str]


def _recency(memory: Memory) -> _Recency:
    return memory.head.date, memory.head.time, memory.id


def _topic_key(project: str, memory_type: str, topic_key: str) -> Hashable:
    return project, memory_type, "topic", unicodedata.normalize("NFC", topic_key.casefold())


def _keys(memory: Memory) -> set[Hashable]:
    if memory.merged_into:
        return set()
    head = memory.head
    keys: set[Hashable] = {head.file_name, *head.aliases}
    for link in memory.links:
        keys |= {link.file_name, ("link", link.id)}
    if head.topic_key:
        keys.add(_topic_key(head.project, head.type, head.topic_key))
    if head.type not in SESSION_TYPES:
        keys.add((head.project, head.type, head.title))
    return keys


class Records:
    """Memories by id and by key. Lookups include deleted ones and ignore permissions."""

    def __init__(self) -> None:
        self._memories: dict[str, Memory] = {}
        self._ids: dict[Hashable, tuple[str, ...]] = {}

    def put(self, memory: Memory) -> None:
        old = self._memories.get(memory.id)
        for key in _keys(old) if old else ():
            if rest := tuple(other for other in self._ids.pop(key) if other != memory.id):
                self._ids[key] = rest
        self._memories[memory.id] = memory
        for key in _keys(memory):
            self._ids[key] = (*self._ids.get(key, ()), memory.id)

    def get(self, memory_id: str) -> Memory | None:
        """The record with exactly this id."""
        return self._memories.get(memory_id)

    def follow(self, memory_id: str) -> Memory | None:
        """The memory that this id stands for, through links and merges."""
        memory = next(iter(self._lookup(("link", memory_id))), None) or self.get(memory_id)
        return self.get(memory.merged_into) if memory and memory.merged_into else memory

    def named(self, name: str) -> list[Memory]:
        """The memories that have this handle or alias."""
        return self._lookup(name)

    def on_topic(self, project: str, memory_type: str, topic_key: str) -> list[Memory]:
        return self._lookup(_topic_key(project, memory_type, topic_key))

    def titled(self, project: str, memory_type: str, title: str) -> list[Memory]:
        return self._lookup((project, memory_type, title))

    def _lookup(self, key: Hashable) -> list[Memory]:
        return [self._memories[memory_id] for memory_id in self._ids.get(key, ())]

    def records(self) -> list[Memory]:
        """Every record: deleted, erased and merged ones too."""
        return list(self._memories.values())


class Overlay(Records):
    """Staged memories laid over stored ones, which stay as they are."""

    def __init__(self, base: Records) -> None:
        super().__init__()
        self._base = base

    def get(self, memory_id: str) -> Memory | None:
        return super().get(memory_id) or self._base.get(memory_id)

    def _lookup(self, key: Hashable) -> list[Memory]:
        beneath = [memory for memory in self._base._lookup(key) if memory.id not in self._memories]
        return super()._lookup(key) + beneath

    def records(self) -> list[Memory]:
        return list(({m.id: m for m in self._base.records()} | self._memories).values())


class Catalog(Records):
    """All of a store's memories, also sorted into groups for lists and counts."""

    def __init__(self) -> None:
        super().__init__()
        self.identity = object()  # A store that has lost rows gets a new catalog.
        self.changes: list[str] = []  # The id of each memory that was put, for its followers.
        self._groups: dict[Group, list[_Recency]] = {}
        self._pinned: dict[str, Memory] = {}
        self._tied: dict[str, Memory] = {}

    def put(self, memory: Memory) -> None:
        if (old := self.get(memory.id)) and old.exists:
            members = self._groups[Group.of(old)]
            del members[bisect.bisect_left(members, _recency(old))]
        super().put(memory)
        self.changes.append(memory.id)
        if memory.exists:
            bisect.insort(self._groups.setdefault(Group.of(memory), []), _recency(memory))
        # A busy file is in hundreds of commits, which would bury the rules for it.
        has_ties = bool(memory.head.files or memory.head.applies_to)
        is_tied = has_ties and memory.head.learned != FROM_HISTORY
        for kept, belongs in ((self._pinned, memory.pinned), (self._tied, is_tied)):
            kept.pop(memory.id, None)
            if belongs and memory.exists:
                kept[memory.id] = memory

    def pinned(self) -> list[Memory]:
        return list(self._pinned.values())

    def tied_to_files(self) -> list[Memory]:
        """The existing memories that have anchors or globs."""
        return list(self._tied.values())

    def copy(self) -> Records:
        copy = Records()
        copy._memories, copy._ids = self._memories.copy(), self._ids.copy()
        return copy

    def newest(self, admits: GroupFilter) -> Iterator[Memory]:
        """Existing memories by date, then by time of change."""
        lists = [reversed(members) for group, members in self._groups.items() if admits(group)]
        return (self._memories[entry[-1]] for entry in heapq.merge(*lists, reverse=True))

    def counts_since(self, admits: GroupFilter, dates: Sequence[dt.date]) -> list[int]:
        """For each date, how many existing memories have that date or a later one."""
        lists = [members for group, members in self._groups.items() if admits(group)]
        return [sum(len(m) - bisect.bisect_left(m, (date,)) for m in lists) for date in dates]

    def counts(self, admits: GroupFilter) -> Counter[Group]:
        return +Counter({g: len(members) for g, members in self._groups.items() if admits(g)})


class Stored(Catalog):
    """The newest state of each memory in a store, and each state that a file has given it."""

    def __init__(self) -> None:
        super().__init__()
        self._versions: dict[str, dict[str, Memory]] = {}  # By id, then by the file's blob.
        self.without_file: dict[str, set[str]] = {}  # Ids of shared memories, by project.
        self.on_branches: dict[str, dict[str, Memory]] = {}  # Left by format 2, until migrated.

    @property
    def has_files(self) -> bool:
        return bool(self._versions)

    def put(self, memory: Memory) -> None:
        if old := self.get(memory.id):
            self.without_file.get(old.head.project, set()).discard(memory.id)
        if memory.exists and memory.curated and not memory.file:
            self.without_file.setdefault(memory.head.project, set()).add(memory.id)
        super().put(memory)
        self.put_version(memory)

    def put_version(self, memory: Memory) -> None:
        if memory.file:
            self._versions.setdefault(memory.id, {})[memory.file.blob] = memory

    def version(self, memory_id: str, blob: str) -> Memory | None:
        return self._versions.get(memory_id, {}).get(blob)

    def versions(self, memory_id: str) -> list[Memory]:
        """The last first."""
        found = self._versions.get(memory_id, {}).values()
        return sorted(found, key=lambda memory: -memory.number)

    def with_handle(self, handle: str, project: str) -> Memory | None:
        """The memory that a file of this name is, even if it was erased or has an older id."""
        if memory := self.follow(names.id_of(handle, project)):
            return memory
        for memory in self.named(handle):
            handles = (memory.file_name, *(link.file_name for link in memory.links))
            if handle in handles and memory.head.project == project:
                return memory
        return None

    def erased_elsewhere(self, markers: set[str]) -> list[Memory]:
        """The memories that these markers name, and whose text is still held."""
        held = (memory for memory in self._memories.values() if not memory.head.erased)
        return [m for m in held if not markers.isdisjoint(names.ids_of_files(m))] if markers else []

    def with_what_is_local(self, memory: Memory) -> Memory:
        """One state of a memory, with the links and conflicts that hold in every checkout."""
        newest = self.get(memory.id)
        if newest is None or memory.id not in self._versions:
            return memory
        numbers = (version.number for version in self._versions[memory.id].values())
        return replace(
            memory,
            links=newest.links,
            conflicting=newest.conflicting,
            last_number=max(newest.number, *numbers),
        )


class Position:
    """How far a follower has read a catalog's changes."""

    def __init__(self) -> None:
        self._identity: object = None
        self._read = 0

    def advance(self, catalog: Catalog) -> tuple[bool, set[str]]:
        """Whether it is another catalog than last time, and the ids that are news."""
        is_new = catalog.identity is not self._identity
        ids = set(catalog.changes[0 if is_new else self._read :])
        self._identity, self._read = catalog.identity, len(catalog.changes)
        return is_new, ids
