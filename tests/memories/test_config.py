import os
from pathlib import Path

import pytest

from memories.config import Config
from memories.errors import Misconfigured
from tests.sandbox import Sandbox, names_in


def test_a_repository_its_subfolder_and_its_worktree_share_one_project_and_store(sandbox):
    sandbox.commit()
    sandbox.git("worktree", "add", "-q", sandbox.root.parent / "other-name")
    places = [
        sandbox,
        Sandbox(sandbox.root / "src" / "deep", git=False),
        Sandbox(sandbox.root.parent / "other-name"),
    ]
    saved = [place.save(f"Note {number}") for number, place in enumerate(places)]
    assert {memory.head.project for memory in saved} == {"shop"}
    assert len(names_in(sandbox.tool("listar_memorias", project="Shop"))) == 3
    assert list(sandbox.root.parent.rglob(".memoria")) == [sandbox.root / ".memoria"]
    assert places[2].config.memory_path == places[2].root / ".github" / "memory"


@pytest.mark.parametrize(
    "url",
    ["git@example.com:team/Billing.git", "https://example.com/t/billing/", r"C:\repos\billing.git"],
)
def test_the_project_is_the_setting_then_the_record_then_the_remote(sandbox, url):
    sandbox.git("remote", "add", "origin", url)
    assert sandbox.config.project == "billing"
    sandbox.write(".aimemory.toml", '\ufeffproject = "Pagos"\r\n')
    assert sandbox.config.project == "pagos"
    assert sandbox.restart(AIMEMORY_PROJECT=" Otro ").config.project == "otro"


def test_home_and_root_are_refused_unless_named(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    for folder in (tmp_path, Path(tmp_path.anchor)):
        with pytest.raises(Misconfigured, match="AIMEMORY_WORKSPACE"):
            Config.from_environment({}, folder)
    named = Config.from_environment({"AIMEMORY_WORKSPACE": str(tmp_path)}, Path(tmp_path.anchor))
    assert named.workspace == tmp_path
    (tmp_path / ".git").mkdir()
    (tmp_path / "app").mkdir()
    assert Config.from_environment({}, tmp_path / "app").workspace == tmp_path / "app"


@pytest.mark.parametrize(("value", "on"), [("TRUE", True), ("1", False), ("yes", False)])
def test_only_true_turns_vectors_on(tmp_path, value, on):
    assert Config.from_environment({"USE_VECTOR_SEARCH": value}, tmp_path).use_vectors is on


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("AIMEMORY_SCORE_THRESHOLD", "nan"),
        ("AIMEMORY_EMBEDDER", "onnx"),
        ("AIMEMORY_PROJECT", "../x"),
        ("AIMEMORY_WORKSPACE", "missing"),
        ("LANCEDB_STORAGE_PATH", "gs://bucket"),
        ("LANCEDB_STORAGE_PATH", "."),
        ("LANCEDB_STORAGE_PATH", "docs"),
        ("LANCEDB_STORAGE_PATH", ".github/memory"),
    ],
)
def test_a_bad_setting_is_named(sandbox, name, value):
    sandbox.write("docs/index.md", "Ours")
    sandbox.commit()
    with pytest.raises(Misconfigured, match=name):
        Config.from_environment({name: value}, sandbox.root)


def test_the_storage_folder_makes_itself_private_and_ignored(tmp_path, monkeypatch):
    monkeypatch.setattr(Sandbox, "migrated_database", None)
    fresh = Sandbox(tmp_path / "año nuevo", LANCEDB_STORAGE_PATH="data/mem 100%")
    assert fresh.tool("listar_memorias") == "Total: 0"
    name = fresh.save("First").file_name
    assert fresh.restart().get(name).head.project == "año nuevo"
    assert fresh.git("status", "--porcelain") == ""
    if os.name == "posix":
        assert (fresh.root / "data" / "mem 100%").stat().st_mode & 0o777 == 0o700
