from collections.abc import Iterator
from typing import Any

from django.core.management.base import CommandParser

from aimemory_site.doctor.examination import Examination, examine
from memories.management.base import MemoryCommand


class Command(MemoryCommand):
    has_scope = True
    help = "Check the installation and the store, and give the fix for each problem."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--repair",
            action="store_true",
            help="Mend what can be mended. Damaged files are moved aside, never deleted.",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        with self.progress("Examining") as progress:
            result = examine(lambda: self.workspace, progress, repair=options["repair"])
        checks = [
            {"check": name, "status": found.status, "message": found.message, "fix": found.fix}
            for name, findings in result.findings.items()
            for found in findings
        ]
        data = {"problems": result.problems, "checks": checks, "repairs": result.repairs}
        self.report(data, "\n".join(_lines(result)))
        if result.problems:
            self.exit_with_findings()


def _lines(result: Examination) -> Iterator[str]:
    for name, findings in result.findings.items():
        for finding in findings:
            yield f"{finding.status:<8} {name.replace('_', ' '):<13} {finding.message}"
            if finding.fix:
                yield f"{'':<22} Fix: {finding.fix}"
    if result.repairs:
        yield "\nRepairs:"
        yield from (f"  {line}" for line in result.repairs)
    yield f"\nProblems: {result.problems}." if result.problems else "\nNo problems."
