"""How the duplicates page grows with the store: at first, again, and after one new memory."""

import argparse
from contextlib import ExitStack
from statistics import median
from typing import Final

import httpx2

from benchmarks import generated
from benchmarks.report import against, figure, milliseconds, print_machine, print_table
from benchmarks.seed import seed
from benchmarks.servers import Ours, download_model, own_environment, scratch_repository
from tests.team.servers import Server

_ROUNDS: Final = 7
_FIRST, _AGAIN, _AFTER_SAVE = "First load of a server", "Nothing new", "After one new memory"


class Desk:
    """A seeded store with an admin open on it, and an assistant that saves to it."""

    def __init__(self, stack: ExitStack, size: int) -> None:
        root = stack.enter_context(scratch_repository())
        seed(root, size)
        server = stack.enter_context(Server(root, own_environment()))
        self._assistant = stack.enter_context(Ours(root))
        self._assistant.search("warm up")
        self._browser = stack.enter_context(
            httpx2.Client(base_url=server.url, timeout=300, trust_env=False)
        )
        server.log_in(self._browser, server.password)
        self._browser.get("/admin/memories/memoryrecord/?q=warm+up").raise_for_status()
        self._new = generated.memories(size)
        self.times = {_FIRST: [milliseconds(self._load)], _AGAIN: [], _AFTER_SAVE: []}

    def measure_round(self) -> None:
        self.times[_AGAIN].append(milliseconds(self._load))
        memory = next(self._new)
        self._assistant.save(memory.title, memory.content)
        self._assistant.wait_for_vectors()
        self._browser.get("/admin/memories/memoryrecord/?q=warm+up").raise_for_status()
        self.times[_AFTER_SAVE].append(milliseconds(self._load))

    def _load(self) -> None:
        if "no model is loaded" in self._browser.get("/admin/duplicates/").raise_for_status().text:
            raise RuntimeError("The page compared nothing.")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs=2, default=[1000, 10_000])
    small, large = parser.parse_args().sizes
    download_model()
    print_machine()
    with ExitStack() as stack:
        desks = [Desk(stack, size) for size in (small, large)]
        for _ in range(_ROUNDS):
            for desk in desks:
                desk.measure_round()
    rows, missed = [], False
    for label in (_FIRST, _AGAIN, _AFTER_SAVE):
        few, many = (median(desk.times[label]) for desk in desks)
        ratio, target = against(many / few, large / small)
        # To a server that has just started, every memory is new.
        rows.append([label, figure(few), figure(many), ratio, "" if label == _FIRST else target])
        missed |= label != _FIRST and many / few > large / small
    print_table(["Duplicates page, ms", f"{small:,}", f"{large:,}", "Ratio", "Target"], rows)
    return int(missed)


if __name__ == "__main__":
    raise SystemExit(main())
