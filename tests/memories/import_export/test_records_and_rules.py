"""Decision records and rule files in the spellings that real repositories use."""

import datetime as dt
import os
import sys
from pathlib import PurePosixPath

import pytest

from memories.import_export.folders import read_paths
from memories.import_export.markdown import read_markdown

BODY = "\n\n## Context\n\nStock lags.\n\n## Decision\n\nPoll it.\n"
DAY = dt.date(2024, 3, 18)


def read(text, name="docs/adr/0001-poll-the-stock.md"):
    return read_markdown(text, PurePosixPath(name), "key")


@pytest.mark.parametrize(
    "header",
    [
        "**Date:** 2024-03-18 · **Status:** Superseded by ADR-0009",
        "**Status**: Superseded **Date**: 2024-03-18",
        "Date: 2024-03-18 | Status: Superseded | Owner: platform",
        "Status: superseded, Date: 18 March 2024",
        "<b>Date:</b> 2024-03-18<br><b>Status:</b> Superseded",
        "| Status | Date | Owner |\n|:--|:--|:--|\n| Superseded | 2024-03-18 | platform |",
        "Owner | Date | Status\n--|--|--\nplatform | 2024-03-18 | Deprecated",
        "| Status | Superseded |\n|--|--|\n| Created | 2024-03-18 |",
        "Fecha: 2024-03-18\n\n## Estado\n\nSupersedido por ADR-0011",
        "- Status: Substituída pela ADR-0012\n- Data: 18 de março de 2024",
        "* Date 2024-03-18\n* Status Superseded",
        "* Date accepted: 2024-03-18\n* State: obsolete",
        "Last Updated: 2025-01-30\nCreated: 2024-03-18\nStatut: Remplacé",
        "**Status**\n\nSuperseded\n\n**Date**\n\n2024-03-18",
        "2024-03-18\n\n> This decision was superseded by [ADR 9](0009-events.md).",
        "## Status\n\nAccepted on 2024-03-18\n\nSuperseded by ADR 9",
        "Status: Accepted -> Superseded by ADR 9\nDate: 2024-03-18",
        "> [!NOTE]\n> This ADR has been superseded by ADR 9.\n\nStatus: Accepted\nDate: 2024-03-18",
        "    Status: Superseded\n    Date: 2024-03-18",
        "```yaml\nstatus: superseded\ndate: 2024-03-18\n```",
        "<table><tr><th>Status</th>\n<td>Obsolete</td></tr><tr><th>Date</th><td>2024-03-18</td>",
        "Status: Accepted\nDate: 2024-03-18\n\n## Links\n\n* Superseded by [ADR 9](0009-events.md)",
        "Status: Accepted\nDate: 2024-03-18\nSuperseded: 2025-01-30 by ADR 9",
        "* Status: Accepted\n* Date: 2024-03-18\n* Deprecated on: 2025-01-30",
        "## Status and date\n\nSuperseded, 2024-03-18",
        "Status: Accepted (no longer in force)\nDate: 2024-03-18",
        "Date: 2024-03-18\n\n## Status\n\nAccepted\n\nSuperseded by:\n\n- [ADR 9](0009-events.md)",
        "Date: 2024-03-18\n\n## Status\n\nAccepted\n\nSuperseded by\n[ADR 9](0009-events.md)",
        "Date: 2024-03-18\n\n## Status\n\nAccepted, and later superseded by\n[ADR 9: Events](9.md)",
        "v1.2, 2024-03-18\n\nStatus: Superseded",
        "## Changelog\n\n* 2024-03-18: First draft\n\n## Status\n\nSuperseded",
        "## Status\n\nDeprecated\n\nDate: 2024-03-18",
        "![](https://example.com/badge/status-superseded-red)\n\n_March 18, 2024_",
    ],
)
def test_a_retired_record_is_read_with_its_date(header):
    note = read(f"# Poll\n\n{header}{BODY}")
    assert (note.type, note.status, note.date, note.notices) == ("decision", "deprecated", DAY, ())


