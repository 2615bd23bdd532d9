"""Files as people save them, and the folders that they keep them in."""

import codecs
from dataclasses import replace

import pytest

from memories.import_export.folders import read_paths, suggestions

CLEAN = (
    "---\ntype: decision\ndate: 2026-04-20\nproject: tienda\ntopic_key: sesión\n---\n\n"
    "# Índice “único”\n\nEl año cuesta 5 €.\n\n## Por qué\n\nPorque sí.\n"
)
SAVED = {
    "bom": codecs.BOM_UTF8 + CLEAN.encode(),
    "two boms": codecs.BOM_UTF8 * 2 + CLEAN.encode(),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "crcrlf": CLEAN.replace("\n", "\r\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "utf-16 unmarked": CLEAN.encode("utf-16-le"),
    "utf-32": CLEAN.encode("utf-32"),
    "blank lines above": b"\n \n" + CLEAN.encode(),
    "spaces after dashes": CLEAN.replace("---\n", "--- \n").encode(),
    "capitals": CLEAN.replace("type: decision", "Type: Decisión").encode(),
    "key spelling": CLEAN.replace("topic_key", "Topic Key").encode(),
    "spanish keys": CLEAN.replace("type", "Tipo").replace("date", "Fecha").encode(),
    "tab after key": CLEAN.replace("type: ", "type:\t").encode(),
    "no-break space": CLEAN.replace("# Í", "#\xa0Í").replace("type: ", "type:\xa0").encode(),
    "colour codes": CLEAN.replace("# Índice", "\x1b[32m# Índice\x1b[0m").encode(),
    "copied from a chat": f"```markdown\n{CLEAN}```\n".encode(),
    "two opening lines": f"---\n{CLEAN}".encode(),
    "day first": CLEAN.replace("2026-04-20", "20/04/2026").encode(),
}


def write(root, files):
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data.encode() if isinstance(data, str) else data)


def read(root, data):
    write(root, {"nota.md": data})
    return read_paths([root], root)


@pytest.mark.parametrize("name", SAVED)
def test_it_is_the_same_note_as_the_clean_one(tmp_path, name):
    [clean] = read(tmp_path, CLEAN).notes
    assert (clean.title, clean.type, clean.topic_key) == ("Índice “único”", "decision", "sesión")
    assert read(tmp_path, SAVED[name]).notes == [clean]


def test_windows_1252_is_the_same_note_with_a_notice(tmp_path):
    [note] = read(tmp_path, CLEAN.encode("cp1252")).notes
    assert "Windows-1252" in note.notices[0]
    assert [replace(note, notices=())] == read(tmp_path, CLEAN).notes


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (CLEAN.encode() + "\nmore".encode("utf-16-le"), "mixes encodings"),
        (CLEAN.encode("utf-16")[:-1], "cut short"),
    ],
    ids=["appended by PowerShell", "truncated"],
)
def test_a_damaged_file_is_named_rather_than_garbled(tmp_path, data, cause):
    found = read(tmp_path, data)
    assert found.notes == []
    assert [(f.source, cause in f.reason) for f in found.failed] == [("nota.md", True)]


def test_with_no_frontmatter_or_heading_the_name_is_the_title(tmp_path):
    [note] = read(tmp_path, "Solo texto.\n").notes
    assert (note.title, note.content, note.type) == ("nota", "Solo texto.", "general")


@pytest.mark.parametrize("text", [CLEAN[4:], f"<!-- licence -->\n{CLEAN}"], ids=["open", "late"])
def test_misplaced_frontmatter_is_reported(tmp_path, text):
    [note] = read(tmp_path, text).notes
    assert "looks like frontmatter" in note.notices[0]


def test_empty_frontmatter_does_not_hide_the_title(tmp_path):
    [note] = read(tmp_path, "---\n---\n# A\nText").notes
    assert (note.title, note.content) == ("A", "Text")


def test_what_is_no_note_is_passed_over(tmp_path):
    notes = ["0007-one-email-template.md", "deep/NOTES.MD", "other/MEMORY.md"]
    ignored = ["README.md", "adr-template.md", "0000-template.md", "ODH-ADR-0000-template.md"]
    unseen = ["exports/shop/a.md", "templates/a.md", ".github/agents/a.md", ".git/a.md", "a.png"]
    write(tmp_path, dict.fromkeys(notes + ignored + unseen, "# T\nText"))
    write(tmp_path, {"MEMORY.md": "# Index\n\n- [Tests](tests.md) — no mocks\n", "empty.md": " "})
    found = read_paths([tmp_path, tmp_path / "deep"], tmp_path)
    assert [note.label for note in found.notes] == notes
    assert {item.source for item in found.ignored} == {*ignored, "MEMORY.md", "empty.md"}
    assert len(read_paths([tmp_path / "README.md"], tmp_path).notes) == 1


def test_a_link_out_of_the_folder_is_not_followed(tmp_path):
    write(tmp_path, {"private.md": "# Mine\nText", "docs/a.md": "# A\nText"})
    try:
        (tmp_path / "docs/b.md").symlink_to(tmp_path / "private.md")
    except OSError:
        pytest.skip("This account cannot make symbolic links.")
    found = read_paths([tmp_path / "docs"], tmp_path)
    assert [note.title for note in found.notes] == ["A"]
    assert [item.source for item in found.ignored] == ["docs/b.md"]


def test_a_path_outside_the_workspace_never_enters_the_key(tmp_path):
    write(tmp_path, {"ana/notes/a.md": "# A\nText"})
    [note] = read_paths([tmp_path / "ana"], tmp_path / "repo").notes
    assert note.key.startswith("outside:")
    assert "/" not in note.key


def test_importable_notes_are_pointed_out(tmp_path):
    names = ["docs/adr/0001-a.md", "docs/adr/template.md", "node_modules/x/adr/1.md"]
    write(tmp_path, dict.fromkeys([*names, ".engram/manifest.json", "m/exports/a.md"], "x"))
    assert [(s.command, s.path, s.what) for s in suggestions(tmp_path, tmp_path / "m")] == [
        ("import_markdown", "docs/adr", "decision records: 1"),
        ("import_engram", ".engram", "Engram memories"),
    ]
