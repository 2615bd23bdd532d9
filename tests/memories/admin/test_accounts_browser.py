"""Accounts, the trail, dates and the API's page, in a real browser."""

import datetime as dt

import pytest
from django.contrib.auth.models import User
from django.test import Client
from playwright.sync_api import expect

from memories.auth import lockout
from memories.rules import revisions
from tests.memories.admin.browsing import click, page, pytestmark, sees, window
from tests.memories.admin.desk import AUDIT, LIST, PASSWORD, QUEUE, TOKENS

__all__ = ["page", "pytestmark", "window"]

USERS = "/admin/auth/user/"


@pytest.fixture(autouse=True)
def _as_superuser(reviewer):
    User.objects.filter(pk=reviewer.user.pk).update(is_superuser=True)


def log_in(name, password):
    return Client().post("/admin/login/", {"username": name, "password": password}).status_code


def test_a_form_that_was_opened_earlier_reactivates_nobody(page, writer):
    page.goto(f"{USERS}{writer.user.pk}/change/")
    User.objects.filter(pk=writer.user.pk).update(is_active=False)
    page.get_by_label("Email").fill("developer@example.com")
    click(page, "Save")

    sees(page, "This account changed after you opened its form")
    expect(page.get_by_label("Active")).not_to_be_checked()
    page.get_by_label("Email").fill("developer@example.com")
    click(page, "Save")
    sees(page, "was changed successfully")
    writer.user.refresh_from_db()
    assert (writer.user.is_active, writer.user.email) == (False, "developer@example.com")


def test_a_locked_bystander_is_listed_and_the_form_lifts_it(page, writer, monkeypatch):
    monkeypatch.setitem(lockout.MOST_FAILURES, ("address",), 3)
    for number in range(3):
        log_in(f"stranger{number}", "wrong")
    assert log_in("developer", PASSWORD) == 429

    page.goto(USERS)
    page.get_by_role("row").filter(has_text="Locked").get_by_role("link").click()
    page.get_by_label("Lift the login lock").check()
    click(page, "Save")

    sees(page, "was changed successfully")
    expect(page.get_by_text("Locked")).to_have_count(0)
    assert log_in("developer", PASSWORD) == 302


def test_a_token_wider_than_its_user_is_warned_of_and_its_end_is_found(page, writer):
    page.goto(f"{TOKENS}add/")
    page.get_by_label("User").select_option(label="developer")
    page.get_by_label("Scope").select_option("review")
    click(page, "Create the token")
    sees(page, "This token can do more than the group of developer allows")

    writer.post(f"{TOKENS}{writer.user.tokens.get().pk}/revoke/")
    page.goto(f"{AUDIT}?q=revoked")
    expect(page.locator(".deed")).to_have_text(["revoked a token"])


def test_a_memory_is_dated_by_the_browsers_day(page, monkeypatch):
    evening = dt.datetime(2025, 12, 31, 2, tzinfo=dt.UTC)
    monkeypatch.setattr(revisions, "now", lambda: evening)
    zone = {"timezoneId": "America/Mexico_City"}
    page.context.new_cdp_session(page).send("Emulation.setTimezoneOverride", zone)
    page.goto(f"{LIST}add/")
    page.get_by_label("Title").fill("Pool")
    page.get_by_label("Content").fill("Ten.")
    click(page, "Save")
    sees(page, "30 Dec 2025")


def test_a_phone_shows_the_whole_title_of_what_was_reviewed(sandbox, page):
    sandbox.save("Invoices are numbered for each country and never reused after a refund")
    sandbox.save("Pool")
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(QUEUE)
    page.locator(".card", has_text="Invoices").get_by_role("button", name="Approve").click()

    title = page.locator(".decided > a")
    expect(title).to_be_visible()
    assert title.evaluate("link => link.scrollWidth <= link.clientWidth")


def test_the_api_pages_example_of_a_save_works(page):
    page.goto("/api/v1/docs")
    save = page.locator(".opblock-post").filter(has=page.locator("[data-path$=memories]"))
    save.locator(".opblock-summary-control").click()
    click(page, "Try it out")
    click(page, "Execute")
    expect(save.locator(".live-responses-table tbody .response-col_status")).to_have_text("201")
