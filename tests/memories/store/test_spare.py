"""Nothing acknowledged is lost when the storage folder is deleted."""

import shutil
import zipfile

import pytest

from mcp_bridge.tools.registry import TOOLS
from memories.auth import tokens
from memories.errors import Unavailable
from memories.models import AuditEntry
from memories.read import lookup
from memories.store.table import Table
from memories.write.drafts import Draft
from memories.write.save import save
from tests.faults import stores
from tests.memories.api.callers import Rest, make_token
from tests.sandbox import Sandbox, names_in

DELETIONS = {
    "clean": lambda sandbox: sandbox.git("clean", "-xfd"),
    "stash": lambda sandbox: sandbox.git("stash", "--all"),
    "by hand": lambda sandbox: shutil.rmtree(sandbox.config.local_folder),
}


def holders(sandbox, word):
    files = (path for path in sandbox.root.rglob("*") if path.is_file())
    return [path.name for path in files if word.encode() in path.read_bytes()]


@pytest.mark.parametrize(
    ("how", "restarted"), [("clean", False), ("stash", True), ("by hand", False)]
)
def test_memories_history_accounts_and_audit_come_back_with_a_notice(sandbox, how, restarted):
    sandbox.commit()
    name = sandbox.save("Pool", "Ten connections.").file_name
    sandbox.tool("actualizar_memoria", fileName=name, content="Twenty connections.")
    live, revoked, database = make_token(), make_token(), sandbox.workspace.database
    tokens.revoke(database, sandbox.actor, tokens.authenticate(database, revoked))
    sandbox.save("Last", "Saved after the accounts.")
    audit = set(AuditEntry.objects.values_list("key", flat=True))

    DELETIONS[how](sandbox)
    assert not sandbox.config.local_folder.exists()
    sandbox.migrated_database = None
    if restarted:
        sandbox.restart()

    found = sandbox.tool("buscar_en_memoria", query="connections")
    assert (names_in(found), "brought back" in found) == ([name], True)
    assert "brought back" not in sandbox.tool("listar_memorias")
    assert len(lookup.history(sandbox.workspace, sandbox.get(name))) == 2
    assert Rest(live).titles("memories") == ["Last", "Pool"]
    assert Rest(revoked).send("GET", "memories").status_code == 401
    assert set(AuditEntry.objects.values_list("key", flat=True)) == audit
    assert sandbox.command("doctor").status == 0


def stash(sandbox):
    sandbox.git("stash", "--all")
    sandbox.migrated_database = None


def test_a_stash_pops_after_reads_and_saves_and_undoes_none(sandbox):
    sandbox.commit()
    sandbox.save("Before")
    stash(sandbox)
    assert "Total: 1" in sandbox.tool("listar_memorias")
    sandbox.save("Meanwhile")
    assert not sandbox.config.local_folder.exists()

    sandbox.git("stash", "pop")

    assert "Total: 2" in sandbox.tool("listar_memorias")
    sandbox.save("Afterwards")
    assert "Total: 3" in sandbox.restart().tool("listar_memorias")


def test_a_session_that_was_open_before_a_stash_follows_it(sandbox):
    sandbox.commit()
    sandbox.save("Before")
    session = sandbox.workspace
    stash(sandbox)

    with session.host.again(session) as now:
        assert len(now.store.snapshot().records()) == 1
    assert not sandbox.config.local_folder.exists()


@pytest.mark.parametrize("work", ["snapshot", "verify_mirror"])
def test_work_left_over_from_before_a_stash_does_not_keep_it_from_popping(sandbox, work):
    sandbox.commit()
    sandbox.save("Before")
    store = sandbox.workspace.store
    stash(sandbox)

    with pytest.raises(Unavailable, match="stashed the store"):
        getattr(store, work)()

    sandbox.git("stash", "pop")
    assert "Total: 1" in sandbox.tool("listar_memorias")


