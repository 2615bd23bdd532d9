"""A checkout serves what its files say, and only a write changes them."""

import time

import pytest

from memories.errors import Collision, NotFound, StaleRevision, Unavailable
from memories.models import AuditEntry
from memories.read import lookup
from memories.sharing import folder
from memories.types import Actor
from memories.write import review
from tests.sync.team import FOLDER

TEXT = "Tokens last 15 minutes."


def changed_lines(clone):
    lines = clone.git("diff", "-U0", "--", FOLDER).splitlines()
    return [line for line in lines if line[:1] in "+-" and line[:3] not in ("+++", "---")]


def test_a_save_writes_a_plain_file_and_names_it(automatic, ana):
    answer = ana.tool(
        "guardar_en_memoria",
        title="Handlers hold no SQL",
        content="Queries go in the repository classes.",
        type="convention",
        applies_to=["src/api/**/*.py"],
    )
    [path] = (ana.root / FOLDER).iterdir()
    date = ana.get(path.name).head.date
    assert path.read_text(encoding="utf-8") == (
        f"---\ntype: convention\nauthor: ana\ndate: {date}\nstatus: proposed\n"
        'applies_to:\n  - "src/api/**/*.py"\n---\n\n'
        "# Handlers hold no SQL\n\nQueries go in the repository classes.\n"
    )
    assert f"Commit its file with your change: `{FOLDER}/{path.name}`" in answer


@pytest.mark.parametrize("more", [{"type": "general"}, {"project": "other"}, {"type": "prompt"}])
def test_what_is_not_shared_gets_no_file(automatic, ana, more):
    memory = ana.save("A note", "Only here.", **more)
    assert memory.served
    assert not (ana.root / FOLDER).exists()


def test_uncommitted_files_are_counted(automatic, ana):
    ana.save("One")
    ana.save("Two")
    assert ana.status() == (2, 0)
    assert "2 memory files are not committed" in ana.tool("mem_bootstrap")
    ana.commit()
    assert ana.status() == (0, 0)


def test_a_teammate_has_it_after_a_pull_under_the_same_id(rule, ben):
    assert ben.served() == {TEXT: "approved"}
    assert ben.get(rule.file_name).id == rule.id


def test_an_edit_is_a_diff_of_its_line_and_its_status(rule, ana):
    ana.edit(rule, "Tokens last 30 minutes.")
    keys = [line.partition(":")[0] for line in changed_lines(ana)]
    assert keys == [
        *("-status", "-reviewer", "-approved_text", "+status"),
        *(f"-{TEXT}", "+Tokens last 30 minutes."),
    ]


def test_a_typo_fixed_by_hand_reaches_a_fresh_clone(automatic, ana):
    memory = ana.save("Use UTC", "Store evry time in UTC.")
    ana.retype(memory, "evry", "every")
    ana.push()
    assert automatic.clone("cleo").served() == {"Store every time in UTC.": "proposed"}


def test_a_file_of_bare_text_in_a_subfolder_is_a_memory(automatic, ana):
    ana.write(f"{FOLDER}/Pagos y Cobros/Dinero en céntimos.md", "Nunca uses floats.")
    ana.write(f"{FOLDER}/exports/notes.md", "Not a memory.")
    [memory] = lookup.records(ana.workspace, ana.actor)
    assert (memory.head.title, memory.head.type) == ("Dinero en céntimos", "convention")
    ana.edit(memory, "Nunca uses floats. Usa enteros.")
    assert "Usa enteros" in (ana.root / memory.file.path).read_text(encoding="utf-8")


def test_a_moved_file_is_the_same_memory(rule, ana):
    (ana.root / FOLDER / "auth").mkdir()
    ana.git("mv", ana.file_of(rule), f"{FOLDER}/auth/")
    assert ana.get(rule.file_name).file.path == f"{FOLDER}/auth/{rule.file_name}"
    assert ana.served() == {TEXT: "approved"}


