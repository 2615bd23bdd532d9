"""Every route against every kind of caller."""

import json

import pytest
from django.contrib.auth.models import User

from aimemory_site.web.api import api
from memories.auth import tokens
from memories.models import Token
from memories.runtime import default_workspace
from memories.sql import audit
from memories.write import sessions
from tests.memories.api.callers import Rest, make_conflict, make_token, make_user
from tests.sandbox import SUMMARY

NEW = {"title": "New", "content": "Text.", "type": "decision", "project": "shop"}
HOOK = {"project": "shop", "client": "claude"}
# Method, path, the scope that it needs, a body, and its status for another project's token.
ROUTES = [
    ("GET", "memories", "read", None, 200),
    ("GET", "memories/{fileName}", "read", None, 404),
    ("GET", "memories/{fileName}/revisions", "read", None, 404),
    ("GET", "search?query=redis", "read", None, 200),
    ("GET", "context", "read", None, 200),
    ("GET", "bootstrap", "read", None, 200),
    ("GET", "projects", "read", None, 200),
    ("GET", "stats", "read", None, 200),
    ("GET", "usage", "read", None, 200),
    ("GET", "audit", "read", None, 200),
    ("GET", "sync/artifacts", "read", None, 200),
    ("GET", "conflicts", "read", None, 200),
    ("POST", "hooks/recall", "read", HOOK | {"occasion": "start"}, 403),
    ("POST", "hooks/checks", "read", HOOK, 403),
    ("POST", "hooks/usage", "read", HOOK | {"occasion": "asked_fix"}, 403),
    ("POST", "memories", "write", NEW, 403),
    ("PATCH", "memories/{fileName}", "write", {"content": "Changed."}, 404),
    ("DELETE", "memories/{fileName}", "write", None, 404),
    ("POST", "memories/{fileName}/undelete", "write", None, 404),
    ("POST", "memories/{fileName}/restore", "write", {"revisionId": "{revision}"}, 404),
    ("POST", "memories/{fileName}/review", "review", {"status": "approved"}, 404),
    ("POST", "memories/{fileName}/pin", "review", {"pinned": False}, 404),
    ("POST", "conflicts/{id}/resolve", "review", {"keep": "local"}, 404),
]
SCOPES = ["read", "write", "review"]
GROUPS = {"read": "readers", "write": "writers", "review": "reviewers"}
READS = [path for method, path, *_ in ROUTES if method == "GET" and "{" not in path]


def store_position():
    return default_workspace().store.read(lambda table: table.cursor)


def logged_in(user, *, csrf=True):
    rest = Rest()
    rest.client.force_login(user)
    if csrf:
        rest.client.cookies["csrftoken"] = rest.client.defaults["HTTP_X_CSRFTOKEN"] = "a" * 32
    return rest


def revoked_token():
    secret = make_token()
    tokens.revoke(
        default_workspace().database,
        default_workspace().local_actor(),
        tokens.authenticate(default_workspace().database, secret),
    )
    return secret


def deactivated_token():
    secret = make_token(user="gone")
    User.objects.filter(username="gone").update(is_active=False)
    return secret


def test_the_table_has_every_route():
    published = {
        (method.upper(), path.removeprefix("/api/v1/"))
        for path, methods in api.get_openapi_schema()["paths"].items()
        for method in methods
    }
    assert published == {(method, path.partition("?")[0]) for method, path, *_ in ROUTES}


@pytest.mark.parametrize(("method", "path", "needed", "body", "elsewhere"), ROUTES)
def test_a_route_admits_its_scope_and_no_less(sandbox, method, path, needed, body, elsewhere):
    memory = sandbox.save("Redis holds sessions")
    path = path.format(fileName=memory.file_name, id=make_conflict(sandbox, memory))
    body = json.loads(json.dumps(body).replace("{revision}", memory.head.id))
    rank, before = SCOPES.index(needed), store_position()

    for secret in (None, "aimem_unknown", revoked_token(), deactivated_token()):
        refusal = Rest(secret).send(method, path, body)
        assert (refusal.status_code, refusal["WWW-Authenticate"]) == (401, "Bearer")
        assert refusal.json()["error"] == "unauthorized"
    assert logged_in(make_user("no-group")).send(method, path, body).status_code == 403
    for scope in SCOPES[:rank]:
        for caller in (Rest(make_token(scope)), logged_in(make_user(scope, GROUPS[scope]))):
            refusal = caller.send(method, path, body)
            assert refusal.status_code == 403
            assert f"`{needed}`" in refusal.json()["message"]
    if method != "GET":
        forged = logged_in(make_user("eva", "reviewers"), csrf=False).send(method, path, body)
        assert forged.status_code == 403
        assert "CSRF" in forged.json()["message"]
    outsider = Rest(make_token(projects=["other"])).send(method, path, body)
    assert outsider.status_code == elsewhere
    assert b"redis" not in outsider.content.lower()
    assert store_position() == before

    admitted = [Rest(make_token(scope)) for scope in SCOPES[rank:]]
    admitted.append(logged_in(make_user("member", GROUPS[needed])))
    for caller in admitted:
        assert caller.send(method, path, body).status_code in (200, 201)
        if "resolve" in path:
            path = f"conflicts/{make_conflict(sandbox, sandbox.get(memory.file_name))}/resolve"


