"""Kills writers at random moments, then holds the store to everything that they were told.

The suite runs a few kills. For a long run: python -m tests.faults.harness --kills 200 [--files]
"""

import argparse
import itertools
import json
import multiprocessing
import os
import random
import re
import tempfile
import time
from collections import Counter
from pathlib import Path

from aimemory_site.client import control
from aimemory_site.client.address import Address
from tests.faults import writer
from tests.faults.standalone import scratch_sandbox
from tests.faults.writer import ACTIVITIES, PARTS, TOPIC

# Forking from a process that has loaded LanceDB's imports saves seconds on every restart.
# LanceDB itself starts threads, and is not safe to fork.
if "forkserver" in multiprocessing.get_all_start_methods():
    CONTEXT = multiprocessing.get_context("forkserver")
    CONTEXT.set_forkserver_preload(["lance_namespace", "pyarrow.dataset", "django.db.models"])
else:
    CONTEXT = multiprocessing.get_context("spawn")


class Writer:
    def __init__(self, root, name, activities=ACTIVITIES[1:], limit=None, barrier=None):
        (root / "logs").mkdir(exist_ok=True)
        self._state = CONTEXT.RawArray("i", 2)
        arguments = (str(root), name, activities, limit, self._state, barrier)
        self.process = CONTEXT.Process(target=writer.main, args=arguments, daemon=True)
        self.process.start()

    @property
    def doing(self):
        """Its activity, and whether it holds the write lock."""
        assert self.process.is_alive(), "A writer failed by itself: see its traceback."
        return ACTIVITIES[self._state[0]], self._state[1] > 0

    def kill(self):
        self.process.kill()
        self.process.join()


def write_at_once(root, *, writers, writes_each):
    barrier = CONTEXT.Barrier(writers)
    team = [Writer(root, f"w{n}", ("save", "topic"), writes_each, barrier) for n in range(writers)]
    try:
        for member in team:
            member.process.join(300)
        assert [member.process.exitcode for member in team] == [0] * writers
    finally:
        for member in team:
            member.kill()


def kill_at_random(root, *, kills, seed, writers=4):
    """Returns how many kills met each activity, with and without the lock."""
    chance = random.Random(seed)
    names = (f"s{seed}w{number}" for number in itertools.count())
    team = [Writer(root, next(names)) for _ in range(writers)]
    aims = itertools.chain(ACTIVITIES[:1], itertools.cycle(ACTIVITIES[1:]))
    met = Counter()
    try:
        for aim in itertools.islice(aims, kills):
            # Most writers are only waiting for their turn, so most kills aim at the lock's holder.
            victim = _wait_for(team, (aim, aim == "start" or chance.random() < 0.85), chance)
            time.sleep(chance.uniform(0, chance.choice((0.03, 0.03, 0.2))))  # Some steps are long.
            met[victim.doing] += 1
            victim.kill()
            team[team.index(victim)] = Writer(root, next(names))
    finally:
        for member in team:
            member.kill()
    return met


def _wait_for(team, doing, chance):
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline:
        if found := [member for member in team if member.doing == doing]:
            return chance.choice(found)
        time.sleep(0.001)
    return chance.choice(team)


def logged(root):
    """The activity of each token that was begun, and the tokens that were acknowledged."""
    events = [
        json.loads(line)
        for log in (root / "logs").iterdir()
        for line in log.read_text(encoding="utf-8").splitlines()
    ]
    began = {token: activity for _, activity, token in events}
    return began, {token for event, _, token in events if event == "acknowledged"}


def verify(sandbox):
    """Nothing acknowledged is lost, nothing is doubled or half there, and the mirror agrees."""
    from memories.models import AuditEntry
    from memories.read import lookup
    from memories.serving import request

    request.refresh(sandbox.workspace)
    began, acknowledged = logged(sandbox.root)
    memories = lookup.records(sandbox.workspace, sandbox.actor)
    histories = lookup.histories(sandbox.workspace, memories)
    revisions = [past.revision for history in histories.values() for past in history]
    stored = Counter(re.search(r"op\w+z", revision.content)[0] for revision in revisions)
    assert set(stored) <= set(began)
    for token, activity in began.items():
        allowed = (PARTS[activity],) if token in acknowledged else (0, PARTS[activity])
        assert stored[token] in allowed, f"{activity} {token}: {stored[token]} parts are stored"

    assert not any(memory.absent for memory in memories)
    topics = [memory for memory in memories if memory.head.topic_key == TOPIC]
    assert len(topics) <= 1
    for history in histories.values():
        assert [past.number for past in history] == list(range(1, len(history) + 1))
        for earlier, later in itertools.pairwise(history):
            assert later.revision.parents == (earlier.revision.id,)

    sandbox.workspace.store.mirror.catch_up()  # As any reader of the mirror does first.
    assert AuditEntry.objects.exclude(memory_id="").count() == len(revisions)
    examined = sandbox.command("doctor")
    assert examined.status == 0, examined.out
    return len(acknowledged)


def _kill_resident(sandbox, scratch, options):
    from tests.faults.resident_kills import kill_resident  # It needs Django to be set up.

    os.environ.update(AIMEMORY_HOME=str(scratch / "home"), AIMEMORY_RESIDENT="1")
    try:
        interrupted = kill_resident(sandbox, kills=options.kills, seed=options.seed)
    finally:
        control.stop(Address())
    print(f"{options.kills} kills interrupted {interrupted} calls, and each was told so.")
    print(f"All {verify(sandbox)} acknowledged writes are stored once, and doctor is content.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--resident", action="store_true", help="kill the resident process instead")
    parser.add_argument("--files", action="store_true", help="share the memories as files")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        sandbox = scratch_sandbox(Path(folder))
        if options.files:
            sandbox.write(".aimemory.toml", "[sync]\nauto = true\n")
        if options.resident:
            _kill_resident(sandbox, Path(folder), options)
            return
        met = kill_at_random(sandbox.root, kills=options.kills, seed=options.seed)
        for (activity, locked), count in sorted(met.items()):
            print(f"{count:4} kills in {activity}, {'holding' if locked else 'without'} the lock")
        print(f"All {verify(sandbox)} acknowledged operations are whole, and doctor is content.")


if __name__ == "__main__":
    main()
