"""What is written, what never is, and how the files fare in git."""

import json

import pytest

from memories.rules import revisions
from memories.runtime import default_workspace
from memories.write.transaction import transaction
from sync.files import inspection
from sync.files.folder import folder_name
from sync.operations import compaction
from tests.sandbox import SUMMARY
from tests.sync.team import EXPORTS, actions, rewrite


def put(clone, title, **fields):
    defaults = {"project": "shop", "type": "decision", "content": "Some content."}
    with transaction(clone.workspace, clone.actor) as batch:
        return batch.advance(revisions.first(batch.actor, title=title, **(defaults | fields)))


def test_only_current_curated_text_leaves_the_machine(ana):
    ana.tool("mem_session_summary", content=SUMMARY)
    ana.tool("mem_save_prompt", content="PRIVATE prompt, long enough")
    ana.save("PRIVATE note", type="general")
    ana.save("PRIVATE to another project", project="other")
    put(ana, "PRIVATE decision", personal=True)
    put(ana, "Imported", owner="PRIVATE", branch="PRIVATE", source="d s  file:/home/PRIVATE/a.md")
    ana.delete(ana.save("PRIVATE title", "PRIVATE and deleted.", topic_key="private"))
    draft = ana.save("Use JWT", "PRIVATE draft.")
    ana.review(draft, "approved")
    ana.edit(draft, "Final.")
    ana.sync()
    text = ana.exported_text()
    assert "Final." in text
    for absent in ("private", "redis", str(ana.root).lower()):
        assert absent not in text.lower()
    assert [path.name for path in ana.exports.parent.iterdir()] == ["shop"]


def test_all_that_belongs_to_a_memory_travels(ana, ben):
    ana.write("src/auth.py", "def login():\n    return 1\n")
    ana.commit()
    text = "Línea\n\n  indented\t\u202e\u2028 \\n ✅\n<<<<<<< quoted"
    memory = ana.save("Índice", text, topic_key="a/b", files=["src/auth.py::login"])
    ana.review(memory, "approved")
    imported = put(ana, "Imported", aliases=("0001 Old.md",), source="d proposed  file:docs/a.md")
    ana.share()
    ben.share()
    assert ben.head(memory) == ana.head(memory)
    assert ben.get("0001 Old.md").head == imported.head
    assert '"Línea",' in ana.exported_text()
    assert "\u202e" not in ana.exported_text()
    ben.write("src/auth.py", "def login():\n    return 2\n")
    assert default_workspace().staleness(ben.get(memory.file_name))
    assert {m.id for m in inspection.shared_memories(default_workspace().config, "shop")} == {
        memory.id,
        imported.id,
    }


def test_an_odd_author_does_not_make_our_own_file_unreadable(ana, ben):
    memory = put(ana, "Use JWT", author="A\nB" + "c" * 400)
    ana.share()
    ben.share()
    assert ben.head(memory).author.startswith("A Bc")


def test_equal_memories_give_equal_bytes_on_any_machine(ana, ben, shared, tmp_path):
    ben.edit(shared, "Second text.")
    ben.share()
    ana.share()
    files = ana.files()
    for clone in (ana, ben):
        clone.ok("export_curated_sync", "--out", tmp_path / f"{clone.root.name}.json")
    assert (tmp_path / "ana.json").read_bytes() == (tmp_path / "ben.json").read_bytes()
    assert ana.files() == files


def test_latest_never_sees_a_file_made_with_out(ana, shared):
    ana.save("Use Redis")
    ana.ok("export_curated_sync", "--out", f"{EXPORTS}/hand-off.json")
    assert actions(ana.ok("import_curated_sync", "--latest")) == {"skip": 1}
    [snapshot] = ana.files("snapshot-*")
    for managed in ("latest.json", snapshot, "journal/x.json", "journal"):
        assert ana.command("export_curated_sync", "--out", f"{EXPORTS}/{managed}").status == 1


def test_a_hand_off_is_not_said_to_need_a_commit(ana, shared):
    ana.save("Use Redis")
    assert "hand it over" in ana.command("export_curated_sync", "--out", "hand-off.json").out
    assert "commit and push it" in ana.command("export_curated_sync").out


def test_out_replaces_no_file_but_a_snapshot(ana, shared):
    other = ana.write("package.json", "{}")
    refused = ana.command("export_curated_sync", "--out", "package.json")
    assert (refused.status, other.read_bytes()) == (1, b"{}")
    for _ in range(2):
        assert ana.ok("export_curated_sync", "--out", "hand-off.json")["written"]


