"""One resident process serves every window and command, each with its own settings."""

import os
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
from filelock import FileLock

from tests.editor import Editor
from tests.sandbox import MANAGE, Sandbox, names_in


def test_windows_that_start_at_once_share_one_resident_and_no_setting(resident, sandbox, tmp_path):
    blog = Sandbox(tmp_path / "blog", AIMEMORY_PROJECT="weblog")
    settings = tmp_path / "other.gitconfig"
    settings.write_text("[user]\nname = Another Author\n", encoding="utf-8")
    starting = [Editor(blog, GIT_CONFIG_GLOBAL=str(settings)), Editor(sandbox), Editor(sandbox)]

    with ExitStack() as stack:
        in_blog, in_shop, also_in_shop = map(stack.enter_context, starting)
        [post] = names_in(in_blog.save("Posts are Markdown"))
        [price] = names_in(in_shop.save("Prices are cents"))
        assert names_in(also_in_shop.call("listar_memorias")) == [price]
        assert names_in(in_blog.call("listar_memorias")) == [post]
        found = resident.status()
        assert (found["clients"], found["stores"]) == (3, 2)

        # A writer that waits for a stuck lock delays no search, here or in another repository.
        with FileLock(blog.config.local_folder / "write.lock"):
            in_blog.begin("guardar_en_memoria", title="Waits", content="Later.", type="config")
            assert names_in(in_shop.call("buscar_en_memoria", query="cents")) == [price]
            assert blog.run("search", "Markdown", "--json").json["count"] == 1
        assert not in_blog.answer()["isError"]

    assert [editor.errors for editor in starting] == [""] * 3
    assert (blog.get(post).head.project, blog.get(post).head.author) == ("weblog", "Another Author")
    assert (sandbox.get(price).head.project, sandbox.get(price).head.author) == (
        "shop",
        "Test Author",
    )
    assert resident.log().count("Started") == 1
    assert sandbox.run("status", "--json").json["resident"]["pid"] == found["pid"]
    process = psutil.Process(found["pid"])
    assert not {"AIMEMORY_PROJECT", "GIT_CONFIG_GLOBAL"} & set(process.environ())
    assert process.net_connections("inet") == []

    # A command in its own process shares the store, and a change of git's settings is followed.
    sandbox.run("review", price, "--status", "approved")
    assert sandbox.run("show", price, "--json").json["status"] == "approved"
    sandbox.git("remote", "add", "origin", "https://example.com/team/store.git")
    assert sandbox.run("status", "--json").json["project"] == "store"

    assert str(found["pid"]) in sandbox.run("stop").out
    assert resident.status() is None


def test_answers_are_the_same_bytes_as_without_it(resident, sandbox):
    name = sandbox.save("Caché", "Redis guarda las sesiones. ✅").file_name
    requests = [
        ("tools/list", {}),
        ("tools/call", {"name": "buscar_en_memoria", "arguments": {"query": "sesiones"}}),
        ("tools/call", {"name": "buscar_en_memoria", "arguments": {"query": "\ud800"}}),
        ("no/such", {}),
    ]
    commands = [("show", name), ("show", "absent.md"), ("search", "--limit")]

    def transcript(**environment):
        with Editor(sandbox, **environment) as editor:
            lines = [editor.send(*request) or editor.line() for request in requests]
        return lines, [sandbox.run(*command, **environment) for command in commands]

    assert transcript() == transcript(AIMEMORY_RESIDENT="0")
    assert resident.status()


def test_status_starts_none_and_an_idle_one_closes_its_stores_and_leaves(
    resident, sandbox, tmp_path
):
    assert sandbox.run("status", "--json").json["resident"] is None
    assert resident.status() is None
    blog = Sandbox(tmp_path / "blog")

    with Editor(sandbox, AIMEMORY_IDLE_MINUTES="0.01") as staying:
        with Editor(blog) as leaving:
            leaving.save("Posts are Markdown")
        resident.wait_until(lambda: resident.status()["stores"] == 1)
        held = psutil.Process(resident.status()["pid"]).open_files
        resident.wait_until(lambda: not any(str(blog.root) in file.path for file in held()))
        shutil.rmtree(blog.root)
        staying.save("Still served")

    resident.wait_until(lambda: "Ended, because it was idle." in resident.log())
    assert not blog.root.exists()


def test_no_client_talks_to_code_that_has_been_edited(resident, sandbox, tmp_path):
    checkout = tmp_path / "checkout"
    for name in ("aimemory_site", "mcp_bridge", "memories", "sync", "templates"):
        shutil.copytree(MANAGE.parent / name, checkout / name)
    for name in ("manage.py", "requirements.txt"):
        shutil.copy(MANAGE.parent / name, checkout)
    answers = checkout / "mcp_bridge/answers/reads.py"

    with Editor(sandbox, checkout / "manage.py") as attached:
        assert attached.call("listar_memorias") == "Total: 0"
        answers.write_bytes(answers.read_bytes().replace(b'"Total: {', b'"In all: {'))
        with Editor(sandbox, checkout / "manage.py") as new:
            assert new.call("listar_memorias") == "In all: 0"
        assert attached.call("listar_memorias") == "In all: 0"


@pytest.mark.skipif(sys.platform == "win32", reason="A named pipe has no path.")
def test_a_home_too_deep_for_a_socket_still_has_a_private_one(resident, sandbox, monkeypatch):
    monkeypatch.setenv("AIMEMORY_HOME", os.environ["AIMEMORY_HOME"] + "/ñandú" * 30)

    assert sandbox.run("search", "cents").err == ""

    assert resident.status()
    assert Path(resident.address.socket).parent.stat().st_mode & 0o077 == 0
