"""The resident process is never the reason that something fails."""

import os
import sys
import time
from pathlib import Path
from unittest.mock import patch

import psutil
import pytest
from filelock import FileLock

from aimemory_site import client
from aimemory_site.client import control
from tests.editor import Editor
from tests.faults import harness
from tests.faults.resident_kills import kill_resident
from tests.sandbox import MANAGE, names_in

WITHOUT = "working without the resident process"


def test_killing_it_loses_and_doubles_nothing_and_no_editor_restarts(resident, sandbox):
    kill_resident(sandbox, kills=2, seed=1, editors=2)

    assert resident.log().count("Started") == 3
    assert harness.verify(sandbox) > 2


def test_an_editor_outlives_a_kill_a_hang_and_the_loss_of_its_folder(resident, sandbox, tmp_path):
    impatient = tmp_path / "impatient.py"
    impatient.write_text(
        f"import sys; sys.path.insert(0, {str(MANAGE.parent)!r})\n"
        "from aimemory_site import cli\n"
        "from aimemory_site.client import relay\n"
        "relay.UNANSWERED_PINGS = 4\n"
        "cli.main()",
        encoding="utf-8",
    )
    with Editor(sandbox, impatient) as editor:
        editor.save("First")
        with FileLock(sandbox.config.local_folder / "write.lock"):
            editor.begin("mem_save_prompt", content="This one is under way")
            editor.send("ping", {})
            editor.answer()
            control.kill(resident.address)
            assert b"ended during this call" in editor.line()
        editor.save("After a kill")

        hung = psutil.Process(resident.status()["pid"])
        hung.suspend()
        while hung.status() != psutil.STATUS_STOPPED:  # Or it might still begin the save.
            time.sleep(0.01)
        editor.save("After a hang")
        assert resident.status()["pid"] != hung.pid

        control.stop(resident.address)
        Path(resident.address.log).unlink()
        Path(resident.address.log).mkdir()  # No resident can start now.
        [name] = names_in(editor.save("With none to be had"))[:1]

    assert WITHOUT in editor.errors
    assert sandbox.get(name).head.origin == "mcp:ed"  # The handshake was carried over.
    assert sandbox.tool("listar_memorias").startswith("Total: 4")


def test_a_home_that_cannot_be_written_costs_only_a_notice(resident, sandbox, tmp_path):
    sandbox.save("Prices are cents")
    home = {"AIMEMORY_HOME": str(sandbox.write("a-file", "") / "home")}

    done = sandbox.run("search", "cents", "--json", **home)

    assert (done.status, done.json["count"]) == (0, 1)
    assert WITHOUT in done.err


@pytest.mark.skipif(sys.platform == "win32", reason="There a key guards the pipe.")
def test_a_folder_or_socket_of_another_user_is_refused(resident, sandbox, capfd):
    resident.address.prepare()
    with patch("os.geteuid", lambda: os.getuid() + 1):
        client.hand_over(["aimemory", "search", "cents"], may_start=True)

        assert "belongs to another user" in capfd.readouterr().err
        assert "belongs to another user" in sandbox.command("doctor").out


@pytest.mark.parametrize(
    "setting",
    [
        {"AIMEMORY_RESIDENT": "0"},
        {"LANCEDB_STORAGE_PATH": "s3://team/memory"},
        {"DATABASE_URL": "postgres://localhost/memory"},
    ],
)
def test_some_settings_always_work_in_their_own_process(resident, capfd, setting):
    with patch.dict(os.environ, setting):
        client.hand_over(["aimemory", "search", "cents"], may_start=True)

    assert capfd.readouterr().err == ""
    assert not Path(resident.address.folder).exists()


def test_settings_that_it_cannot_honour_are_left_to_the_client(resident, sandbox):
    assert sandbox.run("search", "cents").err == ""

    bad = sandbox.run("search", "cents", LANCEDB_STORAGE_PATH="ftp://nowhere")
    abroad = sandbox.run("search", "cents", TZ="America/Lima")

    assert (bad.status, bad.err.count("\n"), "LANCEDB_STORAGE_PATH" in bad.err) == (1, 1, True)
    assert (abroad.status, "time zone" in abroad.err) == (0, True)
