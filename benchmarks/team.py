"""Two servers on one PostgreSQL and S3 pair, under 32 clients: python -m benchmarks.team

It starts services of its own on loopback, since it stops S3 and PostgreSQL on purpose. Half the
clients speak REST and half MCP. It exits 1 if a write is lost or doubled, a request fails while
nothing is broken, or one waits over 15 seconds while S3 is down. With --baseline, another checkout
first takes the two loads without faults, and it also exits 1 unless ours is 4 times as good.

First, 50 active users send what their hooks would. A hook's time is its wait for the servers, and
none may be past the time after which a real one gives up.
"""

import argparse
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Event

import psutil

from benchmarks import team_hooks
from benchmarks.team_clients import Caller, Failed, Tally, prose, work
from tests.team.servers import MANAGE, Server, connections_to, shared_storage

CLIENTS = 32
WRITES = 0.1
SERVICES = MANAGE.parent / ".ci" / "services"
ANSWER_SECONDS = 15
GAIN = 4
HOOK_SECONDS = 2.0  # As in mcp_bridge/hooks/asking.py.


class Services:
    def __init__(self, stack: ExitStack, port: int) -> None:
        self._port = port
        stack.callback(self.run, "remove")
        self.variables = dict(re.findall(r"export (\w+)=(.*)", self.run("start")))

    def run(self, *arguments: str) -> str:
        environment = {**os.environ, "AIMEMORY_SERVICES_PORT": str(self._port)}
        return _output([str(SERVICES), *arguments], MANAGE.parent, environment)

    def outage(self, service: str, seconds: float, *, hung: bool = False) -> None:
        self.run("hang" if hung else "stop", service)
        try:
            time.sleep(seconds)
        finally:
            self.run("resume" if hung else "start", service)


class Team:
    def __init__(self, stack: ExitStack, services: Services, manage: Path, seeded: int) -> None:
        self._stack, self._manage = stack, manage
        self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        storage = stack.enter_context(shared_storage(services.variables))
        self.environment = {**os.environ, **storage, "PYTHONPATH": str(manage.parent)}
        self._seed(seeded)
        self.token = self._command("create_token", "--user=ci", "--scope=write", "--create-user")
        self.servers = [self._server(), self._server()]
        for server in self.servers:
            self._warm_up(server)

    def _command(self, *arguments: str, **settings: str) -> str:
        command = [sys.executable, str(self._manage), *arguments]
        return _output(command, self._folder, self.environment | settings)

    def _seed(self, count: int) -> None:
        chance, notes = random.Random(0), self._folder / "notes"
        notes.mkdir()
        for number in range(count):
            text = f"---\ntype: pattern\n---\n# Note {number}\n\n{prose(chance, 90)}\n"
            (notes / f"note-{number}.md").write_text(text, encoding="utf-8")
        self._command("import_markdown", "notes", "--apply", AIMEMORY_PROJECT=team_hooks.PROJECT)

    def _server(self) -> Server:
        own_folder = Path(tempfile.mkdtemp(dir=self._folder))  # As on a machine of its own.
        return self._stack.enter_context(Server(own_folder, self.environment, manage=self._manage))

    def _warm_up(self, server: Server) -> None:
        Caller(self.token, mcp=False).search(server.url, "warm up")

    def replace_a_server(self) -> None:
        self.servers[0].process.kill()
        self.servers[0] = self._server()
        self._warm_up(self.servers[0])

    def processor_seconds(self) -> float:
        return sum(sum(psutil.Process(s.process.pid).cpu_times()[:2]) for s in self.servers)

    def wait_until_idle(self) -> None:
        """Embedding what was imported is no part of a load."""
        for server in self.servers:
            self._warm_up(server)
        for _ in range(300):
            before = self.processor_seconds()
            time.sleep(2)
            if self.processor_seconds() - before < 0.1:
                return
        raise RuntimeError("The servers are still busy after ten minutes.")

    def titles(self, server: Server) -> Counter[str]:
        """A server may go on refusing for a few seconds after an outage."""
        caller = Caller(self.token, mcp=False)
        for _ in range(30):
            with suppress(Failed):
                return caller.titles(server.url)
            time.sleep(0.5)
        return caller.titles(server.url)


def _output(command: list[str], folder: Path, environment: dict[str, str]) -> str:
    return subprocess.check_output(
        command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, encoding="utf-8"
    ).strip()


@dataclass(frozen=True)
class Outcome:
    is_sound: bool
    saves_a_second: float
    save_p50: float


def run(
    team: Team,
    name: str,
    seconds: float,
    fault: Callable[[], None] | None = None,
    *,
    writes: float = WRITES,
) -> Outcome:
    """One phase. It goes on for a while before the fault, and for as long again after it."""
    tally, urls = Tally(), [server.url for server in team.servers]
    callers = [Caller(team.token, mcp=bool(number % 2)) for number in range(CLIENTS)]
    over, used = Event(), team.processor_seconds()
    started = time.monotonic()
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [
            pool.submit(work, caller, f"{name} {number}", urls, over, writes, tally)
            for number, caller in enumerate(callers)
        ]
        try:
            time.sleep(seconds / 5 if fault else seconds)
            if fault:
                fault()
                time.sleep(seconds / 5)
        finally:
            over.set()
        for client in clients:
            client.result()
    elapsed, used = time.monotonic() - started, team.processor_seconds() - used
    first, second = map(team.titles, team.servers)
    faults = {
        "lost": sum(title not in first for title in tally.acknowledged),
        "doubled": first.total() - len(first),
        "not found on the other server": len(tally.unseen),
        "servers disagree": int(first != second),
    }
    slowest, saves = max(caller.slowest for caller in callers), tally.seconds["save"]
    report(name, tally, elapsed, faults, connections_to(team.environment["DATABASE_URL"]))
    print(f"  slowest answer: {slowest:.1f} s")
    if writes == 1 and saves:
        print(f"  servers' processor time for a save: {used / len(saves) * 1000:.0f} ms")
    foreseen = {"HTTP 503", "tool error", "no connection"} if fault else set()
    is_late = name.startswith("S3") and slowest > ANSWER_SECONDS
    is_sound = bool(saves) and not any(faults.values()) and set(tally.failures) <= foreseen
    return Outcome(is_sound and not is_late, len(saves) / elapsed, statistics.median(saves or [0]))


