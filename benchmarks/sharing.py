"""What automatic sharing costs when nothing is new: to a search, and to a commit."""

import argparse
import compileall
import itertools
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Final

from aimemory_site.bootstrap import PACKAGES
from benchmarks import generated
from benchmarks.report import against, figure, milliseconds, p95, print_machine, print_table
from benchmarks.seed import seed
from benchmarks.servers import (
    ROOT,
    Ours,
    Resident,
    download_model,
    git,
    own_environment,
    scratch_repository,
)

_OFF, _ON = "Search, `auto` off", "Search, `auto` on"
_NOTHING, _HOOK = "`python -c pass`", "Pre-commit hook"
_TARGETS: Final = {_ON: (_OFF, 1.05), _HOOK: (_NOTHING, 5.0)}


def commit(workspace: Path) -> None:
    git(workspace, "commit", "-q", "--allow-empty", "--no-verify", "-m", "Change")


def switch(workspace: Path, *, auto: bool) -> None:
    text = f"[sync]\nauto = {str(auto).lower()}\n"
    (workspace / ".aimemory.toml").write_text(text, encoding="utf-8")


def measure(workspace: Path, resident: Resident, rounds: int) -> dict[str, list[float]]:
    """One store serves both settings, in turns. Each switch is followed by an untimed search."""
    samples: dict[str, list[float]] = defaultdict(list)
    queries = generated.queries()
    switch(workspace, auto=True)
    with Ours(workspace, **resident.settings) as server:
        server.search("warm-up")
        server.wait_for_vectors()
        if not resident.run(workspace, "sync_stage"):
            raise RuntimeError("The hook exported nothing, so its time would mean nothing.")
        commit(workspace)
        for _, (label, auto) in itertools.product(range(rounds), ((_OFF, False), (_ON, True))):
            switch(workspace, auto=auto)
            server.search(next(queries))
            samples[label] += [milliseconds(server.search, next(queries)) for _ in range(5)]

        def nothing() -> None:
            environment = own_environment(**resident.settings)
            command = [sys.executable, "-c", "pass"]
            subprocess.run(command, env=environment, input=b"", capture_output=True, check=True)

        def hook() -> None:
            if said := resident.run(workspace, "sync_stage"):
                raise RuntimeError(f"The hook found something new: {said!r}")

        hook()
        for _ in range(rounds):
            commit(workspace)  # So the default branch has moved at every run, as in real use.
            samples[_NOTHING].append(milliseconds(nothing))
            samples[_HOOK].append(milliseconds(hook))
    return samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=60)
    options = parser.parse_args()
    download_model()
    for package in PACKAGES:  # As an install does.
        compileall.compile_dir(ROOT / package, quiet=1)
    print_machine()
    with scratch_repository() as workspace, Resident() as resident:
        seed(workspace, options.memories)
        samples = measure(workspace, resident, options.rounds)
    rows = []
    for label, times in samples.items():
        base, most = _TARGETS.get(label, ("", 0))
        ratio = against(median(times) / median(samples[base]), most) if base else ("", "")
        rows.append([label, figure(median(times)), figure(p95(times)), *ratio])
    print_table([f"{options.memories:,} memories", "p50, ms", "p95, ms", "Ratio", "Target"], rows)


if __name__ == "__main__":
    main()
