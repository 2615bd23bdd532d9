"""The review queue in a real browser."""

from playwright.sync_api import expect

from tests.memories.admin.browsing import click, page, pytestmark, sees, window
from tests.memories.admin.desk import LIST, QUEUE, approve, update, url

__all__ = ["page", "pytestmark", "window"]


def settled(page, count):
    expect(page.locator(".decided")).to_have_count(count)
    expect(page.locator(".pending")).to_have_count(0)


def test_paging_and_editing_keep_the_place(sandbox, page):
    for number in range(31):
        sandbox.save(f"Choice {number:02}")
    page.goto(QUEUE)
    page.get_by_label("Select all").check()
    page.get_by_label("Select: Choice 03").uncheck()
    page.keyboard.press("a")
    settled(page, 24)

    click(page, "Next", "link")
    current, titles = page.locator(".current h2"), page.locator(".card h2")
    expect(titles).to_have_text([f"Choice {number}" for number in range(25, 31)])

    page.keyboard.type("jje")
    click(page, "Cancel", "link")
    expect(current).to_have_text("Choice 27")
    page.keyboard.press("e")
    page.get_by_label("Content").fill("Better words.")
    click(page, "Save")
    expect(current).to_have_text("Choice 27")
    expect(titles.nth(2)).to_have_text("Choice 27")
    page.keyboard.type("je")
    click(page, "Save and approve")
    expect(current).to_have_text("Choice 29")
    click(page, "Previous", "link")
    expect(titles.first).to_have_text("Choice 03")


def test_a_rejected_edit_leaves_its_stale_memory_on_the_page_and_in_the_count(sandbox, page):
    sandbox.write("auth.py", "LIFE = 15\n")
    sandbox.commit()
    memory = approve(sandbox, sandbox.save("Token life", "It is 15.", files=["auth.py"]))
    sandbox.write("auth.py", "LIFE = 30\n")
    page.goto(LIST)
    expect(page.locator("#count-review_queue")).to_have_text("1")
    update(sandbox, memory, "It is 45.")
    page.goto(QUEUE)

    page.keyboard.press("r")

    sees(page, "The edit was rejected")
    expect(page.get_by_text("All done")).to_be_hidden()
    expect(page.locator("#count-review_queue")).to_have_text("1")
    click(page, "Still true")
    sees(page, "All done")
    expect(page.locator("#count-review_queue")).to_be_hidden()


def test_notes_go_with_a_selection_and_keys_wait_for_the_shortcuts_panel(sandbox, page):
    one, other = sandbox.save("One"), sandbox.save("Other")
    page.goto(QUEUE)

    page.keyboard.type("?rj?")
    page.keyboard.type("nMeasured it\nxjxnSeen in the meeting\na")

    settled(page, 2)
    heads = [sandbox.get(memory.file_name).head for memory in (one, other)]
    assert [head.status for head in heads] == ["approved", "approved"]
    assert [head.note for head in heads] == [
        "Measured it\nSeen in the meeting",
        "Seen in the meeting",
    ]


def test_what_somebody_else_approved_leaves_the_queue_and_no_button_moves(sandbox, page):
    memory = sandbox.save("Pool")
    page.goto(url(memory))
    reject = page.get_by_role("button", name="Reject")
    before = reject.bounding_box()["x"]
    page.goto(QUEUE)
    approve(sandbox, memory)

    click(page, "Approve")

    sees(page, "Test Author got there first")
    sees(page, "All done")
    page.goto(url(memory))
    assert reject.bounding_box()["x"] == before
