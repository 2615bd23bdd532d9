"""What the routes do, for a caller who may use them."""

from urllib.parse import quote

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memories.read import shapes
from memories.write import drafts, save, sessions
from memories.write.transaction import transaction
from tests.memories.api.callers import Rest, make_conflict, make_token, make_user
from tests.sandbox import SUMMARY, names_in


def test_a_saved_memory_comes_back_and_reaches_assistants(sandbox, rest):
    text = "Índice ÁRBOL, año → ✅ <script>alert(1)</script>"
    body = {"title": "Usar JWT", "content": text, "type": "Decision", "topic_key": "auth"}
    response = rest.send("POST", "memories", body)
    name = response.json()["fileName"]

    assert (response.status_code, response.json()["outcome"]) == (201, "created")
    read = rest.get(f"memories/{name}")
    assert (read["content"], read["author"], read["status"]) == (text, "ana", "proposed")
    assert read.keys() == shapes.whole(sandbox.workspace, sandbox.get(name)).keys()
    assert names_in(sandbox.tool("buscar_en_memoria", query="arbol")) == [name]


def test_saving_again_upserts_repeats_or_collides(rest):
    body = {"title": "Pool", "content": "Ten.", "type": "config"}
    name = rest.ok("POST", "memories", body | {"topic_key": "pool"})["fileName"]
    upsert = rest.send("POST", "memories", body | {"topic_key": "pool", "content": "Twenty."})
    repeat = rest.send("POST", "memories", body | {"content": "Twenty."})
    clash = rest.send("POST", "memories", body | {"content": "Thirty."})

    assert (upsert.status_code, upsert.json()["revision"]) == (201, 2)
    assert (repeat.status_code, repeat.json()["outcome"]) == (200, "unchanged")
    assert (clash.status_code, clash.json()["field"]) == (409, "title")
    assert name in clash.json()["message"]


def test_redactions_are_counted_at_every_door(sandbox, rest):
    secret = "Use postgres://app:s3cr3tPassw0rd9@db/shop <private>my salary</private>"
    memory = sandbox.save("Database")
    path = f"memories/{memory.file_name}"
    answers = [
        rest.save("Other", secret),
        rest.ok("POST", f"conflicts/{make_conflict(sandbox, memory)}/resolve", {"content": secret}),
        rest.ok("PATCH", path, {"content": secret + "."}),
        rest.ok("POST", f"{path}/review", {"status": "approved", "note": secret}),
    ]
    assert [sum(answer["redacted"].values()) for answer in answers] == [2, 2, 2, 2]
    everything = str([answers, rest.get(f"{path}/revisions"), rest.get("audit")])
    assert "s3cr3t" not in everything
    assert "salary" not in everything


@pytest.mark.parametrize(
    ("method", "suffix", "body"),
    [
        ("PATCH", "", {"content": "Mine.", "expectedRevision": 1}),
        ("DELETE", "?expectedRevision=1", None),
        ("POST", "/undelete", {"expectedRevision": 1}),
        ("POST", "/restore", {"revisionId": "any", "expectedRevision": 1}),
        ("POST", "/review", {"status": "approved", "expectedRevision": 1}),
    ],
)
def test_the_second_of_two_writers_is_told_the_current_revision(rest, method, suffix, body):
    path = f"memories/{rest.save('Pool')['fileName']}"
    rest.ok("PATCH", path, {"content": "Theirs.", "expectedRevision": 1})
    refusal = rest.send(method, path + suffix, body)

    assert refusal.status_code == 409
    assert refusal.json()["error"] == "stale_revision"
    assert (refusal.json()["field"], refusal.json()["revision"]) == ("expectedRevision", 2)
    assert rest.get(path)["revision"] == 2


def test_deleting_can_be_undone(rest):
    path = f"memories/{rest.save('Redis')['fileName']}"
    assert rest.ok("DELETE", path)["deleted"]

    assert rest.send("GET", path).status_code == 404
    assert rest.titles("memories") == rest.titles("search?query=redis") == []
    assert rest.titles("memories?deleted=true") == ["Redis"]
    assert rest.get(f"{path}?deleted=true")["content"] == "Some content."
    rest.ok("POST", f"{path}/undelete")
    assert rest.titles("search?query=redis") == ["Redis"]
    actions = [item["action"] for item in rest.get(f"{path}/revisions")["items"]]
    assert actions == ["create", "delete", "undelete"]


def test_review_decides_what_recall_serves(rest):
    name = rest.save("Redis", "Approved text.")["fileName"]
    path = f"memories/{name}"
    assert rest.ok("POST", f"{path}/review", {"status": "approved"})["reviewer"] == "ana"
    edited = rest.ok("PATCH", path, {"content": "Edited text."})
    assert (edited["status"], edited["approved"]["content"]) == ("proposed", "Approved text.")

    back = rest.ok("POST", f"{path}/review", {"status": "rejected"})
    assert (back["status"], back["content"]) == ("approved", "Approved text.")
    rest.ok("POST", f"{path}/review", {"status": "deprecated"})
    assert rest.titles("search?query=redis") == rest.titles("context") == []
    assert rest.titles("search?query=redis&status=deprecated") == ["Redis"]
    assert rest.titles(f"search?query={name}") == ["Redis"]

    edit = rest.get(f"{path}/revisions?offset=2&limit=1")["items"][0]
    restored = rest.ok("POST", f"{path}/restore", {"revisionId": edit["id"]})
    assert (restored["status"], restored["content"]) == ("proposed", "Edited text.")


