import itertools
import re

from django.contrib.auth.models import Group, User
from django.test import Client

from memories.auth import tokens
from memories.models import Token
from memories.rules import revisions
from memories.runtime import default_workspace
from memories.sql import audit
from memories.types import Actor
from memories.write.transaction import transaction
from tests.memories.admin.desk import (
    AUDIT,
    CONFLICTS,
    DECIDE,
    LIST,
    LISTS,
    PASSWORD,
    TOKENS,
    Page,
    Person,
    conflict,
    item,
    url,
)

USERS = "/admin/auth/user/"


def add_personal(actor, title, project="diary"):
    with transaction(default_workspace(), actor) as batch:
        fields = {"content": "Quokka thoughts about my salary.", "type": "general"}
        return batch.advance(
            revisions.first(actor, title=title, project=project, personal=True, **fields)
        )


def changes(found):
    """Every request that changes a memory, with the least group that may make it."""
    memory = found.memory
    text = {"title": "T", "content": "C", "revision": memory.number}
    new = text | {"type": "decision", "project": "shop"}
    return [
        ("writers", LIST + "add/", new),
        ("writers", url(memory, "change/"), text),
        ("writers", url(memory, "delete/"), text),
        ("writers", url(memory, "undelete/"), text),
        ("writers", url(memory, "restore/"), text | {"restore": memory.head.parents[0]}),
        ("reviewers", LIST + "add/", new | {"approve": ""}),
        ("reviewers", url(memory, "change/"), text | {"approve": ""}),
        ("reviewers", DECIDE, {"status": "approved", "item": item(memory)}),
        ("reviewers", f"{CONFLICTS}{found.id}/change/", text),
        ("reviewers", f"{CONFLICTS}{found.id}/change/", text | {"keep": "incoming"}),
    ]


def test_each_change_needs_a_login_its_group_and_a_csrf_token(sandbox, writer, reviewer):
    found, reader = conflict(sandbox), Person("analyst", "readers")
    forged = Client(enforce_csrf_checks=True)
    forged.force_login(reviewer.user)

    for needed, address, form in changes(found):
        assert "/admin/login/" in Client().post(address, form).headers["Location"]
        assert forged.post(address, form).status_code == 403
        assert reader.post(address, **form).status == 403
        if needed == "reviewers":
            assert writer.post(address, **form).status == 403

    assert sandbox.get(found.memory.file_name) == found.memory
    assert "1 result" in reader.get(LIST).text


def test_a_reader_sees_every_page_and_no_control(sandbox):
    found, reader = conflict(sandbox), Person("analyst", "readers")
    own = [url(found.memory), url(found.memory, "history/"), f"{CONFLICTS}{found.id}/change/"]

    for address in (*LISTS, *own):
        page = reader.get(address)
        assert page.status == 200
        assert not [name for name in ("status", "restore", "keep") if page.values(name)]
        assert Client().get(address).status_code == 302


def test_an_account_in_no_group_is_told_what_it_lacks(sandbox):
    sandbox.save("Pool size")

    page = Person("newcomer").get(LIST)

    assert page.order_of("Pool size", "newcomer has no access") == ["newcomer has no access"]


def test_logging_out_leaves_nothing_of_the_desk_on_the_page(reviewer):
    page = reviewer.post("/admin/logout/")

    assert page.order_of("Review queue", "logged out") == ["logged out"]


def test_personal_memories_of_others_change_nothing_on_any_page(hybrid, owner, writer, reviewer):
    def pages():
        addresses = (*LISTS, LIST + "?q=quokka", LIST + "?project=diary", LIST + "add/")
        found = [Page(reviewer.client.get(address)).html for address in addresses]
        return [re.sub(r'name="csrfmiddlewaretoken" value="\w+"', "", html) for html in found]

    shared = hybrid.save("Shared")
    before = pages()
    theirs = [add_personal(actor, "Quokka") for actor in (writer.actor, hybrid.actor) * 2]

    assert pages() == before
    for memory in theirs:
        for page in ("", "history/", "change/"):
            assert reviewer.get(url(memory, page)).status == 404
        assert reviewer.post(url(memory, "delete/"), revision=1).status == 404
        # A name has a random part, by which it may weakly match the shared memory.
        assert "Quokka" not in reviewer.get(LIST, q=memory.file_name).text
        assert "Quokka" in owner.get(LIST, q=memory.file_name).text
        assert "Quokka" not in reviewer.get(url(shared), related=memory.id).text
        form = {"status": "rejected", "item": item(memory)}
        answer = reviewer.client.post(DECIDE, form, headers={"Accept": "application/json"})
        assert answer.json()["cards"] == {memory.id: ""}
        assert hybrid.get(memory.file_name) == memory
    assert "2 results" in writer.get(LIST, project="diary").text
    assert "4 results" in owner.get(LIST, project="diary").text
    assert "4 results" in owner.get(AUDIT, project="diary").text


