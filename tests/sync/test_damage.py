"""A damaged file is named, and stops a command before it writes."""

import codecs
import json
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memories.rules import revisions
from memories.runtime import default_workspace
from memories.types import Actor, Anchor, Link
from sync.files import formats, inspection
from sync.files.formats import JOURNAL, Damaged, Document
from sync.merge.records import Record
from tests.sandbox import MANAGE
from tests.sync.team import rewrite

WRITERS = [
    "sync --apply",
    "export_curated_sync",
    "export_curated_journal",
    "import_curated_sync --latest --apply",
    "import_curated_journal --latest --apply",
    "sync_curated_latest",
    "sync_compact",
    "sync_cleanup",
]
REVISION = revisions.first(
    Actor(name="Ana", door="command"),
    title="Índice",
    content="One.\nTwo.",
    project="shop",
    type="decision",
    files=(Anchor("src/a.py", "f", "v1:symbol:0123456789abcdef", "a" * 40),),
    aliases=("old.md",),
    parents=("b" * 32,),
)
RECORD = Record(
    REVISION,
    links=(Link("c" * 32, "other-cccccc.md"),),
    replaces_approved=True,
    approved=replace(REVISION, status="approved", parents=()),
)
RAW = formats.encode(Document(JOURNAL, "shop", [RECORD]))


def decode(raw):
    return formats.decode(raw, "the-file.json", "shop", [JOURNAL])


def signed(data):
    return json.dumps(data | {"checksum": formats.checksum(data)}).encode()


DAMAGE = {
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-20]),
    "conflict markers": lambda path: path.write_bytes(b"<<<<<<< HEAD\r\n" + path.read_bytes()),
    "wrong checksum": lambda path: path.write_bytes(path.read_bytes().replace(b"shop", b"shoq")),
    "newer format": lambda path: rewrite(path, lambda data: data.update(version=4)),
    "another project": lambda path: rewrite(path, lambda data: data.update(project="other")),
    "not an AI Memory": lambda path: path.write_bytes(b"[]"),
}


def test_every_command_refuses_every_damaged_file(ana, ben, shared):
    ana.save("Use Redis")
    ana.share()
    ben.pull()
    ben.save("Use Celery")
    stored = ben.stored()
    for name, raw in ben.files().items():
        for fault, damage in DAMAGE.items():
            damage(ben.exports / name)
            files = ben.files()
            for command in WRITERS:
                outcome = ben.command(*command.split())
                assert outcome.status == 1
                assert f"/shop/{name} " in outcome.err
                assert fault in outcome.err
            assert ben.files() == files
            _, [found] = inspection.check_files(default_workspace().config)
            assert found.file.endswith(name)
            (ben.exports / name).write_bytes(raw)
    assert ben.stored() == stored
    assert inspection.check_files(default_workspace().config) == (4, [])


@pytest.mark.parametrize(
    "name", ["../../x.json", "/etc/x", "..\\x", f"snapshot-{0:08}-{0:012}.json"]
)
def test_a_manifest_must_name_a_snapshot_beside_it(ana, name):
    ana.ok("export_curated_sync")
    rewrite(ana.exports / "latest.json", lambda data: data.update(snapshot=name))
    outcome = ana.command("sync", "--apply")
    assert (outcome.status, "latest.json names" in outcome.err) == (1, True)


@pytest.mark.parametrize("linked", ["journal", "latest.json", "."])
def test_a_link_out_of_the_folder_is_refused(ana, tmp_path, linked):
    ana.ok("export_curated_sync")
    ana.save("Use JWT")
    path = (ana.exports / linked).resolve()
    path.rename(tmp_path / "outside")
    try:
        path.symlink_to(tmp_path / "outside")
    except OSError:
        pytest.skip("This account may not make links.")
    outcome = ana.command("sync", "--apply")
    assert (outcome.status, "through a link" in outcome.err) == (1, True)


def test_a_good_file_can_be_imported_into_a_damaged_checkout(ana, ben, shared, tmp_path):
    ana.save("Use Redis")
    ana.ok("export_curated_sync", "--out", tmp_path / "good.json")
    (ben.exports / "latest.json").write_bytes(b"")
    done = ben.ok("import_curated_sync", "--file", tmp_path / "good.json", "--apply")
    assert done["counts"]["create"] == 1
    assert "latest.json is cut short" in done["notices"][0]
    assert "missing" in ben.command("import_curated_sync", "--file", "nowhere.json").err


