"""A server answers a save once its text is durable, and makes the full vectors afterwards."""

import threading

import pytest

from memories.models import AuditEntry
from memories.read.search import Wanted, search
from memories.store.rows import INDEX
from memories.write.erase import erase
from tests.sandbox import names_in

TEXT = "Retry failed card payments three times with exponential backoff."


@pytest.fixture
def server(hybrid, monkeypatch):
    """Its background work waits, so that only requests embed."""
    monkeypatch.setattr(hybrid.workspace.store.background, "run", lambda *a, **k: None)
    hybrid.workspace.long_lived = True
    return hybrid


def with_stored_vectors(sandbox):
    rows = sandbox.workspace.store.read(lambda table: list(table.all_rows()))
    return {row.memory_id for row in rows if row.kind == INDEX and row.vectors}


def test_the_next_search_makes_the_vectors_which_ride_on_the_next_commit(server):
    first = server.save("Retry payments", TEXT)
    assert search(server.workspace, server.actor, Wanted("card payments")).notice == ""
    assert with_stored_vectors(server) == set()
    commits = server.workspace.store.table.version

    answer = server.tool(
        "guardar_en_memoria", title="Retry the payments", content=TEXT, type="config"
    )

    _, related = names_in(answer)
    assert related == first.file_name
    assert with_stored_vectors(server) == {first.id}
    assert server.workspace.store.table.version == commits + 1


def test_the_vectors_of_a_save_follow_with_no_further_request(hybrid):
    hybrid.workspace.long_lived = True
    before = set(threading.enumerate())

    memory = hybrid.save("Retry payments", TEXT * 10)

    for thread in set(threading.enumerate()) - before:
        if isinstance(thread, threading.Timer):
            thread.join()
    assert with_stored_vectors(hybrid) == {memory.id}


@pytest.mark.parametrize("then", ["doctor", "close"])
def test_the_mirror_follows_a_save_before_it_is_judged_or_left(server, then):
    memory = server.save("Retry payments", TEXT)
    assert server.workspace.store.mirror.lag() > 0

    if then == "doctor":
        assert "The SQL mirror equals the store." in server.command("doctor").out
    else:
        server.restart()

    with server.workspace.database.use():
        assert AuditEntry.objects.get(memory_id=memory.id).action == "create"


def test_the_waiting_vectors_of_an_erased_text_are_never_stored(server):
    memory = server.save("Retry payments", TEXT)
    search(server.workspace, server.actor, Wanted("card payments"))

    erase(server.workspace, server.actor, memory.file_name)

    assert with_stored_vectors(server.restart()) == set()