def test_sql_and_the_catalog_agree_on_who_sees_what(sandbox):
    memories = [sandbox.save("Shared"), sandbox.save("Elsewhere", project="diary")]
    for name, project in itertools.product(("", "one", "two"), ("shop", "diary")):
        memories.append(add_personal(Actor(name="x", door="test", owner=name), "Note", project))

    for name, local, superuser, projects in itertools.product(
        ("", "one"), (True, False), (True, False), (None, frozenset({"shop"}))
    ):
        actor = Actor(
            name="x", door="t", owner=name, owns_local=local, superuser=superuser, projects=projects
        )
        seen = {memory.id for memory in memories if actor.sees(memory)}
        assert {record.id for record in audit.memories_for(actor)} == seen
        assert {entry.memory_id for entry in audit.entries_for(actor)} == seen


def test_a_token_is_shown_once_and_works_until_it_is_revoked(writer):
    form = {"name": "Dashboard", "user": writer.user.pk, "scope": "read", "project": "Shop\r\n"}

    (secret,) = re.findall(r"aimem_\w{20,}", writer.post(TOKENS + "add/", **form).text)

    assert "Never" in writer.get(TOKENS).text
    token = tokens.authenticate(default_workspace().database, secret)
    assert (token.scope, token.projects) == ("read", ["shop"])
    listed = writer.get(TOKENS)
    assert listed.order_of("Never", "just now", secret, token.digest) == ["just now"]
    assert writer.get(f"{TOKENS}{token.pk}/revoke/").status == 405
    writer.post(f"{TOKENS}{token.pk}/revoke/")
    assert tokens.authenticate(default_workspace().database, secret) is None


def test_only_a_superuser_reaches_beyond_their_own_tokens_and_scope(owner, writer):
    theirs, secret = tokens.create(
        owner.workspace.database, owner.actor, owner.user, "review", name="Theirs"
    )

    writer.post(TOKENS + "add/", user=writer.user.pk, scope="review")
    writer.post(TOKENS + "add/", user=owner.user.pk, scope="read")
    refused = writer.post(TOKENS + "add/", user=writer.user.pk, scope="read", project="a/b")

    assert "no slashes" in refused.text
    assert Token.objects.count() == 1
    assert "Theirs" not in writer.get(TOKENS).text
    assert writer.post(f"{TOKENS}{theirs.pk}/revoke/").status == 404
    assert tokens.authenticate(default_workspace().database, secret)
    owner.post(TOKENS + "add/", user=writer.user.pk, scope="write")
    assert writer.user.tokens.count() == 1


def test_a_superuser_adds_an_account_that_can_log_in_at_once(owner, reviewer):
    readers = Group.objects.get(name="readers").pk
    form = {"username": "analyst", "password1": PASSWORD, "password2": PASSWORD, "groups": readers}

    assert reviewer.post(USERS + "add/", **form).status == 403
    assert reviewer.get(USERS).status == 403
    owner.post(USERS + "add/", **form)

    login = {"username": "analyst", "password": PASSWORD, "next": "/admin/"}
    assert "No memories yet" in Page(Client().post("/admin/login/", login, follow=True)).text


def test_accounts_are_never_renamed_or_deleted_and_nobody_locks_themselves_out(owner, writer):
    owner.post(f"{USERS}{writer.user.pk}/change/", username="somebody-else")
    owner.post(f"{USERS}{owner.user.pk}/change/")

    assert owner.post(f"{USERS}{writer.user.pk}/delete/", post="yes").status == 403
    accounts = User.objects.order_by("pk").values_list("username", "is_active", "is_superuser")
    assert list(accounts) == [("owner", True, True), ("developer", False, False)]
