"""One checkout, with its settings, its store and its model."""

from contextlib import AbstractContextManager
from typing import cast

from django.http import HttpRequest

from memories.anchors.checkout import Checkout, Stale
from memories.config import Config
from memories.embedding.provider import ModelProvider
from memories.index.catalog import Catalog
from memories.index.indexer import Indexer
from memories.redaction.redactor import Redactor
from memories.runtime.open_store import OpenStore
from memories.types import SUMMARY, Actor, Memory


class Workspace:
    def __init__(self, config: Config, store: OpenStore, models: ModelProvider) -> None:
        self.config = config
        self.store = store
        self.database = store.database
        self.models = models
        self.checkout = Checkout(config.workspace)
        self.long_lived = False  # True in a server, which starts work that a command would not end.

    def index(self) -> AbstractContextManager[tuple[Catalog, Indexer | None]]:
        return self.store.index(self.models)

    def redactor(self) -> Redactor:
        return Redactor(self.config.allowed_secrets)

    def staleness(self, memory: Memory) -> tuple[Stale, ...]:
        """Why the memory may no longer hold in this checkout. Empty when nothing says so."""
        return self.checkout.staleness(memory.head.files) if memory.head.files else ()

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

    def branch_of(self, actor: Actor, memory_type: str) -> str:
        """The branch that a summary records. A shared server cannot know its caller's branch."""
        return self.config.branch if memory_type == SUMMARY and not actor.owner else ""


def workspace_of(request: HttpRequest) -> Workspace:
    """The workspace that the site's middleware gave to a web request."""
    return cast(Workspace, vars(request)["workspace"])
