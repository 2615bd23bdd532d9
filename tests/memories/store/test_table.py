import datetime as dt
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import lancedb
import pytest
from django.db import connection

from memories.errors import Unavailable
from memories.models import AuditEntry, MemoryRecord
from memories.read import lookup
from memories.runtime import default_workspace, open_store, vectors
from memories.runtime.open_store import OpenStore
from memories.sql import mirror
from memories.store import table
from memories.store.locking import WriteLock
from memories.store.table import Table
from memories.write.drafts import Draft
from memories.write.review import review
from memories.write.save import save
from tests.sandbox import MANAGE, names_in


def mirrored():
    default_workspace().store.mirror.catch_up()
    return sorted(MemoryRecord.objects.values_list("title", "status", "revision"))


def audited():
    return list(AuditEntry.objects.order_by("time").values_list("action", "actor", "door"))


def test_the_mirror_and_audit_trail_come_back_from_lancedb(sandbox):
    [name] = names_in(sandbox.tool("guardar_en_memoria", title="A", content="a", type="config"))
    review(sandbox.workspace, sandbox.actor, name, "approved")
    expected = [("create", "Test Author", "mcp:test"), ("review", "Test Author", "command")]
    assert audited() == expected
    sandbox.restart()
    sandbox.workspace.database.sqlite_path.unlink()
    assert mirrored() == [("A", "approved", 2)]
    assert audited() == expected
    assert sandbox.command("reindex").status == 0
    assert audited() == [*expected, ("reindex", "Test Author", "command")]


def test_a_save_outlives_a_mirror_that_fails_and_the_next_one_heals_it(sandbox, monkeypatch):
    def fail(database, changes):
        raise Unavailable("The SQL database cannot be used.")

    with monkeypatch.context() as patch:
        patch.setattr(mirror, "_apply", fail)
        answer = sandbox.tool("guardar_en_memoria", title="A", content="a", type="config")
    assert "lists are behind" in answer
    sandbox.save("B")
    assert sorted(MemoryRecord.objects.values_list("title", flat=True)) == ["A", "B"]


def test_a_server_notices_rows_removed_from_the_mirror(sandbox):
    sandbox.save("A")
    MemoryRecord.objects.all().delete()
    sandbox.workspace.store.verify_mirror()
    assert mirrored() == [("A", "proposed", 1)]


def test_a_running_process_follows_a_store_that_was_deleted_and_made_again(sandbox):
    sandbox.save("Old")
    other = OpenStore(sandbox.config.store)
    with other.catalog() as catalog:
        assert len(catalog.records()) == 1
    shutil.rmtree(sandbox.drop_spare().config.local_folder / "memories.lance")
    sandbox.save("New")
    with other.catalog() as catalog:
        assert [memory.head.title for memory in catalog.records()] == ["New"]
    assert mirrored() == [("New", "proposed", 1)]


def test_a_newer_format_is_refused_untouched(sandbox, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(table, "FORMAT_VERSION", 99)
        sandbox.save("From the future")
    files = sorted(sandbox.restart().config.local_folder.glob("memories.lance/**/*"))
    with pytest.raises(Unavailable, match=r"format 99.*Upgrade"):
        sandbox.save("Now")
    assert sorted(sandbox.config.local_folder.glob("memories.lance/**/*")) == files


def test_content_is_in_lancedb(sandbox):
    sandbox.save("Queue", "Kafka")
    rows = lancedb.connect(sandbox.config.store_uri).open_table("memories").to_arrow()
    assert "Kafka" in rows["content"].to_pylist()


def test_single_saves_leave_a_bounded_number_of_files(sandbox, monkeypatch):
    monkeypatch.setattr(open_store, "GRACE", dt.timedelta(microseconds=1))
    saves = open_store.COMMITS_PER_COMPACTION * 4
    for number in range(saves):
        sandbox.save(f"Note {number}")
    files = list(sandbox.restart().config.local_folder.glob("memories.lance/*/*"))
    assert len(files) < 3 * open_store.COMMITS_PER_COMPACTION + 10  # Three files to a commit.
    assert lookup.context(sandbox.workspace, sandbox.actor).total == saves


def test_a_reader_survives_a_clean_up_that_took_its_version(sandbox):
    sandbox.save("A")
    reader = OpenStore(sandbox.config.store)
    with reader.catalog():
        pass
    for title in "BCD":
        sandbox.save(title)
    Table(sandbox.config).compact(dt.timedelta(0))
    with reader.catalog() as catalog:
        assert sorted(memory.head.title for memory in catalog.records()) == list("ABCD")


def test_threads_writing_one_topic_make_one_chain(sandbox):
    actor = sandbox.actor

    def write(number):
        draft = Draft(title="T", content=f"v{number}", type="config", topic_key="t")
        return save(sandbox.workspace, actor, draft).memory

    with ThreadPoolExecutor(6) as pool:
        saved = list(pool.map(write, range(24)))
    history = lookup.history(sandbox.workspace, saved[0])
    assert [past.number for past in history] == list(range(1, 25))
    assert {past.revision.content for past in history} == {f"v{n}" for n in range(24)}
    assert [p.revision.parents for p in history[1:]] == [(p.revision.id,) for p in history[:-1]]


def test_the_cloud_client_is_left_out_until_something_asks_for_it():
    script = """
import sys, memories.store.connection, lance_namespace_urllib3_client as client
assert "lance_namespace_urllib3_client.api" not in sys.modules
assert client.TableApi.__name__ == "TableApi"
"""
    subprocess.run([sys.executable, "-c", script], cwd=MANAGE.parent, check=True)


def test_a_search_embeds_a_small_backlog_without_the_write_lock(sandbox, fake_model):
    name = sandbox.save("Queue", "We use Kafka").file_name
    sandbox.restart(USE_VECTOR_SEARCH="true")
    with WriteLock(sandbox.config).held():
        answer = sandbox.tool("buscar_en_memoria", query="kafka queue")
    assert (names_in(answer), "Note:" in answer) == ([name], False)
    sandbox.restart()
    assert sandbox.workspace.models.get()
    assert vectors.lacking_vectors(sandbox.workspace) == []


def test_another_application_s_database_is_left_untouched(sandbox):
    sandbox.workspace.database.sqlite_path.unlink()
    with closing(sqlite3.connect(sandbox.workspace.database.sqlite_path)) as theirs:
        theirs.execute("CREATE TABLE shop_order (id)")
    answer = sandbox.tool("guardar_en_memoria", title="A", content="a", type="config")
    assert "another application's tables" in answer
    assert connection.introspection.table_names() == ["shop_order"]


def stored_format(sandbox):
    metadata = lancedb.connect(sandbox.config.store_uri).open_table("memories").schema.metadata
    return int(metadata[b"aimemory.format"])


def test_an_older_store_is_upgraded_by_its_first_write_only(sandbox, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(table, "FORMAT_VERSION", 1)
        sandbox.save("Old")
    running = sandbox.restart().workspace.store
    assert len(running.snapshot().records()) == 1
    assert stored_format(sandbox) == 1

    sandbox.save("New")

    assert stored_format(sandbox) == table.FORMAT_VERSION
    assert {memory.head.title for memory in running.snapshot().records()} == {"Old", "New"}
