"""An account means what its form says, and every change of one is in the audit trail."""

import datetime as dt
import re

import pytest
from django.contrib.auth.models import Group, User
from django.test import Client
from django.utils import timezone

from aimemory_site.management.commands import changepassword
from memories.auth import lockout, tokens
from memories.models import AuditEntry, Token
from tests.memories.admin.desk import PASSWORD, TOKENS, Page
from tests.memories.api.callers import Rest, make_token

NEW = "seven cats on the roof"


def address(user, page="change"):
    return f"/admin/auth/user/{user.pk}/{page}/"


def change(owner, user, *groups, **flags):
    form = {"is_active": "on", "is_staff": "on"} | flags
    ids = [Group.objects.get(name=name).pk for name in groups]
    return owner.post(address(user), groups=ids, **{k: v for k, v in form.items() if v})


def trail():
    entries = AuditEntry.objects.exclude(action="create_token").order_by("id")
    return list(entries.values_list("actor", "door", "action", "detail"))


def log_in(name, password):
    return Client().post("/admin/login/", {"username": name, "password": password})


def test_a_demotion_narrows_tokens_and_no_group_revokes_them(sandbox, owner, reviewer):
    rest, name = Rest(make_token("review", "tech-lead")), sandbox.save("Pool").file_name
    assert "also narrows the user's tokens" in owner.get(address(reviewer.user)).text

    assert "now has the scope “read”" in change(owner, reviewer.user, "readers").text
    assert rest.send("POST", f"memories/{name}/review", {"status": "approved"}).status_code == 403
    assert rest.send("DELETE", f"memories/{name}").status_code == 403
    assert rest.titles("memories") == ["Pool"]

    assert "is revoked" in change(owner, reviewer.user).text
    change(owner, reviewer.user, "reviewers")
    assert rest.send("GET", "memories").status_code == 401
    assert [entry[2] for entry in trail()[1:]] == [
        *("change_groups", "narrow_token", "change_groups", "revoke_token", "change_groups")
    ]
    assert trail()[1] == ("owner", "admin", "change_groups", "tech-lead: reviewers → readers")


def test_a_demotion_made_outside_the_admin_holds_too(reviewer):
    rest = Rest(make_token("review", "tech-lead"))
    reviewer.user.groups.set(Group.objects.filter(name="readers"))
    assert rest.send("POST", "memories", {"title": "A", "content": "B"}).status_code == 403


def test_tokens_that_were_made_wider_than_a_group_keep_working(owner):
    rest, user = Rest(make_token("review", "ci")), User.objects.get(username="ci")
    change(owner, user, email="ci@example.com")
    change(owner, user, "readers")
    assert rest.save("Pool")["status"] == "proposed"


def test_reactivation_brings_back_neither_tokens_nor_logins(owner, reviewer):
    rest = Rest(make_token("review", "tech-lead"))
    change(owner, reviewer.user, "reviewers", is_active="")
    assert "Deactivated" in owner.get(TOKENS).text
    change(owner, reviewer.user, "reviewers")

    assert rest.send("GET", "memories").status_code == 401
    assert reviewer.client.get("/admin/").status_code == 302
    assert [entry[2] for entry in trail()] == ["deactivate_user", "revoke_token", "activate_user"]


def test_without_staff_status_a_login_opens_nothing_and_is_told_why(reviewer):
    assert reviewer.client.get("/api/v1/memories").status_code == 200
    User.objects.update(is_staff=False)
    assert reviewer.client.get("/api/v1/memories").status_code == 401
    assert "tick its “Staff status”" in Page(log_in("tech-lead", PASSWORD)).text
    assert "Staff status" not in Page(log_in("tech-lead", "wrong")).text


@pytest.mark.parametrize("how", ["reset", "command", "unlock"])
def test_a_reset_or_an_administrator_lifts_the_lock(sandbox, owner, reviewer, monkeypatch, how):
    assert [log_in("tech-lead", "wrong").status_code for _ in range(11)][-1] == 429
    if how == "reset":
        assert "Single Sign" not in owner.get(address(reviewer.user, "password")).text
        owner.post(address(reviewer.user, "password"), password1=NEW, password2=NEW)
    elif how == "command":
        monkeypatch.setattr(changepassword.Command, "_get_pass", lambda *_: NEW)
        sandbox.command("changepassword", "tech-lead")
    else:
        assert "Lift the login lock" in owner.get(address(reviewer.user)).text
        change(owner, reviewer.user, "reviewers", unlock="on")

    assert log_in("tech-lead", PASSWORD if how == "unlock" else NEW).status_code == 302
    assert [entry[2] for entry in trail()] == ["change_password", "unlock_user"][how == "unlock" :]


