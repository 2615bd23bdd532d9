import pytest

from memories.read import lookup
from memories.write import review
from sync.operations import resolving
from tests.memories.admin.desk import CONFLICTS, conflict, sync, teammate, update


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
