"""A store on a real disk that fills up, then turns read-only. Needs a mount namespace."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.faults.standalone import scratch_sandbox

PAGE = 4096


def fill(ballast, *, leave):
    with ballast.open("ab") as file:
        file.write(bytes(shutil.disk_usage(ballast.parent).free))
    assert shutil.disk_usage(ballast.parent).free == 0
    os.truncate(ballast, ballast.stat().st_size - leave)


def try_to_save(sandbox, title):
    """The error's text, or nothing if the save was acknowledged."""
    from memories.errors import Unavailable

    try:
        sandbox.save(title, f"Notes on {title}.")
    except Unavailable as error:
        return str(error)
    return ""


def survive_a_full_disk(sandbox, ballast):
    """With ever more room, the disk runs out at each step of a save in turn."""
    from tests.faults import stores

    errors = {"first": try_to_save(sandbox, "first")}
    for pages in range(6):
        fill(ballast, leave=pages * PAGE)
        errors[f"room {pages}"] = try_to_save(sandbox, f"room {pages}")
    fill(ballast, leave=0)
    assert "Notes on first" in sandbox.restart().tool("buscar_en_memoria", query="first")
    assert "space" in stores.problems(sandbox.command("doctor", "--json"))["folder"]["message"]
    assert "space" in sandbox.command("reindex").err
    ballast.unlink()

    assert errors["room 0"]
    assert not errors["room 5"]
    assert all("disk is full" in error for error in errors.values() if error), errors
    acknowledged = sorted(title for title, error in errors.items() if not error)
    assert stores.titles(sandbox.workspace.store) == acknowledged
    sandbox.workspace.store.mirror.catch_up()
    assert sandbox.command("doctor").status == 0


def survive_a_read_only_disk(sandbox, disk):
    from tests.faults import stores

    sandbox.restart()
    subprocess.check_call(["mount", "-o", "remount,bind,ro", disk])
    assert "Notes on first" in sandbox.tool("buscar_en_memoria", query="first")
    assert "Active Goal" in sandbox.tool("mem_bootstrap")
    assert "Read-only file system" in try_to_save(sandbox, "refused")
    assert "Read-only file system" in sandbox.command("backup", disk.parent / "backup.zip").err
    assert list(stores.problems(sandbox.command("doctor", "--repair", "--json"))) == ["folder"]

    subprocess.check_call(["mount", "-o", "remount,bind,rw", disk])
    assert try_to_save(sandbox, "writable again") == ""
    assert sandbox.command("doctor").status == 0


def main(folder):
    disk = folder / "disk"
    disk.mkdir()
    subprocess.check_call(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", disk])
    sandbox = scratch_sandbox(folder).restart(LANCEDB_STORAGE_PATH=str(disk / "store"))
    survive_a_full_disk(sandbox, disk / "ballast")
    survive_a_read_only_disk(sandbox, disk)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