def test_a_journal_needs_a_baseline_and_a_change(ana):
    memory = ana.save("Use JWT")
    ana.save("Use Redis")
    for command in (["export_curated_journal"], ["import_curated_sync", "--latest"]):
        refused = ana.command(*command)
        assert (refused.status, "export_curated_sync" in refused.err) == (1, True)
    ana.ok("export_curated_sync")
    files = ana.files()
    assert sorted(files)[:2] == ["journal/latest.json", "latest.json"]
    assert not ana.ok("export_curated_journal")["written"]
    assert not ana.ok("export_curated_sync")["written"]
    assert ana.files() == files
    ana.edit(memory, "Second.")
    assert ana.ok("export_curated_journal")["records"] == 1
    assert len(ana.files().items() - files.items()) == 1


def test_a_manual_journal_is_outside_the_chain_and_never_cleaned_up(ana, ben, shared):
    [snapshot] = ana.files("snapshot-*")
    ana.save("Use Redis")
    manual = ana.ok("export_curated_journal", "--base", snapshot)["file"]
    assert actions(ana.ok("preview_curated_journal")) == {}
    assert ana.ok("export_curated_journal")["written"]
    ana.ok("sync_compact")
    cleaned = ana.ok("sync_cleanup")
    assert (len(cleaned["delete"]), cleaned["keep"]) == (1, [{"file": manual, "reason": "manual"}])
    done = ben.ok("import_curated_journal", "--file", ana.root / manual, "--apply")
    assert actions(done) == {"create": 1}


def test_clean_up_keeps_active_journals_and_any_that_the_baseline_lacks(ana, shared):
    ana.save("Use Redis")
    ana.sync()
    baseline = ana.root / ana.ok("sync_compact")["export"]["file"]
    rewrite(baseline, lambda data: data.update(records=[]))
    ana.edit(shared, "Second text.")
    ana.sync()
    cleaned = ana.ok("sync_cleanup")
    assert cleaned["delete"] == []
    assert sorted(kept["reason"] for kept in cleaned["keep"]) == [
        "active",
        "the baseline lacks some of its events",
    ]


def test_compaction_reports_and_deletes_nothing(ana, shared, monkeypatch):
    monkeypatch.setattr(compaction, "MOST_JOURNALS", 2)
    for number in (1, 2):
        ana.edit(shared, f"Text {number}.")
        ana.sync()
        report = ana.ok("sync_compact", "--dry-run")
        assert (report["journals"], report["events"]) == (number, number)
        assert report["advised"] == (number == 2)
    files = ana.files()
    ana.ok("sync_compact")
    assert ana.files().keys() > files.keys()
    assert ana.ok("sync_compact", "--dry-run")["journals"] == 0


def test_journals_of_two_branches_merge_with_no_conflict(team, ana, ben, shared):
    ben.git("switch", "-q", "-c", "feature")
    for clone in (ana, ben):
        clone.save(f"By {clone.root.name}")
        clone.ok("export_curated_journal")
    ana.push()
    ben.push()
    eva = team.clone("eva")
    done = eva.ok("import_curated_journal", "--latest", "--apply")
    assert actions(done) == {"create": 2}
    assert "1 more change" in done["notices"][0]


@pytest.mark.parametrize("sides", [("--ours", "--ours"), ("--theirs", "--ours")])
def test_either_sides_manifests_lose_nothing(team, ana, ben, shared, sides):
    for clone in (ana, ben):
        clone.save(f"By {clone.root.name}", clone.root.name)
        clone.ok("export_curated_sync")
    ana.push()
    with pytest.raises(AssertionError, match="CONFLICT"):
        ben.pull()
    assert "Keep either side" in ben.command("sync").err
    for side, manifest in zip(sides, ("latest.json", "journal/latest.json"), strict=True):
        ben.git("checkout", side, "--", f"{EXPORTS}/{manifest}")
    ben.push()
    eva = team.clone("eva")
    eva.ok("import_curated_sync", "--latest", "--apply")
    assert eva.contents() == ["First text.", "ana", "ben"]
    assert ben.ok("sync_compact")["export"]["records"] == 3


def test_sync_curated_latest_never_applies(ana, ben, shared):
    ben.save("Use Redis")
    ben.share()
    ana.pull()
    done = ana.ok("sync_curated_latest")
    assert (actions(done), done["export"]["records"]) == ({"create": 1, "skip": 1}, 2)
    assert ana.contents() == ["First text."]


def test_a_checkout_with_windows_line_ends_imports_unchanged(team, ana):
    memory = ana.save("Use JWT", "One.\nTwo.")
    ana.share()
    ana.edit(memory, "One.\nTwo.\nThree.")
    ana.share()
    eva = team.clone("eva", "-c", "core.autocrlf=true")
    assert all(b"\r\n" in raw for raw in eva.files().values())
    eva.sync()
    assert eva.head(memory) == ana.head(memory)
    assert eva.git("status", "--porcelain") == ""