@pytest.mark.parametrize(
    "text",
    [
        "Data: it is kept in Postgres\nStatus: Aceito" + BODY,
        "Status: Accepted\n\nDeprecated endpoints slow us down." + BODY,
        "| | |\n|-|-|\n| Status | Approved |\n| Superseded by | N/A |\n| Tickets | Two |" + BODY,
        "Status: Accepted\nSuperseded by: (none yet)" + BODY,
        "Status: Accepted\nSuperseded by: Not applicable" + BODY,
        "Status: Accepted\nSuperseded by: ADR-XXXX" + BODY,
        "## Status\n\nAccepted. Supersedes ADR 3 (deprecated)" + BODY,
        "## Status\n\nAccepted\n\n**Superseded by:** N/A" + BODY,
        "## Status\n\nAccepted\n\n- Supersedes: none\n- Superseded by: —" + BODY,
        "## Status\n\nAccepted\n\nSuperseded by:\n\n- None" + BODY,
        "Status: Accepted\nReview by: 2030-01-01" + BODY,
        "Status: Accepted\n\n## Context\n\n| Status | Relay |\n|--|--|\n| Rejected | Ours |",
    ],
)
def test_what_only_resembles_a_field_is_none(text):
    note = read(f"# Poll\n\n{text}")
    assert (note.status, note.date, note.notices) == ("approved", None, ())


def test_fields_may_close_a_record():
    note = read(f"# Poll{BODY}\n---\n**Status:** Superseded\n**Date:** 2024-03-18\n")
    assert (note.status, note.date) == ("deprecated", DAY)


@pytest.mark.parametrize(
    ("header", "notice"),
    [
        ("Status → parked for now", "is unknown"),
        ("## Status\n\n| Status | Parked |", "is unknown"),
        ("Date of the meeting, last spring", "is not a date"),
        ("Written down by the team on 03/04/2024", "ambiguous"),
    ],
)
def test_what_seems_stated_and_cannot_be_read_gets_a_notice(header, notice):
    assert notice in " ".join(read(f"# Poll\n\n{header}{BODY}").notices)


@pytest.mark.parametrize(
    "text",
    [
        "## Status\n\n| Phase | Status |\n|--|--|\n| 1 | Done |\n| 2 | Next |",
        "Status: Draft\n\n## Decided\n\n- The hook is named `onPoll`.",
        "Status: Draft\n\n- The sweep is the one that the\n  helper applies (`TTL = 60*60*1000`).",
    ],
)
def test_a_design_documents_progress_and_prose_get_no_notice(text):
    note = read(f"# Poll\n\n{text}", "design/polling.md")
    assert (note.type, note.status, note.date, note.notices) == ("decision", "proposed", None, ())


def test_a_section_named_decided_may_hold_the_date():
    assert read(f"# Poll\n\n## Decided\n\n2024-03-18{BODY}").date == DAY


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("Status: Accepted\n\n# Context:\n\nSlow.\n\n# Decision:\n\nPoll.", "Poll the stock"),
        ("Title: Ask each minute\nStatus: Accepted" + BODY, "Ask each minute"),
        ("## ADR 1: Ask each minute\n\nStatus: Accepted" + BODY, "ADR 1: Ask each minute"),
        ("# Title\n\nAsk each minute\n\n# Status\n\nAccepted" + BODY, "Ask each minute"),
    ],
)
def test_a_section_is_not_taken_for_the_title(text, title):
    assert (read(text).title, read(text).status) == (title, "approved")


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("rst", "Poll\n####\n\n:Date: 2024-03-18\n\nStatus\n******\n\nAccepted\n\n"),
        (
            "rst",
            ".. _poll:\n\n======\n Poll\n======\n\n:Status: Accepted\n:Created: 2024-03-18\n\n",
        ),
        ("adoc", "= Poll\n:toc:\n:revdate: 2024-03-18\n\n== Status\n\nAccepted\n\n"),
        ("adoc", "[[poll]]\n= Poll\n\n|===\n|Status\n|Accepted\n\n|Date |2024-03-18\n|===\n\n"),
    ],
)
def test_restructuredtext_and_asciidoc_are_read(suffix, text):
    code = "Run::\n\n  Status: rejected\n" if suffix == "rst" else "----\nStatus: rejected\n----\n"
    note = read(text + code, f"docs/adr/0001-x.{suffix}")
    assert (note.title, note.type, note.status, note.date) == ("Poll", "decision", "approved", DAY)
    assert "```\nStatus: rejected\n```" in note.content