def test_new_accounts_and_ones_own_password_are_recorded(sandbox, owner):
    group = Group.objects.get(name="writers").pk
    owner.post("/admin/auth/user/add/", username="eva", password1=NEW, password2=NEW, groups=group)
    own = {"old_password": PASSWORD, "new_password1": NEW, "new_password2": NEW}
    owner.post("/admin/password_change/", **own)
    sandbox.command("createsuperuser", "--noinput", "--username=root", "--email=r@example.com")

    assert trail() == [
        ("owner", "admin", "create_user", "eva (writers)"),
        ("owner", "admin", "change_password", "owner"),
        ("Test Author", "command", "create_user", "root (superuser)"),
    ]


def test_a_token_expires_and_its_unknown_projects_are_named(sandbox, writer):
    sandbox.save("Pool", project="blog")
    form = {"user": writer.user.pk, "scope": "read", "days": 7}
    assert writer.get(TOKENS + "add/").values("projects") == ["blog", "shop"]

    page = writer.post(TOKENS + "add/", projects="blog", project="Shop, shpo", **form)

    assert "No memory is in shpo yet" in page.text
    rest = Rest(re.search(r"aimem_\w{20,}", page.text)[0])
    assert rest.titles("memories") == ["Pool"]
    token = Token.objects.get()
    assert token.projects == ["blog", "shop", "shpo"]
    assert round((token.expires_at - timezone.now()) / dt.timedelta(days=1)) == 7
    Token.objects.update(expires_at=timezone.now())
    assert rest.send("GET", "memories").status_code == 401
    assert "Expired:" in writer.get(TOKENS).text


def test_the_command_takes_days_and_warns_of_a_typo(sandbox):
    sandbox.save("Pool")
    given = ("create_token", "--user=ci", "--scope=read", "--create-user")
    assert "from 1 to 3650 days" in sandbox.command(*given, "--days=0").err
    done = sandbox.command(*given, "--days=2", "--project=shop, shpo")
    assert "No memory is in shpo yet" in done.err
    assert tokens.authenticate(sandbox.workspace.database, done.out.strip()).expires_at


def test_another_server_on_the_machine_does_not_end_a_login(reviewer):
    browser = Client(enforce_csrf_checks=True)
    csrf = {"csrfmiddlewaretoken": Page(browser.get("/admin/login/")).values("csrfmiddlewaretoken")}
    browser.post("/admin/login/", {"username": "tech-lead", "password": PASSWORD} | csrf)
    csrf = {"csrfmiddlewaretoken": Page(browser.get("/admin/")).values("csrfmiddlewaretoken")}
    browser.cookies.load({"aimemory_sessionid": "x" * 32, "csrftoken": "y" * 32})

    assert browser.post("/admin/language/", {"language": "en"} | csrf).status_code == 302
    assert browser.get("/admin/").status_code == 200
    browser.post("/admin/logout/", csrf)
    assert browser.get("/admin/").status_code == 302


@pytest.mark.parametrize("has_tried", [True, False])
def test_a_reset_lets_a_bystander_in_and_nobody_else(
    owner, reviewer, writer, monkeypatch, has_tried
):
    monkeypatch.setitem(lockout.MOST_FAILURES, ("address",), 3)
    for number in range(3):
        log_in(f"stranger{number}", "wrong")
    if has_tried:
        assert log_in("tech-lead", PASSWORD).status_code == 429

    owner.post(address(reviewer.user, "password"), password1=NEW, password2=NEW)

    assert log_in("tech-lead", NEW).status_code == 302
    assert log_in("developer", PASSWORD).status_code == 429


def test_the_command_warns_of_a_token_that_is_wider_than_its_users_group(sandbox, writer):
    def warning(*given):
        return "more than the group" in sandbox.command("create_token", *given).err

    assert warning("--user=developer", "--scope=review")
    assert not warning("--user=developer", "--scope=write")
    assert not warning("--user=ci", "--scope=review", "--create-user")
