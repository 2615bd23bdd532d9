"""What memory files cost: to a search, a save, a switch of branch and a fresh clone."""

import argparse
import compileall
import itertools
import shutil
import time
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Final

from aimemory_site.bootstrap import PACKAGES
from benchmarks import generated
from benchmarks.report import against, figure, milliseconds, print_machine, print_table
from benchmarks.seed import seed
from benchmarks.servers import ROOT, Ours, download_model, git, scratch_repository

Samples = dict[str, list[float]]

_SEARCH_OFF, _SEARCH = "Search, `auto` off", "Search"
_PAUSED_OFF, _PAUSED = "Search after a pause, `auto` off", "Search after a pause"
_SAVE_OFF, _SAVE = "Save, `auto` off", "Save"
_SWITCH = "Added by a switch of ten files"
_COLD, _CLONE = "Cold start, by text", "Fresh clone, by text"
_TARGETS: Final = {
    _SEARCH: (_SEARCH_OFF, 1.1),
    _PAUSED: (_PAUSED_OFF, 1.1),
    _SAVE: (_SAVE_OFF, 1.15),
    _SWITCH: (_SEARCH, 5.0),
    _CLONE: (_COLD, 3.0),
}
_TURN: Final = 10
_BRANCHES: Final = 200


def commit(workspace: Path) -> None:
    git(workspace, "add", "-A")
    git(workspace, "commit", "-q", "--allow-empty", "-m", "Change")


def share(workspace: Path, memories: int) -> None:
    """Files on `main`, and a branch `other` that changes ten of them."""
    (workspace / ".aimemory.toml").write_text("[sync]\nauto = true\n", encoding="utf-8")
    git(workspace, "switch", "-qC", "main")
    seed(workspace, memories)
    commit(workspace)
    files = sorted(workspace.glob(".github/memory/*.md"))
    if len(files) != memories:
        raise RuntimeError(f"{len(files)} of {memories} memories have a file.")
    for number in range(_BRANCHES):
        git(workspace, "branch", f"idle-{number}")
    git(workspace, "switch", "-qc", "other")
    for file in files[:10]:
        file.write_bytes(file.read_bytes() + b"\nThis branch says more.\n")
    commit(workspace)


def in_turns(off: Ours, on: Ours, shared: Path, memories: int, rounds: int) -> Samples:
    samples: Samples = defaultdict(list)
    queries, new = generated.queries(), generated.memories(memories)
    for server, branch in ((off, "other"), (on, "other"), (on, "main")):
        git(shared, "switch", "-q", branch)
        server.search("warm-up")
        server.wait_for_vectors()
    for _ in range(rounds):
        turn = list(itertools.islice(queries, _TURN))
        for label, server in ((_SEARCH_OFF, off), (_SEARCH, on)):
            samples[label] += [milliseconds(server.search, query) for query in turn]
    for _ in range(2 * rounds):  # After two seconds, a folder that is not watched is polled.
        query = next(queries)
        for label, server in ((_PAUSED_OFF, off), (_PAUSED, on)):
            time.sleep(1.1)
            samples[label].append(milliseconds(server.search, query))
    for branch in ("other", "main") * rounds:
        git(shared, "switch", "-q", branch)
        first, second = (milliseconds(on.search, next(queries)) for _ in range(2))
        samples[_SWITCH].append(first - second)
    for _ in range(rounds):
        saved = list(itertools.islice(new, _TURN))
        for label, server in ((_SAVE_OFF, off), (_SAVE, on)):
            samples[label] += [milliseconds(server.save, m.title, m.content) for m in saved]
            server.wait_for_vectors()
    return samples


def first_answer(workspace: Path) -> None:
    with Ours(workspace, USE_VECTOR_SEARCH="false") as server:
        if not server.search(generated.identifier(1)):
            raise RuntimeError("The first search found nothing.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    download_model()
    for package in PACKAGES:  # As an install does.
        compileall.compile_dir(ROOT / package, quiet=1)
    print_machine()
    with scratch_repository() as plain, scratch_repository() as shared:
        seed(plain, options.memories)
        share(shared, options.memories)
        with Ours(plain) as off, Ours(shared) as on:
            samples = in_turns(off, on, shared, options.memories, options.rounds)
        for _ in range(3):
            git(plain, "clone", "-q", str(shared), "clone")
            samples[_COLD].append(milliseconds(first_answer, shared))
            samples[_CLONE].append(milliseconds(first_answer, plain / "clone"))
            shutil.rmtree(plain / "clone")
    rows = []
    for label, times in samples.items():
        base, most = _TARGETS.get(label, ("", 0))
        ratio = against(median(times) / median(samples[base]), most) if base else ("", "")
        rows.append([label, figure(median(times)), *ratio])
    print_table([f"{options.memories:,} memories", "p50, ms", "Ratio", "Target"], rows)


if __name__ == "__main__":
    main()
