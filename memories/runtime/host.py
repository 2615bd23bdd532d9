"""What one process holds open: its models, its stores and the workspaces that use them."""

import gc
import threading

from memories.config import Config, StoreConfig
from memories.embedding.provider import ModelProvider
from memories.runtime import vectors
from memories.runtime.open_store import OpenStore
from memories.runtime.workspace import Workspace


class Host:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._models: dict[tuple[str, str, bool], ModelProvider] = {}
        self._stores: dict[StoreConfig, OpenStore] = {}
        self._workspaces: dict[Config, Workspace] = {}
        self._first_load = threading.Lock()  # Taken once, and never released.

    def workspace(self, config: Config) -> Workspace:
        """Worktrees of one repository share a store, and all workspaces share a model."""
        with self._lock:
            if config not in self._workspaces:
                model = (config.model, config.embedder, config.use_vectors)
                if model not in self._models:
                    self._models[model] = ModelProvider(*model)
                if config.store not in self._stores:
                    self._stores[config.store] = OpenStore(config.store)
                parts = self._stores[config.store], self._models[model]
                self._workspaces[config] = Workspace(config, *parts)
            return self._workspaces[config]

    def warm_up(self, workspace: Workspace) -> None:
        """Start loading what a server needs, and return at once."""
        if not workspace.long_lived:
            workspace.long_lived = True
            workspace.store.background.run("warm-up", lambda: self._load(workspace))

    def _load(self, workspace: Workspace) -> None:
        store, first = workspace.store, self._first_load.acquire(blocking=False)
        if first:
            gc.disable()  # Collecting while a million long-lived objects load slows it by a third.
        try:
            workspace.models.start(on_ready=lambda: vectors.fill_vectors_soon(workspace))
            with store.catalog():
                pass
        finally:
            if first:
                gc.freeze()
                gc.enable()
        # Delayed, so that a first search does not queue behind Django's migration checks.
        store.background.run("mirror check", store.verify_mirror, after=1.0)

    def close(self) -> None:
        """Finish background work and drop all state. The next use starts as a new process would."""
        with self._lock:
            stores = list(self._stores.values())
            self._models, self._stores, self._workspaces = {}, {}, {}
        for store in stores:
            store.close()
