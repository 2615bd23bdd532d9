"""A hook as a whole process, with the resident warm, beside an interpreter that does nothing."""

import argparse
import compileall
import itertools
import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Final

from aimemory_site.bootstrap import PACKAGES
from benchmarks import generated
from benchmarks.report import against, figure, milliseconds, p95, print_machine, print_table
from benchmarks.servers import (
    ROOT,
    Ours,
    Resident,
    download_model,
    own_environment,
    scratch_repository,
)

_BASELINE: Final = "`python -c pass`"
_TARGETS: Final = {"Prompt hook": 5.0, "File hook": 4.0}
_FOLDERS: Final = 50
_CALLS_IN_A_CONVERSATION: Final = 10


def fill(workspace: Path, resident: Resident, count: int) -> None:
    """One memory in ten is scoped to a folder, so every file hook has something to say."""
    for number in range(_FOLDERS):
        (workspace / f"src/part{number}").mkdir(parents=True)
        (workspace / f"src/part{number}/code.py").write_text("LIMIT = 1\n", encoding="utf-8")
    with Ours(workspace, **resident.settings) as server:
        server.search("warm-up")
        for number, memory in enumerate(itertools.islice(generated.memories(), count)):
            globs = [] if number % 10 else [f"src/part{number // 10 % _FOLDERS}/**"]
            server.save(memory.title, memory.content, applies_to=globs)
        server.wait_for_vectors()


def measure(workspace: Path, resident: Resident, count: int, rounds: int) -> dict[str, list[float]]:
    samples: dict[str, list[float]] = defaultdict(list)
    answered = dict.fromkeys(_TARGETS, 0)

    def nothing() -> None:
        environment = own_environment(**resident.settings)
        command = [sys.executable, "-c", "pass"]
        subprocess.run(command, env=environment, input=b"", capture_output=True, check=True)

    def hook(label: str, moment: str, event: dict[str, object]) -> None:
        given = json.dumps(event).encode()
        answered[label] += bool(resident.run(workspace, "hook", moment, given=given))

    folders = itertools.cycle(range(min(_FOLDERS, max(1, count // 10))))
    for number, prompt in enumerate(itertools.islice(generated.queries(), rounds)):
        session = {"session_id": f"conversation {number // _CALLS_IN_A_CONVERSATION}"}
        path = str(workspace / f"src/part{next(folders)}/code.py")
        read = {"tool_name": "Read", "tool_input": {"file_path": path}}
        samples[_BASELINE].append(milliseconds(nothing))
        for label, moment, event in (
            ("Prompt hook", "prompt", {**session, "prompt": prompt}),
            ("File hook", "tool", {**session, **read}),
        ):
            samples[label].append(milliseconds(hook, label, moment, dict(event)))
    if not all(answered.values()):
        raise RuntimeError(f"A hook never answered, so its time means nothing: {answered}.")
    print(f"Answers in {rounds} calls:", ", ".join(f"{k} {v}" for k, v in answered.items()), "\n")
    return samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=100)
    options = parser.parse_args()
    download_model()
    for package in PACKAGES:  # As an install does.
        compileall.compile_dir(ROOT / package, quiet=1)
    print_machine()
    with scratch_repository() as workspace, Resident() as resident:
        fill(workspace, resident, options.memories)
        samples = measure(workspace, resident, options.memories, options.rounds)
    baseline, rows = median(samples[_BASELINE]), []
    for label, times in samples.items():
        ratio = (
            against(median(times) / baseline, _TARGETS[label]) if label in _TARGETS else ("", "")
        )
        rows.append([label, figure(median(times)), figure(p95(times)), *ratio])
    print_table([f"{options.memories:,} memories", "p50, ms", "p95, ms", "Ratio", "Target"], rows)


if __name__ == "__main__":
    main()
