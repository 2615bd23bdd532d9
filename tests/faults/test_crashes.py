import json

import pytest

from tests.faults import harness
from tests.sandbox import Sandbox


@pytest.fixture
def unused(tmp_path):
    """A repository with no store yet: the writers race to make it, and to migrate."""
    return Sandbox(tmp_path / "shop")


def test_eight_writers_lose_nothing_and_duplicate_nothing(unused):
    harness.write_at_once(unused.root, writers=8, writes_each=6)

    assert harness.verify(unused) == 48
    began, _ = harness.logged(unused.root)
    on_topic = list(began.values()).count("topic")
    assert 8 < on_topic < 40
    assert f"Total: {48 - on_topic + 1}" in unused.tool("listar_memorias")


def test_killed_writers_lose_nothing_that_was_acknowledged(unused):
    met = harness.kill_at_random(unused.root, kills=6, seed=1)

    assert met.total() == 6
    assert harness.verify(unused) > 0


def test_killed_writers_leave_every_memory_with_its_file(unused):
    unused.write(".aimemory.toml", "[sync]\nauto = true\n")

    harness.kill_at_random(unused.root, kills=4, seed=2)

    assert harness.verify(unused) > 0


def test_a_kill_between_the_commit_and_the_file_heals(unused):
    unused.write(".aimemory.toml", "[sync]\nauto = true\n")

    writer = harness.Writer(unused.root, "w", ("die_before_the_file",), limit=1)
    writer.process.join(120)

    assert (writer.process.exitcode, list(unused.root.glob(".github/memory/*.md"))) == (9, [])
    assert harness.verify(unused) == 0
    assert len(list(unused.root.glob(".github/memory/*.md"))) == 1


@pytest.mark.parametrize("event", [("acknowledged", "save", "op2z"), ("began", "import", "op1z")])
def test_the_harness_notices_a_lost_write_and_a_partial_one(sandbox, event):
    sandbox.save("Stored", "op1z")
    events = [("began", "save", "op1z"), event]
    sandbox.write("logs/writer", "".join(f"{json.dumps(line)}\n" for line in events))

    with pytest.raises(AssertionError, match="parts are stored"):
        harness.verify(sandbox)
