"""A suite split over three stores against the same in one, and what the spare copy costs a save."""

import argparse
import itertools
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import Final

from benchmarks import generated
from benchmarks import suite as suites
from benchmarks.report import against, figure, milliseconds, print_machine, print_table
from benchmarks.servers import SERVE, Ours, download_model, own_environment, scratch_repository
from benchmarks.suite import Suite

_SAVES: Final = 300
_TURN: Final = 10


def ndcg(suite: Suite, *, split: bool) -> float:
    """Split, a third is the repository's, a third the user's own, and a third is included."""
    with ExitStack() as stack:
        own, handbook, home = (stack.enter_context(scratch_repository()) for _ in range(3))
        settings = {"AIMEMORY_HOME": str(home)}
        here, there = (stack.enter_context(Ours(f, SERVE, **settings)) for f in (own, handbook))
        places = [(here, own, "project"), (here, own, "user"), (there, handbook, "project")]
        ids: dict[str, str] = {}
        for third, (server, folder, scope) in enumerate(places if split else places[:1] * 3):
            saved = {
                server.save(d.title, d.content, scope=scope): d.id
                for d in suite.documents[third::3]
            }
            _run(folder, settings, "review", *saved, "--status", "approved")
            ids |= saved
        if split:
            _run(handbook, settings, "sync", "--apply")
            include = f"[[include]]\npath = '{handbook}'\n"
            (own / ".aimemory.toml").write_text(include, encoding="utf-8")
        here.wait_for_vectors()
        answers = [[ids[name] for name in here.search(q.text, limit=10)] for q in suite.queries]
    return suites.score(suite.queries, answers).ndcg


def _run(folder: Path, settings: dict[str, str], *arguments: str) -> None:
    command = [sys.executable, SERVE[0], *arguments]
    environment = own_environment(**settings)
    subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)


def saves() -> list[float]:
    """Medians without the spare copy, which a store outside the checkout lacks, and with it."""
    with ExitStack() as stack:
        bare, outside, usual = (stack.enter_context(scratch_repository()) for _ in range(3))
        servers = [
            stack.enter_context(Ours(bare, SERVE, LANCEDB_STORAGE_PATH=str(outside / "store"))),
            stack.enter_context(Ours(usual)),
        ]
        times: list[list[float]] = [[], []]
        memories = generated.memories()
        for server in servers:
            server.search("warm-up")
        for _ in range(_SAVES // _TURN):
            turn = list(itertools.islice(memories, _TURN))
            for server, own in zip(servers, times, strict=True):
                own += [milliseconds(server.save, m.title, m.content) for m in turn]
    return list(map(median, times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", nargs="?", type=Path, default=suites.OWN_SUITES / "team_notes")
    suite = suites.load(parser.parse_args().suite)
    download_model()
    print_machine()
    one, three = ndcg(suite, split=False), ndcg(suite, split=True)
    print_table(
        [suite.name, "One store", "Three stores", "Loss", "Target"],
        [["nDCG@10", f"{one:.3f}", f"{three:.3f}", *against(one - three, 0.01, 3)]],
    )
    without, kept = saves()
    print_table(
        [f"{_SAVES} saves", "No spare copy", "With it", "Ratio", "Target"],
        [["Save p50, ms", figure(without), figure(kept), *against(kept / without, 1.1)]],
    )


if __name__ == "__main__":
    main()