def test_a_secret_in_a_file_is_redacted_on_the_way_in_and_in_new_baselines(ana, ben, shared):
    secret = "postgres://app:" + "s3cr3tPassw0rd" + "@db.internal/shop"
    ana.save("Database")
    journal = ana.root / ana.sync()["export"]["file"]
    rewrite(journal, lambda data: data["records"][0].update(content=[secret], author=secret))
    ana.push()
    ben.pull()
    baseline = ben.root / ben.ok("export_curated_sync", "--out", "out.json")["file"]
    assert b"s3cr3t" not in baseline.read_bytes()
    done = ben.sync()
    assert sum(done["redacted"].values()) == 2
    assert "s3cr3t" not in json.dumps(done) + repr(ben.stored())
    assert actions(ben.sync()) == {"skip": 2}


def test_a_worktree_exports_to_its_own_checkout(ana, shared, tmp_path):
    ana.git("worktree", "add", "-q", tmp_path / "tree")
    tree = type(ana)(tmp_path / "tree")
    tree.save("Use Redis")
    tree.sync()
    assert (len(tree.files("journal-*")), len(ana.files("journal-*"))) == (1, 0)


@pytest.mark.parametrize(
    ("project", "folder"),
    [
        ("año nuevo", "año nuevo"),
        ("con", "%63on"),
        ("nul.txt", "%6eul.txt"),
        ("console", "console"),
        ("a:b?", "a%3ab%3f"),
        ("a%3ab%3f", "a%253ab%253f"),
        (".git", "%2egit"),
        ("git~1", "git%7e1"),
        ("v1.", "v1%2e"),
    ],
)
def test_a_projects_folder_is_valid_on_windows(project, folder):
    assert folder_name(project) == folder


@pytest.mark.parametrize("project", ["aux: v1.", "記" * 100], ids=["device", "long"])
def test_an_awkward_project_syncs(ana, ben, project):
    ana.save("Use JWT", project=project)
    ana.ok("sync", "--apply", "--project", project.upper())
    ana.push()
    ben.pull()
    assert actions(ben.ok("sync", "--apply", "--project", project)) == {"create": 1}
    assert inspection.projects(default_workspace().config) == [project]


def test_a_file_cannot_change_a_memory_of_another_project(ana, shared):
    other = ana.save("Elsewhere", project="other")
    ana.edit(shared, "Second text.")
    journal = ana.root / ana.sync()["export"]["file"]
    rewrite(journal, lambda data: data["records"][0].update(id=other.id, parents=[other.head.id]))
    ana.sync()
    assert ana.get(other.file_name) == other


def test_a_file_cannot_change_a_personal_memory_or_take_a_handle(ana, shared):
    personal = put(ana, "Mine", personal=True)
    ana.edit(shared, "Second text.")
    journal = ana.root / ana.sync()["export"]["file"]

    def forge(data):
        [record] = data["records"]
        data["records"] = [
            record | {"id": personal.id, "parents": [personal.head.id]},
            record | {"id": "a" * 32, "title": "Another", "content": ["Third."]},
        ]

    rewrite(journal, forge)
    ana.sync()
    assert ana.get(personal.file_name) == personal
    assert ana.head(shared).content == "Second text."
    assert ana.get(f"another-{'a' * 32}.md").head.content == "Third."


def test_a_cleaned_up_journal_is_not_taken_for_a_renamed_snapshot(ana, ben, shared):
    ana.edit(shared, "\n".join(f"Line {number} of a long decision." for number in range(60)))
    ana.share()
    ben.share()
    for clone in (ana, ben):
        clone.review(shared, "approved")
        clone.ok("sync_compact")
        clone.ok("sync_cleanup")
    ana.push()
    with pytest.raises(AssertionError, match="CONFLICT"):
        ben.pull()
    clashes = ben.git("diff", "--name-only", "--diff-filter=U").split()
    assert [name.rpartition("/")[2] for name in clashes] == ["latest.json"] * 2


def test_two_clean_ups_that_git_takes_for_renames_merge_as_advised(ana, ben, shared):
    text = "\n".join(f"Line {number} of a long decision." for number in range(60))
    ana.edit(shared, text)
    ana.sync()
    ana.ok("sync_compact")
    ana.push()
    ben.share()
    for clone in (ana, ben):
        clone.ok("sync_cleanup")
        clone.review(shared, "approved")
        clone.sync()
    ana.push()
    with pytest.raises(AssertionError, match="rename"):
        ben.pull()
    assert "-X find-renames=100%" in ben.command("sync").err
    ben.git("merge", "--abort")
    ben.git("merge", "-q", "--no-edit", "-X", "find-renames=100%", "origin/main")
    assert actions(ben.sync()) == {"skip": 1}


def test_the_phrases_and_checks_of_a_memory_deleted_before_any_export_stay_here(ana):
    checks = {"forbid": "quokka", "forbid_command": "quokka", "example": "quokka()"}
    scope = {"applies_to": ["quokka/**"], "requires_change": ["quokka.md"], "use_when": ["quokka"]}
    ana.delete(ana.save("Quokka", "Quokka.", **checks, **scope))

    ana.sync()

    assert '"deleted": true' in ana.exported_text()
    assert "quokka" not in ana.exported_text().lower()