def test_lists_filter_page_and_count(sandbox, rest):
    for title, kind, project in [
        ("A", "bugfix", "blog"),
        ("B", "bugfix", None),
        ("C", "config", None),
    ]:
        sandbox.save(f"Cache {title}", "x" * 400, kind, project=project)

    page = rest.get("memories?limit=1&offset=1")
    assert (page["count"], [item["title"] for item in page["items"]]) == (3, ["Cache B"])
    assert page["items"][0]["preview"] == "x" * 300 + "…"
    assert rest.titles("memories?project=SHOP&type=bugfix") == ["Cache B"]
    assert rest.titles("memories?status=approved") == []
    hits = rest.get("search?query=cache&limit=2&offset=2")
    assert (hits["count"], len(hits["items"]), hits["mode"]) == (3, 1, "text")
    assert "Text search only" in hits["notices"][0]
    assert rest.get("context?limit=1")["byType"] == {"bugfix": 2, "config": 1}
    assert rest.get("projects") == {
        "items": [{"project": "blog", "count": 1}, {"project": "shop", "count": 2}],
        "count": 2,
    }
    stats = rest.get("stats?project=shop")
    assert (stats["total"], stats["byType"]["bugfix"], stats["byStatus"]["proposed"]) == (2, 1, 2)
    assert sum(week["count"] for week in stats["byWeek"]) == 2


def test_stale_memories_are_marked_and_listed(sandbox, rest):
    sandbox.write("src/auth.py", "def login():\n    return 1\n")
    sandbox.commit()
    rest.save("Login", files=["src/auth.py::login"])
    rest.save("Unanchored")
    sandbox.write("src/auth.py", "def login():\n    return 2\n")

    [stale] = rest.get("memories?stale=true")["items"]
    assert stale["stale"] == ["src/auth.py::login has changed"]
    assert rest.titles("memories?stale=false") == ["Unanchored"]


def test_bootstrap_gives_the_parts_and_the_assistants_text(sandbox):
    rest = Rest(make_token(user=make_user("root", is_superuser=True).username))
    sessions.save_summary(sandbox.workspace, sandbox.actor, SUMMARY)
    sandbox.save("Redis holds sessions")
    sandbox.command("sync", "--apply")  # Only a local caller is told what is not shared yet.
    briefing = rest.get("bootstrap?query=redis")

    assert briefing["goal"] == "Move sessions to Redis"
    assert [memory["title"] for memory in briefing["decisions"]] == ["Redis holds sessions"]
    assert briefing["markdown"] == sandbox.tool("mem_bootstrap", query="redis")


def test_the_audit_trail_says_who_and_through_which_door(sandbox, rest):
    name = sandbox.save("Redis").file_name
    sandbox.save("Other")
    rest.ok("POST", f"memories/{name}/review", {"status": "approved"})

    entries = rest.get(f"audit?fileName={name}")["items"]
    assert [(e["action"], e["actor"], e["door"], e["fileName"]) for e in entries] == [
        ("review", "ana", "rest", name),
        ("create", "Test Author", "command", name),
    ]
    assert rest.get("audit?action=create&actor=Test Author&project=shop")["count"] == 2


def test_an_erased_memory_leaves_no_words_in_any_answer(sandbox, rest):
    name = sandbox.save("Zanahoria", "Zanahoria.").file_name
    assert sandbox.command("erase_memory", name, "--apply").status == 0
    for path in ("memories", "memories?deleted=true", "audit", f"search?query={name}"):
        assert "zanahoria" not in str(rest.get(path)).lower()


def test_a_conflict_is_listed_and_settled(sandbox, rest):
    conflict = make_conflict(sandbox, sandbox.save("Pool"))
    [listed] = rest.get("conflicts")["items"]
    assert (listed["id"], listed["incoming"]["content"]) == (conflict, "Their text.")
    assert listed["local"]["applies_to"] == listed["incoming"]["applies_to"] == []

    path = f"conflicts/{conflict}/resolve"
    assert rest.send("POST", path, {"keep": "local", "expectedRevision": 1}).status_code == 409
    assert rest.ok("POST", path, {"keep": "incoming"})["content"] == "Their text."
    assert rest.get("conflicts")["count"] == 0
    assert rest.send("POST", path, {"keep": "incoming"}).status_code == 404


@pytest.mark.parametrize("query", ['a"b', "C++", "GB/s", "NOT", "'; --", "%", "x" * 4000])
def test_no_query_is_syntax(rest, query):
    assert rest.get(f"search?query={quote(query)}")["items"] == []


def test_lists_and_stats_use_a_constant_number_of_queries(sandbox, rest):
    def queries():
        counts = []
        for path in ("memories", "context", "stats", "projects", "audit", "conflicts"):
            rest.get(path)
            with CaptureQueriesContext(connection) as captured:
                rest.get(path)
            counts.append(len(captured))
        return counts

    sandbox.save("First")
    few = queries()
    with transaction(sandbox.workspace, sandbox.actor) as batch:
        for number in range(40):
            draft = drafts.Draft(title=f"M{number}", content="Text.", type="bugfix")
            save.stage(
                batch,
                drafts.check(sandbox.workspace, draft, batch.actor, sandbox.workspace.redactor()),
            )
    assert queries() == few
    assert max(few) <= 4