def run_hooks(team: Team, users: int, seconds: float) -> bool:
    tally, urls, over = Tally(), [server.url for server in team.servers], Event()
    caller = Caller(team.token, mcp=False)
    team_hooks.add_rules(caller, urls[0])
    team.wait_until_idle()
    people = [team_hooks.User(team.token, number, urls, tally) for number in range(users)]
    used = team.processor_seconds()
    with ThreadPoolExecutor(users) as pool:
        working = [pool.submit(p.work, over, team_hooks.SECONDS_BETWEEN_TOOLS) for p in people]
        try:
            time.sleep(seconds)
        finally:
            over.set()
        for person in working:
            person.result()
    cores = (team.processor_seconds() - used) / seconds
    hooks = [wait for kind, waits in tally.seconds.items() if "hook" in kind for wait in waits]
    late = sum(wait > HOOK_SECONDS for wait in hooks)
    connections = connections_to(team.environment["DATABASE_URL"])
    report(f"{users} active users", tally, seconds, {"hooks too late": late}, connections)
    print(f"  all {len(hooks)} hooks: {_percentiles(hooks)}")
    print(f"  had something to say: {dict(Counter(tally.recalled))}")
    print(
        f"  the servers used {cores:.2f} cores: half a core carries {users / cores / 2:.0f} users"
    )
    return bool(tally.recalled) and not (late or tally.failures)


def _percentiles(seconds: list[float]) -> str:
    p50, p95 = (cut * 1000 for cut in statistics.quantiles(seconds, n=20)[9::9])
    return f"p50 {p50:.0f} ms, p95 {p95:.0f} ms"


def report(name: str, tally: Tally, elapsed: float, faults: dict[str, int], used: int) -> None:
    done = sum(map(len, tally.seconds.values()))
    print(f"{name}: {done / elapsed:.1f} requests/s for {elapsed:.0f} s, {used} connections")
    for kind, seconds in sorted(tally.seconds.items()):
        if len(seconds) > 1:
            print(f"  {len(seconds)} {kind}s: {_percentiles(seconds)}")
    print(f"  failed: {dict(Counter(tally.failures))}")
    print("  " + ", ".join(f"{fault}: {count}" for fault, count in faults.items()), flush=True)


def compare(old: tuple[Outcome, Outcome], new: tuple[Outcome, Outcome]) -> bool:
    rate, wait = new[1].saves_a_second / old[1].saves_a_second, new[0].save_p50 / old[0].save_p50
    print(f"Against the baseline: {rate:.1f} times the saves a second with 32 writers,")
    print(f"and {wait:.2f} of a save's p50 under the mixed load.")
    return rate >= GAIN and wait <= 1 / GAIN


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", type=Path, help="Another checkout, to compare with.")
    parser.add_argument("--seconds", type=float, default=20, help="Of each load, and S3 outage.")
    parser.add_argument("--memories", type=int, default=1000, help="How many to start with.")
    parser.add_argument("--port", type=int, default=25450, help="The services' first port.")
    parser.add_argument("--no-faults", action="store_true", help="Only the loads.")
    parser.add_argument("--users", type=int, default=50, help="How many send hook traffic.")
    parser.add_argument("--hooks-only", action="store_true", help="Only the hook traffic.")
    given = parser.parse_args()
    seconds, old = given.seconds, None
    with ExitStack() as stack:
        services = Services(stack, given.port)
        if given.baseline:
            with ExitStack() as own:
                team = Team(own, services, given.baseline.resolve() / "manage.py", given.memories)
                old = (
                    run(team, "baseline, mixed load", seconds),
                    run(team, "baseline, 32 writers", seconds, writes=1),
                )
        team = Team(stack, services, MANAGE, given.memories)
        hooks_are_sound = run_hooks(team, given.users, 3 * seconds)
        if given.hooks_only:
            sys.exit(0 if hooks_are_sound else 1)
        mixed = run(team, "mixed load", seconds)
        faults: dict[str, Callable[[], None]] = {
            "S3 hung": partial(services.outage, "s3", seconds, hung=True),
            "S3 stopped": partial(services.outage, "s3", seconds * 0.8),
            "PostgreSQL stopped": partial(services.outage, "postgres", seconds / 5),
            "one server killed": team.replace_a_server,
        }
        chosen = {} if given.no_faults else faults
        outcomes = [run(team, name, seconds, fault) for name, fault in chosen.items()]
        # Last, since the servers go on embedding after it, which would slow another phase.
        new = mixed, run(team, "32 writers", seconds, writes=1)
    is_better = compare(old, new) if old else True
    is_sound = hooks_are_sound and all(outcome.is_sound for outcome in (*new, *outcomes))
    sys.exit(0 if is_better and is_sound else 1)


if __name__ == "__main__":
    main()
