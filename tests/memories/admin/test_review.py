import pytest

from memories.models import AuditEntry
from memories.read import search
from memories.write import review
from tests.memories.admin.desk import DECIDE, QUEUE, approve, item, update, url
from tests.sandbox import SUMMARY

CODE = "def lifetime():\n    return 15\n"


def status_of(sandbox, memory):
    return sandbox.get(memory.file_name).head.status


def test_the_queue_puts_decisions_and_conventions_first(sandbox, reviewer):
    for title, kind in [("Fix A", "bugfix"), ("Rule B", "convention"), ("Choice C", "decision")]:
        sandbox.save(title, type=kind)
    sandbox.save("Choice D")
    approve(sandbox, sandbox.save("Settled E"))
    sandbox.tool("mem_session_summary", content=SUMMARY)

    page = reviewer.get(QUEUE)

    titles = ("Fix A", "Rule B", "Choice C", "Choice D", "Settled E", "Redis")
    assert page.order_of(*titles) == ["Choice C", "Choice D", "Rule B", "Fix A"]


def test_the_queue_is_paged_and_filtered_by_project(sandbox, reviewer):
    for number in range(26):
        sandbox.save(f"Choice {number:02}", project="billing" if number == 3 else None)

    assert "Choice 25" not in reviewer.get(QUEUE).text
    assert "Choice 25" in reviewer.get(QUEUE, page=2).text
    assert reviewer.get(QUEUE, project="billing").order_of("Choice 02", "Choice 03") == [
        "Choice 03"
    ]


def test_a_review_records_who_why_and_through_which_door(sandbox, reviewer):
    memory = sandbox.save("Use Redis")

    assert "1 memory approved" in reviewer.decide("approved", memory, note="Agreed").text

    head = sandbox.get(memory.file_name).head
    assert (head.status, head.reviewer, head.note) == ("approved", "tech-lead", "Agreed")
    assert AuditEntry.objects.filter(actor="tech-lead", door="admin", action="review").count() == 1


def test_a_bulk_review_leaves_out_what_changed_since_it_was_seen(sandbox, reviewer):
    steady, moved, gone = (sandbox.save(title) for title in ("Steady", "Moved", "Gone"))
    seen = reviewer.get(QUEUE).values("item")
    update(sandbox, moved, "Nobody has read this.")
    review.delete(sandbox.workspace, sandbox.actor, gone.file_name)

    page = reviewer.post(DECIDE, status="approved", item=seen)

    assert "1 memory approved" in page.text
    assert "2 memories changed after you saw them" in page.text
    statuses = [status_of(sandbox, memory) for memory in (steady, moved, gone)]
    assert statuses == ["approved", "proposed", "proposed"]


def test_a_review_that_is_malformed_changes_nothing(sandbox, reviewer):
    memory = sandbox.save("Use Redis")

    for blind in (memory.id, f"{memory.id}:", f"{memory.id}:²"):
        assert reviewer.post(DECIDE, status="approved", item=blind).status == 400
    assert reviewer.decide("blessed", memory).status == 400
    assert "Select at least one" in reviewer.decide("approved").text
    assert "at most 2000" in reviewer.decide("approved", memory, note="x" * 2001).text
    assert reviewer.get(DECIDE, status="approved", item=item(memory)).status == 405
    assert sandbox.get(memory.file_name) == memory


def test_a_review_never_leads_to_another_site(sandbox, reviewer):
    for target in ("https://example.com/", "//example.com/", "/\\example.com", "/a\nb"):
        answer = reviewer.client.post(DECIDE, {"status": "approved", "next": target})
        assert answer.headers["Location"] == QUEUE


def test_an_edit_is_shown_against_the_approved_text_and_rejecting_restores_it(sandbox, reviewer):
    memory = approve(sandbox, sandbox.save("Retries", "Retry a charge 3 times."))
    update(sandbox, memory, "Retry a charge 4 times.")
    edited = update(sandbox, memory, "Retry a charge 5 times.")

    page = reviewer.get(QUEUE)
    reviewer.decide("rejected", edited)

    assert "<del>3</del>" in page.html
    assert "<ins>5</ins>" in page.html
    head = sandbox.get(memory.file_name).head
    assert (head.status, head.content) == ("approved", "Retry a charge 3 times.")


def test_a_stale_memory_waits_with_its_code_diff_until_it_is_approved_again(sandbox, reviewer):
    sandbox.write("auth.py", CODE)
    sandbox.commit()
    memory = approve(sandbox, sandbox.save("Token lifetime", files=["auth.py::lifetime"]))
    assert "Token lifetime" not in reviewer.get(QUEUE).text
    sandbox.write("auth.py", CODE.replace("15", "600"))

    for page in (reviewer.get(QUEUE), reviewer.get(QUEUE, show="stale"), reviewer.get(url(memory))):
        assert "auth.py::lifetime has changed" in page.text
        assert "return <del>15</del>" in page.html
        assert "return <ins>600</ins>" in page.html
    assert "Token lifetime" not in reviewer.get(QUEUE, show="proposed").text

    assert "Nothing to review" in reviewer.decide("approved", memory).text
    (sandbox.root / "auth.py").unlink()
    assert "auth.py::lifetime is gone" in reviewer.get(QUEUE).text


