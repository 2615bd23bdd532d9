"""The admin in a real browser, against a real `serve`, while other processes write beside it."""

import pytest
from playwright.sync_api import expect, sync_playwright

from memories.read import lookup
from tests.mcp_bridge.test_stdio import Wire
from tests.memories.admin.browsing import CHROMIUM, FLAGS, click, pytestmark
from tests.memories.admin.desk import QUEUE, conflict, update
from tests.sandbox import names_in
from tests.team.servers import Server

__all__ = ["pytestmark"]


@pytest.fixture
def page(sandbox, monkeypatch):
    """Logged in with the password of the first run. Script errors and blocked loads fail a test."""
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright runs a loop in this thread.
    expect.set_options(timeout=30_000)
    with Server(sandbox.root, sandbox.process_environment()) as server, sync_playwright() as p:
        browser = p.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        page, faults = browser.new_page(base_url=server.url), []
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.goto("/")
        page.get_by_label("Username").fill("admin")
        page.get_by_label("Password").fill(server.password)
        click(page, "Log in")
        yield page
        browser.close()
    assert [fault for fault in faults if "ERR_FAILED" not in fault] == []


def test_a_day_at_the_desk(sandbox, page):
    with Wire(sandbox) as assistant:

        def found():
            return names_in(assistant.tool("buscar_en_memoria", query="sessions")[1])

        note = {"title": "Use Redis", "content": "Sessions last **14** days.", "type": "decision"}
        (name,) = names_in(assistant.tool("guardar_en_memoria", **note)[1])
        page.get_by_role("searchbox").fill("session")
        page.keyboard.press("Enter")
        click(page, "Use Redis", "link")
        expect(page.locator(".prose strong")).to_have_text("14")

        click(page, "Edit", "link")
        page.get_by_label("Content").fill("Sessions last *30* days.")
        page.get_by_text("Preview").click()
        expect(page.locator(".prose em")).to_have_text("30")
        click(page, "Save and approve")
        expect(page.get_by_text("Saved and approved.")).to_be_visible()

        click(page, "History", "link")
        click(page, "Restore this text")
        expect(page.locator(".prose strong")).to_have_text("14")
        click(page, "Approve")
        expect(page.get_by_text("1 memory approved.")).to_be_visible()
        assert found() == [name]
        click(page, "Reject")
        expect(page.get_by_text("1 memory rejected.")).to_be_visible()
        assert found() == []

    disputed = conflict(sandbox).memory
    click(page, "Conflicts", "link")
    click(page, "Archive orders", "link")
    click(page, "Keep the incoming text")
    expect(page.get_by_text("Settled.")).to_be_visible()
    assert sandbox.get(disputed.file_name).head.content == "After 24 months."

    click(page, "ES")
    expect(page.get_by_role("link", name="Cola de revisión")).to_be_visible()
    page.locator(".theme-toggle").click()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_the_queue_by_keyboard(sandbox, page):
    memories = [sandbox.save(f"Choice {number}") for number in range(7)]
    page.goto(QUEUE)

    def press(keys, decided):
        page.keyboard.type(keys)
        expect(page.locator(".decided")).to_have_count(decided)
        expect(page.locator(".pending")).to_have_count(0)
        heads = [sandbox.get(memory.file_name).head for memory in memories]
        return "".join(head.status[0] for head in heads)

    assert press("ar", 2) == "arppppp"
    assert press("u", 1) == "apppppp"
    assert press("nDead end, and dated\nd", 2) == "adppppp"
    assert sandbox.get(memories[1].file_name).head.note == "Dead end, and dated"

    for _ in range(5):
        page.keyboard.down("a")  # Held down.
    page.keyboard.up("a")
    assert press("", 3) == "adapppp"

    update(sandbox, memories[4], "Nobody has read this.")
    assert press("xjxjxa", 5) == "adaapap"
    expect(page.get_by_text("Nobody has read this.")).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text("changed after you saw it")

    page.route("**/decide/", lambda route: route.abort(), times=1)
    assert press("a", 5) == "adaapap"
    expect(page.get_by_role("alert")).to_contain_text("may not have been saved")

    page.get_by_label("Select all").check()
    assert press("r", 7) == "adaarar"
    expect(page.get_by_text("All done")).to_be_visible()
    assert len(lookup.history(sandbox.workspace, memories[0])) == 2
