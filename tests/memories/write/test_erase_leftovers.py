"""Nothing says "erased" while a copy is left that it should have found."""

import os
import sys
import time
from pathlib import Path

import pytest

from memories.errors import Unavailable
from memories.store.table import Table
from tests.sandbox import Sandbox, names_in

SECRET = "zanzibarq"


def holders(sandbox):
    files = (path for path in sandbox.config.local_folder.rglob("*") if path.is_file())
    return [path.name for path in files if SECRET.encode() in path.read_bytes()]


@pytest.fixture
def clock_went_back(sandbox, monkeypatch):
    """Every version and file then seems too recent for LanceDB to clean up."""
    compact = Table.compact
    monkeypatch.setattr(
        Table, "compact", lambda table, age: compact(table, age + age.resolution * 12e7)
    )
    sandbox.save("Kept", "Stays.")
    name = sandbox.save("Door", f"The word is {SECRET}.", project="other").file_name
    for path in sandbox.config.local_folder.rglob("*"):
        os.utime(path, (time.time() + 120,) * 2)
    assert holders(sandbox)
    return name


@pytest.mark.parametrize("command", ["erase_memory {}", "purge_project --project other"])
def test_text_is_destroyed_by_version_not_by_age(sandbox, clock_went_back, command):
    assert sandbox.command(*command.format(clock_went_back).split(), "--apply").status == 0

    assert holders(sandbox) == []
    assert "Stays." in sandbox.restart().tool("buscar_en_memoria", query="Kept")
    assert sandbox.command("doctor").status == 0


def test_versions_that_could_not_be_removed_are_no_success(sandbox, clock_went_back, monkeypatch):
    monkeypatch.setattr(Table, "_remove_unused_files", lambda table: None)  # As on S3.

    done = sandbox.command("erase_memory", clock_went_back, "--apply")

    assert (done.status, "Erased" in done.out, "clock" in done.err) == (1, False, True)


def test_live_files_survive_a_manifest_that_does_not_name_them(sandbox, monkeypatch):
    sandbox.save("Kept", "Stays.")
    name = sandbox.save("Door", f"The word is {SECRET}.").file_name
    read = Path.read_bytes
    with monkeypatch.context() as patch:
        patch.setattr(Path, "read_bytes", lambda p: b"" if p.suffix == ".manifest" else read(p))
        done = sandbox.command("erase_memory", name, "--apply")

    assert (done.status, "look like live ones" in done.err) == (1, True)
    assert "Stays." in sandbox.restart().drop_spare().tool("buscar_en_memoria", query="Kept")


def test_erasing_my_own_memory_drops_the_questions_of_every_repository(tmp_path):
    home = {"AIMEMORY_HOME": str(tmp_path / "home")}
    here, there = Sandbox(tmp_path / "here", **home), Sandbox(tmp_path / "there", **home)
    mine = {"title": "Mine", "content": f"{SECRET}.", "type": "convention", "scope": "user"}
    name = names_in(here.tool("guardar_en_memoria", **mine))[0]
    for repository in (here, there):
        repository.save("Other")
        repository.tool("buscar_en_memoria", query=SECRET, type="bugfix")
        assert SECRET in repository.command("usage").out

    assert here.restart().command("erase_memory", name, "--apply").status == 0

    assert holders(here) == []
    assert SECRET not in there.command("usage").out
    assert holders(there) == []


def test_the_preview_lists_what_a_killed_export_left(sandbox):
    name = sandbox.save("Door", f"The word is {SECRET}.").file_name
    sandbox.command("sync", "--apply")
    [snapshot] = (sandbox.config.memory_path / "exports/shop").glob("[!l]*.json")
    snapshot.with_name(".0123456789ab.tmp").write_bytes(snapshot.read_bytes()[:-40])

    listed = sandbox.command("erase_memory", name, "--json").json["exportFiles"]

    assert ".github/memory/exports/shop/.0123456789ab.tmp" in listed


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems refuse such a name.")
def test_a_repository_whose_path_is_not_utf8_gets_a_message_and_a_way_out(tmp_path):
    sandbox = Sandbox(tmp_path / os.fsdecode(b"caf\xe9"))
    with pytest.raises(Unavailable, match=r"not valid UTF-8.*LANCEDB_STORAGE_PATH"):
        sandbox.save("Refused")

    sandbox.restart(LANCEDB_STORAGE_PATH=str(tmp_path / "store"))
    sandbox.write("a.py", "LIMIT = 1\n")
    assert sandbox.save("Saved", files=["a.py"]).head.files[0].fingerprint
    assert sandbox.command("sync", "--apply").status == 0