@pytest.mark.parametrize("shown", ["15", "60"], ids=["fresh", "stale"])
def test_an_approval_never_vouches_for_code_that_changed_after_the_page(sandbox, reviewer, shown):
    sandbox.write("auth.py", CODE)
    sandbox.commit()
    memory = sandbox.save("Token lifetime", files=["auth.py::lifetime"])
    sandbox.write("auth.py", CODE.replace("15", shown))
    items = {reviewer.get(page).values("item")[0] for page in (QUEUE, url(memory))}
    sandbox.write("auth.py", CODE.replace("15", "99999"))

    form = {"status": "approved", "item": list(items)}
    answer = reviewer.client.post(DECIDE, form, headers={"Accept": "application/json"}).json()

    assert len(items) == 1
    assert "1 memory changed after you saw it" in answer["warnings"][0]
    assert "<ins>99999</ins>" in answer["cards"][memory.id]
    assert sandbox.get(memory.file_name) == memory

    seen = reviewer.get(QUEUE).values("item")
    sandbox.write("auth.py", CODE.replace("15", "99999") + "ELSEWHERE = 1\n")
    assert "1 memory approved" in reviewer.post(DECIDE, status="approved", item=seen).text
    assert sandbox.workspace.staleness(sandbox.get(memory.file_name)) == ()


def test_retiring_a_memory_does_not_depend_on_its_code(sandbox, reviewer):
    sandbox.write("auth.py", CODE)
    sandbox.commit()
    memory = sandbox.save("Token lifetime", files=["auth.py"])
    seen = reviewer.get(QUEUE).values("item")
    sandbox.write("auth.py", CODE.replace("15", "60"))

    assert "1 memory deprecated" in reviewer.post(DECIDE, status="deprecated", item=seen).text
    assert status_of(sandbox, memory) == "deprecated"


def test_undo_is_offered_only_where_reopening_takes_everything_back(sandbox, reviewer):
    simple = sandbox.save("Simple")
    edit = update(sandbox, approve(sandbox, sandbox.save("Edited")), "New text.")
    old = approve(sandbox, sandbox.save("Old"))
    successor = sandbox.save("Successor", supersedes=old.file_name)
    assert "Supersedes: Old" in reviewer.get(QUEUE).text

    form = {"status": "approved", "item": [item(m) for m in (simple, edit, successor)]}
    answer = reviewer.client.post(DECIDE, form, headers={"Accept": "application/json"}).json()

    assert [key for key, html in answer["cards"].items() if "Undo" in html] == [simple.id]
    assert status_of(sandbox, old) == "deprecated"


def test_a_secret_in_a_note_is_taken_out_and_reported(sandbox, reviewer):
    memory, secret = sandbox.save("Use Redis"), "ghp_" + "a1B2c3" * 6

    page = reviewer.decide("rejected", memory, note=f"It leaked {secret}")

    assert "1 secret was replaced" in page.text
    assert sandbox.get(memory.file_name).head.note == "It leaked [REDACTED]"


def test_a_long_memory_says_that_the_queue_shows_only_its_beginning(sandbox, reviewer):
    memory = sandbox.save("Long", "word " * 5000 + "finale")

    assert reviewer.get(QUEUE).order_of("finale", "only the beginning") == ["only the beginning"]
    assert "finale" in reviewer.get(url(memory)).text


def test_keeping_one_duplicate_deprecates_the_other_unless_either_changed(hybrid, reviewer):
    text = "Access tokens expire after {} minutes and clients renew them with a refresh token."
    one, other = hybrid.save("Tokens", text.format(15)), hybrid.save("Expiry", text.format(60))
    hybrid.save("Images", "Thumbnails are cropped by a worker.")
    page = reviewer.get("/admin/duplicates/")
    assert (
        sorted(page.values("item"))
        == sorted(page.values("kept"))
        == sorted(map(item, (one, other)))
    )

    reviewer.decide("deprecated", other, kept=item(one))
    reviewer.decide("deprecated", one, kept=item(other))  # From a second window, unaware.

    assert [status_of(hybrid, memory) for memory in (one, other)] == ["proposed", "deprecated"]
    assert search.likely_duplicates(hybrid.workspace, hybrid.actor) == []
    assert "No likely duplicates" in reviewer.get("/admin/duplicates/").text


def test_without_a_model_the_duplicates_page_says_so(reviewer):
    assert "no model is loaded" in reviewer.get("/admin/duplicates/").text
