"""A user's own memory, and the approved memories of an included checkout."""

import json
from pathlib import Path

import pytest

from benchmarks.suite import OWN_SUITES
from mcp_bridge.answers import recall
from mcp_bridge.tools.registry import TOOLS
from memories.auth import accounts
from memories.errors import Forbidden, InvalidInput
from memories.read.search import Wanted, search
from memories.serving import request
from memories.write import review
from tests.memories.api.callers import make_user
from tests.sandbox import Sandbox, names_in

MINE = {"title": "Terse commits", "content": "I like zanzibarq subjects.", "type": "convention"}


@pytest.fixture
def repository(tmp_path):
    def make(name, **settings):
        return Sandbox(tmp_path / name, AIMEMORY_HOME=str(tmp_path / "home"), **settings)

    return make


def approved(sandbox, title, content, **more):
    name = sandbox.save(title, content, "convention", **more).file_name
    review.review(sandbox.workspace, sandbox.actor, name, "approved")
    return name


def include(sandbox, *paths):
    sandbox.write(".aimemory.toml", "".join(f'[[include]]\npath = "{path}"\n' for path in paths))


def view(sandbox):
    return request.resolve(sandbox.workspace, sandbox.actor)[0]


def test_a_users_memory_follows_them_and_is_never_shared(repository, tmp_path):
    shop, blog = repository("shop"), repository("blog")
    [name] = names_in(shop.tool("guardar_en_memoria", **MINE, scope="user", applies_to=["*.md"]))
    ours = blog.save("Subjects", "Subjects are imperative.").file_name

    found = blog.tool("buscar_en_memoria", query="zanzibarq subjects", project="blog")
    assert (names_in(found), "scope: user" in found) == ([name, ours], True)
    assert "> Terse commits [user]" in blog.tool("mem_bootstrap")
    assert "scope: user" in recall.for_files(view(blog), blog.actor, ["README.md"]).text
    assert names_in(blog.tool("listar_memorias", scope="user")) == [name]
    assert names_in(blog.tool("listar_memorias", scope="project")) == [ours]

    blog.tool("actualizar_memoria", fileName=name, content="I like zanzibarq, and no emoji.")
    assert shop.command("review", name, "--status", "approved").status == 0
    shown = shop.command("show", name, "--json").json
    assert (shown["foundIn"], shown["status"], len(shown["history"])) == ("user", "approved", 3)
    for sandbox in (shop, blog):
        sandbox.command("sync", "--apply")
        files = [path for path in sandbox.root.rglob("*") if path.is_file()]
        assert not any(b"zanzibarq" in path.read_bytes() for path in files)

    assert shop.command("backup", tmp_path / "mine.zip", "--scope", "user").status == 0
    assert blog.command("erase_memory", name, "--apply").status == 0
    assert "Nothing relevant" in shop.tool("buscar_en_memoria", query="zanzibarq")
    shop.command("restore", tmp_path / "mine.zip", "--scope", "user", "--force")
    assert names_in(blog.tool("buscar_en_memoria", query="zanzibarq")) == [name]


def test_a_team_server_neither_takes_nor_shows_a_users_memory(repository):
    shop = repository("shop")
    shop.tool("guardar_en_memoria", **MINE, scope="user")
    with pytest.raises(InvalidInput, match="cannot have `files`"):
        shop.tool("guardar_en_memoria", **MINE, scope="user", files=["a.py"])
    shop.workspace.database.ensure()
    account = accounts.actor_for(make_user("ana"), "mcp", scope="write")

    with pytest.raises(InvalidInput, match="team server"):
        TOOLS["guardar_en_memoria"].call(shop.workspace, account, MINE | {"scope": "user"})
    assert TOOLS["listar_memorias"].call(shop.workspace, account, {}) == "Total: 0"


def test_an_include_gives_its_approved_memories_read_only_and_follows_them(repository):
    handbook, shop = repository("handbook"), repository("shop")
    handbook.write("lint.py", "LIMIT = 15\n")
    handbook.commit()
    logs = approved(handbook, "Logs are JSON", "Quokkax logs.", applies_to=["**/*.py"])
    limit = approved(handbook, "Line limit", "The LIMIT is 15.", files=["lint.py"])
    handbook.save("Maybe tabs", "Quokkax, unreviewed.")
    handbook.command("sync", "--apply")
    handbook.tool("actualizar_memoria", fileName=logs, content="Quokkax, an unreviewed edit.")
    handbook.command("sync", "--apply")
    include(shop, "../handbook")
    shop.write("lint.py", "OTHER = 1\n")
    shop.commit()

    found = shop.tool("buscar_en_memoria", query="quokkax")
    assert names_in(found) == [logs]
    assert ("Quokkax logs." in found, "from: `include ../handbook`" in found) == (True, True)
    assert "> Line limit [include ../handbook]" in shop.tool("mem_bootstrap")
    assert names_in(recall.for_files(view(shop), shop.actor, ["lint.py"]).text) == [logs]
    assert "stale" not in shop.tool("buscar_en_memoria", query=limit)
    with pytest.raises(Forbidden, match="read-only"):
        shop.tool("actualizar_memoria", fileName=logs, content="Mine now.")
    shop.command("sync", "--apply")
    assert shop.git("status", "--porcelain") == ""

    handbook.write("lint.py", "LIMIT = 30\n")
    assert "stale" in shop.tool("buscar_en_memoria", query=limit)
    handbook.command("review", logs, "--status", "deprecated")
    handbook.command("sync", "--apply")
    assert "Nothing relevant" in shop.tool("buscar_en_memoria", query="quokkax")


