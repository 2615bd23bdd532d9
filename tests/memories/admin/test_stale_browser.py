"""Reviewing changed code in a real browser."""

from playwright.sync_api import expect

from tests.memories.admin.browsing import click, page, pytestmark, window
from tests.memories.admin.desk import LIST, QUEUE, approve

__all__ = ["page", "pytestmark", "window"]

CODE = "def expiry(now):\n    return now + 15\n\n\ndef size():\n    return 99\n"


def test_changed_code_is_approved_only_where_it_is_shown(sandbox, page):
    sandbox.write("auth.py", CODE)
    sandbox.commit()
    approve(
        sandbox, sandbox.save("Token life", "Tokens last 15 minutes.", files=["auth.py::expiry"])
    )
    lost = approve(sandbox, sandbox.save("Pool", "Pools hold 99.", files=["auth.py::size"]))
    sandbox.write("auth.py", "def expiry(now):\n    return now + 30\n")
    sandbox.commit("Let tokens last longer")

    page.goto(LIST)
    page.get_by_label("Select: Token life").check()
    click(page, "Approve")
    expect(page.get_by_text("was not approved, because its code has changed")).to_be_visible()

    page.goto(QUEUE)
    card = page.locator(f"#m-{lost.id}")
    card.get_by_role("button", name="Still true").click()
    expect(page.get_by_text("was not approved, because its symbol is gone")).to_be_visible()
    card.get_by_label("Drop the anchor").check()
    card.get_by_role("button", name="Still true").click()
    expect(page.locator(".decided")).to_have_count(1)
    assert sandbox.get(lost.file_name).head.files == ()

    click(page, "Edit", "link")
    expect(page.get_by_text("says 15; the code now has 30")).to_be_visible()
    page.get_by_label("Content").fill("Tokens last 30 minutes.")
    click(page, "Save and approve")
    expect(page.get_by_text("Saved and approved.")).to_be_visible()
