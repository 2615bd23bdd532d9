"""Nothing says "erased" while a copy is left that it should have found."""

import os
import sys
import time

import pytest

from memories.errors import Unavailable
from memories.store.table import Table
from tests.sandbox import Sandbox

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
