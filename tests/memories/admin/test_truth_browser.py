"""What a page says is what happened, in a real browser."""

import pytest
from playwright.sync_api import expect

from memories.write import review
from sync.operations import resolving
from tests.memories.admin.browsing import click, page, pytestmark, sees, window
from tests.memories.admin.desk import CONFLICTS, LIST, QUEUE, approve, sync, teammate, update, url

__all__ = ["page", "pytestmark", "window"]

TEXT = "Access tokens expire after {} minutes and clients renew them with a refresh token."


def test_a_conflict_shows_both_notes_and_later_that_it_was_settled(sandbox, page):
    other, memory = teammate(sandbox), sandbox.save("Archive orders", "After 12 months.")
    sync(sandbox, other)
    for side, note in ((sandbox, "Finance agreed"), (other, "Legal insists")):
        update(side, memory, note[:5])
        review.review(side.workspace, side.actor, memory.file_name, "approved", note=note)
    sync(other, sandbox)
    (found,) = resolving.open_conflicts(sandbox.workspace, sandbox.actor)

    page.goto(f"{CONFLICTS}{found.id}/change/")
    sees(page, "Finance agreed")
    sees(page, "Legal insists")
    page.get_by_label("Content").fill("Merged.")
    click(page, "Save the merged text")
    click(page, "Reject the edit")
    sees(page, "The approved text is back")
    expect(page.locator(".card .prose")).to_have_text("Legal")

    page.goto(f"{CONFLICTS}{found.id}/change/")
    sees(page, "Somebody settled it")


@pytest.mark.parametrize(("lines", "fits"), [(330, True), (500, False)])
def test_pinning_says_when_the_briefing_has_no_room(sandbox, page, lines, fits):
    memory = sandbox.save("Style", "Indent by tabs.\n" * (lines - 10) + "The end.")

    page.goto(url(memory))
    click(page, "Pin")

    sees(page, "Briefings give it first")
    assert ("too long for one briefing" not in page.content()) == fits
    assert ("The end." in sandbox.tool("mem_bootstrap")) == fits


def test_the_duplicate_that_is_kept_takes_over_the_pin(hybrid, page):
    pinned, kept = (hybrid.save(f"Tokens {n}", TEXT.format(n)) for n in (15, 16))
    review.pin(hybrid.workspace, hybrid.actor, pinned.file_name)

    page.goto("/admin/duplicates/")
    click(page.locator(".card", has_text="Tokens 16"), "Keep only this one")

    sees(page, "this one is pinned now")
    assert hybrid.get(kept.file_name).pinned
    assert TEXT.format(16) in hybrid.tool("mem_bootstrap")


def test_rules_of_one_file_are_no_duplicates(hybrid, page):
    hybrid.write("AGENTS.md", f"# Rules\n\n- {TEXT.format(15)}\n- {TEXT.format(16)}\n")
    hybrid.commit()
    assert hybrid.command("learn", "--apply").status == 0

    page.goto("/admin/duplicates/")
    sees(page, "No likely duplicates")
    hybrid.save(TEXT.format(17), TEXT.format(17))
    page.reload()
    expect(page.locator(".pair")).to_have_count(1)


def test_the_list_is_filtered_by_pin_origin_and_check(sandbox, page):
    sandbox.write("pool.py", "SIZE = 5\n")
    sandbox.commit(
        "fix: stop the pool from leaking connections\n\nThey were never returned on errors."
    )
    assert sandbox.command("learn", "--apply").status == 0
    review.pin(sandbox.workspace, sandbox.actor, sandbox.save("Tabs").file_name)
    sandbox.save("Logging", forbid="print", example="print(1)")

    for choice, title in (("Pinned", "Tabs"), ("Has a check", "Logging"), ("Learned", "pool")):
        page.goto(LIST)
        page.get_by_text("Only", exact=True).click()
        click(page, choice, "link")
        expect(page.locator("tbody th")).to_have_count(1)
        expect(page.locator("tbody th")).to_contain_text(title)
    page.get_by_label("Select all").check()
    click(page, "Approve")
    expect(page.locator("tbody .badge")).to_have_text(["Approved", "From git history"])


def test_undo_says_what_it_left_and_the_card_keeps_its_author(sandbox, page):
    sandbox.save("New")
    update(sandbox, approve(sandbox, sandbox.save("Old")), "Edited.")
    page.goto(QUEUE)
    page.get_by_label("Select all").check()
    page.keyboard.press("a")
    expect(page.locator(".decided")).to_have_count(2)

    page.keyboard.press("u")

    sees(page, "cannot be undone by one key")
    expect(page.locator(".card .meta")).to_contain_text(sandbox.actor.name)
    expect(page.locator(".card .meta")).not_to_contain_text("tech-lead")


def test_a_question_with_only_weak_hits_is_offered_for_writing(sandbox, page):
    question = "which carrier ships frozen orders to the islands"
    sandbox.save("Archive orders", "After 12 months.")
    assert "weak match" in sandbox.tool("buscar_en_memoria", query=question)

    page.goto("/admin/usage/")
    sees(page, "Nothing has been recalled yet")
    click(page, "Write this memory", "link")

    expect(page.get_by_label("Title")).to_have_value(question)


def test_a_title_that_a_rejected_memory_holds_leads_to_it(sandbox, page):
    memory = sandbox.save("Retries", "Three.")
    review.review(sandbox.workspace, sandbox.actor, memory.file_name, "rejected")

    page.goto(f"{LIST}add/?title=Retries")
    page.get_by_label("Content").fill("Five.")
    click(page, "Save")
    click(page, "Open that memory", "link")

    sees(page, "Three.")
