"""The admin's view of sharing, and of what is not in this checkout."""

import pytest

from tests.memories.admin.desk import QUEUE, approve, update

DECIDE = "/admin/sync/syncrun/lost/"


@pytest.fixture
def left(sandbox):
    """An edit and a new memory, from a branch that was deleted."""
    sandbox.write(".aimemory.toml", "[sync]\nauto = true\n")
    edited = approve(sandbox, sandbox.save("Sessions", "In Redis."))
    sandbox.commit()
    sandbox.git("checkout", "-q", "-b", "try/<b>")
    update(sandbox, edited, "In cookies.")
    new = sandbox.save("Cache", "For a minute.")
    sandbox.commit()
    sandbox.git("checkout", "-q", "main")
    sandbox.git("branch", "-q", "-D", "try/<b>")
    return edited, new


def test_the_home_page_counts_what_waits(sandbox, reviewer):
    assert "waiting to go out" not in reviewer.get("/admin/").text
    sandbox.save("Cache")
    sandbox.write(".gitignore", "exports/\n")
    text = reviewer.get("/admin/").text
    assert "waiting to go out: 1. Waiting to come in: 0." in text
    assert "cannot reach the team" in text


def test_the_queue_offers_what_is_not_in_this_checkout(sandbox, left, reviewer, writer):
    edited, new = left
    assert "are not in this checkout" in reviewer.get("/admin/").text
    assert "In cookies." in reviewer.get(QUEUE).text
    form = {"verdict": "recover", "memory": new.file_name, "revision": 1}
    assert writer.post(DECIDE, **form).status == 403
    assert "Recovered." in reviewer.post(DECIDE, **form).text

    page = reviewer.post(DECIDE, **form | {"verdict": "dismiss", "memory": edited.file_name})
    assert "Not in this checkout" not in page.text
    assert "In cookies." not in page.text
    context = sandbox.tool("mem_context")
    assert "For a minute." in context
    assert "In Redis." in context
