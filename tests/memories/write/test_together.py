"""Writes that wait together share one commit, and each still has its own outcome."""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from memories.errors import Collision, StaleRevision, Unavailable
from memories.store.table import Table
from memories.write import drafts, receipts, save, sessions
from memories.write.transaction import is_cancelled


def together(sandbox, *writes):
    """Each write's receipt or error, after all have queued in this order behind a held lock."""
    store = sandbox.workspace.store
    with ThreadPoolExecutor(len(writes)) as pool, store.write_lock.held():
        futures = []
        for write in writes:
            futures.append(pool.submit(write))
            while len(store.write_queue) < len(futures) and not futures[-1].done():
                time.sleep(0.002)
    return [future.exception() or future.result() for future in futures]


def saving(sandbox, title, content="Text.", **more):
    draft = drafts.Draft(title=title, content=content, type="decision", **more)
    return partial(save.save, sandbox.workspace, sandbox.actor, draft)


def test_one_commit_holds_them_all_and_each_fails_alone(sandbox):
    old, workspace = sandbox.save("Old"), sandbox.workspace
    edit = partial(save.update, workspace, sandbox.actor, old.file_name, expected_revision=1)
    version = workspace.store.table.version

    def cancelled():
        is_cancelled.set(lambda: True)
        return saving(sandbox, "Cancelled")()

    first, repeat, clash, gone, edited, late, *upserts = together(
        sandbox,
        *(saving(sandbox, "A"), saving(sandbox, "A"), saving(sandbox, "A", "Other."), cancelled),
        *(partial(edit, content="One."), partial(edit, content="Two.")),
        *(saving(sandbox, "Pool", text, topic_key="pool") for text in ("5", "6")),
    )

    assert workspace.store.table.version == version + 1
    assert (repeat.memory.id, repeat.written[0].outcome) == (first.memory.id, receipts.UNCHANGED)
    assert [type(error) for error in (clash, gone, late)] == [Collision, Unavailable, StaleRevision]
    assert [receipt.memory.number for receipt in (edited, *upserts)] == [2, 1, 2]
    stored = sandbox.restart().workspace.store.snapshot().records()
    assert sorted(memory.head.content for memory in stored) == ["6", "One.", "Text."]


def test_a_repeated_checkpoint_in_one_commit_is_not_doubled(sandbox):
    sandbox.save("Old")
    write = partial(sessions.checkpoint, sandbox.workspace, sandbox.actor, prompt="Fix the pool.")
    first, second = together(sandbox, write, write)
    assert first.memory.id == second.memory.id


def test_none_is_acknowledged_if_the_commit_fails(sandbox, monkeypatch):
    def fail(table, rows):
        raise Unavailable("The disk is full.")

    sandbox.save("Old")
    with monkeypatch.context() as patch:
        patch.setattr(Table, "append", fail)
        outcomes = together(sandbox, saving(sandbox, "A"), saving(sandbox, "A"))

    assert [type(outcome) for outcome in outcomes] == [Unavailable, Unavailable]
    assert saving(sandbox, "A")().written[0].outcome == receipts.CREATED
