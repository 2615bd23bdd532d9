"""An approval is of code that the reviewer saw, in the admin and over REST."""

import pytest

from tests.memories.admin.desk import DECIDE, LIST, QUEUE, approve, update, url
from tests.memories.api.callers import Rest, make_token

CODE = "def expiry(now):\n    return now + 15\n\n\ndef size():\n    return int(99)\n"


@pytest.fixture
def memory(sandbox):
    """An approved memory that says 15, while its code has 30."""
    sandbox.write("auth.py", CODE)
    sandbox.commit()
    saved = sandbox.save(
        "Token life", "Tokens last 15 minutes.", "config", files=["auth.py::expiry"]
    )
    memory = approve(sandbox, saved)
    sandbox.write("auth.py", CODE.replace("15", "30"))
    return memory


def is_stale(sandbox, memory):
    return bool(sandbox.workspace.staleness(sandbox.get(memory.file_name)))


def test_what_is_likely_wrong_leads_the_queue(sandbox, reviewer, memory):
    sandbox.save("A proposed decision")
    sandbox.commit("Let tokens last longer")
    page = reviewer.get(QUEUE)
    assert page.order_of("A proposed decision", "Token life")[0] == "Token life"
    for text in ("Likely wrong", "says 15; the code now has 30", "Let tokens last longer"):
        assert text in page.text
    assert "Likely wrong" in reviewer.get("/admin/").text


def test_the_list_shows_no_diff_and_so_approves_no_changed_code(sandbox, reviewer, memory):
    fresh = sandbox.save("Fresh")
    page = reviewer.post(DECIDE, status="approved", item=reviewer.get(LIST).values("item"))
    assert "1 memory was not approved, because its code has changed" in page.text
    assert is_stale(sandbox, memory)
    assert sandbox.get(fresh.file_name).head.status == "approved"


@pytest.mark.parametrize("content", ["Tokens last 15 minutes.", "Tokens last long."])
def test_save_and_approve_is_of_the_code_on_the_form(sandbox, reviewer, memory, content):
    form = reviewer.get(url(memory, "change/"))
    assert "return now + 30" in form.text
    sandbox.write("auth.py", CODE.replace("15", "45"))
    again = reviewer.edit(memory, content=content, approve="", code=form.values("code")[0])
    assert (again.status, "return now + 45" in again.text) == (409, True)
    assert sandbox.get(memory.file_name) == memory
    done = reviewer.edit(memory, content=content, approve="", code=again.values("code")[0])
    assert "Saved and approved." in done.text
    assert not is_stale(sandbox, memory)


def test_an_assistants_edit_keeps_the_changed_code_on_its_card(sandbox, reviewer, memory):
    update(sandbox, memory, "Tokens last half an hour.")
    page = reviewer.get(QUEUE, show="stale")
    assert "return now + 30" in page.text
    assert "Likely wrong" not in page.text
    assert (
        "1 memory approved"
        in reviewer.post(DECIDE, status="approved", item=page.values("item")).text
    )


def test_the_reviewer_decides_on_a_lost_symbol(sandbox, reviewer, memory):
    sandbox.write("auth.py", "OTHER = 1\n")
    assert reviewer.get(QUEUE).values("drop_gone")
    assert "its symbol is gone" in reviewer.decide("approved", memory).text
    assert sandbox.get(memory.file_name) == memory
    reviewer.decide("approved", memory, drop_gone="on")
    assert sandbox.get(memory.file_name).head.files == ()


def test_rest_can_say_which_code_it_approves(sandbox, memory):
    rest, path = Rest(make_token()), f"memories/{memory.file_name}"
    seen = rest.get(path)
    assert (seen["likelyWrong"], rest.get("memories")["items"][0]["likelyWrong"]) == (True, True)
    assert seen["codeChanges"][0]["diff"] == "- return now + 15\n+ return now + 30"
    sandbox.write("auth.py", CODE.replace("15", "45"))
    late = {"status": "approved", "expectedCode": seen["codeVersion"]}
    assert rest.send("POST", f"{path}/review", late).status_code == 409
    current = late | {"expectedCode": rest.get(path)["codeVersion"]}
    assert rest.ok("POST", f"{path}/review", current)["stale"] == []

    sandbox.write("auth.py", "OTHER = 1\n")
    refusal = rest.send("POST", f"{path}/review", {"status": "approved"})
    assert (refusal.status_code, "dropGone" in refusal.json()["message"]) == (422, True)
    assert (
        rest.ok("POST", f"{path}/review", {"status": "approved", "dropGone": True})["files"] == []
    )