def test_a_repository_that_has_moved_is_neither_empty_nor_made_anew(sandbox, tmp_path):
    sandbox.save("Before")
    workspace, actor, rest = sandbox.workspace, sandbox.actor, Rest(make_token())
    moved = sandbox.root.rename(tmp_path / "moved")
    new = {"title": "After", "content": "The move.", "type": "decision"}

    for tool, arguments in (("listar_memorias", {}), ("guardar_en_memoria", new)):
        with pytest.raises(Unavailable, match="was moved or deleted"):
            TOOLS[tool].call(workspace, actor, arguments)
    assert rest.send("GET", "memories").status_code == 503

    assert not sandbox.root.exists()
    moved.rename(sandbox.root)


def test_a_popped_stash_does_not_revive_a_revoked_token(sandbox):
    sandbox.commit()
    sandbox.save("Before")
    token = make_token()
    stash(sandbox)
    database = sandbox.workspace.database
    tokens.revoke(database, sandbox.actor, tokens.authenticate(database, token))

    sandbox.git("stash", "pop")

    assert Rest(token).send("GET", "memories").status_code == 401


@pytest.mark.parametrize("how", ["stash", "copy"])
def test_an_old_folder_does_not_bring_erased_text_back(sandbox, tmp_path, how):
    sandbox.commit()
    sandbox.save("Kept")
    name, folder = sandbox.save("Zanzibarq", "Zanzibarq.").file_name, sandbox.config.local_folder
    sandbox.restart()
    if how == "stash":
        stash(sandbox)
    else:
        shutil.copytree(folder, tmp_path / "old")
    assert sandbox.command("erase_memory", name, "--apply").status == 0

    if how == "stash":
        sandbox.git("stash", "pop")
    else:
        shutil.rmtree(sandbox.restart().config.local_folder)
        shutil.copytree(tmp_path / "old", folder)

    assert sandbox.tool("listar_memorias").startswith("Total: 1")
    assert holders(sandbox, "anzibarq") == []


@pytest.mark.parametrize("others", [0, 1])
def test_a_popped_stash_does_not_undo_a_purge(sandbox, others):
    sandbox.commit()
    for _ in range(others):
        sandbox.save("Kept")
    sandbox.save("Zanzibarq", "Zanzibarq.", project="other")
    sandbox.restart()
    stash(sandbox)
    assert sandbox.command("purge_project", "--project", "other", "--apply").status == 0

    sandbox.git("stash", "pop")

    assert sandbox.tool("listar_memorias").startswith(f"Total: {others}")
    assert holders(sandbox, "anzibarq") == []


def test_a_store_that_cannot_be_brought_back_refuses_and_keeps_its_copy(sandbox, monkeypatch):
    sandbox.save("Acknowledged")
    copy = sandbox.config.spare_folder / "store.jsonl"
    before = copy.read_bytes()
    shutil.rmtree(sandbox.restart().config.local_folder)

    def no_room(table, data):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Table, "_overwrite", no_room)
        for use in (lambda: sandbox.tool("listar_memorias"), lambda: sandbox.save("New")):
            with pytest.raises(Unavailable, match=r"could not be brought back.*disk is full"):
                use()
    assert copy.read_bytes() == before
    assert sandbox.tool("listar_memorias").startswith("Total: 1")


def test_a_deleted_store_whose_copy_cannot_be_read_is_not_empty(sandbox):
    sandbox.save("Acknowledged")
    shutil.rmtree(sandbox.restart().drop_spare().config.local_folder)
    (sandbox.config.spare_folder / "store.jsonl").mkdir(parents=True)

    with pytest.raises(Unavailable, match="spare copy cannot be read"):
        sandbox.tool("listar_memorias")


@pytest.mark.parametrize("lost", ["data/*.lance", "_versions/*.manifest"])
def test_half_a_store_comes_back_with_its_history(sandbox, lost):
    name = sandbox.save("Pool", "Ten connections.").file_name
    files = list(sandbox.config.local_folder.glob(f"memories.lance/{lost}"))
    sandbox.tool("actualizar_memoria", fileName=name, content="Twenty connections.")
    sandbox.restart()
    for path in files if lost.startswith("data") else list(files[0].parent.iterdir()):
        path.unlink()

    assert "brought back" in sandbox.tool("listar_memorias")
    assert len(lookup.history(sandbox.workspace, sandbox.get(name))) == 2
    assert sandbox.command("doctor").status == 0


