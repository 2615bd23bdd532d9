"""A report on checks as JSON, as Markdown for a pull request, and as GitHub's annotations."""

import re
from collections.abc import Iterator
from typing import Any

from memories.checks.check import Check
from memories.checks.engine import ALLOW, Finding
from memories.sharing.served import Problem
from sync.reports.broken_checks import Changed, Report

PREVIEW_CHARACTERS = 300
_MARKUP = re.compile(r"[\\`*\[\]<>#|~&$]|(?<![^\W_])_|_(?![^\W_])")
_SETTINGS = ("status", "applies_to", "forbid", "forbid_command", "requires_change")


def as_json(report: Report) -> dict[str, Any]:
    def named(check: Check, **more: Any) -> dict[str, Any]:
        return {"fileName": check.file_name, "title": check.title, "status": check.status, **more}

    return {
        "checks": report.checked,
        "violations": [named(f.check, path=f.path, line=f.line or None) for f in report.findings],
        "notChecked": [named(check, reason=why) for check, why in report.unchecked.items()],
        "changedChecks": [
            named(c.was, path=c.path, change="changed" if c.now else "removed")
            for c in report.changed
        ],
    }


def as_markdown(report: Report) -> Iterator[str]:
    by_check: dict[Check, list[str]] = {}
    for finding in report.findings:
        place = f"{finding.path}:{finding.line}" if finding.line else finding.path
        line = f"- {code(place)} {text(_lack(finding))}".strip()
        by_check.setdefault(finding.check, []).append(line)
    if report.checked:
        yield f"## Broken checks\n\n{len(by_check) or 'None'} of {report.checked}."
    for check, places in by_check.items():
        yield f"### fileName: `{check.file_name}` · {check.status}"
        yield quote(check.title, check.content)
        yield "\n".join(places)
    if any(finding.line for finding in report.findings):
        yield f"To make an exception, add a comment `{ALLOW}` to the line."
    if report.unchecked:
        yield "## Not checked"
        yield "\n".join(f"- `{c.file_name}`: {text(why)}" for c, why in report.unchecked.items())
    if report.changed:
        yield "## Checks that this branch changes or removes"
        yield "\n".join(f"- {code(c.path)}: {text(_change(c))}" for c in report.changed)


def as_annotations(report: Report, bad_files: list[Problem]) -> Iterator[str]:
    for finding in report.findings:
        check, level = finding.check, "error" if finding.check.approved else "warning"
        rule = f"{check.content[:PREVIEW_CHARACTERS]}\n{_lack(finding)}({check.file_name})"
        yield _annotation(level, rule, title=check.title, file=finding.path, line=finding.line)
    for check, why in report.unchecked.items():
        yield _annotation("warning", why, title=f"Not checked: {check.file_name}")
    for changed in report.changed:
        yield _annotation("warning", _change(changed), title=changed.was.title, file=changed.path)
    for problem in bad_files:
        yield _annotation("error", problem.message, file=problem.path, line=problem.line)


def _annotation(level: str, message: str, **properties: object) -> str:
    def escaped(value: object, signs: str) -> str:
        return re.sub(f"[%\r\n{signs}]", lambda sign: f"%{ord(sign[0]):02X}", str(value))

    given = ",".join(f"{key}={escaped(value, ':,')}" for key, value in properties.items() if value)
    return f"::{level} {given}::{escaped(message, '')}"


def _lack(finding: Finding) -> str:
    required = ", ".join(finding.check.requires_change)
    return "" if finding.line else f"It changes, and none of these does: {required}. "


def _change(changed: Changed) -> str:
    was, now = changed.was, changed.now
    names = [name for name in _SETTINGS if now and getattr(was, name) != getattr(now, name)]
    what = f"changed ({', '.join(names)})" if now else "removed"
    return f"This {was.status} check is {what}."


def quote(title: str, content: str) -> str:
    cut = "…" if len(content) > PREVIEW_CHARACTERS else ""
    return f"> **{text(title)}**\n>\n> {text(content[:PREVIEW_CHARACTERS])}{cut}"


def text(words: str) -> str:
    """One line that a pull request's page shows as it is."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(words.split()))


def code(words: str) -> str:
    return f"`{' '.join(words.replace('`', chr(39)).split())}`"
