"""Reading memories: their list, one memory, and its history."""

from collections.abc import Callable

from django.http import HttpResponse
from django.utils.translation import gettext_lazy as _

from memories import limits
from memories.admin import access, cards, diffs, labels, pages
from memories.admin.access import Request
from memories.admin.cards import Card, learned_from
from memories.admin.lists import Listing
from memories.checks.check import has_check
from memories.errors import InvalidInput
from memories.index.catalog import Group
from memories.read import lookup, search, statistics, usage
from memories.read.hits import Hit
from memories.read.lookup import Past
from memories.rules.names import fold
from memories.types import Memory, Revision
from memories.write.review import reads_alike

_MOST_HITS = 100
_EVERY_HIT = 10**9
_COLUMNS = ("head.title", "head.type", "head.status", "head.project", "head.date")
_DELETED = "deleted"
_TRAIT_LABELS = {"pinned": _("Pinned"), "learned": _("Learned"), "check": _("Has a check")}
_TRAITS: dict[str, Callable[[Memory], object]] = {
    "pinned": lambda memory: memory.pinned,
    "learned": learned_from,
    "check": lambda memory: has_check(memory.head),
}
_FALLBACKS = {
    search.HYBRID: _("Some memories are found by their words alone until their vectors are made."),
    search.SUBSTRING: _("Only exact text is found: the index is unusable. Run “aimemory doctor”."),
}
_BY_WORDS = _("Searched by words only, not by meaning. “aimemory doctor” says why.")


class MemoryList(Listing):
    """From the catalog: the mirror is every checkout's, and this is one's."""

    request: Request

    def __init__(self, request: Request) -> None:
        super().__init__(request, _COLUMNS, "-4")
        projects = statistics.of(request.workspace, request.auth).by_project
        self._project = self.choose("project", {name: name for name in projects})
        self._type = self.choose("type", labels.TYPES)
        self._status = self.choose("status", labels.STATUSES | {_DELETED: _("Deleted")})
        self._trait = _TRAITS.get(self.choose("only", _TRAIT_LABELS))
        self._first_day = self.first_day()
        self._hits: dict[str, Hit] = {}

    def memories(self) -> list[Memory]:
        try:
            return self._searched() if self.query else self._listed()
        except InvalidInput as error:
            most = limits.QUERY_CHARACTERS
            too_long = _("A search has at most %(most)d characters. Shorten it.") % {"most": most}
            self.notices.append(too_long if len(self.query) > most else error)
            return []

    def rows(self, memories: list[Memory]) -> list[tuple[Card, Hit | None]]:
        workspace = self.request.workspace
        workspace.assess(memory.head for memory in memories)  # Asks git once for all.
        return [(Card(workspace, memory), self._hits.get(memory.id)) for memory in memories]

    def _admits(self, group: Group) -> bool:
        return (
            self.request.auth.may_see(group.project, group.personal, group.owner)
            and self._project in ("", group.project)
            and self._type in ("", group.type)
            and self._status in ("", _DELETED, group.status)
        )

    def _narrowed(self, memories: list[Memory]) -> list[Memory]:
        """By the filters that a group cannot answer."""
        if self._first_day:
            memories = [memory for memory in memories if memory.head.date >= self._first_day]
        return list(filter(self._trait, memories))

    def _listed(self) -> list[Memory]:
        with self.request.workspace.catalog() as catalog:
            if self._status != _DELETED:
                return self._narrowed(list(catalog.newest(self._admits)))
            deleted = [m for m in catalog.records() if m.head.deleted and self._admits(Group.of(m))]
        deleted.sort(key=lambda memory: (memory.head.date, memory.head.time), reverse=True)
        return self._narrowed([m for m in deleted if not (m.head.erased or m.merged_into)])

    def _searched(self) -> list[Memory]:
        # The index knows only groups, and a filter must apply before the best are cut.
        most = _EVERY_HIT if self._first_day or self._trait else _MOST_HITS + 1
        asked = search.Wanted(self.query, self._project, deleted=True)
        found = search.find(self.request.workspace, self.request.auth, asked, self._admits, most)
        if found.exact:
            return [] if found.exact.head.erased else [found.exact]
        if self._status == _DELETED:
            self.notices.append(_("Deleted memories are searched by title only."))
            wanted = fold(self.query)
            return [
                memory
                for memory in self._listed()
                if wanted in fold(memory.head.title) or wanted == fold(memory.head.topic_key)
            ]
        self._hits = {hit.memory.id: hit for hit in found.hits if hit.memory.exists}
        memories = self._narrowed([hit.memory for hit in self._hits.values()])
        if found.notice:
            self.notices.append(_FALLBACKS.get(found.mode, _BY_WORDS))
        if len(memories) > _MOST_HITS:
            cut = _("These are the best %(most)d. Add words or filters to narrow them.")
            self.notices.append(cut % {"most": _MOST_HITS})
        return memories[:_MOST_HITS]


def memories(request: Request) -> HttpResponse:
    listing = MemoryList(request)
    return listing.render(_("memories"), "admin/memory/list.html", listing.memories(), listing.rows)


def detail(request: Request, memory_id: str) -> HttpResponse:
    workspace, memory = request.workspace, access.memory(request, memory_id)
    related = lookup.by_ids(workspace, request.auth, request.GET.getlist("related")).values()
    use, ways = usage.of_memory(workspace, memory)
    context = {
        "use": use,
        "ways": ways,
        "is_logged": workspace.config.logs_usage,
        "title": memory.head.title,
        "card": cards.of(request, [memory])[0],
        "related": [other for other in related if other.exists],
    }
    return pages.render(request, "admin/memory/detail.html", context)


def history(request: Request, memory_id: str) -> HttpResponse:
    memory = access.memory(request, memory_id)
    every = lookup.history(request.workspace, memory)
    page = pages.page_of(request, every[::-1], size=20)
    steps = []
    for past in page:
        changes = diffs.between(_before(memory, past, every), past.revision)
        differs = not reads_alike(past.revision, memory.head)
        is_restorable = bool(changes and past.revision.content and differs)
        steps.append((past, changes, is_restorable))
    context = {
        "title": memory.head.title,
        "card": cards.Card(request.workspace, memory),
        "page": page,
        "steps": steps,
    }
    return pages.render(request, "admin/memory/history.html", context)


def _before(memory: Memory, past: Past, every: list[Past]) -> Revision | None:
    """With files, the revision that is numbered before it may be another branch's."""
    earlier = next((p.revision for p in every if past.number and p.number == past.number - 1), None)
    parent = next((p.revision for p in every if p.revision.id in past.revision.parents[:1]), None)
    return (parent or earlier) if memory.file else (earlier or parent)
