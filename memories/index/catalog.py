"""The current state of every memory, held in the process and looked up without a scan."""

import bisect
import datetime as dt
import heapq
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from memories.rules import branches
from memories.types import FROM_HISTORY, SERVED_STATUSES, SESSION_TYPES, Memory, Revision


class Group(NamedTuple):
    """All that filters and permissions look at. Memories are many; their groups are few."""

    project: str
    type: str
    status: str
    personal: bool
    owner: str
    learned: str = ""
    found_in: str = ""
    only_on: frozenset[str] = frozenset()  # Branches, unless the default one has these memories.

    @classmethod
    def of(cls, memory: Memory) -> "Group":
        head, only_on = memory.head, frozenset[str]()
        if memory.branch or memory.other_versions:
            # It is found if any branch serves it. Readers then take their own branch's version.
            head = next((h for h in _heads(memory) if h.status in SERVED_STATUSES), head)
            names = branches.branches_of(memory)
            only_on = only_on if "" in names else frozenset(names)
        return cls(
            head.project,
            head.type,
            head.status,
            head.personal,
            head.owner,
            head.learned,
            memory.found_in,
            only_on,
        )

    def is_on(self, branch: str | None) -> bool:
        return branch is None or not self.only_on or branch in self.only_on

    @property
    def from_history(self) -> bool:
        """Whether its memories were learned from commits, and nobody has approved them."""
        return self.learned == FROM_HISTORY

    @property
    def served(self) -> bool:
        return self.status in SERVED_STATUSES


GroupFilter = Callable[[Group], bool]
_Recency = tuple[dt.date, dt.datetime, str]


def _heads(memory: Memory) -> list[Revision]:
    return [memory.head, *(version.head for version in memory.other_versions)]


def _recency(memory: Memory) -> _Recency:
    return memory.head.date, memory.head.time, memory.id


def _topic_key(project: str, memory_type: str, topic_key: str) -> Hashable:
    return project, memory_type, "topic", unicodedata.normalize("NFC", topic_key.casefold())


def _title_key(project: str, memory_type: str, title: str) -> Hashable:
    return project, memory_type, title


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
        keys.update(_title_key(head.project, head.type, each.title) for each in _heads(memory))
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
        return self._lookup(_title_key(project, memory_type, title))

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


class View(Overlay):
    """An overlay that shows one version of each memory. The others stay in `other_versions`."""

    def __init__(self, base: Records, choose: Callable[[Memory], Memory]) -> None:
        super().__init__(base)
        self._choose = choose

    def get(self, memory_id: str) -> Memory | None:
        memory = super().get(memory_id)
        return memory and self._choose(memory)

    def _lookup(self, key: Hashable) -> list[Memory]:
        return list(map(self._choose, super()._lookup(key)))

    def records(self) -> list[Memory]:
        return list(map(self._choose, super().records()))


class Catalog(Records):
    """All of a store's memories, also sorted into groups for lists and counts."""

    def __init__(self) -> None:
        super().__init__()
        self.identity = object()  # A store that has lost rows gets a new catalog.
        self._groups: dict[Group, list[_Recency]] = {}
        self._pinned: dict[str, Memory] = {}
        self._tied: dict[str, Memory] = {}
        self._on_branches: dict[str, Memory] = {}

    def put(self, memory: Memory) -> None:
        if (old := self.get(memory.id)) and old.exists:
            members = self._groups[Group.of(old)]
            del members[bisect.bisect_left(members, _recency(old))]
        super().put(memory)
        if memory.exists:
            bisect.insort(self._groups.setdefault(Group.of(memory), []), _recency(memory))
        # A busy file is in hundreds of commits, which would bury the rules for it.
        has_ties = any(head.files or head.applies_to for head in _heads(memory))
        is_tied = has_ties and memory.head.learned != FROM_HISTORY
        for kept, belongs in ((self._pinned, memory.pinned), (self._tied, is_tied)):
            kept.pop(memory.id, None)
            if belongs and memory.exists:
                kept[memory.id] = memory
        self._on_branches.pop(memory.id, None)
        if (memory.branch or memory.other_versions) and not memory.merged_into:
            self._on_branches[memory.id] = memory

    def on_branches(self) -> list[Memory]:
        """The memories with a version on a branch that has not merged."""
        return list(self._on_branches.values())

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
