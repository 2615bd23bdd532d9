"""The review queue over HTTP, when anchored code is gone and when there are very many anchors."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from statistics import median
from typing import Final

import django
import httpx2

from benchmarks.report import against, figure, milliseconds, print_machine, print_table
from benchmarks.servers import own_environment, scratch_repository
from benchmarks.staleness import commit
from tests.team.servers import Server

_MOST_RATIO: Final = 3
_ROUNDS: Final = 7
_MEMORIES: Final = 1000
_DELETING_COMMITS: Final = 20
_SETTLING_SECONDS: Final = 2.2  # A newer file is read at each look, since its time may be rounded.


def path_of(number: int) -> str:
    return f"src/part_{number // 100}/module_{number}.py"


def source_of(number: int) -> str:
    steps = (f"def step_{number}_{n}(x):\n    return x + {number * n}\n\n\n" for n in range(20))
    return "".join(steps)


def _fill(anchors: int) -> None:
    """Save the memories in the working folder's store. Every other anchor names a symbol."""
    from memories import runtime  # These need Django set up.
    from memories.write import save
    from memories.write.drafts import Draft, check
    from memories.write.transaction import transaction

    workspace = runtime.default_workspace()
    actor, redactor = workspace.local_actor(), workspace.redactor()
    entries = [path_of(n) + f"::step_{n}_1" * (n % 2) for n in range(anchors)]
    drafts = (
        Draft(title=f"Rule {n}", content="It holds.", type="decision", files=files)
        for n in range(_MEMORIES)
        if (files := entries[n::_MEMORIES])
    )
    checked = [check(workspace, draft, actor, redactor) for draft in drafts]
    with transaction(workspace, actor) as batch:
        for each in checked:
            save.stage(batch, each)
    runtime.close_all()


@contextmanager
def served(anchors: int, *, gone: bool = False) -> Iterator[httpx2.Client]:
    environment = own_environment(USE_VECTOR_SEARCH="false")
    with scratch_repository() as root:
        commit(root, {path_of(n): source_of(n) for n in range(anchors)})
        fill = [sys.executable, "-m", "benchmarks.review_queue", "--fill", str(anchors)]
        subprocess.run(fill, cwd=root, env=environment, stdin=subprocess.DEVNULL, check=True)
        for start in range(min(_DELETING_COMMITS, anchors)) if gone else ():
            # Half of the symbols leave a file that stays. The other files are deleted.
            numbers = range(start, anchors, _DELETING_COMMITS)
            commit(root, {path_of(n): "LEFT = 1\n" if n % 4 == 1 else None for n in numbers})
        time.sleep(_SETTLING_SECONDS)
        with (
            Server(root, environment) as server,
            httpx2.Client(base_url=server.url, timeout=300, trust_env=False) as browser,
        ):
            server.log_in(browser, server.password)
            browser.get("/admin/memories/auditentry/").raise_for_status()  # Opens the store.
            yield browser


def load(browser: httpx2.Client, *, gone: bool) -> None:
    if ("is gone" in browser.get("/admin/review/").raise_for_status().text) != gone:
        raise RuntimeError("The queue does not show the state of the code that was prepared.")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs=3, default=[1000, 19_000, 21_000])
    parser.add_argument("--fill", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.fill:
        os.environ["DJANGO_SETTINGS_MODULE"] = "aimemory_site.settings"
        django.setup()
        _fill(options.fill)
        return 0
    few, fewer, many = options.sizes
    pairs = [
        (f"{few:,} anchors: in place, then gone", (few, False), (few, True)),
        (f"{fewer:,} anchors, then {many:,}", (fewer, False), (many, False)),
    ]
    print_machine()
    rows, missed = [], False
    for name, *cases in pairs:
        with ExitStack() as stack:
            sides = [(stack.enter_context(served(n, gone=gone)), gone) for n, gone in cases]
            turns = [
                [milliseconds(load, b, gone=gone) for b, gone in sides] for _ in range(_ROUNDS)
            ]
        later = list(map(median, zip(*turns[1:], strict=True)))
        for label, (ordinary, hard) in (("first load", turns[0]), ("later loads", later)):
            ratio = against(hard / ordinary, _MOST_RATIO)
            rows.append([f"{name} ({label})", figure(ordinary), figure(hard), *ratio])
            missed |= hard / ordinary > _MOST_RATIO
    print_table(["Review queue, ms", "Ordinary", "Hard", "Ratio", "Target"], rows)
    return int(missed)


if __name__ == "__main__":
    raise SystemExit(main())