def test_a_copied_file_is_named_and_left_out(rule, ana):
    ana.write(f"{FOLDER}/old/{rule.file_name}", "# Other\n\nOther text.")
    assert "Another memory has this name" in ana.search("tokens")
    assert len(ana.served()) == 1


def test_unknown_keys_and_comments_survive_a_rewrite(automatic, ana):
    front = "# Ask Marta\nowner: payments # the team\nstatus: proposed # for now\ntags: [a, b]\n"
    path = ana.write(f"{FOLDER}/cents.md", f"---\n{front}---\n# Cents\n\nUse   integers.\n")
    ana.review(ana.get("cents.md"), "approved")
    text = path.read_text(encoding="utf-8")
    for kept in ("# Ask Marta\n", "owner: payments # the team\n", "# for now\n", "tags: [a, b]\n"):
        assert kept in text
    assert "status: approved\n" in text
    assert text.endswith("# Cents\n\nUse   integers.\n")


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"* one\n* *two*", b"- one\n- _two_").replace(b"\n\n", b"\n\n\n"),
    ],
)
def test_a_formatters_rewrite_is_no_edit(automatic, ana, rewrite):
    memory = ana.save("Lists", "Steps:\n\n* one\n* *two*")
    approved = ana.review(memory, "approved").memory
    path = ana.file_of(memory)
    data = rewrite(path.read_bytes())
    path.unlink()
    path.write_bytes(data)
    ana.search("lists")
    now = ana.restart().get(memory.file_name)
    assert (now.head, now.number) == (approved.head, approved.number)


def test_a_rewrite_keeps_windows_line_ends(rule, ana):
    ana.retype(rule, "\n", "\r\n")
    ana.edit(rule, "Tokens last 30 minutes.")
    data = ana.file_of(rule).read_bytes()
    assert data.count(b"\n") == data.count(b"\r\n")


def test_git_accepts_a_new_file_when_it_insists_on_windows_line_ends(automatic, ana):
    ana.git("config", "core.autocrlf", "true")
    ana.git("config", "core.safecrlf", "true")
    ana.restart().save("Use UTC")
    ana.git("add", FOLDER)
    assert ana.git("diff", "--cached", "--name-only").startswith(FOLDER)


def edit_in_place(clone, memory, old, new):
    path = clone.file_of(memory)
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))


def test_a_file_edited_in_place_is_seen_after_two_seconds(rule, ana, monkeypatch):
    ana.served()
    edit_in_place(ana, rule, "15", "30")
    later = time.monotonic() + 2
    monkeypatch.setattr(folder.time, "monotonic", lambda: later)
    assert list(ana.served()) == ["Tokens last 30 minutes."]


def test_an_unseen_edit_is_read_before_a_write(rule, ana):
    number = ana.get(rule.file_name).number
    edit_in_place(ana, rule, "15", "30")
    with pytest.raises(StaleRevision):
        ana.edit(rule, "Tokens last 45 minutes.", expected_revision=number)
    assert "30 minutes" in ana.file_of(rule).read_text(encoding="utf-8")


def test_a_secret_in_a_file_is_not_stored(automatic, ana):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "a1B2c3"
    ana.write(f"{FOLDER}/door.md", f"# Door\n\nOpen it with {secret}.")
    assert "[REDACTED]" in ana.search("Door")
    assert secret not in str(ana.stored())
    assert "seems to hold a secret" in ana.command("check_memories").err


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ("# A\n\n<<<<<<< HEAD\none\n=======\ntwo\n>>>>>>> other\n", 3, "conflict markers"),
        ("---\ntype: decision\nnote: [a-z]+(\n---\n# A\n", 3, "not valid YAML"),
        ("---\ntype: decision\napplies_to: ../up\n---\n# A\n", 3, "from the repository's root"),
        ("x" * 1_200_000, 1, "larger than the limit"),
    ],
    ids=["conflict", "yaml", "glob", "size"],
)
def test_one_bad_file_is_named_and_the_rest_work(rule, ana, text, line, said):
    ana.write(f"{FOLDER}/bad.md", text)
    answer = ana.search("tokens")
    assert TEXT in answer
    assert f"{FOLDER}/bad.md:{line}" in answer
    assert said in answer
    assert f"bad.md:{line}" in ana.command("doctor").out
    [bad] = ana.ok("check_memories", status=3)["badFiles"]
    assert (bad["path"], bad["line"]) == (f"{FOLDER}/bad.md", line)


