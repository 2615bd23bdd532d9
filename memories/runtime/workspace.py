"""One checkout, with its settings, its store and its model."""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, cast

from django.http import HttpRequest

from memories.anchors import claims
from memories.anchors.checkout import Checkout
from memories.anchors.staleness import Assessment
from memories.config import Config
from memories.index.catalog import Catalog, Records
from memories.redaction.redactor import Redactor
from memories.runtime.view import View
from memories.sharing.served import Served
from memories.store.reader import reading_once
from memories.types import FROM_HISTORY, Actor, Revision

if TYPE_CHECKING:
    from memories.runtime.host import Host


class Workspace(View):
    def __init__(self, host: "Host", config: Config, twin: "Workspace | None") -> None:
        """A `twin` serves the same memories, so the two share a catalog and an index."""
        checkout = Checkout(config.workspace, config.originals_folder)
        super().__init__(config, host.models(config), checkout)
        if twin:
            self._indexers = twin._indexers
        self.host = host
        self.store = host.store(config.store)
        self.database = self.store.database
        self.served: Served = twin.served if twin else Served(config)
        home = config.home
        self.is_users_own = home is not None and config.local_folder == home / "memory"
        self.long_lived = False  # True in a server, which starts work that a command would not end.
        self.asked: tuple[Config, Hashable] = (config, None)  # What the host was asked for.
        self.users = 0
        self.left_at: float | None = None  # When a user last left.

    @property
    def own(self) -> "Workspace":
        return self

    @property
    def is_local_server(self) -> bool:
        """It answers a save once that is durable, and does what is derived from it afterwards."""
        return self.long_lived and not self.config.on_s3

    @contextmanager
    def catalog(self) -> Iterator[Catalog]:
        with self.store.catalog() as stored:
            yield self.served.follow(stored)

    def snapshot(self) -> Records:
        """A copy of the memories, for long work that must not keep other threads waiting."""
        with self.catalog() as catalog:
            return catalog.copy()

    @contextmanager
    def writing(self, waiting_since: float | None = None) -> Iterator[Catalog]:
        """Take the write lock and the newest state, which then only our own commits change."""
        if self.config.memory_prefix:
            with self.catalog():  # Git is asked before the lock is taken.
                pass
        with self.store.writing(waiting_since):
            with reading_once(), self.catalog() as catalog:
                outer, self.served.frozen = self.served.frozen, True
            try:
                yield catalog
            finally:
                self.served.frozen = outer

    def assess(self, revisions: Iterable[Revision]) -> list[Assessment]:
        # A commit's files tell what it touched then, so later changes do not make it stale.
        watched = ((() if r.learned == FROM_HISTORY else r.files, r) for r in revisions)
        return self.checkout.assess([(files, claims.text_of(each)) for files, each in watched])

    def side_branch(self) -> str:
        """The checked-out branch, if it is not the default one."""
        current, default = self.config.branch, self.served.default_branch.now().name
        return current if default and current != default else ""

    def redactor(self) -> Redactor:
        return Redactor(self.config.allowed_secrets)

    def local_actor(self, door: str = "command") -> Actor:
        """Whoever is at this machine."""
        return Actor(name=self.config.author, door=door)


def workspace_of(request: HttpRequest) -> Workspace:
    """The workspace that the site's middleware gave to a web request."""
    return cast(Workspace, vars(request)["workspace"])
