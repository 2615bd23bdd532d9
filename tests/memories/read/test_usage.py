"""The usage log: what it keeps, what it never keeps, and that no read depends on it."""

import datetime as dt
import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from django.db import connection
from django.utils import timezone

from mcp_bridge.hooks.events import read_event
from mcp_bridge.hooks.moments import run_hook
from memories import runtime
from memories.models import Recall, RecalledMemory
from memories.read import usage
from memories.recovery import records
from tests.sandbox import Sandbox, names_in

SECRET = "ghp_" + "a1B2c3" * 6


@pytest.fixture(autouse=True)
def _no_flush_by_the_clock(monkeypatch):
    monkeypatch.setattr(usage, "_FLUSH_SECONDS", 600)


def search(sandbox, query, **more):
    return sandbox.tool("buscar_en_memoria", query=query, **more)


def hook(sandbox, moment, fields):
    said, event = [], read_event("claude", json.dumps(fields).encode())
    run_hook(sandbox.workspace, moment, event, sandbox.root, said.append)
    return "".join(said)


def report(sandbox):
    return sandbox.command("usage", "--json").json


def asked(sandbox):
    return [(each["question"], each["asked"]) for each in report(sandbox)["unanswered"]]


def stored_bytes(sandbox):
    return b"".join(path.read_bytes() for path in sandbox.root.rglob("db.sqlite3*"))


def test_each_door_is_counted_with_its_bytes(sandbox):
    sandbox.save("Unused", type="config")
    memory = sandbox.save("Pool size", "The pool holds ten.", applies_to=["db/*.py"])
    answer = search(sandbox, "pool")
    assert not Recall.objects.exists()  # The request wrote nothing.
    sandbox.tool("mem_context", type="decision")
    sandbox.tool("mem_bootstrap", query="pool")
    sandbox.command("search", "pool")
    read = {"session_id": "1", "tool_name": "Read", "tool_input": {"file_path": "db/pool.py"}}
    assert "holds ten" in hook(sandbox, "tool", read)

    found = report(sandbox)

    sizes = {(way["door"], way["occasion"]): way["bytes"] for way in found["byDoor"]}
    assert sizes.keys() == {
        *(("mcp:test", occasion) for occasion in ("search", "context", "briefing")),
        ("command", "search"),
        ("hook:claude", "file"),
    }
    assert sizes["mcp:test", "search"] == len(answer.encode())
    assert [(m["fileName"], m["recalls"]) for m in found["mostRecalled"]] == [(memory.file_name, 5)]
    assert [m["title"] for m in found["neverRecalled"]] == ["Unused"]
    assert [week["recalls"] for week in found["byWeek"]] == [0] * 12 + [5]
    assert "5  Pool size" in sandbox.command("usage").out


def test_a_hook_in_its_own_process_is_counted_before_it_ends(sandbox):
    sandbox.save("Amounts are whole cents", applies_to=["src/**"])
    event = {"session_id": "one", "tool_name": "Read", "tool_input": {"file_path": "src/pay.py"}}

    done = sandbox.run("hook", "tool", "--client", "claude", given=json.dumps(event))

    assert "whole cents" in done.out
    assert [each["recalls"] for each in report(sandbox)["mostRecalled"]] == [1]


def test_only_a_search_that_found_nothing_keeps_its_text_redacted(sandbox):
    sandbox.save("Pool size", "The pool holds ten.")
    search(sandbox, "pool answeredword")
    search(sandbox, "pool pagedword", offset=5)
    search(sandbox, f"deploy with {SECRET} <private>hiddenword</private>")
    sandbox.tool("mem_bootstrap", query="briefedword")
    for prompt in ("What is the pool size, and how many does it hold, promptword?", "promptword"):
        hook(sandbox, "prompt", {"prompt": prompt})

    assert asked(sandbox) == [("deploy with [REDACTED] [REDACTED]", 1)]
    for text in (SECRET, "answeredword", "pagedword", "hiddenword", "briefedword", "promptword"):
        assert text.encode() not in stored_bytes(sandbox)


def test_questions_are_grouped_by_meaning_until_they_are_answered(real_model):
    rotation = ["how do we rotate TLS certificates", "¿cómo se renuevan los certificados TLS?"]
    for query in (*rotation, rotation[0], "how do we export invoices"):
        search(real_model, query)

    assert asked(real_model) == [(rotation[0], 3), ("how do we export invoices", 1)]
    real_model.save("Rotating TLS certificates", "cert-manager rotates them every 60 days.")
    assert asked(real_model) == [("how do we export invoices", 1)]


