"""What `learn` keeps of real fixes among noise, and how fast it reads a long history.

DATA holds the suite `fixes`: past fixes, and the bug reports that led to some of them.
"""

import argparse
import json
import random
import re
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks import generated
from benchmarks import suite as suites
from benchmarks.report import against, figure, milliseconds, print_machine, print_table
from benchmarks.servers import (
    ROOT,
    Ours,
    Resident,
    download_model,
    git,
    own_environment,
    scratch_repository,
)
from benchmarks.suite import mean

_PERSON, _BOT = "A Developer <dev@example.com>", "dependabot[bot] <bot@example.com>"
# Model-written. `{name}` is a module that a fix touches too, so noise shares the fixes' words.
_NOISE = (
    ("Bump version to {version}", "code"),
    ("Release {version}", "code"),
    ("Prepare for the next development iteration", "code"),
    ("Bump {name} from 1.0.0 to {version}\n\nIt fixes a crash when the input is empty.", "bot"),
    ("Update dependency {name} to v{version}", "code"),
    ("chore(deps): refresh the lock file", "code"),
    ("Merge branch 'fix-{name}'", "code"),
    ("Merge pull request #{number} from team/fix-{name}", "code"),
    ("Fixed typo in {name} docstring.", "tested"),
    ("Fix spelling of a variable in {name}", "code"),
    ("Corrected a comment in {name}.", "code"),
    ("Reformatted {name} with black.", "tested"),
    ("Fix indentation in {name}", "code"),
    ("Fix lint errors in {name}", "tested"),
    ("Apply code formatting to {name}", "tested"),
    ("Sorted imports in {name}.", "tested"),
    ("Removed trailing whitespace from {name}.", "code"),
    ("Fixed a broken link to {name}", "docs"),
    ("Update the changelog for {version}", "docs"),
    ("Updated translations from Transifex", "code"),
    ("Address review comments", "tested"),
    ("Minor fixes", "code"),
    ("WIP", "tested"),
    ("Corrige una errata en {name}", "code"),
    ("Arregla el formato de {name}", "code"),
    ("Sube la versión a {version}", "code"),
)


class Commit(NamedTuple):
    message: str
    files: list[str]
    author: str = _PERSON


def _fix(document: suites.Document) -> Commit:
    body, _, listed = document.content.rpartition("Files: ")
    files = [path.strip() for path in re.sub(r"\([^)]*\)", "", listed).split(",")]
    return Commit(f"{document.title}\n\n{body}", [path for path in files if " " not in path])


def _noise(beside: Commit, chance: random.Random) -> Commit:
    text, kind = chance.choice(_NOISE)
    code = next(iter(beside.files), "setup.py")
    version = ".".join(str(chance.randrange(1, 30)) for _ in range(3))
    message = text.format(name=Path(code).stem, version=version, number=chance.randrange(9999))
    files = {"docs": ["docs/index.md"], "tested": [code, "tests/test_all.py"]}.get(kind, [code])
    return Commit(message, files, _BOT if kind == "bot" else _PERSON)


def _among_noise(fixes: Iterable[Commit]) -> Iterator[Commit]:
    chance = random.Random(1)
    for fix in fixes:
        yield from (_noise(fix, chance), fix)


def _commit_all(root: Path, commits: Iterable[Commit]) -> list[str]:
    """Returns the commits' ids, in the order given."""
    stream, lines = [], defaultdict[str, str](str)
    for number, commit in enumerate((Commit("Start", ["README"]), *commits)):
        stamp, size = (
            f"{commit.author} {1_500_000_000 + 600 * number} +0000",
            len(commit.message.encode()),
        )
        stream.append(f"commit refs/heads/main\ncommitter {stamp}\ndata {size}\n{commit.message}\n")
        for path in commit.files:
            lines[path] += f"{number:08}\n"  # Search puts a commit last once its lines are gone.
            stream.append(f"M 644 inline {path}\ndata {len(lines[path])}\n{lines[path]}\n")
    data = "".join(stream).encode()
    subprocess.run(["git", "fast-import", "--quiet"], cwd=root, input=data, check=True)
    git(root, "symbolic-ref", "HEAD", "refs/heads/main")
    listed = subprocess.check_output(["git", "rev-list", "--reverse", "main"], cwd=root)
    return listed.decode().split()[1:]


def _command(*arguments: str) -> list[str]:
    return [sys.executable, str(ROOT / "manage.py"), *arguments]