def test_a_bad_file_is_never_overwritten(automatic, ana):
    memory = ana.save("Pool", "Ten.", topic_key="pool")
    ana.retype(memory, "Ten.", "<<<<<<< HEAD\nTen.\n=======\nSix.\n>>>>>>> b")
    with pytest.raises(NotFound, match="cannot be read"):
        ana.edit(memory, "Eight.")
    with pytest.raises(Collision, match="conflict markers"):
        ana.save("Pool", "Eight.", topic_key="pool")


def test_a_text_that_quotes_conflict_markers_reaches_a_teammate(automatic, ana, ben):
    memory = ana.save("Merging", "```\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n```")
    ana.review(memory, "approved")
    ana.push()
    ben.pull()
    assert ben.head(memory).status == "approved"


def test_a_link_is_not_followed(automatic, ana, tmp_path):
    (tmp_path / "private.md").write_text("My diary.", encoding="utf-8")
    (ana.root / FOLDER).mkdir(parents=True)
    (ana.root / FOLDER / "notes.md").symlink_to(tmp_path / "private.md")
    assert "It is a link" in ana.search("diary")
    assert ana.served() == {}


def test_check_memories_needs_no_store(rule, automatic):
    cleo = automatic.clone("cleo")
    cleo.write(f"{FOLDER}/bad.md", "---\ntype: [\n---\n")
    done = cleo.run("check_memories")
    assert (done.status, "bad.md:" in done.out) == (3, True)
    assert not (cleo.root / ".memoria" / "memories.lance").exists()


def test_a_teammate_sees_that_anchored_code_has_changed(automatic, ana, ben):
    ana.write("limits.py", "LIMIT = 15\n")
    ana.commit()
    memory = ana.save("The limit", "LIMIT is 15.", files=["limits.py::LIMIT"])
    ana.push()
    ben.pull()
    ben.write("limits.py", "LIMIT = 30\n")
    ben.commit()
    [stale] = ben.workspace.staleness(ben.get(memory.file_name))
    assert stale.contradiction


def test_a_text_is_embedded_once_however_often_branches_are_switched(rule, ana, fake_model):
    ana.restart(USE_VECTOR_SEARCH="true").search("tokens")
    ana.git("switch", "-qc", "longer")
    ana.edit(rule, "Tokens last 30 minutes.")
    ana.commit()
    ana.search("tokens")
    ana.workspace.store.commit_vectors()
    before = ana.workspace.store.table.cursor
    for branch, text in [("main", TEXT), ("longer", "30 minutes")] * 2:
        ana.git("switch", "-q", branch)
        assert text in ana.search("tokens minutes")
    ana.workspace.store.commit_vectors()
    assert ana.workspace.store.table.cursor == before


def test_a_file_that_cannot_be_written_is_not_acknowledged(automatic, ana):
    ana.write(FOLDER, "A file in the folder's place.")
    with pytest.raises(Unavailable, match="its file does not"):
        ana.save("Use UTC")
    assert ana.missing() == ["Use UTC"]


def test_a_deletion_removes_the_file_and_an_undeletion_writes_it(rule, ana):
    before = ana.file_of(rule).read_bytes()
    ana.delete(rule)
    assert not ana.file_of(rule).exists()
    assert ana.missing() == []
    review.undelete(ana.workspace, ana.actor, rule.file_name)
    assert ana.file_of(rule).read_bytes() == before


