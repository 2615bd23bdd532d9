"""Globs, checks and pins in the admin and over REST."""

import pytest

from memories.read import lookup
from tests.memories.admin.desk import LIST, QUEUE, approve, url
from tests.memories.api.callers import Rest, make_token


def test_a_reviewer_pins_and_a_writer_cannot(sandbox, reviewer, writer):
    memory = approve(sandbox, sandbox.save("Tabs"))
    form = {"revision": memory.number}
    assert writer.post(url(memory, "pin/"), **form).status == 403
    assert "Unpin" in reviewer.post(url(memory, "pin/"), **form).text
    assert sandbox.get(memory.file_name).head == memory.head
    assert "Unpin" not in writer.get(url(memory)).text
    reviewer.post(url(memory, "pin/"), off="", **form)
    assert not sandbox.get(memory.file_name).pinned


def test_globs_are_edited_and_shown_to_the_reviewer(sandbox, reviewer):
    memory = approve(sandbox, sandbox.save("Tabs"))
    assert "each a glob" in reviewer.edit(memory, applies_to="/etc/*").text
    reviewer.edit(memory, applies_to="src/**\r\n\r\n*.{c,h}")
    assert sandbox.get(memory.file_name).head.applies_to == ("src/**", "*.{c,h}")
    assert "*.{c,h}" in reviewer.get(QUEUE).text


GUIDANCE = {
    "applies_to": "src/**",
    "use_when": "adding a log line",
    "forbid": r"print\(<b>",
    "forbid_command": "npm install",
    "requires_change": "docs/**",
    "example": "print(<b>)",
}


@pytest.fixture
def checked(sandbox, reviewer):
    reviewer.post(
        f"{LIST}add/",
        title="Logs",
        content="Log.",
        type="convention",
        project="shop",
        approve="",
        **GUIDANCE,
    )
    (memory,) = lookup.records(sandbox.workspace, sandbox.actor)
    return memory


def test_the_page_and_the_form_show_what_was_typed_beside_the_text(checked, reviewer):
    assert checked.head.use_when == ("adding a log line",)
    assert all(value in reviewer.get(url(checked)).text for value in GUIDANCE.values())
    assert reviewer.get(url(checked, "change/")).values("forbid") == [GUIDANCE["forbid"]]


def test_changing_only_a_check_is_an_edit_whose_diff_shows_it(sandbox, checked, reviewer):
    reviewer.edit(checked, **GUIDANCE | {"forbid_command": "npm install -g"})
    assert sandbox.get(checked.file_name).head.status == "proposed"
    assert "npm install<ins> -g</ins>" in reviewer.get(QUEUE).html


def test_an_emptied_field_is_cleared_and_one_that_was_not_sent_stays(sandbox, checked, reviewer):
    reviewer.edit(checked, use_when="")
    head = sandbox.get(checked.file_name).head
    assert (head.use_when, head.forbid) == ((), GUIDANCE["forbid"])


def test_a_refused_check_is_explained_beside_its_field(checked, reviewer):
    assert "This check cannot be used" in reviewer.edit(checked, forbid="x" * 501).text


def test_rest_sets_both(sandbox):
    rest, path = Rest(make_token()), f"memories/{sandbox.save('Tabs').file_name}"
    assert rest.ok("PATCH", path, {"applies_to": ["src/**"]})["applies_to"] == ["src/**"]
    assert rest.ok("POST", f"{path}/pin")["pinned"]
    assert not rest.ok("POST", f"{path}/pin", {"pinned": False})["pinned"]


def test_an_approved_successor_takes_over_the_pin(sandbox, reviewer):
    old = approve(sandbox, sandbox.save("Tabs"))
    reviewer.post(url(old, "pin/"), revision=old.number)
    new = sandbox.save("Spaces", supersedes=old.file_name)
    assert not sandbox.get(new.file_name).pinned

    assert "pinned now" in reviewer.decide("approved", new).text
    assert sandbox.get(new.file_name).pinned
