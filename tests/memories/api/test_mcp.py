"""/mcp on a real server, through the SDK's client and by hand."""

import shutil

import anyio
import httpx2
import pytest
from mcp import Client, types
from mcp.client.streamable_http import streamable_http_client

from mcp_bridge.tools.registry import TOOLS
from memories.auth import tokens
from memories.errors import Unavailable
from memories.store.table import Table
from memories.write import sessions
from tests.memories.api.callers import Rest, bearer, make_token, make_user
from tests.sandbox import SUMMARY, names_in

NEW = {"title": "Redis holds sessions", "content": "Decided.", "type": "decision"}


def post(site, secret, method, params, **headers):
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    sent = {"Accept": "application/json, text/event-stream", **bearer(secret), **headers}
    return site.post("/mcp", json=message, headers=sent)


def call(site, secret, tool, arguments, **headers):
    params = {"name": tool, "arguments": arguments}
    result = post(site, secret, "tools/call", params, **headers).json()["result"]
    return ("ERROR " if result["isError"] else "") + result["content"][0]["text"]


@pytest.mark.parametrize(("mode", "door"), [("auto", "mcp:editor"), ("legacy", "mcp:agent")])
def test_the_nine_tools_work_as_the_tokens_user(site, mode, door):
    secret = make_token("write")

    async def session():
        headers = bearer(secret) | {"User-Agent": "agent/1.0"}
        async with httpx2.AsyncClient(headers=headers, trust_env=False) as http:
            transport = streamable_http_client(f"{site.base_url}/mcp", http_client=http)
            info = types.Implementation(name="editor", version="1")
            async with Client(transport, mode=mode, client_info=info) as client:
                listed = await client.list_tools()
                await client.call_tool("guardar_en_memoria", NEW)
                found = await client.call_tool("buscar_en_memoria", {"query": "redis"})
                return [tool.name for tool in listed.tools], found.content[0].text

    listed, found = anyio.run(session)
    [entry] = Rest(secret).get("audit?action=create")["items"]
    assert listed == list(TOOLS)
    assert (entry["actor"], entry["door"], [entry["fileName"]]) == ("ana", door, names_in(found))


def test_no_working_token_no_answer(sandbox, site):
    revoked = make_token()
    assert post(site, revoked, "tools/list", {}).status_code == 200
    tokens.revoke(
        sandbox.workspace.database,
        sandbox.actor,
        tokens.authenticate(sandbox.workspace.database, revoked),
    )
    for refusal in (post(site, revoked, "tools/list", {}), site.post("/mcp"), site.get("/mcp/")):
        assert (refusal.status_code, refusal.headers["WWW-Authenticate"]) == (401, "Bearer")
        assert "create_token" in refusal.json()["error"]["message"]


def test_a_read_token_can_use_no_tool_that_writes(sandbox, site):
    secret, name = make_token("read"), sandbox.save("Kept").file_name
    writes = {
        "guardar_en_memoria": NEW,
        "actualizar_memoria": {"fileName": name, "content": "Changed."},
        "mem_session_summary": {"content": SUMMARY},
        "mem_save_prompt": {"content": "A long enough prompt."},
        "mem_checkpoint": {"summary": SUMMARY},
    }
    assert set(writes) == {name for name, tool in TOOLS.items() if not tool.read_only}
    for tool, arguments in writes.items():
        assert call(site, secret, tool, arguments).startswith("ERROR This token can only read")
    assert "Total: 1" in call(site, secret, "listar_memorias", {})


def test_other_projects_and_other_peoples_sessions_stay_hidden(sandbox, site):
    hidden = sandbox.save("Redis elsewhere").file_name
    ana, luis = (make_token("write", user, ["blog"]) for user in ("ana", "luis"))
    [summary] = names_in(call(site, ana, "mem_session_summary", {"content": SUMMARY}))

    assert summary in call(site, ana, "mem_bootstrap", {})
    for tool in ("listar_memorias", "mem_context", "mem_bootstrap"):
        assert names_in(call(site, luis, tool, {})) == []
    for query in ("redis", hidden, summary):
        assert names_in(call(site, luis, "buscar_en_memoria", {"query": query})) == []
    assert post(site, luis, "resources/list", {}).json()["result"]["resources"] == []
    for name in (hidden, summary):
        assert "error" in post(site, luis, "resources/read", {"uri": f"memoria://{name}"}).json()
    assert call(site, luis, "guardar_en_memoria", NEW | {"project": "shop"}).startswith("ERROR")


def test_host_and_origin_are_checked(site, configure):
    configure("ALLOWED_HOSTS", ["127.0.0.1", "memory.example.com"])
    secret = make_token()
    for headers, status in [
        ({"Host": "other.example"}, 421),
        ({"Host": "memory.example.com.other.example"}, 421),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "memory.example.com", "Origin": "https://memory.example.com"}, 200),
    ]:
        assert post(site, secret, "tools/list", {}, **headers).status_code == status, headers


