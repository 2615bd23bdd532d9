"""Slow work stays outside the locks that other writers and readers need."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from memories.admin import verdicts
from memories.admin.cards import Card
from memories.anchors.checkout import Checkout
from memories.index.similarity import Comparison
from memories.read import search
from memories.write.review import review
from sync.operations import resolving
from tests.memories.api.callers import make_conflict
from tests.sandbox import SUMMARY


def is_free(lock):
    """Whether another thread could take it now."""

    def take():
        taken = lock._threads.acquire(blocking=False)
        if taken:
            lock._threads.release()
        return taken

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(take).result()


@pytest.fixture
def moved(sandbox):
    """A memory whose code has been moved and edited."""
    body = "".join(f"STEP_{number} = {number}\n" for number in range(20))
    sandbox.write("a.py", f"{body}LIMIT = 15\n")
    sandbox.commit()
    memory = sandbox.save("Limit", "It is 15.", topic_key="limit", files=["a.py"])
    sandbox.git("mv", "a.py", "b.py")
    sandbox.write("b.py", f"{body}LIMIT = 30\n")
    sandbox.commit()
    return memory


def approve_in_admin(sandbox, memory):
    shown = verdicts.Shown(memory.number, Card(sandbox.workspace, memory).code)
    return verdicts.apply(sandbox.workspace, sandbox.actor, {memory.id: shown}, "approved")


TOPIC = {"title": "Limit", "content": "It is 30.", "type": "decision", "topic_key": "limit"}
WRITES = {
    "approve": lambda s, m: review(s.workspace, s.actor, m.file_name, "approved"),
    "approve in the admin": approve_in_admin,
    "revise a topic": lambda s, m: s.tool("guardar_en_memoria", **TOPIC),
    "checkpoint": lambda s, m: s.tool("mem_checkpoint", summary=SUMMARY, durableMemories=[TOPIC]),
    "update": lambda s, m: s.tool("actualizar_memoria", fileName=m.file_name, content="It is 30."),
    "merge by hand": lambda s, m: resolving.resolve(
        s.workspace, s.actor, make_conflict(s, m), content="It is 30."
    ),
}


@pytest.mark.parametrize("write", WRITES)
def test_no_code_is_traced_under_the_write_lock(sandbox, moved, monkeypatch, write):
    lock, trace, free = sandbox.workspace.store.write_lock, Checkout.traces, []
    monkeypatch.setattr(
        Checkout, "traces", lambda *given: free.append(is_free(lock)) or trace(*given)
    )

    WRITES[write](sandbox, moved)

    assert free
    assert all(free)
    after = sandbox.get(moved.file_name)
    assert [anchor.path for anchor in after.head.files] == ["b.py"]
    assert not sandbox.workspace.staleness(after)


def test_an_approval_stores_the_code_that_it_checked(sandbox, moved, monkeypatch):
    transact = verdicts.transact

    def after_an_edit(*arguments, **options):
        sandbox.write("b.py", "LIMIT = 1000\n")
        return transact(*arguments, **options)

    monkeypatch.setattr(verdicts, "transact", after_an_edit)

    assert approve_in_admin(sandbox, moved).reviewed == [moved.id]
    assert sandbox.workspace.staleness(sandbox.get(moved.file_name))


def test_duplicates_are_compared_outside_the_readers_lock(sandbox, monkeypatch):
    for title in ("Retry payments", "Retry the payments"):
        sandbox.save(title, "Retry failed card payments three times with exponential backoff.")
    lock, compare, free = sandbox.workspace.store.reader.lock, Comparison.run, []

    def watched(*arguments, **options):
        free.append(is_free(lock))
        return compare(*arguments, **options)

    monkeypatch.setattr(Comparison, "run", watched)

    assert len(search.likely_duplicates(sandbox.workspace, sandbox.actor)) == 1
    assert free == [True]
