import gzip
import json

import pytest

from memories.import_export import engram
from memories.read import lookup
from memories.write import review

JANUARY, FEBRUARY, MARCH = (f"2026-0{month}-10 09:00:00" for month in (1, 2, 3))


def observation(name, **fields):
    return {
        "id": 1,
        "sync_id": name,
        "session_id": "s1",
        "type": "decision",
        "title": name,
        "content": f"About {name}",
        "project": "Shop",
        "scope": "project",
        "created_at": JANUARY,
        "updated_at": JANUARY,
    } | fields


def deletion(name, when=MARCH):
    payload = json.dumps({"sync_id": name, "deleted": True, "hard_delete": True})
    return {"entity": "observation", "entity_key": name, "op": "delete", "payload": payload} | {
        "occurred_at": when
    }


def run(sandbox, path):
    done = sandbox.command("import_engram", path, "--apply", "--json")
    assert done.status == (1 if done.json["counts"]["error"] else 0)
    return {action: count for action, count in done.json["counts"].items() if count}


def export(sandbox, version="0.2.0", **lists):
    sandbox.write("export.json", json.dumps({"version": version, "sessions": None} | lists))
    return run(sandbox, "export.json")


def chunks(sandbox, *contents):
    listed = [{"id": f"c{number}", "created_by": "ana"} for number in range(len(contents))]
    sandbox.write(".engram/manifest.json", json.dumps({"version": 1, "chunks": listed}))
    for entry, content in zip(listed, contents, strict=True):
        data = (
            content if isinstance(content, bytes) else gzip.compress(json.dumps(content).encode())
        )
        sandbox.write(f".engram/chunks/{entry['id']}.jsonl.gz", "").write_bytes(data)
    return run(sandbox, ".engram")


def stored(sandbox):
    return {
        m.head.title: m.head for m in lookup.records(sandbox.workspace, sandbox.actor) if m.exists
    }


def test_an_export_with_every_kind_of_record(sandbox):
    relation = {"sync_id": "r", "source_id": "arch", "relation": "supersedes", "updated_at": MARCH}
    lists = {
        "observations": [
            observation("arch", type="architecture", topic_key="a/b"),
            observation("found", type="discovery"),
            observation("gone", deleted_at="2026-02-10 09:00:00.123456"),
            observation("old"),
            observation("doubted"),
            observation("summary", type="session_summary", content="## Goal\nNo other section"),
        ],
        "sessions": [{"id": "s1", "project": "Shop", "summary": "## Goal\nNo other section"}],
        "prompts": [
            {"sync_id": name, "content": "Add refunds", "created_at": JANUARY} for name in "pq"
        ],
        "prompt_tombstones": [{"sync_id": "q", "deleted_at": MARCH}],
        "relations": [
            relation | {"target_id": "old", "judgment_status": "judged"},
            relation | {"sync_id": "r2", "target_id": "doubted", "judgment_status": "pending"},
        ],
    }
    assert export(sandbox, **lists) == {"create": 6, "skip": 2}
    heads = stored(sandbox)
    assert {title: (h.type, h.status, h.personal) for title, h in heads.items()} == {
        "arch": ("decision", "proposed", False),
        "found": ("general", "proposed", False),
        "old": ("decision", "deprecated", False),
        "doubted": ("decision", "proposed", False),
        "summary": ("session_summary", "proposed", True),
        "Prompt: Add refunds (2026-01-10)": ("prompt", "proposed", True),
    }
    arch = heads["arch"]
    assert (arch.project, str(arch.date), arch.topic_key) == ("shop", "2026-01-10", "a/b")
    assert arch.note == "Engram type: architecture"
    assert export(sandbox, **lists) == {"skip": 8}


def test_legacy_records_are_not_told_apart_by_their_row_number(sandbox):
    legacy = [observation("", title=title, content=str(n)) for n, title in enumerate("abb")]
    assert export(sandbox, "0.1.0", observations=legacy) == {"create": 3}
    renumbered = [legacy[0] | {"id": 9, "content": "Edited", "updated_at": MARCH}]
    assert export(sandbox, "0.1.0", observations=renumbered) == {"update": 1}


@pytest.mark.parametrize("scope", ["personal", "Personal ", "global"])
def test_a_personal_note_neither_leaves_nor_revises_the_teams(sandbox, scope):
    both = [observation("team", topic_key="t"), observation("mine", topic_key="t", scope=scope)]
    assert export(sandbox, observations=both) == {"create": 2}
    sandbox.command("export_markdown", "out")
    assert [
        m.head.title for m in lookup.records(sandbox.workspace, sandbox.actor) if m.curated
    ] == ["team"]
    shared = [path.read_text(encoding="utf-8") for path in (sandbox.root / "out").iterdir()]
    assert [("About team" in text, "mine" in text) for text in shared] == [(True, False)]


def test_chunks_give_the_newest_version_and_honour_deletions_in_any_order(sandbox):
    newer = {"observations": [observation("a", content="Newer", updated_at=FEBRUARY)]}
    older = {"observations": [observation("a"), observation("b")]}
    assert chunks(sandbox, newer | {"mutations": [deletion("b")]}, older) == {
        "create": 1,
        "skip": 1,
    }
    assert [(h.content, h.author) for h in stored(sandbox).values()] == [("Newer", "ana")]


def test_a_later_deletion_follows_and_an_older_export_cannot_undo_it(sandbox):
    first = {"observations": [observation("a", project="blog")]}
    chunks(sandbox, first)
    assert chunks(sandbox, first, {"mutations": [deletion("a")]}) == {"delete": 1}
    assert export(sandbox, **first) == {"skip": 1}
    assert stored(sandbox) == {}

    [memory] = lookup.records(sandbox.workspace, sandbox.actor)
    review.undelete(sandbox.workspace, sandbox.actor, memory.file_name)
    assert run(sandbox, ".engram") == {"skip": 1}
    assert list(stored(sandbox)) == ["a"]


def test_a_bad_chunk_or_record_blocks_no_other(sandbox, monkeypatch):
    monkeypatch.setattr(engram, "IMPORT_FILE_BYTES", 5000)
    records = [observation("a"), 3, observation("b", created_at="01/02/2026"), {"id": 4}]
    too_large = {"observations": [observation("c", content="x" * 6000)]}
    truncated = gzip.compress(b"{}")[:-4]
    assert chunks(sandbox, truncated, too_large, {"observations": records}) == {
        "create": 1,
        "error": 5,
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"version": "0.2.0", "observations": [', "line 1"),
        ('{"version": "0.3.0", "observations": []}', "upgrade"),
        ('{"name": "a package"}', "no `observations`"),
        ("[]", "not a JSON object"),
    ],
)
def test_another_file_is_named_with_the_cause(sandbox, text, cause):
    sandbox.write("x.json", text)
    done = sandbox.command("import_engram", "x.json", "--apply")
    assert (done.status, "x.json" in done.err, cause in done.out) == (1, True, True)
