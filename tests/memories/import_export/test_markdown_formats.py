"""Each format that people bring gives the right title, type, date, status and text."""

import datetime as dt
from pathlib import PurePosixPath

import pytest

from memories.errors import InvalidInput
from memories.import_export.markdown import read_markdown
from memories.markdown.dates import read_date
from memories.markdown.vocabulary import read_status


def read(text, name="notes/nota.md"):
    return read_markdown(text, PurePosixPath(name), name)


def facts(note):
    return note.title, note.type, str(note.date), note.status


NYGARD = """# 7. Queue jobs in Postgres

Date: 2024-03-09

## Status

{status}

## Context

One broker fewer.

## Decision

Use SKIP LOCKED.
"""


def test_our_own_form():
    note = read(
        "---\ntype: decision\ndate: 2026-04-20\nproject: shop\ntopic_key: auth/tokens\n"
        "status: approved\nfiles:\n  - api/auth.py::login\n---\n\n# Usar JWT\n\nCaducan.\n"
    )
    assert facts(note) == ("Usar JWT", "decision", "2026-04-20", "approved")
    assert (note.project, note.topic_key, note.content) == ("shop", "auth/tokens", "Caducan.")
    assert (note.files, note.aliases, note.notices) == (("api/auth.py::login",), ("nota.md",), ())


def test_a_nygard_record_keeps_all_its_text():
    text = NYGARD.format(status="Accepted")
    note = read(text)
    assert facts(note) == ("7. Queue jobs in Postgres", "decision", "2024-03-09", "approved")
    assert note.content == text.partition("\n")[2].strip()


@pytest.mark.parametrize(
    "header",
    [
        "# Use Redis\n\n* Status: rejected <!-- optional -->\n* Date: 2024-03-09 <!-- optional -->",
        "---\nstatus: rejected\ndate: 2024-03-09\ndeciders: Ana\n---\n# Use Redis",
        '---\n# Optional.\nstatus: "rejected"\ndate: 2024-03-09\n---\n\n# Use Redis',
        "# Use Redis\n\n| | |\n|---|---|\n| Date | 9-March-2024\n| **Status** | Rejected |",
        "# Use Redis\n\n**Estado:** Rechazada\n**Fecha**: 9 de marzo de 2024",
        "# Use Redis\n\n## Status: rejected\n\n## Date\n\nMarch 9th, 2024",
        "Use Redis\n=========\n\n- status: REJECTED\n- date: 2024/3/9",
        '+++\ntitle = "Use Redis"\nstatus = "rejected"\ndate = 2024-03-09\n+++',
    ],
)
def test_a_record_states_its_date_and_status_in_many_places(header):
    note = read(f"{header}\n\n## Context and Problem Statement\n\nLocks.\n")
    assert facts(note) == ("Use Redis", "decision", "2024-03-09", "rejected")


@pytest.mark.parametrize(
    ("stated", "status"),
    [
        ("Accepted", "approved"),
        ("✅ Aceptada (2024-03-09)", "approved"),
        ("Accepted\n\nAmended by [9. Drop the rejected jobs](0009-rejected.md)", "approved"),
        ("Accepted\n\nSupersedes [2. Deprecated queue](0002.md)", "approved"),
        ("Accepted. Option B was rejected.", "approved"),
        ("~~Rejected~~ Accepted", "approved"),
        ("Proposed 2024-01-01\nAccepted 2024-02-01", "approved"),
        ("- [ ] Rejected\n- [x] Accepted", "approved"),
        ("Superseded by [Accepted queue](0009.md)", "deprecated"),
        ("superseded by ADR-0123", "deprecated"),
        ("Accepted\n\nSuperceded by 9", "deprecated"),
        ("Accepted, later superseded by 9", "deprecated"),
        ("This ADR has been deprecated", "deprecated"),
        ("Kept for history although obsolete", "deprecated"),
        ("Reemplazada por ADR 9", "deprecated"),
        ("Not accepted", "rejected"),
        ("Descartada", "rejected"),
        ("Partly superseded", "proposed"),
        ("Not yet accepted", "proposed"),
        ("on hold", "proposed"),
        ("{proposed | rejected | accepted}", None),
        ("Moved", None),
    ],
)
def test_statuses(stated, status):
    assert read_status(stated) == status


def test_an_unknown_status_or_type_is_reported():
    note = read("---\ntype: decison\nstatus: Moved\n---\n# A\nB")
    assert (note.type, note.status) == ("general", "proposed")
    assert "'decison'" in note.notices[0]
    assert "'Moved'" in note.notices[1]


@pytest.mark.parametrize(("successor", "status"), [("N/A", "approved"), ("ADR-9", "deprecated")])
def test_a_named_successor_retires_a_record(successor, status):
    text = f"# ADR 3\n\n| Status | Accepted |\n| Superseded by: | {successor} |\n\n## What\n\nX"
    assert read(text).status == status


