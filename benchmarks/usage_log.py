"""What the usage log costs a search: two servers on one store, one of them with the log off."""

import argparse
import itertools
import sqlite3
import time
from contextlib import closing
from statistics import median
from typing import Final

from benchmarks import generated
from benchmarks.report import against, milliseconds, print_machine, print_table
from benchmarks.seed import seed
from benchmarks.servers import Ours, download_model, scratch_repository

_MOST_RATIO: Final = 1.03
_SETTLING_SECONDS: Final = 4  # Longer than a batch waits, and than a new server's mirror check.


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1000)
    parser.add_argument("--searches", type=int, default=1000)
    options = parser.parse_args()
    download_model()
    print_machine()
    with scratch_repository() as root:
        seed(root, options.size)
        with Ours(root, AIMEMORY_USAGE_LOG="0") as off, Ours(root) as on:
            times: dict[Ours, list[float]] = {off: [], on: []}
            for server in times:
                server.search("warm up")
            time.sleep(_SETTLING_SECONDS)
            before = {server: server.cpu_seconds for server in times}
            for turn, query in enumerate(itertools.islice(generated.queries(), options.searches)):
                for server in (off, on) if turn % 2 else (on, off):
                    times[server].append(milliseconds(server.search, query))
            time.sleep(_SETTLING_SECONDS)
            spent = [(s.cpu_seconds - before[s]) * 1000 / options.searches for s in times]
        with closing(sqlite3.connect(root / ".memoria/db.sqlite3")) as database:
            (logged,) = database.execute("SELECT count(*) FROM memories_recall").fetchone()
    if logged != options.searches + 1:
        raise RuntimeError(f"{logged} searches were logged, of {options.searches + 1}.")
    measured = {
        "Answer, p50": [median(each) for each in times.values()],
        "Processor time, with the batches": spent,
    }
    print_table(
        ["One search, ms", "Log off", "Log on", "Ratio", "Target"],
        [
            [name, f"{without:.2f}", f"{with_it:.2f}", *against(with_it / without, _MOST_RATIO, 3)]
            for name, (without, with_it) in measured.items()
        ],
    )
    return int(any(with_it / without > _MOST_RATIO for without, with_it in measured.values()))


if __name__ == "__main__":
    raise SystemExit(main())