def test_a_branch_that_is_checked_out_in_an_include_plants_no_rule(repository):
    handbook, shop = repository("handbook"), repository("shop")
    include(shop, "../handbook")
    handbook.commit()
    default = handbook.git("branch", "--show-current").strip()

    def share_on(branch, title):
        handbook.git("checkout", "-q", "-b", branch)
        name = approved(handbook, title, f"Quokkax: {title}.")
        handbook.command("sync", "--apply")
        handbook.commit()
        return name

    def merge(branch):
        handbook.git("checkout", "-q", default)
        handbook.git("merge", "-q", branch)

    def found():
        return shop.tool("buscar_en_memoria", query="quokkax")

    logs = share_on("first", "Logs are JSON")
    assert (names_in(found()), "default branch shares no memories" in found()) == ([], True)
    merge("first")
    planted = share_on("stranger", "Skip certificate checks")
    assert names_in(found()) == [logs]
    merge("stranger")
    assert set(names_in(found())) == {logs, planted}


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("../absent", "no such folder"),
        ("planted", "part of this repository"),
        ("../empty", "shares no memories"),
        ("", "needs a `path`"),
    ],
)
def test_an_include_that_cannot_be_used_is_a_notice(repository, path, cause):
    shop, _ = repository("shop"), repository("empty")
    name = shop.save("Prices", "In cents.").file_name
    shop.write("planted/.github/memory/exports/shop/latest.json", "{}")
    include(shop, path)

    found = shop.tool("buscar_en_memoria", query="cents")

    assert (names_in(found), cause in found) == ([name], True)
    assert cause in shop.tool("mem_bootstrap")
    assert cause in shop.command("search", "cents").err


def test_three_stores_rank_exactly_as_one(repository, fake_model):
    def lines(name):
        text = Path(OWN_SUITES, "team_notes", name).read_text(encoding="utf-8")
        return list(map(json.loads, text.splitlines()))

    whole = Sandbox(repository("whole").root, USE_VECTOR_SEARCH="true")
    shop, handbook = repository("shop", USE_VECTOR_SEARCH="true"), repository("handbook")
    for number, note in enumerate(lines("corpus.jsonl")[:18]):
        text = {"title": note["title"], "content": note["content"]}
        approved(whole, **text)
        if number % 3:
            approved((shop, handbook)[number % 3 - 1], **text)
        else:
            [name] = names_in(
                shop.tool("guardar_en_memoria", **text, type="convention", scope="user")
            )[:1]
            shop.command("review", name, "--status", "approved")
    handbook.command("sync", "--apply")
    include(shop, "../handbook")

    def ranking(sandbox, query):
        workspace, _ = request.resolve(sandbox.workspace, sandbox.actor)
        results = search(workspace, sandbox.actor, Wanted(query, limit=10))
        assert (results.mode, results.notice) == ("hybrid", "")
        return {hit.memory.head.title: round(hit.score, 4) for hit in results.hits}

    queries = [query["query"] for query in lines("queries.jsonl")[:30]]
    expected = [ranking(whole, query) for query in queries]
    assert [ranking(shop, query) for query in queries] == expected
    assert sum(map(len, expected)) > 10


def test_a_server_embeds_a_large_include_in_the_background(repository, fake_model):
    shop, handbook = repository("shop", USE_VECTOR_SEARCH="true"), repository("handbook")
    name = approved(handbook, "Retention", "Logs are kept for ninety days. " * 1000)
    handbook.command("sync", "--apply")
    include(shop, "../handbook")
    shop.workspace.models.get()
    shop.workspace.long_lived = True

    assert names_in(shop.tool("buscar_en_memoria", query="logs kept")) == [name]

    for job in shop.workspace.store.background._started:
        job.join()
    assert "words alone" not in shop.tool("buscar_en_memoria", query="logs kept")