def test_the_trail_names_who_wrote_and_who_approved_before_one_commit(automatic, ana, ben):
    memory = ana.save("Use UTC")
    dana = Actor(name="Dana", door="admin")
    review.review(ana.workspace, dana, memory.file_name, "approved")
    ana.push()
    ben.pull()
    ben.search("UTC")
    with ben.workspace.database.use():
        entries = set(AuditEntry.objects.values_list("action", "actor", "door"))
    assert entries == {("create", "ana", "git"), ("review", "Dana", "git")}


def test_a_hand_edit_is_credited_to_its_commits_author(rule, ana, ben):
    ben.retype(rule, "15", "30")
    ben.push()
    ana.pull()
    assert ana.head(rule).author == "ben"


def test_importing_the_folder_of_memory_files_changes_nothing(rule, ana):
    assert ana.command("import_markdown", "--apply").status == 0
    assert ana.git("status", "--porcelain") == ""


def test_an_import_writes_files(automatic, ana):
    ana.write("docs/adr/0001-utc.md", "# Use UTC\n\n## Status\n\nAccepted\n\n## Decision\n\nUTC.")
    ana.ok("import_markdown", "docs/adr", "--apply")
    [path] = (ana.root / FOLDER).iterdir()
    assert "status: approved" in path.read_text(encoding="utf-8")


def test_sync_stage_adds_the_memory_files_alone(automatic, ana):
    memory = ana.save("Use UTC")
    ana.write("other.txt", "Not staged.")
    assert ana.command("sync_stage").status == 0
    assert ana.git("diff", "--cached", "--name-only") == f"{FOLDER}/{memory.file_name}"


def test_an_ignored_folder_is_reported(automatic, ana):
    ana.write(".gitignore", ".github/\n")
    ana.save("Use UTC")
    assert "line 1 of .gitignore" in ana.command("status").err


def test_a_readme_is_no_memory(automatic, ana):
    ana.write(f"{FOLDER}/README.md", "# Memory\n\nThis folder holds what we know.")
    assert ana.served() == {}


def test_a_command_takes_the_path_of_a_file(automatic, ana):
    ana.write(f"{FOLDER}/Año fiscal.md", "It starts in April.")
    ana.write(f"{FOLDER}/db/naming.md", "Tables are plural.")
    ana.ok("review", "Año fiscal.md", str(ana.root / FOLDER / "db/naming.md"), "--status=approved")
    assert list(ana.served().values()) == ["approved", "approved"]


def test_approving_a_file_that_nobody_has_committed_names_no_author(automatic, ana):
    ana.write(f"{FOLDER}/tls.md", "Check certificates.")
    ana.review(ana.get("tls.md"), "approved")
    assert "author" not in (ana.root / FOLDER / "tls.md").read_text()
    assert ana.served() == {"Check certificates.": "approved"}


@pytest.mark.parametrize("typed", ["[“src/*.py”]", "`src/*.py`", "\n  * src/*.py"])
def test_a_glob_may_be_marked_as_in_prose(automatic, ana, typed):
    ana.write(f"{FOLDER}/tls.md", f"---\napplies_to: {typed}\n---\nCheck certificates.")
    assert ana.get("tls.md").head.applies_to == ("src/*.py",)


@pytest.mark.parametrize("other", ["ana", "cleo"])
def test_two_peoples_edits_of_different_paragraphs_merge(automatic, ana, ben, other):
    memory = ana.save("Tokens", "One.\n\nTwo.\n\nThree.")
    ana.review(memory, "approved")
    ana.push()
    ben.pull()
    first = ana if other == "ana" else automatic.clone(other)
    first.edit(memory, "Uno.\n\nTwo.\n\nThree.")
    first.push()
    ben.edit(memory, "One.\n\nTwo.\n\nTres.")
    ben.commit()
    ben.pull()
    assert ben.served() == {"Uno.\n\nTwo.\n\nTres.": "proposed"}


def test_a_fresh_clone_credits_an_edit_to_who_made_it(rule, automatic, ben):
    ben.edit(rule, "Tokens last 30 minutes.")
    ben.push()
    cleo = automatic.clone("cleo")
    cleo.search("Tokens")
    assert cleo.head(rule).written_by == "ben"
