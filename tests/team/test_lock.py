"""The locks of a team server."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import dj_database_url
import pytest
from django.db import connections

from memories.errors import Unavailable
from memories.store import locking
from memories.store.locking import AdvisoryLock
from tests.team.servers import end_connections


@pytest.fixture
def locks(storage, monkeypatch):
    """Two, as two servers would have."""
    database = {"default": dj_database_url.parse(storage["DATABASE_URL"])}
    with monkeypatch.context() as patch:
        patch.setitem(
            connections.settings, "default", connections.configure_settings(database)["default"]
        )
        pair = AdvisoryLock(), AdvisoryLock()
    yield pair
    for lock in pair:
        lock.close()


def test_one_holder_at_a_time_even_when_it_fails(locks):
    first, second = locks
    with pytest.raises(ZeroDivisionError), first.held(1):  # noqa: PT012
        with pytest.raises(TimeoutError), second.held(0.05):
            pass
        raise ZeroDivisionError
    with second.held(1):
        second.confirm()


def test_a_holder_learns_that_a_restart_took_its_lock(locks, storage):
    first, second = locks
    with first.held(1):
        end_connections(storage["DATABASE_URL"])
        with second.held(5), pytest.raises(Unavailable, match="Nothing was written"):
            first.confirm()
    end_connections(storage["DATABASE_URL"])
    with second.held(5):  # Its idle connection is dead too, and is replaced unnoticed.
        second.confirm()


def test_nobody_queues_behind_a_request_that_s3_has_stalled(sandbox, monkeypatch):
    monkeypatch.setattr(locking, "STALL_SECONDS", 0)
    lock = locking.StateLock(replace(sandbox.config, store_uri="s3://never/opened"))

    def read():
        with lock:
            return "read"

    with ThreadPoolExecutor(1) as other:
        with lock, lock, pytest.raises(Unavailable, match="kept a request waiting"):
            other.submit(read).result(30)
        assert other.submit(read).result(30) == "read"
