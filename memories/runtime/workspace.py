"""One checkout, with its settings, its store and its model."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, cast

from django.dispatch import Signal
from django.http import HttpRequest

from memories.anchors import claims
from memories.anchors.checkout import Checkout
from memories.anchors.staleness import Assessment, Stale
from memories.branches.refs import Refs
from memories.config import Config
from memories.embedding.provider import ModelProvider
from memories.index.catalog import Catalog
from memories.index.indexer import Indexer
from memories.redaction.redactor import Redactor
from memories.runtime.open_store import OpenStore
from memories.types import FROM_HISTORY, SUMMARY, Actor, Memory, Revision

if TYPE_CHECKING:
    from memories.runtime.host import Host

catching_up = Signal()
"""Sent with a `workspace` before it is read, for sync to follow git. It returns notices."""


class Workspace:
    def __init__(
        self, host: "Host", config: Config, store: OpenStore, models: ModelProvider
    ) -> None:
        self.host = host
        self.config = config
        self.store = store
        self.database = store.database
        self.models = models
        self.checkout = Checkout(config.workspace, config.originals_folder)
        self.refs = Refs(config.workspace)
        home = config.home
        self.is_users_own = home is not None and config.local_folder == home / "memory"
        self.long_lived = False  # True in a server, which starts work that a command would not end.

    @property
    def own(self) -> "Workspace":
        """The workspace without any other store that is read with it."""
        return self

    def catch_up(self, told: Actor | None = None) -> list[str]:
        """Take in what has reached the default branch. Returns what `told` should know is missing.

        Every door calls it first. Never call it inside a transaction: it may write.
        """
        if self.is_users_own:
            return []
        answers = catching_up.send(Workspace, workspace=self.own, told=told)
        return [notice for _, notices in answers for notice in notices or ()]

    def index(self) -> AbstractContextManager[tuple[Catalog, Indexer | None]]:
        return self.store.index(self.models)

    def redactor(self) -> Redactor:
        return Redactor(self.config.allowed_secrets)

    def staleness(self, memory: Memory) -> tuple[Stale, ...]:
        """Why the memory may no longer hold in this checkout. Empty when nothing says so."""
        return self.assessment(memory).stale

    def assessment(self, memory: Memory) -> Assessment:
        return self.assess([memory.head])[0] if memory.head.files else Assessment()

    def assess(self, revisions: Iterable[Revision]) -> list[Assessment]:
        """Use this for many at once: git is then asked a few times, not for each."""
        # A commit's files tell what it touched then, so later changes do not make it stale.
        watched = ((() if r.learned == FROM_HISTORY else r.files, r) for r in revisions)
        return self.checkout.assess([(files, claims.text_of(each)) for files, each in watched])

    def stale_for_review(self, memory: Memory) -> tuple[Stale, ...]:
        """With what changed under the approved text, whose mark an unreviewed edit has cleared."""
        if not (memory.served and memory.approved):
            return self.staleness(memory) if memory.served else ()
        head, approved = self.assess([memory.head, memory.approved])
        own = {stale.anchor for stale in head.stale}
        return head.stale + tuple(stale for stale in approved.stale if stale.anchor not in own)

    def local_actor(self, door: str = "command") -> Actor:
        """Whoever is at this machine."""
        return Actor(name=self.config.author, door=door)

    def default_project(self, actor: Actor) -> str:
        """The workspace's project, unless the actor has its own or is bound to just one."""
        if actor.project:
            return actor.project
        if actor.projects is not None and len(actor.projects) == 1:
            return next(iter(actor.projects))
        return self.config.project

    def branch_for(self, actor: Actor) -> str | None:
        """The branch whose versions the actor reads and writes. Empty for the default one.

        It is None in the admin, which shows the version that was written last, with its branch.
        """
        if actor.door == "admin":
            return None
        return "" if actor.owner or actor.remote else self.refs.now().side

    def branch_of(self, actor: Actor, memory_type: str) -> str:
        """The branch that a summary records. A shared server cannot know its caller's branch."""
        return self.config.branch if memory_type == SUMMARY and not actor.owner else ""


def workspace_of(request: HttpRequest) -> Workspace:
    """The workspace that the site's middleware gave to a web request."""
    return cast(Workspace, vars(request)["workspace"])
