"""Our server beside mcp-memory-service, taking turns so that both meet the same machine."""

import argparse
import compileall
import itertools
import os
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any, Final

from aimemory_site.bootstrap import PACKAGES
from benchmarks import generated
from benchmarks.report import against, figure, milliseconds, p95, print_machine, print_table
from benchmarks.servers import ROOT, Ours, Peer, Resident, download_model, scratch_repository

_TURN: Final = 50  # Calls in a row. Each server's background work falls mostly in its own turn.
_SEARCHES: Final = 200
_STARTS: Final = 5
_CONNECTIONS: Final = 500
_IDLE_SECONDS: Final = 10
_QUESTION: Final = "how are failed payments retried?"
_ROWS: Final[list[tuple[str, str, Callable[[list[float]], float], float]]] = [
    ("Search p50, ms", "search", median, 0.15),
    ("Search p95, ms", "search", p95, 0.15),
    ("Save p50, ms", "save", median, 0.7),
    ("Start to `tools/list`, resident warm, ms", "warm tools", median, 0.1),
    ("Start to `tools/list`, resident cold, ms", "cold tools", median, 0.75),
    ("Start to first hybrid search, resident warm, ms", "warm first", median, 0.1),
    ("Start to first hybrid search, resident cold, ms", "cold first", median, 1.2),
    ("RSS with three windows on three repositories, MB", "three windows", median, 0.5),
    ("RSS with one window, MB", "one window", median, 1.25),
]


@dataclass
class Contender:
    name: str
    folder: Path
    open: Callable[[Path], Ours | Peer]
    resident: Resident | None = None
    samples: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))

    def megabytes(self, *windows: Ours | Peer) -> float:
        return sum(part.megabytes for part in (*windows, self.resident) if part)


def measure_calls(contenders: list[Contender], count: int) -> None:
    with ExitStack() as stack:
        servers: list[tuple[Any, Contender]]
        servers = [(stack.enter_context(one.open(one.folder)), one) for one in contenders]
        for server, _ in servers:
            server.search("warm-up")
        for start in range(0, count, _TURN):
            turn = list(itertools.islice(generated.memories(start), min(_TURN, count - start)))
            for server, own in servers:
                own.samples["save"] += [milliseconds(server.save, m.title, m.content) for m in turn]
                if isinstance(server, Ours):  # Or its embedding would slow the peer's turn.
                    server.wait_for_vectors()
        queries = generated.queries()
        for _ in range(_SEARCHES // _TURN):
            asked = list(itertools.islice(queries, _TURN))
            for server, own in servers:
                time.sleep(1)  # The other's threads spin for a moment after its turn.
                own.samples["search"] += [milliseconds(_found, server, query) for query in asked]
        for server, own in servers:
            own.samples["one window"].append(own.megabytes(server))


def measure_starts(contenders: list[Contender]) -> None:
    """A program with no resident starts the same way both times."""
    for _, own, state in itertools.product(range(_STARTS), contenders, ("cold", "warm")):
        if own.resident and state == "cold":
            own.resident.stop()
        with own.open(own.folder) as server:
            _found(server, _QUESTION)
            own.samples[f"{state} first"].append((time.perf_counter() - server.started_at) * 1000)
            own.samples[f"{state} tools"].append(server.seconds_to_tools * 1000)
            time.sleep(3 if own.resident and state == "cold" else 0)  # Its warm-up goes on.


def measure_windows(own: Contender) -> None:
    """Each repository holds a copy of the memories."""
    if own.resident:
        own.resident.stop()
    with ExitStack() as stack:
        folders = [own.folder, *(stack.enter_context(scratch_repository()) for _ in range(2))]
        for copy in folders[1:]:
            shutil.copytree(
                own.folder, copy, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".git")
            )
        windows: list[Any] = [stack.enter_context(own.open(folder)) for folder in folders]
        for window, query in itertools.product(
            windows, list(itertools.islice(generated.queries(), _TURN))
        ):
            _found(window, query)
        own.samples["three windows"].append(own.megabytes(*windows))


def print_resident(resident: Resident, folder: Path) -> None:
    """What needs no peer: a whole command, the idle cost, and growth with connections."""
    searches, empty = [], []
    for query in itertools.islice(generated.queries(), 2 * _TURN):
        searches.append(milliseconds(resident.run, folder, "search", query))
        empty.append(milliseconds(subprocess.run, [sys.executable, "-c", "pass"]))
    sizes = [resident.megabytes]
    for number in range(1, _CONNECTIONS + 1):
        with Ours(folder, **resident.settings) as window:
            window.search(_QUESTION)
        if number % (_CONNECTIONS // 5) == 0:
            sizes.append(resident.megabytes)
    time.sleep(_IDLE_SECONDS / 2)
    before = sum(resident.process.cpu_times()[:2])
    time.sleep(_IDLE_SECONDS)
    idle = sum(resident.process.cpu_times()[:2]) - before
    ratio, target = against(median(searches) / median(empty), 5)
    print(f"`search` as a process: {figure(median(searches))} ms; `python -c pass`: ", end="")
    print(f"{figure(median(empty))} ms; ratio {ratio}, target {target}")
    print(f"Resident's MB over {_CONNECTIONS} connections: {', '.join(map(figure, sizes))}")
    print(f"Resident's processor time in {_IDLE_SECONDS} idle seconds: {idle:.2f} s")


def _found(server: Ours | Peer, query: str) -> None:
    if not server.search(query) and isinstance(server, Peer):  # It has no threshold.
        raise RuntimeError("The peer found nothing: it is not working.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=Path, required=True, help="its `memory` program")
    parser.add_argument("--peer-model", type=Path, required=True, help="its ONNX model's folder")
    parser.add_argument("--baseline", type=Path, help="a checkout of an earlier release, to add")
    parser.add_argument("--memories", type=int, default=1000)
    options = parser.parse_args()
    download_model()
    for root, package in itertools.product(filter(None, (ROOT, options.baseline)), PACKAGES):
        compileall.compile_dir(root / package, quiet=1)  # As an install does, and pip for the peer.
    print_machine()
    with ExitStack() as stack:
        folders = [stack.enter_context(scratch_repository()) for _ in range(3)]
        (folders[0] / ".aimemory.toml").write_text("[sync]\nauto = true\n", encoding="utf-8")
        resident = stack.enter_context(Resident())
        ours = Contender("AI Memory", folders[0], lambda f: Ours(f, **resident.settings), resident)
        peer = Contender(
            "mcp-memory-service", folders[1], lambda f: Peer(options.peer.absolute(), f)
        )
        Peer.furnish(peer.folder, options.peer_model)
        contenders = [ours, peer]
        if options.baseline:
            serve = (os.fspath(options.baseline.absolute() / "manage.py"), "mcp_serve")
            contenders.append(Contender("Baseline", folders[2], lambda f: Ours(f, serve)))
        measure_calls(contenders, options.memories)
        measure_starts(contenders)
        for own in contenders:
            measure_windows(own)
        rows = []
        for label, name, summary, target in _ROWS:
            found = [summary(own.samples[name]) for own in contenders]
            rows.append([label, *map(figure, found), *against(found[0] / found[1], target)])
        names = [own.name for own in contenders]
        print_table([f"{options.memories:,} memories", *names, "Ratio", "Target"], rows)
        print_resident(resident, ours.folder)


if __name__ == "__main__":
    main()
