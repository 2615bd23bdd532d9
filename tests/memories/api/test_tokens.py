import datetime as dt

import pytest
from django.contrib.auth.models import AnonymousUser, User
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from memories.auth import accounts, tokens
from memories.models import AuditEntry, Token
from tests.memories.api.callers import Rest, make_token, make_user


def test_create_token_prints_only_a_token_that_works_for_a_user_in_no_group(sandbox):
    make_user("ana", password="!")
    done = sandbox.command("create_token", "--user=ana", "--scope=write", "--project= Blog")
    [secret] = done.out.splitlines()

    assert (done.status, done.err) == (0, "")
    assert Rest(secret).save("Works")["project"] == "blog"
    files = [path for path in sandbox.config.local_folder.rglob("*") if path.is_file()]
    assert not any(secret.encode() in path.read_bytes() for path in files)


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["--user=nobody"], "--create-user"),
        (["--user=gone"], "deactivated"),
        (["--user=a b", "--create-user"], "`user` must be"),
        (["--user=new", "--create-user", "--project=a/b"], "`project` is a name"),
        (["--user=new", "--create-user", "--project="], "`project` is empty"),
        (["--user=new", "--create-user", "--name=a\nb"], "`name` must be one line"),
    ],
)
def test_create_token_refuses_and_makes_nothing(sandbox, arguments, advice):
    make_user("gone", is_active=False)
    done = sandbox.command("create_token", "--scope=read", *arguments)
    assert (done.status, done.out) == (1, "")
    assert advice in done.err
    assert (Token.objects.count(), User.objects.count()) == (0, 1)


def test_an_account_made_for_a_token_logs_in_once_given_a_password_and_a_group(sandbox):
    done = sandbox.command("create_token", "--user=ci", "--scope=read", "--create-user")
    user = tokens.authenticate(sandbox.workspace.database, done.out.strip()).user
    assert not user.has_usable_password()

    user.set_password("right")
    user.save()
    make_user("ci", "readers")
    browser = Client()
    browser.post("/admin/login/", {"username": "ci", "password": "right"})
    assert browser.get("/admin/").status_code == 200


def test_last_use_is_written_once_a_minute(sandbox):
    secret = make_token()
    tokens.authenticate(sandbox.workspace.database, secret)
    first = Token.objects.get().last_used_at
    with CaptureQueriesContext(connection) as captured:
        tokens.authenticate(sandbox.workspace.database, secret)
    assert [query["sql"].split()[0] for query in captured] == ["SELECT"]

    Token.objects.update(last_used_at=first - dt.timedelta(seconds=61))
    tokens.authenticate(sandbox.workspace.database, secret)
    assert Token.objects.get().last_used_at > first


def test_making_and_revoking_are_audited_once(sandbox):
    token = tokens.authenticate(sandbox.workspace.database, make_token())
    tokens.revoke(sandbox.workspace.database, sandbox.actor, token)
    tokens.revoke(sandbox.workspace.database, sandbox.actor, token)
    actions = AuditEntry.objects.values_list("action", flat=True)
    assert list(actions) == ["revoke_token", "create_token"]


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer aimem_ñ", "Token {}", "Bearer {}0", "{}"])
def test_only_a_whole_bearer_token_is_accepted(sandbox, header):
    secret = make_token()
    assert tokens.from_header(sandbox.workspace.database, header.format(secret)) is None
    assert tokens.from_header(sandbox.workspace.database, f"bearer  {secret}")


def test_a_user_has_the_widest_scope_of_their_groups(sandbox):
    make_user("both", "readers")
    assert accounts.scope_of(make_user("both", "writers")) == "write"
    assert accounts.scope_of(make_user("root", is_superuser=True)) == "review"
    assert accounts.scope_of(make_user("gone", "reviewers", is_active=False)) is None
    assert accounts.scope_of(make_user("none")) is None
    assert accounts.scope_of(AnonymousUser()) is None


def test_the_first_administrator_is_made_once_and_takes_over_no_account(sandbox):
    make_user("admin")
    user, password = accounts.create_first_administrator(sandbox.workspace.database, sandbox.actor)

    assert (user.username, user.check_password(password)) == ("admin2", True)
    assert accounts.create_first_administrator(sandbox.workspace.database, sandbox.actor) is None
    others = [make_user("admin"), make_user("later", is_superuser=True)]
    owners = [accounts.actor_for(each, "admin").owns_local for each in (user, *others)]
    assert owners == [True, False, False]
