"""Duplicates, editing, the list and the phone's layout, in a real browser."""

from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from memories.models import Token
from memories.read import lookup
from memories.write import review
from tests.memories.admin.browsing import click, page, pytestmark, sees, window
from tests.memories.admin.desk import LIST, LISTS, PASSWORD, QUEUE, TOKENS, approve, update, url

__all__ = ["page", "pytestmark", "window"]

DUPLICATES = "/admin/duplicates/"
TEXT = "Access tokens expire after {} minutes and clients renew them with a refresh token."


def delete(sandbox, memory):
    return review.delete(sandbox.workspace, sandbox.actor, memory.file_name).memory


def test_duplicates_are_ruled_out_or_superseded(hybrid, page):
    old = approve(hybrid, hybrid.save("Tokens", TEXT.format(15)))
    new = hybrid.save("Expiry", TEXT.format(60))
    page.goto(DUPLICATES)
    click(page, "Not a duplicate")
    sees(page, "No likely duplicates")
    click(page, "Ruled out", "link")
    click(page, "Compare them again")
    click(page, "To settle", "link")

    page.locator(".card", has_text="Expiry").get_by_role("button").dblclick()

    sees(page, "stays approved until you approve the one that you kept")
    sees(page, "No likely duplicates")
    assert hybrid.get(new.file_name).head.supersedes == old.id
    page.goto(QUEUE)
    click(page, "Reject")
    sees(page, "All done")
    assert hybrid.get(old.file_name) == old


def test_saving_over_a_delete_says_so_and_keeps_the_approved_text(sandbox, page):
    memory = approve(sandbox, sandbox.save("Pool", "Ten."))
    page.goto(url(memory, "change/"))
    page.get_by_label("Content").fill("Twenty.")
    delete(sandbox, memory)

    click(page, "Save")
    sees(page, "Test Author deleted this memory while you were editing")
    click(page, "Undelete and save")

    sees(page, "Saved. It is proposed")
    saved = sandbox.get(memory.file_name)
    assert (saved.head.content, saved.approved.content) == ("Twenty.", "Ten.")


def test_a_deleted_memory_is_found_however_spelt_and_needs_a_free_title(sandbox, page):
    delete(sandbox, sandbox.save("Índice de FACTURACIÓN", "Old."))
    sandbox.save("Índice de FACTURACIÓN", "New.")
    page.goto(f"{LIST}?status=deleted&q=indice de facturación")
    click(page, "Índice de", "link")

    click(page, "Undelete")
    sees(page, "Another memory of this type has that title")
    click(page, "Undelete and save")
    sees(page, "Edit it, or change this title")
    page.get_by_label("Title").fill("Índice antiguo")
    click(page, "Undelete and save")

    expect(page.get_by_role("heading", level=1)).to_have_text("Índice antiguo")


def test_a_form_sent_twice_does_its_work_once_and_says_so(sandbox, page):
    memory = sandbox.save("Pool")

    def send_twice(name):
        """As a double click does on a slow network: the first answer is never shown."""
        button = page.get_by_role("button", name=name).first
        form = button.evaluate("b => [b.form.action, [...new FormData(b.form, b)]]")
        fields = {key: value.replace("\n", "\r\n") for key, value in form[1]}
        page.request.post(form[0], form=fields)
        button.dblclick()

    page.goto(url(memory, "change/"))
    page.get_by_label("Content").fill("Twenty.")
    send_twice("Save")
    sees(page, "Saved. It is proposed")
    send_twice("Delete")
    sees(page, "Deleted. Its history is kept")
    assert len(lookup.history(sandbox.workspace, memory)) == 3

    page.goto(f"{TOKENS}add/")
    page.get_by_role("button", name="Create the token").dblclick()
    sees(page, "Copy the token now")
    page.reload()
    sees(page, "has already made the token")
    assert Token.objects.count() == 1


def test_going_back_to_the_approved_text_is_called_that(sandbox, page):
    memory = update(sandbox, approve(sandbox, sandbox.save("Pool", "Ten.")), "Twenty.")
    page.goto(LIST)
    page.get_by_label("Select: Pool").check()
    click(page, "Reject")
    expect(page.get_by_role("status").first).to_have_text(
        "1 edit rejected. The approved text is back."
    )

    update(sandbox, memory, "Thirty.")
    page.goto(url(memory, "history/"))
    page.get_by_role("button", name="Restore this text").last.click()

    sees(page, "the edit is withdrawn")
    page.goto(QUEUE)
    sees(page, "Nothing to review")


def test_typed_text_outlasts_an_expired_login(sandbox, page):
    memory = sandbox.save("Pool")

    def send_after_logging_in(button):
        Session.objects.all().delete()
        click(page, button)
        page.get_by_label("Username").fill("tech-lead")
        page.get_by_label("Password").fill(PASSWORD)
        click(page, "Log in")
        sees(page, "Here is what you typed")
        click(page, button)

    page.goto(url(memory, "change/"))
    page.get_by_label("Content").fill("An hour of work.")
    send_after_logging_in("Save")
    page.get_by_label("Note").fill("A long note.")
    send_after_logging_in("Approve")

    sees(page, "1 memory approved")
    head = sandbox.get(memory.file_name).head
    assert (head.content, head.note) == ("An hour of work.", "A long note.")
    assert page.evaluate("sessionStorage.length") == 0


def test_an_unanswered_question_becomes_a_memory(sandbox, page):
    sandbox.tool("buscar_en_memoria", query="How do we rotate <b>certificates</b> & keys?")
    page.goto("/admin/usage/")

    click(page, "Write this memory", "link")
    expect(page.get_by_label("Title")).to_have_value("How do we rotate <b>certificates</b> & keys?")
    page.get_by_label("Content").fill("We rotate certificates and keys each month.")
    click(page, "Save")

    sees(page, "No search is waiting for an answer")


def test_every_page_fits_a_phone(sandbox, page):
    project = "x" * 90
    sandbox.commit()
    sandbox.git("checkout", "-q", "-b", "feature/" + "z" * 80)
    memory = sandbox.save("A title of some length about the pool of connections", project=project)
    sandbox.save("Other")
    sandbox.tool("buscar_en_memoria", query="y" * 200, project=project)
    page.set_viewport_size({"width": 360, "height": 740})
    filtered = [f"{each}?project={project}" for each in (QUEUE, "/admin/usage/", LIST)]

    for address in (*LISTS[:5], "/admin/password_change/", url(memory), *filtered):
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, address
        assert page.locator("#header").bounding_box()["height"] < 60

    status = page.locator("#result_list .badge").first.bounding_box()
    assert status["x"] + status["width"] < 360
    click(page, "Menu")
    click(page, "Home", "link")
    label = page.locator(".weeks b").last
    height = label.bounding_box()["height"]
    label.evaluate("label => label.textContent = '106'")
    assert label.bounding_box()["height"] == height
