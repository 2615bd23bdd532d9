"""Bad requests and failures: always JSON, with the field at fault."""

import pytest
from django.db import connection

from memories.errors import Unavailable
from memories.read import lookup
from memories.store.table import Table
from tests.memories.api.callers import Rest, make_token, make_user

NEW = {"title": "New", "content": "Text.", "type": "decision"}
BAD_REQUESTS = [
    ("POST", "memories", {"content": "Text.", "type": "decision"}, 422, "title"),
    ("POST", "memories", NEW | {"topicKey": "a"}, 422, "topicKey"),
    ("POST", "memories", NEW | {"status": "approved"}, 422, "status"),
    ("POST", "memories", NEW | {"title": 7}, 422, "title"),
    ("POST", "memories", NEW | {"title": "x" * 301}, 422, "title"),
    ("POST", "memories", NEW | {"title": "a\ud800"}, 422, "title"),
    ("POST", "memories", NEW | {"content": "a\0b"}, 422, "content"),
    ("POST", "memories", NEW | {"content": "x" * (2**20 + 1)}, 422, "content"),
    ("POST", "memories", NEW | {"type": "idea"}, 422, "type"),
    ("POST", "memories", NEW | {"project": "../x"}, 422, "project"),
    ("POST", "memories", NEW | {"files": ["a.py", 3]}, 422, "files[1]"),
    ("POST", "memories", NEW | {"files": ["../a.py"]}, 422, "files"),
    ("POST", "memories", NEW | {"supersedes": "none.md"}, 404, "supersedes"),
    ("POST", "memories?project=blog", NEW, 422, "project"),
    ("POST", "memories", None, 422, "body"),
    ("POST", "memories", [NEW], 422, "body"),
    ("POST", "memories", b"{", 400, "body"),
    ("POST", "memories", b'{"title": "a\xf1o"}', 400, "body"),
    ("POST", "memories", b"[" * 100_000, 400, "body"),
    ("PATCH", "memories/{}", {}, 422, "content"),
    ("PATCH", "memories/{}", {"content": ""}, 422, "content"),
    ("PATCH", "memories/{}", {"content": "A", "expected_revision": 9}, 422, "expected_revision"),
    ("PATCH", "memories/{}", {"content": "A", "expectedRevision": True}, 422, "expectedRevision"),
    ("DELETE", "memories/{}", {"expectedRevision": 9}, 422, "body"),
    ("POST", "memories/{}/undelete", {"revision": 9}, 422, "revision"),
    ("POST", "memories/{}/review", {"status": "fine"}, 422, "status"),
    ("POST", "memories/{}/restore", {"revisionId": "none"}, 404, "revisionId"),
    ("POST", "conflicts/none/resolve", {}, 422, "keep"),
    ("POST", "conflicts/none/resolve", {"keep": "local"}, 404, "id"),
    ("GET", "memories/none.md", None, 404, "fileName"),
    ("GET", "memories/a%00b", None, 422, "fileName"),
    ("GET", "memories?projet=shop", None, 422, "projet"),
    ("GET", "memories?type=bugfix&type=config", None, 422, "type"),
    ("GET", "memories?limit=0", None, 422, "limit"),
    ("GET", "memories?limit=many", None, 422, "limit"),
    ("GET", "memories?status=fine", None, 422, "status"),
    ("GET", f"audit?offset={10**30}", None, 422, "offset"),
    ("GET", "audit?actor=a%00b", None, 422, "actor"),
    ("GET", "search", None, 422, "query"),
    ("GET", "search?query=" + "x" * 4001, None, 422, "query"),
    ("GET", "search?query=a&limit=51", None, 422, "limit"),
]


def test_a_bad_request_names_its_field_and_writes_nothing(sandbox, rest):
    name = sandbox.save("Kept").file_name
    before = sandbox.workspace.store.read(lambda table: table.cursor)
    for method, path, body, status, field in BAD_REQUESTS:
        response = rest.send(method, path.format(name), body)
        problem = response.json()
        assert (response.status_code, problem["field"]) == (status, field), (path[:80], problem)
        assert field in problem["message"]
    assert sandbox.workspace.store.read(lambda table: table.cursor) == before


def test_advice_names_routes_rather_than_tools(rest):
    name = rest.save("New", "Long. " * 2000)["fileName"]
    taken = rest.send("POST", "memories", NEW).json()["message"]
    cut = rest.send("PATCH", f"memories/{name}", {"content": "Short."}).json()["message"]
    notices = " ".join(rest.save("New", "Long. " * 2000, topic_key="other")["notices"])
    assert ("PATCH" in taken, "GET" in cut, "PATCH" in notices) == (True, True, True)
    assert "_memoria" not in taken + cut + notices


def test_an_error_does_not_repeat_a_secret(rest):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    for response in (
        rest.send("POST", "memories", NEW | {secret: 1}),
        rest.send("POST", "memories", NEW | {"type": secret}),
        rest.send("GET", f"memories?{secret}=1"),
    ):
        assert response.status_code == 422
        assert secret not in response.text


def test_unknown_routes_and_methods_are_json_too(rest):
    for method, path in [("GET", "none"), ("POST", "none"), ("GET", ""), ("POST", "")]:
        assert rest.send(method, path).json()["error"] == "not_found"
    wrong = rest.send("PUT", "memories")
    assert (wrong.json()["error"], wrong["Allow"]) == ("method_not_allowed", "GET, POST")


def test_an_unforeseen_failure_is_json_without_its_details(rest, monkeypatch):
    monkeypatch.setattr(lookup, "newest", lambda *args, **options: 1 / 0)
    rest.client.raise_request_exception = False
    response = rest.send("GET", "memories")
    assert (response.status_code, response.json()["error"]) == (500, "unexpected")
    assert "division" not in response.text


@pytest.fixture
def root(sandbox):
    make_user("root", is_superuser=True)
    return Rest(make_token(user="root"))


@pytest.fixture
def store_down(monkeypatch):
    def refuse(store):
        raise Unavailable("The store at /srv/<b> could not be read.")

    monkeypatch.setattr(Table, "refresh", refuse)


def test_an_unavailable_store_is_a_503_that_says_why(root, store_down):
    response = root.send("GET", "memories")
    assert (response.status_code, response["Retry-After"]) == (503, "5")
    assert "could not be read" in response.json()["message"]
    page = Rest().client.get("/admin/", headers={"Accept-Language": "es"})
    assert page.status_code == 503
    assert "La memoria no está disponible" in page.text
    assert "/srv/&lt;b&gt;" in page.text
    health = Rest().client.get("/healthz")
    assert (health.status_code, health.json()) == (503, {"status": "unavailable"})


def test_the_cause_is_told_only_to_those_who_see_all(rest, root, store_down, configure):
    assert "/srv/" not in rest.send("GET", "memories").text
    assert "/srv/" not in Rest().client.get("/admin/login/", REMOTE_ADDR="192.0.2.7").text
    configure("PUBLIC_ORIGINS", ["http://memory.example.com"])
    assert "/srv/" in root.send("GET", "memories").text
    assert "/srv/" not in Rest().client.get("/admin/login/").text


def test_a_damaged_database_is_a_503(sandbox, rest):
    rest.get("stats")
    connection.close()
    (sandbox.config.local_folder / "db.sqlite3").write_bytes(b"not a database" * 1000)
    for path in ("/api/v1/stats", "/admin/", "/healthz"):
        assert rest.client.get(path).status_code == 503
    assert "doctor --repair" in Rest().client.get("/admin/").text