@pytest.mark.parametrize(
    "raw",
    [
        RAW,
        RAW.replace(b"\n", b"\r\n"),
        codecs.BOM_UTF8 + RAW,
        RAW.decode().encode("utf-16"),
        json.dumps(json.loads(RAW), sort_keys=True).encode(),
    ],
    ids=["as written", "crlf", "bom", "utf-16", "reformatted"],
)
def test_another_layout_is_not_damage(raw):
    assert decode(raw).records == [RECORD]


@pytest.mark.parametrize(
    "change",
    [
        {"type": "prompt"},
        {"status": "approved\n## Key Decisions"},
        {"title": "One\n## Two"},
        {"title": " "},
        {"content": []},
        {"content": ["\x00"]},
        {"content": ["\ud800"]},
        {"fileName": "../x.md"},
        {"fileName": "x.md\n"},
        {"fileName": "a`b.md"},
        {"author": "\x1b[2J"},
        {"aliases": ["a/b.md"]},
        {"files": [{"path": "../../x"}]},
        {"files": [{"path": "a.py", "commit": "--output=x"}]},
        {"time": "0001-01-01T00:00:00+00:00"},
        {"time": "2026-04-20T09:30:00"},
        {"date": "tomorrow"},
        {"id": "1"},
        {"personal": True},
        {"erased": True},
        {"deleted": "no"},
    ],
    ids=ascii,
)
def test_a_bad_field_is_refused_even_with_a_right_checksum(change):
    data = json.loads(RAW)
    data["records"][0].update(change)
    with pytest.raises(Damaged, match=r"the-file\.json has an invalid record 1"):
        decode(signed(data))


@pytest.mark.parametrize(
    "raw",
    [RAW.replace(b'"title"', b'"title": "Shown", "title"'), b"[" * 100_000, b"9" * 5000, b"\xff"],
    ids=["repeated key", "deep", "huge number", "not text"],
)
def test_odd_json_is_refused(raw):
    with pytest.raises(Damaged):
        decode(raw)


@settings(max_examples=200)
@given(st.integers(0, len(RAW)), st.integers(0, 40), st.binary(max_size=6))
def test_any_change_of_bytes_is_refused_or_changes_nothing(start, length, other):
    try:
        document = decode(RAW[:start] + other + RAW[start + length :])
    except Damaged:
        return
    assert document.records == [RECORD]


def places(value):
    for key in range(len(value)) if isinstance(value, list) else list(value):
        yield value, key
        if isinstance(value[key], list | dict):
            yield from places(value[key])


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=3,
)


@settings(max_examples=200)
@given(st.integers(0, len(list(places(json.loads(RAW)))) - 1), values)
def test_any_signed_value_is_refused_or_can_be_written_again(place, value):
    data = json.loads(RAW)
    holder, key = list(places(data))[place]
    holder[key] = value
    try:
        document = decode(signed(data))
    except Damaged:
        return
    again = decode(formats.encode(document))
    assert [r.revision.content for r in again.records] == [
        r.revision.content for r in document.records
    ]


KILLED_EXPORT = """
import os, sys
from pathlib import Path
from memories.files import atomic_write

with atomic_write(Path(sys.argv[1])) as file:
    file.write(b"half a journal")
    file.flush()
    os._exit(9)
"""


def test_what_a_killed_export_leaves_is_not_staged_and_the_next_sync_removes_it(ana):
    ana.save("Pool")
    ana.share()
    shared = ana.files()
    [journals] = ana.exports.rglob("journal")
    command = [sys.executable, "-c", KILLED_EXPORT, journals / "next.json"]

    assert subprocess.run(command, cwd=MANAGE.parent, check=False).returncode == 9
    assert b"half a journal" in ana.files().values()
    assert ana.git("add", "--verbose", ana.exports) == ""

    (journals.parent / ".0123456789ab.tmp").write_bytes(b"left by release 1.0.0")
    ana.sync()

    assert ana.files() == shared
    assert not list(ana.exports.rglob("*.tmp"))