def test_a_token_bound_to_a_project_cannot_tell_that_others_exist(sandbox):
    sandbox.restart(AIMEMORY_USAGE_LOG="0")  # Or `usage` would count the test's own searches.
    sandbox.save("Redis for the blog", project="blog")
    bound = Rest(make_token(projects=["Blog"]))
    paths = [*READS, "stats?project=shop", "audit?project=shop", "memories?deleted=true"]
    before = [bound.get(path) for path in paths]
    absent = bound.send("GET", "memories/no-such-000000.md").json()

    hidden = sandbox.save("Other words entirely")
    make_conflict(sandbox, hidden)
    audit.record(sandbox.workspace.database, sandbox.actor, "export", project="shop")
    make_token(projects=["blog", "shop"])
    assert sandbox.command("export_curated_sync").status == 0
    assert Rest(make_token()).get("sync/artifacts")["count"] == 1

    assert [bound.get(path) for path in paths] == before
    assert bound.send("GET", f"memories/{hidden.file_name}").json() == absent
    assert bound.get(f"search?query={hidden.file_name}")["items"] == []
    superseding = NEW | {"project": "blog", "supersedes": hidden.file_name}
    assert bound.send("POST", "memories", superseding).status_code == 404
    assert bound.save("Lands in its own project")["project"] == "blog"


def test_a_bound_token_sees_no_use_of_another_project(sandbox):
    sandbox.save("Redis for the shop")
    bound, free = Rest(make_token(projects=["blog"])), Rest(make_token())
    before = bound.get("usage")

    free.get("search?query=redis")
    free.get("search?query=salary+bands")

    seen = free.get("usage")
    assert [len(seen["mostRecalled"]), len(seen["unanswered"])] == [1, 1]
    assert bound.get("usage") == bound.get("usage?project=shop") == before


def test_a_bound_token_is_refused_alike_whatever_the_other_project_holds(sandbox):
    sandbox.save(NEW["title"], NEW["content"])
    bound = Rest(make_token(projects=["blog"]))
    tries = [NEW, NEW | {"content": "Other."}, NEW | {"title": "Unseen"}]
    answers = [bound.send("POST", "memories", body) for body in tries]
    assert {(a.status_code, a.content) for a in answers} == {(403, answers[0].content)}


def test_personal_memories_are_seen_by_their_author_and_superusers_only(sandbox):
    sandbox.restart(AIMEMORY_USAGE_LOG="0")  # Or `usage` would count the test's own searches.
    first, second = (make_user(name, is_superuser=True) for name in ("root", "second"))
    ana, luis = Rest(make_token()), Rest(make_token(user="luis"))
    as_first, as_second = (Rest(make_token(user=user.username)) for user in (first, second))
    before = [luis.get(path) for path in READS]

    local = sessions.save_summary(sandbox.workspace, sandbox.actor, SUMMARY).memory
    prompt = ana.save("Redis prompt", "How does redis hold sessions?", "prompt")["fileName"]

    assert [luis.get(path) for path in READS] == before
    for method, path, _, body, _ in ROUTES:
        if "{fileName}" in path:
            assert luis.send(method, path.format(fileName=prompt), body).status_code == 404
    assert luis.save("Redis prompt too", "How does redis hold sessions?")["related"] == []
    assert ana.titles("memories?type=prompt") == ["Redis prompt"]
    assert ana.titles("memories?type=session_summary") == []
    assert as_second.get("stats")["total"] == 3
    assert as_first.get("bootstrap")["summary"]["fileName"] == local.file_name
    assert as_second.get("bootstrap")["summary"] is None


def test_a_bad_token_does_not_fall_back_on_the_login(sandbox):
    member = logged_in(make_user("eva", "reviewers"))
    assert member.send("GET", "stats", Authorization="Bearer aimem_wrong").status_code == 401
    assert member.send("GET", "usage", Authorization="Bearer aimem_wrong").status_code == 401
    assert member.send("GET", "stats", Authorization="Basic cHJveHk6cHJveHk=").status_code == 200
    assert member.send("GET", "usage", Authorization="Basic cHJveHk6cHJveHk=").status_code == 200


def test_a_login_is_refused_from_another_origin(sandbox):
    member = logged_in(make_user("eva", "reviewers"))
    assert member.send("POST", "memories", NEW, Origin="https://other.example").status_code == 403


@pytest.mark.parametrize("path", ["openapi.json", "docs"])
def test_the_description_needs_a_token_or_a_login(sandbox, path):
    assert Rest().send("GET", path).status_code == 401
    assert Rest(revoked_token()).send("GET", path).status_code == 401
    at_a_browser = Rest().send("GET", path, Accept="text/html")
    assert at_a_browser["Location"] == f"/admin/login/?next=/api/v1/{path}"
    assert logged_in(make_user("no-group")).send("GET", path).status_code == 403
    assert logged_in(make_user("eva", "readers")).send("GET", path).status_code == 200
    assert Rest(make_token("read")).send("GET", path).status_code == 200


def test_a_revocation_holds_at_once(sandbox):
    rest = Rest(make_token())
    rest.get("stats")
    tokens.revoke(sandbox.workspace.database, sandbox.actor, Token.objects.get())
    assert rest.send("GET", "stats").status_code == 401
    assert rest.send("GET", "usage").status_code == 401