def accuracy(data: Path) -> list[str]:
    """Returns the names of the figures that miss their targets."""
    suite = suites.load(data / "fixes")
    with scratch_repository() as root:
        ids = _commit_all(root, _among_noise(map(_fix, suite.documents)))
        learn = _command("learn", "--apply", "--json")
        report = json.loads(subprocess.check_output(learn, cwd=root, env=own_environment()))
        names = {item["source"]: item["fileName"] for item in report["items"]}
        name_of = {d.id: names.get(i) for d, i in zip(suite.documents, ids[1::2], strict=True)}
        with Ours(root) as server:
            server.wait_for_vectors()
            found = [
                not {name_of[key] for key in query.relevant}.isdisjoint(
                    server.search(query.text, limit=3)
                )
                for query in suite.queries
                if query.relevant
            ]
    figures = [
        ("Fixes kept", [commit in names for commit in ids[1::2]], 0.90),
        ("Noise left out", [commit not in names for commit in ids[::2]], 0.95),
        ("Reports with their fix in the top three", found, 0.80),
    ]
    rows = ([name, f"{mean(o):.1%} ({sum(o)} of {len(o)})", f"{f:.0%}"] for name, o, f in figures)
    print_table(["", "Share", "Floor"], rows)
    return [name for name, outcomes, floor in figures if mean(outcomes) < floor]


def _long_history(count: int) -> Iterator[Commit]:
    def fixes() -> Iterator[Commit]:
        for number, text in enumerate(generated.memories()):
            files = [f"src/p{number % 40}/m{number % 997}.py", f"tests/test_m{number % 499}.py"]
            title = f"Fix {generated.identifier(number)} in {text.title}"
            yield Commit(f"{title}\n\n{text.content[: 200 * (number % 3)]}", files)

    return islice(_among_noise(fixes()), count)


def _peak(process: psutil.Popen) -> float:
    """Waits for the process, and returns the most megabytes that it held."""
    most = 0
    while process.poll() is None:
        try:
            most = max(most, process.memory_info().rss)
        except psutil.NoSuchProcess:
            break
        time.sleep(0.02)
    if process.wait():
        sys.exit("`learn` failed.")
    return most / 1e6


def _timed(count: int, read: int, idle: float) -> list[str]:
    with scratch_repository() as root, Resident() as resident:
        _commit_all(root, _long_history(count))
        log = min(milliseconds(git, root, "log", "--name-only", f"-{read}") for _ in range(3))
        environment = own_environment(**resident.settings)
        subprocess.run(
            _command("search", "x"), cwd=root, env=environment, capture_output=True, check=True
        )
        with Ours(root, **resident.settings) as editor:
            started = time.perf_counter()
            learn = _command("learn", "--apply", f"--max-commits={read}")
            most = _peak(psutil.Popen(learn, cwd=root, env=environment, stdout=subprocess.DEVNULL))
            oldest = generated.identifier((count - read) // 2 + 1)
            if oldest not in editor.call("buscar_en_memoria", query=oldest):
                sys.exit("Search did not find what was learned.")
            waited = (time.perf_counter() - started) * 1000
            card = json.loads(
                subprocess.check_output(_command("status", "--json"), cwd=root, env=environment)
            )
            most = max(most, psutil.Process(card["resident"]["pid"]).memory_info().rss / 1e6)
    times = (figure(log), figure(waited), *against(waited / log, 20, 1))
    return [f"{read:,}", *times, figure(most), *against(most / idle, 1.5)]


def speed(count: int) -> None:
    print_machine()
    with scratch_repository() as root, Ours(root) as server:
        server.save("Idle", "A server with its model loaded.")
        server.search("idle")
        idle = server.megabytes
    print(f"A history of {count:,} commits. An idle server holds {idle:.0f} MB.\n")
    heading = ["Commits read", "git log, ms", "Until search answers, ms", "Ratio", "Target"]
    rows = (_timed(count, read, idle) for read in sorted({min(2000, count), count}))
    print_table([*heading, "Most MB", "Ratio", "Target"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", metavar="DATA")
    parser.add_argument("--check", action="store_true", help="exit 1 under a floor")
    parser.add_argument("--commits", type=int, metavar="N", help="time a history of N commits")
    options = parser.parse_args()
    if not (options.commits or (options.data and (options.data / "fixes").is_dir())):
        parser.error("give a folder that holds `fixes`, or --commits")
    download_model()
    if options.commits:
        speed(options.commits)
    if options.data and (failed := accuracy(options.data)) and options.check:
        sys.exit(f"Under the floor: {'; '.join(failed)}.")


if __name__ == "__main__":
    main()