def test_a_header_names_the_callers_project(sandbox, site):
    def save(secret, project):
        return call(site, secret, "guardar_en_memoria", NEW, **{"AIMemory-Project": project})

    [name] = names_in(save(make_token(), "Dise%C3%B1o"))
    assert sandbox.get(name).head.project == "diseño"
    assert save(make_token(projects=["blog"]), "shop").startswith("ERROR")
    bad = post(site, make_token(), "tools/list", {}, **{"AIMemory-Project": "a/b"})
    assert bad.status_code == 400


def test_the_servers_checkout_says_nothing_of_the_callers(sandbox, site):
    sandbox.write("auth.py", "OLD = 1\n")
    sandbox.commit()
    sessions.save_summary(sandbox.workspace, sandbox.actor, SUMMARY)  # On the server's branch.
    secret = make_token(user=make_user("root", is_superuser=True).username)

    [name] = names_in(call(site, secret, "guardar_en_memoria", NEW | {"files": ["auth.py"]}))
    sandbox.write("auth.py", "MERGED = 2\n")
    read = Rest(secret).get(f"memories/{name}")
    assert (read["files"], read["stale"]) == (["auth.py"], [])

    later = {"content": SUMMARY.replace("Move sessions to Redis", "The newest goal")}
    [summary] = names_in(call(site, secret, "mem_session_summary", later))
    assert sandbox.get(summary).head.branch == ""
    assert Rest(secret).get("bootstrap")["goal"] == "The newest goal"


@pytest.mark.parametrize("title", [b"a\\ud800", b"a\xf1o"])
def test_broken_text_is_refused_not_saved(site, title):
    secret = make_token()
    body = b"""{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name":
        "guardar_en_memoria", "arguments": {"title": "%s", "content": "A", "type": "config"}}}"""
    headers = bearer(secret) | {"Accept": "application/json", "Content-Type": "application/json"}
    assert site.post("/mcp", content=body % title, headers=headers).status_code in (200, 400)
    assert Rest(secret).get("stats")["total"] == 0


def test_a_notice_about_the_store_waits_for_a_caller_who_sees_all_of_it(sandbox, site):
    make_user("root", is_superuser=True)
    bound, whole = make_token(user="root", projects=["blog"]), make_token(user="root")
    sandbox.save("Pool")
    shutil.rmtree(sandbox.config.local_folder / "memories.lance")

    for secret in (bound, make_token()):
        for tool in ("mem_bootstrap", "listar_memorias"):
            answer = call(site, secret, tool, {})
            assert "ERROR" not in answer
            assert "spare copy" not in answer
            assert str(sandbox.root) not in answer
    assert "from its spare copy" in call(site, whole, "listar_memorias", {})


def test_a_save_with_a_bound_token_is_not_told_where_the_store_is(sandbox, site):
    sandbox.config.spare_folder.write_bytes(b"")

    answer = call(site, make_token(projects=["blog"]), "guardar_en_memoria", NEW)

    assert answer.startswith("Saved")
    assert "spare" not in answer
    assert "no spare copy" in sandbox.tool("listar_memorias")


def test_notices_about_the_checkout_reach_no_token_of_another_project(sandbox, site):
    sandbox.write(".aimemory.toml", "[sync]\nauto = true\n")
    sandbox.write(".github/memory/takeover-plan.md", "---\ntype: [\n---\n# Plan\n")
    sandbox.save("Pool")
    assert "takeover-plan.md" in sandbox.tool("mem_bootstrap")

    for tool, arguments in (
        *(("mem_bootstrap", {}), ("listar_memorias", {}), ("mem_context", {})),
        *(("buscar_en_memoria", {"query": "pool"}), ("mem_checkpoint", {"summary": SUMMARY})),
        ("guardar_en_memoria", NEW),
    ):
        answer = call(site, make_token(projects=["blog"]), tool, arguments)
        assert not any(word in answer for word in ("ERROR", "takeover", "commit", ".github"))


def test_a_failure_names_the_store_only_to_a_caller_who_sees_all(sandbox, site, monkeypatch):
    def refuse(table):
        raise Unavailable("The store at /srv/memory could not be read.")

    make_user("root", is_superuser=True)
    name = sandbox.save("Pool").file_name
    monkeypatch.setattr(Table, "refresh", refuse)

    for secret, is_told in (
        (make_token(projects=["blog"]), False),
        (make_token(user="root"), True),
    ):
        for method, params in (
            ("tools/call", {"name": "listar_memorias", "arguments": {}}),
            ("resources/list", {}),
            ("resources/read", {"uri": f"memoria://{name}"}),
        ):
            answer = post(site, secret, method, params).text
            assert ("/srv/memory" in answer, "server's log" in answer) == (is_told, not is_told)
