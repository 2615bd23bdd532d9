"""Two clones that release 1.1.0 left with automatic journals move to memory files.

Ana's has an open conflict, a memory that waits to go out, an unmerged branch, and our git hook in
front of her team's own. Ben's is level with the remote.
"""

import zipfile
from pathlib import Path

import pytest

from mcp_bridge.editors.repository import set_up_sharing
from memories.read import lookup
from tests.sync.conftest import SETTINGS
from tests.sync.team import FOLDER, Team, rewrite

SHARED = {
    "Tokens last 15 minutes.": "approved",
    "The pool holds 10.": "approved",
    "Use Celery.": "proposed",
    "Always keep money in integer cents\n\nSource: AGENTS.md": "approved",
}
BENS = SHARED | {"PostgreSQL las guarda.": "proposed"}
ANAS = SHARED | {"Valkey las guarda.": "proposed", "Retry three times.": "proposed"}


@pytest.fixture
def team(tmp_path):
    with zipfile.ZipFile(Path(__file__).parent / "teams" / "1.1.0.zip") as archive:
        archive.extractall(tmp_path)
    return Team(tmp_path)


def upgraded(clone):
    """The part of `init` that concerns sharing."""
    clone.write(".aimemory.toml", SETTINGS)
    outcomes = set_up_sharing(clone.workspace)
    assert "failed" not in [outcome.state for outcome in outcomes]
    clone.search("anything")
    return clone


def memory_files(clone):
    return {path.name: path.read_bytes() for path in (clone.root / FOLDER).glob("*.md")}


@pytest.mark.parametrize(("name", "texts"), [("ana", ANAS), ("ben", BENS), ("fresh", BENS)])
def test_all_is_served_at_once_and_the_step_is_named(team, name, texts):
    clone = team.clone(name) if name == "fresh" else team.existing(name)

    assert "run `aimemory init`" in clone.search("tokens")

    assert clone.served() == texts
    assert clone.git("status", "--porcelain") == ""


def test_the_upgrade_loses_nothing(team):
    ana = upgraded(team.existing("ana"))

    assert ana.served() == ANAS
    assert len(memory_files(ana)) == len(ANAS) - 1  # The learned rule stays in AGENTS.md.
    assert "aimemory init" not in ana.search("tokens")
    assert sorted(ana.missing()) == ["Queue", "Try Pulsar"]
    for item in ana.ok("status")["notInCheckout"]:
        ana.ok("recover", item["fileName"])
    [conflict] = ana.conflicts()
    ana.resolve(conflict.memory, "incoming")
    written = b"".join(memory_files(ana).values()).decode()
    for text in ("Use Pulsar.", "Only on this branch.", "PostgreSQL las guarda.", "pinned: true"):
        assert text in written


def test_the_teams_own_hook_is_put_back(team):
    ana = upgraded(team.existing("ana"))

    [hook] = (ana.root / ".git" / "hooks").iterdir()
    assert (hook.name, b"the team's own check" in hook.read_bytes()) == ("pre-commit", True)


def test_clones_that_upgrade_apart_write_the_same_bytes(team):
    ana, ben = (memory_files(upgraded(team.existing(name))) for name in ("ana", "ben"))

    assert memory_files(upgraded(team.clone("fresh"))) == ben
    differing = {name.partition("-")[0] for name, _ in ana.items() ^ ben.items()}
    assert differing == {"cache", "retries"}  # The open conflict, and what had not gone out.
    assert all(b"author: ana" in data for name, data in ben.items() if "pool" in name)


def test_old_exports_do_not_bring_back_what_was_removed_since(team):
    ben = upgraded(team.existing("ben"))
    ben.push()
    ben.git("rm", "-q", f"{FOLDER}/queue-*")
    ben.git("commit", "-qm", "Drop the queue")
    ben.push()

    for clone in (team.clone("fresh"), team.existing("ana")):
        clone.pull()
        upgraded(clone).command("sync", "--apply")
        assert "Use Celery." not in clone.served()
        assert clone.status()[1] == 0


def test_what_a_teammate_still_exports_waits_for_a_sync(team):
    ben = upgraded(team.existing("ben"))
    ben.push()
    # Ana has not upgraded: her edit leaves as a journal, with no file.
    ana = team.existing("ana")
    ana.write(".aimemory.toml", 'project = "shop"\n')
    [pool] = [m for m in lookup.records(ana.workspace, ana.actor) if "pool" in m.file_name]
    ana.edit(pool, "The pool holds 20.")
    ana.ok("export_curated_sync", "--out", ana.root / "all.json")
    journal = ben.exports / "journal" / "journal-20270101-000000000000.json"
    (ana.root / "all.json").rename(journal)
    rewrite(journal, lambda data: data.update(kind="journal", version=2, records=of_pool(data)))
    ben.push()

    fresh = team.clone("fresh")
    assert "1 to come in" in fresh.command("doctor").out
    fresh.sync()

    assert "The pool holds 20." in fresh.file_of(pool).read_text(encoding="utf-8")
    assert (fresh.conflicts(), fresh.status()[1]) == ([], 0)


def of_pool(data):
    return [record for record in data["records"] if "pool" in record.get("fileName", "")]