def test_a_batch_is_written_by_itself_and_then_nothing_runs(sandbox, monkeypatch):
    monkeypatch.setattr(usage, "_FLUSH_SECONDS", 0.01)
    search(sandbox, "anything")
    background = sandbox.workspace.store.background

    for thread in list(background._started):
        thread.join(30)

    assert Recall.objects.count() == 1
    assert not any(thread.is_alive() for thread in background._started)


@pytest.mark.parametrize("fault", ["locked", "full"])
def test_a_locked_or_full_database_fails_no_read_and_is_caught_up(sandbox, fault, caplog):
    memory, log = sandbox.save("Pool size"), sandbox.workspace.store.usage_log
    with closing(sqlite3.connect(sandbox.workspace.database.sqlite_path)) as other:
        if fault == "locked":
            other.execute("BEGIN EXCLUSIVE")
        else:
            connection.cursor().execute("PRAGMA max_page_count = 1")
        answers = [search(sandbox, "pool") for _ in range(100)]
        log.flush()
        answers.append(search(sandbox, "pool"))
    connection.close()

    assert [names_in(answer) for answer in answers] == [[memory.file_name]] * 101
    assert "The usage log is behind" in caplog.text
    assert report(sandbox)["recalls"] == 101


def test_it_makes_no_store_and_brings_back_no_repository(tmp_path, monkeypatch):
    used = Sandbox(tmp_path / "used")
    used.save("Pool size")
    search(used, "pool")
    connection.close()
    monkeypatch.setattr(Sandbox, "migrated_database", None)
    fresh = Sandbox(tmp_path / "fresh")
    search(fresh, "pool")
    shutil.rmtree(used.root)

    runtime.close_all()

    assert not used.root.exists()
    assert not (fresh.root / ".memoria").exists()


@pytest.mark.parametrize("by", ["variable", "file"])
def test_it_can_be_switched_off(sandbox, by):
    if by == "file":
        sandbox.write(".aimemory.toml", "[usage]\nlog = false\n")
    else:
        sandbox.restart(AIMEMORY_USAGE_LOG="0")
    search(sandbox, "anything")

    assert "switched off" in sandbox.command("usage").out
    assert not Recall.objects.exists()


def test_it_is_kept_ninety_days_and_in_no_backup(sandbox):
    sandbox.save("Pool size")
    for days in (91, 89):
        search(sandbox, "pool")
        sandbox.workspace.store.usage_log.flush()
        for model in (Recall, RecalledMemory):
            newest = model.objects.filter(id=model.objects.latest("id").id)
            newest.update(time=timezone.now() - dt.timedelta(days=days))

    assert (Recall.objects.count(), RecalledMemory.objects.count()) == (1, 1)
    assert report(sandbox)["recalls"] == 1
    assert not {Recall, RecalledMemory} & set(records.kept_models())


def test_erase_and_purge_clear_it_and_what_was_still_waiting(sandbox):
    erased, kept = sandbox.save("Kiwi"), sandbox.save("Mango")
    sandbox.save("Lemon", project="other")
    for query in ("kiwi", "mango", "leakedword"):
        search(sandbox, query)
    search(sandbox, "lemon", project="other")
    assert report(sandbox)["recalls"] == 4
    search(sandbox, "waitingword")

    assert sandbox.command("erase_memory", erased.file_name, "--apply").status == 0
    assert sandbox.command("purge_project", "--project", "other", "--apply").status == 0

    assert asked(sandbox) == []
    assert [row.memory_id for row in RecalledMemory.objects.all()] == [kept.id]
    assert not Recall.objects.filter(project="other").exists()
    assert b"leakedword" not in stored_bytes(sandbox)


def test_a_users_own_memory_leaves_no_trace(sandbox, tmp_path):
    sandbox.restart(AIMEMORY_HOME=str(tmp_path / "home"))
    note = {"title": "Tabs", "content": "I like tabs.", "type": "convention"}
    sandbox.tool("guardar_en_memoria", **note, scope="user")

    assert "I like tabs" in search(sandbox, "tabs")

    assert report(sandbox)["recalls"] == 1
    assert asked(sandbox) == []
    assert not RecalledMemory.objects.exists()
