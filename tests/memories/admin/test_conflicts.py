import pytest

from memories.read import lookup
from memories.write import review, save
from sync.operations import resolving
from tests.memories.admin.desk import CONFLICTS, approve, conflict, sync, teammate, update


def address(found):
    return f"{CONFLICTS}{found.id}/change/"


def settle(person, found, **choice):
    return person.post(
        address(found), memory=found.memory.id, revision=found.memory.number, **choice
    )


@pytest.mark.parametrize(
    ("choice", "text"),
    [
        ({"keep": "local"}, "After 18 months."),
        ({"keep": "incoming"}, "After 24 months."),
        ({"title": "Archive orders", "content": "After 20 months."}, "After 20 months."),
    ],
)
def test_a_conflict_is_shown_side_by_side_and_settled(sandbox, reviewer, choice, text):
    found = conflict(sandbox)
    page = reviewer.get(address(found))
    assert "After <del>18</del> months." in page.html
    assert "After <ins>24</ins> months." in page.html
    assert page.values("keep") == ["local", "incoming"]

    settle(reviewer, found, **choice)

    assert sandbox.get(found.memory.file_name).head.content == text
    assert "No open conflicts" in reviewer.get(CONFLICTS).text


def test_two_memories_that_only_share_a_title_can_both_be_kept(sandbox, reviewer):
    other = teammate(sandbox)
    other.save("Pool", "Theirs.")
    sandbox.save("Pool", "Ours.")
    sync(other, sandbox)
    (found,) = resolving.open_conflicts(sandbox.workspace, sandbox.actor)

    assert "both" in reviewer.get(address(found)).values("keep")
    settle(reviewer, found, keep="both")

    assert {m.head.content for m in lookup.records(sandbox.workspace, sandbox.actor)} == {
        "Ours.",
        "Theirs.",
    }


def test_a_deleted_side_is_named_as_such(sandbox, reviewer):
    found = conflict(sandbox)
    review.delete(sandbox.workspace, sandbox.actor, found.memory.file_name)

    assert "Keep it deleted" in reviewer.get(address(found)).text


def test_a_merge_that_comes_too_late_keeps_what_was_typed(sandbox, reviewer):
    found, typed = conflict(sandbox), {"title": "Archive orders", "content": "My careful merge."}
    assert "required" in settle(reviewer, found, **typed | {"title": ""}).text
    assert "can both be kept" in settle(reviewer, found, keep="both").text

    update(sandbox, found.memory, "After 6 months.")
    moved = settle(reviewer, found, **typed)
    resolving.resolve(sandbox.workspace, sandbox.actor, found.id, keep="local")
    settled = settle(reviewer, found, **typed)

    assert (moved.status, settled.status) == (409, 409)
    assert "After 6 months." in moved.text
    assert "Somebody has settled" in settled.text
    assert all("My careful merge." in page.text for page in (moved, settled))
    assert sandbox.get(found.memory.file_name).head.content == "After 6 months."


@pytest.fixture
def both(sandbox):
    """An approved memory, and the teammate who has it too."""
    other = teammate(sandbox)
    memory = approve(sandbox, sandbox.save("Archive orders", "After 12 months."))
    sync(sandbox, other)
    return memory, other


def opened(sandbox, other):
    sync(other, sandbox)
    (found,) = resolving.open_conflicts(sandbox.workspace, sandbox.actor)
    return found


def after_rejecting(sandbox, reviewer, memory):
    reviewer.decide("rejected", sandbox.get(memory.file_name))
    head = sandbox.get(memory.file_name).head
    return head.content, head.status, head.deleted


@pytest.mark.parametrize(
    "approving", [["ours"], ["theirs"], ["ours", "theirs"], ["theirs", "ours"]]
)
def test_rejecting_a_merge_brings_back_the_text_approved_last(sandbox, reviewer, both, approving):
    memory, other = both
    sides = {"ours": sandbox, "theirs": other}
    for name, side in sides.items():
        update(side, memory, name)
    for name in approving:
        approve(sides[name], memory)

    settle(reviewer, opened(sandbox, other), title="Archive orders", content="Merged.")

    assert after_rejecting(sandbox, reviewer, memory) == (approving[-1], "approved", False)


def test_an_approval_that_the_incoming_edit_replaces_counts_too(sandbox, reviewer, both):
    memory, other = both
    update(sandbox, memory, "Ours.")
    approve(other, update(other, memory, "Approved there."))
    sync(other)
    update(other, memory, "Edited again.")

    settle(reviewer, opened(sandbox, other), keep="incoming")

    assert after_rejecting(sandbox, reviewer, memory) == ("Approved there.", "approved", False)


@pytest.mark.parametrize("keep", ["local", "incoming"])
def test_an_edit_kept_against_a_deletion_keeps_the_approved_text(sandbox, reviewer, both, keep):
    memory, other = both
    editor, deleter = (sandbox, other) if keep == "local" else (other, sandbox)
    update(editor, memory, "After 24 months.")
    review.delete(deleter.workspace, deleter.actor, memory.file_name)

    settle(reviewer, opened(sandbox, other), keep=keep)

    assert after_rejecting(sandbox, reviewer, memory) == ("After 12 months.", "approved", False)


def test_a_merge_by_hand_cannot_take_anothers_title(sandbox, reviewer):
    found = conflict(sandbox)
    sandbox.save("Taken")

    assert "has that title" in settle(reviewer, found, title="Taken", content="Merged.").text
    assert sandbox.get(found.memory.file_name).conflicting


def test_a_merge_by_hand_keeps_a_check_that_only_the_teammate_added(sandbox, reviewer, both):
    memory, other = both
    update(sandbox, memory, "Ours.")
    save.update(
        other.workspace,
        other.actor,
        memory.file_name,
        forbid="DELETE FROM",
        example="DELETE FROM a",
    )

    settle(reviewer, opened(sandbox, other), title="Archive orders", content="Merged.")

    assert sandbox.get(memory.file_name).head.forbid == "DELETE FROM"
