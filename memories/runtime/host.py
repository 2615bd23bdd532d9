"""What one process holds open: its models, its stores and the workspaces that use them."""

import gc
import threading
import time
from collections.abc import Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager

from memories.config import Config, StoreConfig
from memories.embedding.provider import ModelProvider
from memories.runtime import restoring, vectors
from memories.runtime.open_store import OpenStore
from memories.runtime.workspace import Workspace
from memories.store.spare import has_place


class Host:
    def __init__(self) -> None:
        self.stores: dict[StoreConfig, OpenStore] = {}
        self._lock = threading.RLock()
        self._models: dict[tuple[str, str, bool], ModelProvider] = {}
        self._workspaces: dict[tuple[Config, Hashable], Workspace] = {}
        self._first_load = threading.Lock()  # Taken once, and never released.

    def workspace(self, config: Config, variant: Hashable = None) -> Workspace:
        """Worktrees of one repository share a store, and all workspaces share a model.

        Callers with equal settings share the workspace too, unless their `variant` differs.
        """
        asked, config = (config, variant), restoring.located(config, self._close_store)
        with self._lock:
            if (config, variant) not in self._workspaces:
                twin = next((w for w in self._workspaces.values() if w.config == config), None)
                self._workspaces[config, variant] = Workspace(self, config, twin)
                self._workspaces[config, variant].asked = asked
            return self._workspaces[config, variant]

    def again(self, workspace: Workspace) -> AbstractContextManager[Workspace]:
        """For each call of a long session: its store may have gone into a stash, or come back."""
        return self.using(*workspace.asked)

    def _close_store(self, config: StoreConfig) -> None:
        with self._lock:
            store = self.stores.pop(config, None)
            self._workspaces = {k: w for k, w in self._workspaces.items() if w.store is not store}
        if store:
            store.close()

    def models(self, config: Config) -> ModelProvider:
        key = (config.model, config.embedder, config.use_vectors)
        return self._models.setdefault(key, ModelProvider(*key))

    def store(self, config: StoreConfig) -> OpenStore:
        with self._lock:
            if config not in self.stores:
                self.stores[config] = OpenStore(config)
            return self.stores[config]

    @contextmanager
    def using(self, config: Config, variant: Hashable = None) -> Iterator[Workspace]:
        """A workspace that `close_idle` may close once nobody has used it for a while."""
        with self._lock:
            workspace = self.workspace(config, variant)
            workspace.users += 1
        try:
            yield workspace
        finally:
            with self._lock:
                workspace.users -= 1
                workspace.left_at = time.monotonic()

    def close_idle(self, seconds: float) -> list[float]:
        """Close what has been unused for so long. Returns the time that each of the rest has."""
        with self._lock:
            left = {}
            for workspace in self._workspaces.values():
                if workspace.left_at is not None and not workspace.users:
                    if workspace.store.embedding_lock.locked():
                        workspace.left_at = time.monotonic()
                    left[workspace] = workspace.left_at + seconds - time.monotonic()
            idle = {workspace for workspace, time_left in left.items() if time_left <= 0}
            self._workspaces = {k: w for k, w in self._workspaces.items() if w not in idle}
            unused = {w.store for w in idle} - {w.store for w in self._workspaces.values()}
            self.stores = {key: store for key, store in self.stores.items() if store not in unused}
        for store in unused:
            store.close()
        if unused:
            gc.collect()  # A store is full of cycles, and an idle process never collects.
        return [time_left for time_left in left.values() if time_left > 0]

    def warm_up(self, workspace: Workspace, *, check_mirror: bool = True) -> None:
        """Start loading what a server needs, and return at once."""
        store = workspace.store
        if not workspace.long_lived:
            workspace.long_lived = workspace.served.folder.may_watch = True
            store.background.run("warm-up", lambda: self._load(workspace))
        checked = ("mirror checked", has_place(store.config.spare_folder))  # It makes that copy.
        if check_mirror and checked not in store.cache:
            store.cache[checked] = True
            # Delayed, so that a first search does not queue behind Django's migration checks.
            store.background.run("mirror check", lambda: _check_mirror(workspace), after=2.0)

    def _load(self, workspace: Workspace) -> None:
        try:
            workspace.models.start(on_ready=lambda: vectors.fill_vectors_soon(workspace))
            with workspace.catalog():
                pass
        finally:
            if self._first_load.acquire(blocking=False):
                gc.freeze()  # What start-up has made lives on, so it is never scanned.
                gc.set_threshold(5_000)

    def close(self) -> None:
        """Finish background work and drop all state. The next use starts as a new process would."""
        with self._lock:
            stores = list(self.stores.values())
            self._models, self.stores, self._workspaces = {}, {}, {}
        for store in stores:
            store.close()


def _check_mirror(workspace: Workspace) -> None:
    if workspace.config.main_checkout.exists():  # It would make a deleted repository's folder anew.
        with workspace.host.again(workspace) as now:
            now.store.verify_mirror()
