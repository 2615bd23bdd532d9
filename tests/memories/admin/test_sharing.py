"""The admin's view of sharing and of branches."""

import pytest

from tests.memories.admin.desk import QUEUE, approve, update

DECIDE = "/admin/sync/syncrun/left-behind/"


@pytest.fixture
def left(sandbox):
    """An edit and a new memory, from a branch that was deleted."""
    sandbox.commit()
    edited = approve(sandbox, sandbox.save("Sessions", "In Redis."))
    sandbox.git("checkout", "-q", "-b", "try/<b>")
    update(sandbox, edited, "In cookies.")
    new = sandbox.save("Cache", "For a minute.")
    sandbox.git("checkout", "-q", "main")
    sandbox.git("branch", "-q", "-D", "try/<b>")
    return edited, new


def test_the_home_page_counts_what_waits(sandbox, reviewer):
    assert "waiting to go out" not in reviewer.get("/admin/").text
    sandbox.save("Cache")
    sandbox.write(".gitignore", "exports/\n")
    text = reviewer.get("/admin/").text
    assert "waiting to go out: 1. Waiting to come in: 0." in text
    assert "Git ignores the exports" in text


def test_the_queue_offers_what_a_deleted_branch_left(sandbox, left, reviewer, writer):
    edited, new = left
    assert "A deleted branch left memories" in reviewer.get("/admin/").text
    assert "Left by the deleted branch try/<b>" in reviewer.get(QUEUE).text
    form = {"branch": "try/<b>", "verdict": "adopt", "memory": new.id}
    assert writer.post(DECIDE, **form).status == 403
    assert "Adopted." in reviewer.post(DECIDE, **form).text
    assert "decided that already" in reviewer.post(DECIDE, **form).text

    page = reviewer.post(DECIDE, **form | {"verdict": "reject", "memory": edited.id})
    assert "Left by the deleted branch" not in page.text
    assert "In cookies." not in page.text
    context = sandbox.tool("mem_context")
    assert "For a minute." in context
    assert "In Redis." in context
