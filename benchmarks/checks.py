"""What checks add to a hook, with the resident warm, and how `check_memories --diff` grows."""

import argparse
import compileall
import json
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Final

from aimemory_site.bootstrap import PACKAGES
from benchmarks.report import against, figure, milliseconds, p95, print_machine, print_table
from benchmarks.servers import ROOT, Resident, git, scratch_repository

_FILE_HOOK: Final = "File hook, with no checks"
_TARGETS: Final = {
    "After an edit": 1.5,
    "After an edit that breaks a rule": 1.5,
    "Before a command": 1.0,
}
_FILES: Final = 50
_LINES_IN_AN_EDIT: Final = 20
_CHECK: Final = """forbid: '^[^#]*(?<![\\w.])legacy_{0}\\('
forbid_command: '^deploy_{0}\\b(?!.*--dry-run)'
"""


def fill(workspace: Path, count: int, check: str) -> None:
    """Each rule has both patterns and covers every file, which is the most work."""
    (memories := workspace / ".github/memory").mkdir(parents=True)
    (workspace / "src").mkdir()
    (workspace / ".aimemory.toml").write_text("[sync]\nauto = true\n", encoding="utf-8")
    for number in range(count):
        front = f"status: approved\napplies_to: 'src/**/*.py'\n{check.format(number)}"
        text = f"---\n{front}---\n\n# No legacy_{number}\n\nCall current_{number} instead.\n"
        (memories / f"rule-{number}.md").write_text(text, encoding="utf-8")
    for number in range(_FILES):
        (workspace / f"src/code{number}.py").write_text("LIMIT = 1\n" * 200, encoding="utf-8")
    git(workspace, "checkout", "-qb", "main")
    git(workspace, "add", "-A")
    git(workspace, "commit", "-qm", "Start")


def add_lines(file: Path, count: int, last: str = "") -> None:
    lines = (f"    total_{n} = sum(item.price for item in order.items)\n" for n in range(count))
    with file.open("a", encoding="utf-8") as opened:
        opened.write("".join(lines) + last)


def time_hooks(plain: Path, checked: Path, resident: Resident, rounds: int) -> None:
    samples: dict[str, list[float]] = defaultdict(list)

    def hook(workspace: Path, moment: str, session: str, tool: str = "", **given: str) -> bytes:
        event = {"session_id": session, "tool_name": tool, "tool_input": given}
        return resident.run(workspace, "hook", moment, given=json.dumps(event).encode())

    def timed(
        label: str, workspace: Path, moment: str, session: str, tool: str, **given: str
    ) -> bytes:
        said: list[bytes] = []
        samples[label].append(
            milliseconds(lambda: said.append(hook(workspace, moment, session, tool, **given)))
        )
        return said[0]

    for number in range(rounds + 1):
        session, path = f"conversation {number}", f"src/code{number % _FILES}.py"
        for workspace in (plain, checked):
            hook(workspace, "start", session)
        timed(_FILE_HOOK, plain, "tool", session, "Read", file_path=path)
        add_lines(checked / path, _LINES_IN_AN_EDIT)
        clean = timed("After an edit", checked, "tool", session, "Edit", file_path=path)
        add_lines(checked / path, 0, "legacy_0()\n")
        broken = timed(
            "After an edit that breaks a rule", checked, "tool", session, "Edit", file_path=path
        )
        timed(
            "Before a command", checked, "command", session, "Bash", command="cd src && pytest -q"
        )
        refused = hook(checked, "command", session, "Bash", command="deploy_0 now")
        if b"breaks a rule" in clean or b"breaks a rule" not in broken or b"deny" not in refused:
            raise RuntimeError("A hook's answer was wrong, so its time means nothing.")
        git(checked, "checkout", "-q", "src")
    baseline, rows = median(samples[_FILE_HOOK][1:]), []
    for label, (_, *times) in samples.items():  # The first round warms the resident.
        ratio = (
            against(median(times) / baseline, _TARGETS[label]) if label in _TARGETS else ("", "")
        )
        rows.append([label, figure(median(times)), figure(p95(times)), *ratio])
    print_table(["Hook", "p50, ms", "p95, ms", "Ratio", "Target"], rows)


def time_diffs(workspace: Path, resident: Resident, lines: int) -> None:
    times = {}
    for size in (0, lines, 10 * lines):
        for number in range(_FILES):
            add_lines(workspace / f"src/code{number}.py", size // _FILES)
        command = ("check_memories", "--diff", "main")
        times[size] = median(milliseconds(resident.run, workspace, *command) for _ in range(3))
        git(workspace, "checkout", "-q", "src")
    rows = [
        [f"{size:,}", figure(time), figure((time - times[0]) * 1000 / size) if size else ""]
        for size, time in times.items()
    ]
    print_table(["`--diff`, added lines", "p50, ms", "ms for each 1,000 lines"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checks", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=50)
    parser.add_argument("--lines", type=int, default=2000)
    options = parser.parse_args()
    for package in PACKAGES:  # As an install does.
        compileall.compile_dir(ROOT / package, quiet=1)
    print_machine()
    with scratch_repository() as plain, scratch_repository() as checked, Resident() as resident:
        resident.settings["USE_VECTOR_SEARCH"] = "false"  # No hook that is timed here embeds.
        fill(plain, options.checks, "")
        fill(checked, options.checks, _CHECK)
        time_hooks(plain, checked, resident, options.rounds)
        time_diffs(checked, resident, options.lines)


if __name__ == "__main__":
    main()