@pytest.mark.parametrize("command", ["erase_memory {}", "purge_project --project other"])
def test_destroyed_text_leaves_the_spare_copy_and_does_not_come_back(sandbox, command):
    sandbox.save("Kept")
    name = sandbox.save("Zanzibarq", "The word is zanzibarq.", project="other").file_name
    make_token()
    assert {"store.jsonl", "db.sqlite3"} <= set(holders(sandbox, "anzibarq"))

    assert sandbox.command(*command.format(name).split(), "--apply").status == 0

    assert holders(sandbox, "anzibarq") == []
    shutil.rmtree(sandbox.config.local_folder)
    assert sandbox.tool("listar_memorias").startswith("Total: 1")


def test_a_torn_copy_keeps_its_whole_commits_and_deleting_both_starts_afresh(sandbox):
    sandbox.save("Whole")
    with (sandbox.config.spare_folder / "store.jsonl").open("ab") as spare:
        spare.write(b'{"seq":9,"kind":"mem')
    shutil.rmtree(sandbox.config.local_folder)
    assert sandbox.tool("listar_memorias").startswith("Total: 1")

    for folder in (sandbox.config.local_folder, sandbox.config.spare_folder):
        shutil.rmtree(folder)

    assert sandbox.tool("listar_memorias") == "Total: 0"


def test_a_copy_that_cannot_be_written_is_said_once_and_costs_no_save(sandbox):
    sandbox.config.spare_folder.write_bytes(b"")
    answers = [
        sandbox.tool("guardar_en_memoria", title=title, content="Text.", type="config")
        for title in ("One", "Two")
    ]
    assert ["no spare copy" in answer for answer in answers] == [True, False]


def test_a_repair_takes_what_was_lost_from_the_copy(sandbox):
    sandbox.save("Only in one file")
    for file in (sandbox.config.local_folder / "memories.lance/data").iterdir():
        stores.truncate(file)

    assert "No memory or revision was lost." in sandbox.restart().command("doctor", "--repair").out
    assert "Only in one file" in sandbox.tool("listar_memorias")


def test_a_backup_carries_the_list_of_shared_topics(sandbox, tmp_path):
    shared = sandbox.save("Tax", topic_key="tax")
    sandbox.command("sync", "--apply")
    sandbox.save("Only here", topic_key="local")
    sandbox.command("backup", tmp_path / "all.zip")
    other = Sandbox(tmp_path / "other/shop")

    assert other.command("restore", tmp_path / "all.zip").status == 0

    assert (other.config.local_folder / "shared-topics.txt").read_text("ascii").split() == [
        shared.id
    ]
    with zipfile.ZipFile(tmp_path / "all.zip") as archive:
        assert b'"version": 1' in archive.read("manifest.json")


def test_a_server_that_started_before_git_init_keeps_a_spare_copy(tmp_path):
    early = Sandbox(tmp_path / "early", git=False)
    server = early.workspace
    answer = early.tool("guardar_en_memoria", title="Before", content="No git.", type="decision")
    assert "spare" not in answer
    assert not (early.root / ".git").exists()

    early.git("init", "-q")
    save(server, server.local_actor(), Draft(title="After", content="In git.", type="decision"))
    early.git("clean", "-xfd")
    early.migrated_database = None

    assert "Total: 2" in early.tool("listar_memorias")


def test_a_read_makes_the_copy_of_a_store_that_has_none(sandbox):
    sandbox.save("Pool", "Ten connections.")
    sandbox.drop_spare().restart().tool("buscar_en_memoria", query="pool")

    sandbox.git("clean", "-xfd")
    sandbox.migrated_database = None

    assert "Total: 1" in sandbox.restart().tool("listar_memorias")
