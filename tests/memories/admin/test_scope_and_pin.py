"""Globs and pins in the admin and over REST."""

from tests.memories.admin.desk import QUEUE, approve, url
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


def test_rest_sets_both(sandbox):
    rest, path = Rest(make_token()), f"memories/{sandbox.save('Tabs').file_name}"
    assert rest.ok("PATCH", path, {"applies_to": ["src/**"]})["applies_to"] == ["src/**"]
    assert rest.ok("POST", f"{path}/pin")["pinned"]
    assert not rest.ok("POST", f"{path}/pin", {"pinned": False})["pinned"]
