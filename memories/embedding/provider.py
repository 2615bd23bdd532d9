"""Brings the embedding model up in the background, and says why when there is none."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Final

from memories.embedding import files, loading
from memories.embedding.base import Embedder, ModelDamaged, ModelMissing
from memories.errors import Unavailable

logger = logging.getLogger(__name__)

RETRY_SECONDS: Final = 60.0
_OFF: Final = "Vector search is switched off. Set USE_VECTOR_SEARCH=true to search by meaning."
_LOADING: Final = "The embedding model is still loading. Search again in a moment."
_DOWNLOADING: Final = "The embedding model is downloading. Search by meaning starts when it ends."


class ModelProvider:
    """Holds one model for the whole process. Safe to call from several threads."""

    def __init__(self, model: str, backend: str, enabled: bool) -> None:
        self.model = model
        self.backend = backend
        self.enabled = enabled
        self._changed = threading.Condition()
        self._embedder: Embedder | None = None
        self._listeners: list[Callable[[], None]] = []
        self._working = False
        self._downloading = False
        self._replaced_files = False
        self._failure = ""
        self._retry_at = 0.0

    @property
    def notice(self) -> str:
        """One line on why there is no model now, and what to do. Empty when there is one."""
        if not self.enabled:
            return _OFF
        if self._embedder is not None:
            return ""
        return self._failure or (_DOWNLOADING if self._downloading else _LOADING)

    def start(self, on_ready: Callable[[], None] | None = None) -> None:
        """Begin loading, unless that is done or under way, or failed a moment ago.

        `on_ready` is called once when the model is there: at once, if it already is.
        """
        if not self.enabled:
            return
        with self._changed:
            if self._embedder is None:
                if on_ready is not None and on_ready not in self._listeners:
                    self._listeners.append(on_ready)
                if not self._working and time.monotonic() >= self._retry_at:
                    self._working = True
                    threading.Thread(target=self._work, name="model", daemon=True).start()
                return
        if on_ready is not None:
            on_ready()

    def ready(self) -> Embedder | None:
        """The model if it is loaded. Never waits, and never starts loading."""
        return self._embedder

    def get(self, *, wait_for_download: bool = False) -> Embedder | None:
        """The model, waiting for it to load from disk, and for a download only if asked."""
        self.start()
        with self._changed:
            self._changed.wait_for(
                lambda: not self._working or (self._downloading and not wait_for_download)
            )
            return self._embedder

    def is_downloaded(self) -> bool:
        return files.is_present(self.model, light=loading.runs_light(self.model, self.backend))

    def download(self, progress: bool) -> None:
        """Fetch what is missing or damaged, and prove that it loads. Raises Unavailable."""
        if self.enabled and self._embedder is None:
            self._publish(self._obtain(progress=progress))

    def _work(self) -> None:
        try:
            embedder = self._obtain(progress=False)
        except Unavailable as error:
            self._fail(str(error))
        except Exception as error:  # Whatever went wrong, the callers of `get` must wake up.
            logger.exception("The embedding model failed to load")
            self._fail(f"The embedding model failed to load ({type(error).__name__}). Run doctor.")
        else:
            self._publish(embedder)

    def _obtain(self, *, progress: bool) -> Embedder:
        """Load the model, fetching missing files. Damaged ones are replaced once per process."""
        fetched = False
        while True:
            try:
                return loading.load_embedder(self.model, self.backend)
            except ModelMissing as error:
                damaged = isinstance(error, ModelDamaged)
                if fetched and (self._replaced_files or not damaged):
                    raise
                self._fetch(afresh=fetched, progress=progress)
                fetched = True

    def _fetch(self, *, afresh: bool, progress: bool) -> None:
        with self._changed:
            self._downloading = True
            self._changed.notify_all()
        try:
            light = loading.runs_light(self.model, self.backend)
            files.fetch(self.model, light=light, afresh=afresh, progress=progress)
        finally:
            self._downloading = False
        self._replaced_files |= afresh

    def _fail(self, message: str) -> None:
        if message != self._failure:
            logger.warning("%s", message)
        with self._changed:
            self._failure = " ".join(message.split())
            self._retry_at = time.monotonic() + RETRY_SECONDS
            self._working = False
            self._changed.notify_all()

    def _publish(self, embedder: Embedder) -> None:
        with self._changed:
            self._embedder = embedder
            self._working = False
            listeners, self._listeners = self._listeners, []
            self._changed.notify_all()
        for listener in listeners:
            listener()