@pytest.mark.parametrize(
    ("name", "front", "globs"),
    [
        (".cursor/rules/a.mdc", "globs: **/*.tsx\nalwaysApply: false", ("**/*.tsx",)),
        (".cursor/rules/a.mdc", "description:\nglobs: *.css, *.{a,b}", ("*.css", "*.{a,b}")),
        (".cursor/rules/a.mdc", 'globs: ["db/*.sql", **/x.py]', ("db/*.sql", "**/x.py")),
        (".cursor/rules/a.mdc", "globs:\nalwaysApply: true", ()),
        (".cursor/rules/a.mdc", "globs: *.css *.scss; *.less", ("*.css", "*.scss", "*.less")),
        (".cursor/rules/a.mdc", "globs: My App/*.cs, a/[id]/*", ("My App/*.cs", "a/[id]/*")),
        (".cursor/rules/a.mdc", "globs: *.[jt]s?(x), *.@(c|h)", ("*.{j,t}s{,x}", "*.{c,h}")),
        ("web/.cursor/rules/a.mdc", "globs: *.ts", ("web/**/*.ts",)),
        (".github/instructions/a.instructions.md", "applyTo: 'a/**,/b/**'", ("a/**", "b/**")),
        (".claude/rules/a.md", "paths:\n  - **/*.go # Go\n  - 'cmd/*'", ("**/*.go", "cmd/*")),
        (".github/copilot-instructions.md", "description: All", ()),
        ("services/api/AGENTS.md", "description: API", ("services/api/**",)),
    ],
)
def test_a_rule_file_is_a_convention_with_its_scope(name, front, globs):
    note = read(f"---\n{front}\n---\n\nOne thing a file.", name)
    assert (note.type, note.applies_to, note.notices) == ("convention", globs, ())


def test_a_glob_that_cannot_be_used_is_named():
    note = read("---\nglobs: *.ts, !*.d.ts\n---\nText", ".cursor/rules/a.mdc")
    assert note.applies_to == ("*.ts",)
    assert "!*.d.ts" in note.notices[0]


def test_a_folder_of_unreadable_files_is_no_success(sandbox):
    sandbox.write("docs/adr/0001-queue.docx", "PK")
    done = sandbox.command("import_markdown", "docs/adr")
    assert (done.status, ".docx" in done.out) == (1, True)
    sandbox.write("docs/adr/0002-poll.md", "# Poll" + BODY)
    done = sandbox.command("import_markdown", "docs/adr")
    assert (done.status, "0001-queue.docx" in done.out) == (0, True)


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems allow no path this long.")
def test_a_very_deep_folder_is_read(tmp_path):
    folder = tmp_path
    for _ in range(1100):
        folder /= "d"
        folder.mkdir()
    (folder / "a.md").write_text("# Deep\nText", encoding="utf-8")
    try:
        assert [note.title for note in read_paths([tmp_path], tmp_path).notes] == ["Deep"]
    finally:  # pytest's own clean-up recurses.
        (folder / "a.md").unlink()
        (tmp_path / "keep").touch()
        os.removedirs(folder)


@pytest.mark.parametrize("how", ["committed", "staged", "untracked"])
def test_a_note_that_was_moved_and_edited_is_followed(sandbox, how):
    text = "# Poll\n\nStatus: Accepted" + BODY + "".join(f"Reason {n}.\n" for n in range(20))
    old = sandbox.write("docs/adr/0001-poll.md", text)
    sandbox.commit()
    [first] = sandbox.command("import_markdown", "docs", "--apply", "--json").json["items"]
    old.unlink()
    if how == "untracked":
        sandbox.write("docs/decisions/0001-poll.md", text + "More.")
    else:
        sandbox.write("docs/decisions/0007-ask.md", text.replace("Poll", "Ask"))
        sandbox.commit() if how == "committed" else sandbox.git("add", "-A")
    [moved] = sandbox.command("import_markdown", "docs", "--apply", "--json").json["items"]
    assert (moved["action"], moved["fileName"]) == ("update", first["fileName"])
    assert sandbox.command("import_markdown", "docs", "--json").json["counts"]["skip"] == 1
