from aimemory_site.doctor.examination import examine
from memories.management.base import MemoryCommand, flag


class Command(MemoryCommand):
    has_scope = True
    help = "Check the installation and the store, and give the fix for each problem."
    arguments = (
        flag("--repair", "Mend what can be mended. Damaged files are moved aside, never deleted."),
    )

    def handle(self, repair: bool, **options: object) -> None:
        with self.progress("Examining") as progress:
            found, repairs = examine(lambda: self.workspace, progress, repair=repair)
        checks, lines = [], []
        for name, findings in found.items():
            for status, message, fix, _ in findings:
                checks.append({"check": name, "status": status, "message": message, "fix": fix})
                lines.append(f"{status:<8} {name.replace('_', ' '):<13} {message}")
                if fix:
                    lines.append(f"{'':<22} Fix: {fix}")
        if repairs:
            lines += ["", "Repairs:", *(f"  {line}" for line in repairs)]
        problems = sum(check["status"] == "problem" for check in checks)
        lines += ["", f"Problems: {problems}." if problems else "No problems."]
        self.report({"problems": problems, "checks": checks, "repairs": repairs}, *lines)
        if problems:
            self.exit_with_findings()
