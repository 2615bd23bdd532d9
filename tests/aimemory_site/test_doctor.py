import shutil
import sys

import pytest

from aimemory_site.doctor.examination import CHECKS
from memories.index import document
from memories.models import MemoryRecord
from tests.faults import stores


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_sound_installation_passes_every_check(hybrid):
    stores.fill(hybrid)
    before = files_in(hybrid.config.local_folder / "memories.lance")

    done = hybrid.command("doctor", "--repair", "--json")

    assert (done.status, done.json["problems"], done.json["repairs"]) == (0, 0, [])
    statuses = {found["check"]: found["status"] for found in done.json["checks"]}
    assert statuses == dict.fromkeys(CHECKS, "ok") | {
        "editors": "note",
        "sharing": "note",
    }
    assert files_in(hybrid.config.local_folder / "memories.lance") == before


def test_doctor_makes_nothing_in_a_repository_that_has_no_store(sandbox):
    sandbox.restart()
    shutil.rmtree(sandbox.config.local_folder)
    sandbox.migrated_database = None

    done = sandbox.command("doctor")

    assert (done.status, "aimemory init" in done.out) == (0, True)
    assert not sandbox.config.local_folder.exists()


def edit_the_mirror(sandbox, monkeypatch):
    MemoryRecord.objects.update(status="approved")


def change_the_index_recipe(sandbox, monkeypatch):
    monkeypatch.setattr(document, "RECIPE", "next")


def switch_the_model(sandbox, monkeypatch):
    sandbox.restart(AIMEMORY_EMBEDDING_MODEL="another")


@pytest.mark.parametrize(
    ("fault", "checks"),
    [
        (edit_the_mirror, ["mirror"]),
        (change_the_index_recipe, ["text_index", "vectors"]),
        (switch_the_model, ["vectors"]),
    ],
)
def test_what_is_derived_is_found_wanting_and_mended(hybrid, monkeypatch, fault, checks):
    hybrid.save("Caching")
    fault(hybrid, monkeypatch)

    found = hybrid.command("doctor", "--json")

    assert (found.status, list(stores.problems(found))) == (3, checks)
    assert all("doctor --repair" in problem["fix"] for problem in stores.problems(found).values())
    assert hybrid.command("doctor", "--repair").status == 0
    assert hybrid.restart().command("doctor").status == 0


def test_unreadable_editor_settings_are_named(sandbox):
    sandbox.write(".vscode/mcp.json", '{"servers": {"aimemory": ')

    problem = stores.problems(sandbox.command("doctor", "--json"))["editors"]

    assert ".vscode/mcp.json" in problem["message"]
    assert problem["fix"]


def test_a_bad_setting_is_a_finding_and_what_needs_it_is_skipped(sandbox):
    sandbox.write(".aimemory.toml", "project = ")

    done = sandbox.command("doctor", "--json")

    assert list(stores.problems(done)) == ["settings"]
    assert "UTF-8 TOML" in stores.problems(done)["settings"]["fix"]
    assert [c["status"] for c in done.json["checks"] if c["check"] == "store"] == ["skipped"]


def test_a_package_that_does_not_load_is_named(sandbox, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentencepiece", None)

    problem = stores.problems(sandbox.command("doctor", "--json"))["dependencies"]

    assert "sentencepiece" in problem["message"]
    assert "Reinstall" in problem["fix"]


def test_a_damaged_sync_file_is_named_and_left_alone(sandbox):
    sandbox.save("Caching")
    sandbox.command("export_curated_sync")
    assert "all whole: 3" in sandbox.command("doctor").out
    [snapshot] = sandbox.config.memory_path.glob("exports/shop/snapshot-*.json")
    remains = stores.truncate(snapshot)

    problem = stores.problems(sandbox.command("doctor", "--repair", "--json"))["sync"]

    assert snapshot.name in problem["message"]
    assert "git" in problem["fix"]
    assert snapshot.read_bytes() == remains
