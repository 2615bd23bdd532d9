"""A memory's file as people type it, and as it is written."""

import datetime as dt

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from memories.errors import InvalidInput
from memories.markdown.memory_file import MemoryFile, read
from memories.markdown.writing import written
from memories.rules import validation

BOTH = ("src/**/*.py", "*.{ts,tsx}")
SPELLINGS = [
    'applies_to: ["src/**/*.py", "*.{ts,tsx}"]',
    "applies_to: ['src/**/*.py', '*.{ts,tsx}']  # both",
    "applies_to: [src/**/*.py, *.{ts,tsx}]",
    'applies_to: [\n  "src/**/*.py",\n  "*.{ts,tsx}",\n]',
    'applies_to:\n  [\n    "src/**/*.py",\n    "*.{ts,tsx}",\n  ]',
    "applies_to: src/**/*.py, *.{ts,tsx}",
    'applies_to: "src/**/*.py, *.{ts,tsx}"',
    "applies_to:\n- src/**/*.py\n- *.{ts,tsx}",
    "applies_to:\n  - \"src/**/*.py\"\n\n  # The web\n  - '*.{ts,tsx}'",
    "applies_to:\n\t- src\\**\\*.py\n\t- *.{ts,tsx}",
    "applies_to: >-\n  src/**/*.py,\n  *.{ts,tsx}",
    "applies_to: |\n  src/**/*.py\n  *.{ts,tsx}",
    "applies_to:\n\xa0\xa0-\xa0src/**/*.py\n\xa0\xa0-\xa0*.{ts,tsx}",
    "Applies To: src/**/*.py, *.{ts,tsx}",
    "applies-to: src/**/*.py, *.{ts,tsx}",
]


@pytest.mark.parametrize("lines", SPELLINGS)
def test_every_ordinary_spelling_of_a_list_of_globs_is_read(sandbox, lines):
    text = f"---\n{lines}\ntype: pattern\n---\n# Rule\n\nText.\n"
    assert read(text.encode(), "a.md").applies_to == BOTH
    sandbox.write("notes/a.md", text)
    [item] = sandbox.command("import_markdown", "notes", "--apply", "--json").json["items"]
    assert sandbox.get(item["fileName"]).head.applies_to == BOTH


@pytest.mark.parametrize("lines", SPELLINGS)
def test_any_spelling_can_be_rewritten(lines):
    data = f"---\n{lines}\nowner: payments\n---\n# Rule\n\nText.\n".encode()
    new = MemoryFile(title="Rule", content="Text.", applies_to=("docs/**",))
    rewritten = written(new, data, "a.md")
    assert read(rewritten, "a.md") == new
    assert b"owner: payments\n" in rewritten


def test_a_folder_in_brackets_is_one_glob():
    assert read(b"---\napplies_to: [id]/*.tsx\n---\nText", "a.md").applies_to == ("[id]/*.tsx",)


def test_a_spanish_file_is_read():
    text = "---\ntipo: decisión\nestado: Aceptada\nfecha: 20/04/2026\n---\nCaché\n=====\n\nTexto"
    says = read(text.encode("cp1252"), "a.md")
    assert (says.title, says.type, says.status) == ("Caché", "decision", "approved")
    assert says.date == dt.date(2026, 4, 20)


def test_a_slip_in_a_label_is_named_and_approves_nothing():
    says = read(b"---\ntype: rul\nstatus: aproved\ndate: 03/04/2026\n---\nText", "a.md")
    assert (says.status, says.date, len(says.notices)) == ("proposed", None, 3)


def is_stored_as_it_is(text):
    try:
        return validation.title(text) == text
    except InvalidInput:
        return False


lines = st.one_of(
    st.text(max_size=12),
    st.text("ab \\\"'#:-[]{}*&!|>%@`,~é", max_size=8),
    st.sampled_from(["no", "null", "1.10", "2026-01-01", "12345678", "1e345678", "None", "true"]),
).filter(is_stored_as_it_is)


@settings(max_examples=200)
@given(lines, st.sampled_from(["proposed", "approved"]))
def test_any_text_comes_back_as_it_was_written(text, status):
    names = ("title", "topic_key", "example", "note")
    says = MemoryFile(content=text, status=status, use_when=(text,), **dict.fromkeys(names, text))
    data = written(says)
    assert read(data, "a.md") == says
    assert yaml.safe_load(data.decode().split("\n---\n")[0])["example"] == text


@pytest.mark.parametrize(("typed", "meant"), [("aplies_to", "applies_to"), ("forbids", "forbid")])
def test_a_misspelt_key_is_named(typed, meant):
    says = read(f"---\n{typed}: src\ntags: a\nexample: b\nfiles: c\n---\nText".encode(), "a.md")
    assert says.notices == (f"One of its keys is not known. Did you mean `{meant}`?",)


def test_what_is_superseded_may_be_named_without_its_suffix():
    assert read(b"---\nsupersedes: old-rule\n---\nText", "a.md").supersedes == "old-rule.md"
