"""Work done off the request path. With nothing to do, no thread exists."""

import contextvars
import logging
import threading
from collections.abc import Callable

from django.db import connections

from memories import git
from memories.errors import AIMemoryError

logger = logging.getLogger(__name__)


class Background:
    def __init__(self) -> None:
        self.closing = False  # Long jobs look at it between steps.
        self._lock = threading.Lock()
        self._waiting: dict[str, threading.Timer] = {}
        self._started: list[threading.Thread] = []

    def run(self, name: str, job: Callable[[], object], *, after: float = 0.0) -> None:
        """Run a job soon. It replaces one of the same name that is still waiting for its time."""
        with self._lock:
            if self.closing:
                return
            if earlier := self._waiting.pop(name, None):
                earlier.cancel()
            # A job gets its caller's git settings, and nothing else of the request that asked.
            context = contextvars.Context()
            context.run(git.environment.set, git.environment.get())
            timer = threading.Timer(after, context.run, (self._perform, name, job))
            timer.daemon = True
            if after:
                self._waiting[name] = timer
            self._started = [*filter(threading.Thread.is_alive, self._started), timer]
            timer.start()

    @staticmethod
    def _perform(name: str, job: Callable[[], object]) -> None:
        try:
            job()
        except AIMemoryError as error:
            logger.warning("Background %s did not finish: %s", name, error)
        except Exception:
            logger.exception("Background %s failed.", name)
        finally:
            connections.close_all()

    def close(self) -> None:
        """Drop the jobs that wait for their time, and let the running ones end."""
        with self._lock:
            self.closing = True
            for timer in self._waiting.values():
                timer.cancel()
        for thread in self._started:
            thread.join()
