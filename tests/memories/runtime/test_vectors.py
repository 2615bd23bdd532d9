"""A server embeds a text while it is being flushed, and stores the vectors afterwards."""

import pytest

from memories import runtime
from memories.read.search import search
from memories.store.rows import INDEX
from memories.write.erase import erase
from tests.sandbox import names_in

TEXT = "Retry failed card payments three times with exponential backoff."


@pytest.fixture
def server(hybrid):
    runtime.host.warm_up(hybrid.workspace, check_mirror=False)
    hybrid.workspace.store.background.close()  # So that only the saves themselves embed.
    return hybrid


def with_stored_vectors(sandbox):
    rows = sandbox.workspace.store.read(lambda table: list(table.all_rows()))
    return {row.memory_id for row in rows if row.kind == INDEX and row.vectors}


def test_vectors_serve_at_once_and_ride_on_the_next_commit_or_the_close(server):
    first = server.save("Retry payments", TEXT)
    assert search(server.workspace, server.actor, "card payments").notice == ""
    assert with_stored_vectors(server) == set()
    commits = server.workspace.store.table.version

    answer = server.tool(
        "guardar_en_memoria", title="Retry the payments", content=TEXT, type="config"
    )

    second, related = names_in(answer)
    assert related == first.file_name
    assert with_stored_vectors(server) == {first.id}
    assert server.workspace.store.table.version == commits + 1
    assert with_stored_vectors(server.restart()) == {first.id, server.get(second).id}


def test_the_waiting_vectors_of_an_erased_text_are_never_stored(server):
    memory = server.save("Retry payments", TEXT)

    erase(server.workspace, server.actor, memory.file_name)

    assert with_stored_vectors(server.restart()) == set()
