"""After erasing, a byte search finds nothing, and nothing brings the text back."""

from pathlib import Path

import pytest

from memories.runtime import vectors
from tests.fakes import WordEmbedder
from tests.memories.anchors.repository import Repository
from tests.sandbox import Sandbox, names_in
from tests.traces import files_holding, rows_holding

WORDS = ("zanzibarq", "quokkax", "wombatx", "narwhalx", "axolotlx", "ibexfilex", "dugongx")


@pytest.fixture
def name(sandbox):
    """A memory with a word of its own in each field and revision, among others."""
    sandbox.save("Kept before", "Billing uses PostgreSQL.")
    name = sandbox.save(
        "Zanzibarq login",
        "It is behind the quokkax door.",
        topic_key="a/axolotlx",
        files=["ibexfilex"],
    ).file_name
    sandbox.command("review", name, "--status", "approved", "--note", "Saw the dugongx")
    sandbox.tool("actualizar_memoria", fileName=name, title="Narwhalx", content="A wombatx door.")
    sandbox.save("Kept after", "Billing uses Redis for locks.")
    return name


def share(sandbox):
    done = sandbox.command("sync", "--apply")
    assert done.status == 0, done.out + done.err
    sandbox.commit()
    return done.out


def assert_erased(sandbox):
    sandbox.use()
    assert files_holding(sandbox.config.local_folder, *WORDS) == []
    assert rows_holding(*WORDS) == []
    assert len(names_in(sandbox.tool("buscar_en_memoria", query="billing door"))) == 2


def test_the_plan_changes_nothing(sandbox, name):
    plan = sandbox.command("erase_memory", name)
    assert (plan.status, "Would erase 3 revisions" in plan.out) == (0, True)
    assert sandbox.get(name).served
    assert len({word for _, word in files_holding(sandbox.root, *WORDS)}) == len(WORDS)
    assert sandbox.command("erase_memory", "unknown.md", "--apply").status == 1


def test_no_byte_stays_in_the_storage_folder(hybrid, name):
    hybrid.tool("buscar_en_memoria", query="wombatx")
    for number in range(25):  # Enough for a compaction to leave old copies behind.
        hybrid.save(f"Filler {number}", type="general", project="other")
    share(hybrid)
    done = hybrid.command("erase_memory", name, "--apply")
    assert (done.status, "Git history and backups" in done.out) == (0, True)
    assert not any(word in done.out.lower() for word in WORDS)
    hybrid.restart(USE_VECTOR_SEARCH="false")
    assert_erased(hybrid)


def test_vectors_that_were_being_made_are_not_stored(sandbox, name, fake_model, monkeypatch):
    embed = WordEmbedder.embed

    def erase_meanwhile(embedder, texts):
        monkeypatch.setattr(WordEmbedder, "embed", embed)
        assert sandbox.command("erase_memory", name, "--apply").status == 0
        return embed(embedder, texts)

    sandbox.restart(USE_VECTOR_SEARCH="true")
    monkeypatch.setattr(WordEmbedder, "embed", erase_meanwhile)
    vectors.fill_vectors(sandbox.workspace)
    assert_erased(sandbox.restart(USE_VECTOR_SEARCH="false"))


def test_sync_does_not_bring_it_back(sandbox, name):
    share(sandbox)
    report = sandbox.command("erase_memory", name, "--apply", "--json").json
    exports = sandbox.config.memory_path
    [snapshot] = report["exportFiles"]
    assert {file for file, _ in files_holding(exports, *WORDS)} == {Path(snapshot).name}
    for command in (
        ("import_curated_sync", "--file", snapshot, "--apply"),
        ("sync", "--apply"),
        ("sync", "--apply"),
        ("sync_compact",),
    ):
        assert sandbox.command(*command).status == 0
        assert_erased(sandbox)
    again = sandbox.command("erase_memory", report["fileName"], "--json").json
    assert again["exportFiles"] == [snapshot]
    (sandbox.root / snapshot).unlink()  # As the warning advises.
    assert files_holding(exports, *WORDS) == []
    share(sandbox)


def test_teammates_are_told_and_their_edits_do_not_revive_it(sandbox, name, tmp_path):
    share(sandbox)
    teammate = Sandbox(Repository(sandbox.root).clone(tmp_path / "teammate").root)
    share(teammate)
    teammate.tool("actualizar_memoria", fileName=name, content="The quokkax door moved.")
    share(teammate)
    sandbox.command("erase_memory", name, "--apply")
    share(sandbox)
    sandbox.git("pull", "--no-rebase", "--no-edit", teammate.root, "main")
    share(sandbox)
    assert_erased(sandbox)

    newcomer = Sandbox(Repository(sandbox.root).clone(tmp_path / "newcomer").root)
    share(newcomer)
    assert_erased(newcomer)

    teammate.git("pull")
    assert f"erase_memory {name}" in share(teammate)
    assert teammate.command("erase_memory", name, "--apply").status == 0
    share(teammate)
    assert_erased(teammate)


def test_other_copies_are_named_and_an_import_does_not_revive_it(sandbox):
    source = "docs/note.md"
    sandbox.write(source, "---\ntype: decision\n---\n# Zanzibarq\n\nBehind the quokkax door.")
    sandbox.write("docs/other.md", "# Unrelated\n\nBehind another door.")
    sandbox.command("import_markdown", source, "--apply")
    prompt = sandbox.tool("mem_save_prompt", content="Save this: Behind the quokkax door.")
    quarantine = sandbox.config.local_folder / "quarantine"
    quarantine.mkdir()
    report = sandbox.command("erase_memory", "note.md", "--apply", "--json").json
    assert (report["markdownFiles"], report["otherMemories"]) == ([source], names_in(prompt))
    assert str(quarantine) in report["warnings"][-1]
    sandbox.command("erase_memory", *report["otherMemories"], "--apply")
    assert sandbox.command("import_markdown", source, "--apply").status == 0
    assert files_holding(sandbox.config.local_folder, *WORDS) == []


def test_the_preview_finds_copies_however_they_were_saved_and_lists_what_it_cannot_read(sandbox):
    text = "La contraseña del almacén está en el cajón."
    name = sandbox.save("Almacén", text).file_name
    copies = {"a.md": "utf-16", "b.MD": "cp1252", "c.markdown": "utf-8", "d.mdc": "utf-8-sig"}
    for file, encoding in copies.items():
        (sandbox.root / file).write_bytes(f"# Notas\r\n\r\n{text}\r\n".encode(encoding))
    (sandbox.root / "broken.mdx").write_bytes(b"# Notes\n\nhalf text, \x00 half binary")

    preview = sandbox.command("erase_memory", name, "--json").json

    assert preview["markdownFiles"] == list(copies)
    assert preview["unreadableFiles"] == ["broken.mdx"]
