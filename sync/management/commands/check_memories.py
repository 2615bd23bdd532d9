import re
from collections.abc import Callable
from typing import Any

from django.core.management.base import CommandError, CommandParser

from memories.anchors.staleness import Assessment
from memories.management.base import MemoryCommand, add_project_argument, project_option
from memories.read import shapes
from memories.read.code_changes import CodeChange
from sync.reports import stale_memories
from sync.reports.stale_memories import Check, Finding

_PREVIEW_CHARACTERS = 300
_MARKUP = re.compile(r"[\\`*\[\]<>#|~&$]|(?<![^\W_])_|_(?![^\W_])")
_ADVICE = (
    "If a stale memory still holds, approve it again (`aimemory review FILENAME --status "
    "approved`); if not, update or deprecate it. Then commit the change."
)
_FAILS: dict[str, Callable[[Assessment], bool]] = {
    "any": lambda found: True,
    "stale": lambda found: bool(found.stale),
    # A change that could not be compared with the memory may contradict it, so it does not pass.
    "likely-wrong": lambda found: found.likely_wrong or any(s.ungraded for s in found.stale),
}


class Command(MemoryCommand):
    help = "List bad memory files and stale memories, or those a branch touches. Exits 3 if any."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--diff",
            metavar="REF",
            help="List the memories whose code has been touched since this branch left REF.",
        )
        parser.add_argument(
            "--fail-on",
            choices=list(_FAILS),
            default="any",
            help="Which of the listed memories make it exit with 3. Default: any.",
        )
        add_project_argument(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        project, ref = project_option(self.workspace, options), options["diff"]
        result = stale_memories.check(self.workspace, self.actor, project, ref)
        for warning in result.warnings:
            self.warn(warning)
        data = {
            "project": project,
            "diff": ref,
            "checked": result.checked,
            "count": len(result.findings),
            "items": [_as_json(finding) for finding in result.findings],
            "badFiles": [problem._asdict() for problem in result.bad_files],
            "warnings": result.warnings,
        }
        self.report(data, _as_markdown(result, ref))
        if result.failed:
            raise CommandError("Git could not answer for some anchors, so the check did not pass.")
        if result.bad_files or any(
            _FAILS[options["fail_on"]](finding.assessment) for finding in result.findings
        ):
            self.exit_with_findings()


def _as_json(finding: Finding) -> dict[str, Any]:
    head = finding.head
    return {
        "id": head.memory_id,
        "fileName": head.file_name,
        "title": head.title,
        "type": head.type,
        "status": head.status,
        "files": [anchor.entry for anchor in head.files],
        "touched": [f"{anchor.entry} {effect}" for anchor, effect in finding.touched],
        "stale": [stale.reason for stale in finding.assessment.stale],
        "likelyWrong": finding.assessment.likely_wrong,
        "contradictions": finding.assessment.contradictions,
        "codeChanges": list(map(shapes.code_change, finding.changes)),
    }


def _as_markdown(result: Check, ref: str | None) -> str:
    heading = "Stale memories" if ref is None else f"Memories touched since {_code(ref)}"
    blocks = [
        f"## {heading}",
        f"{len(result.findings) or 'None'} of {result.checked} with anchors.",
        *map(_section, result.findings),
    ]
    if any(finding.changes for finding in result.findings):
        blocks.append(_ADVICE)
    if result.bad_files:
        lines = (f"- {_code(f'{p.path}:{p.line}')}: {_text(p.message)}" for p in result.bad_files)
        blocks += ["## Memory files that cannot be read", "\n".join(lines)]
    return "\n\n".join(blocks)


def _section(finding: Finding) -> str:
    head = finding.head
    cut = "…" * (len(head.content) > _PREVIEW_CHARACTERS)
    return "\n".join(
        [
            f"### fileName: `{head.file_name}` · {head.type} · {head.status}",
            "",
            f"> **{_text(head.title)}**",
            ">",
            f"> {_text(head.content[:_PREVIEW_CHARACTERS])}{cut}",
            "",
            *(f"- touched: {_code(f'{a.entry} {effect}')}" for a, effect in finding.touched),
            *(line for change in finding.changes for line in _change(change)),
        ]
    )


def _change(change: CodeChange) -> list[str]:
    stale, origin = change.stale, change.evidence.origin
    lines = [f"- **stale**: {_code(stale.reason)}" + (f" ({_code(origin)})" if origin else "")]
    if stale.likely_wrong:
        why = f": {_code(str(stale.contradiction))}" if stale.contradiction else ""
        lines.append(f"- **likely wrong**{why}")
    if stale.ungraded:
        lines.append(f"- not compared with the memory: {_code(stale.ungraded)}")
    if diff := change.short_diff:
        # Each line starts with a sign, so none can close the fence.
        lines += ["", "```diff", *diff.splitlines(), "```", ""]
    return lines


def _text(text: str) -> str:
    """One line that a pull request's page shows as it is."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _code(text: str) -> str:
    return f"`{' '.join(text.replace('`', chr(39)).split())}`"