def test_examples_and_logs_state_nothing():
    example = "```\n# Not the title\nStatus: rejected\nDate: 01/02/2020\n## Status\nRejected\n```"
    assert facts(read(example, "adr/0001-a.md")) == ("A", "decision", "None", "proposed")
    assert read("# The payment failed\n\nStatus: rejected\n").status == "proposed"


@pytest.mark.parametrize("title", ["Auth: tokens #2", "no", "2026-04-20", "1.10", "`x` R&notes"])
@pytest.mark.parametrize(
    "form", ["---\ntitle: {}\n---\nText", '---\ntitle: "{}"\n---\nText', "# {}\nText"]
)
def test_titles_stay_the_text_that_was_typed(form, title):
    note = read(form.format(title))
    assert (note.title, note.content) == (title, "Text")


def test_a_heading_that_is_not_the_title_stays_in_the_text():
    note = read("---\ntitle: C&oacute;digo\nproject: no\n---\n# Otro\nTexto")
    assert (note.title, note.content, note.project) == ("Código", "# Otro\nTexto", "no")


def test_a_basic_memory_note_with_stacked_frontmatter():
    note = read(
        "---\ntitle: cache\ntype: note\npermalink: cache\n---\n\n"
        "---\ntitle: Cache rules\ntags: redis, ttl\ncreated: 2025-01-15T10:30:00\n---\n\n"
        "- [fact] Keys expire #ttl\n- relates_to [[Sessions]]\n\n"
        "---\nNote: a rule, not metadata\n---"
    )
    assert facts(note) == ("Cache rules", "general", "2025-01-15", "proposed")
    assert note.content.startswith("- [fact] Keys expire #ttl\n- relates_to [[Sessions]]")
    assert note.content.endswith("not metadata\n---\n\n- Tags: redis, ttl")


@pytest.mark.parametrize("shape", ["type: {}", "metadata:\n  node_type: memory\n  type: {}"])
@pytest.mark.parametrize(
    ("theirs", "ours", "personal"),
    [("user", "general", True), ("feedback", "convention", False), ("project", "general", False)],
)
def test_claude_code_memories(shape, theirs, ours, personal):
    note = read(f"---\nname: Tests\ndescription: Rule: no mocks\n{shape.format(theirs)}\n---\nWhy.")
    assert (note.title, note.type, note.personal) == ("Tests", ours, personal)
    assert note.content == "Why.\n\n- Description: Rule: no mocks"


def test_local_instructions_are_personal():
    assert [read("Be brief.", name).personal for name in ("CLAUDE.md", "CLAUDE.local.md")] == [
        False,
        True,
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("---\ntype: decision\ntags: [a\n---\nX", "not valid YAML near line 4"),
        ("---\ntitle: [unclosed\n---\nX", "not valid YAML"),
        ("---\ntype: decision\n\n# Title\nX", "not closed"),
        ("---\ntype: bugfix\nType: config\n---\nX", "two values"),
        ("---\na: &a [1]\nb: [*a, *a]\n---\nX", "alias"),
        (f"---\na: {'[' * 5000}\n---\nX", "nest"),
        (f"---\na: {'x' * 70_000}\n---\nX", "64 KiB"),
        ("---\ntype: [decision, bugfix]\n---\nX", "one value"),
        ('---\ntype: "\\UFFFFFFFF"\n---\nX', "not valid YAML"),
        ("# Huge\n" + "x\n" * 1_100_000, "1 MiB"),
        ("---\npersonal: maybe\n---\nX", "true or false"),
        ("---\ndate: 2026-02-30\n---\nX", "does not exist"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_read_says_why(text, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "2026-04-20",
        "2026/04/20",
        "20260420",
        "2026-04-20T23:30:00-05:00",
        "20/04/2026",
        "04/20/2026",
        "20.4.2026 10:15",
        "20 April 2026",
        "20-abr-2026",
        "lunes, 20 de abril de 2026",
        "Apr 20th, 2026",
        "Mon Apr 20 10:00:00 UTC 2026",
        "20/04/2026 (updated 2026-05-01)",
    ],
)
def test_date_spellings(text):
    assert read_date(text, None) == (dt.date(2026, 4, 20), ())


@pytest.mark.parametrize("text", ["03/04/2026", "3-4-2026", "20/04/26", "20-Apr-26"])
def test_an_ambiguous_date_is_never_guessed(text):
    with pytest.raises(InvalidInput, match=f"'{text}' is ambiguous"):
        read_date(text, None)


def test_the_user_can_settle_the_order():
    assert read_date("03/04/2026", "day-first")[0] == dt.date(2026, 4, 3)
    assert read_date("03/04/2026", "month-first")[0] == dt.date(2026, 3, 4)


@pytest.mark.parametrize(("text", "date"), [("May, 2026", dt.date(2026, 5, 1)), ("TBD", None)])
def test_an_incomplete_date_is_reported(text, date):
    found, [notice] = read_date(text, None)
    assert found == date
    assert text in notice
