"""The server as an editor meets it: a real process, the SDK's client, the real model."""

import json
import subprocess
import sys

import anyio
import pytest
from mcp import Client

from mcp_bridge.tools.registry import TOOLS
from tests.sandbox import MANAGE, SUMMARY, Sandbox, names_in


async def call(client, name, /, **arguments):
    result = await client.call_tool(name, arguments)
    assert not result.is_error, result.content[0].text
    return result.content[0].text


def section(briefing, heading):
    return briefing.split(f"\n## {heading}\n")[1].split("\n## ")[0]


@pytest.mark.critical
def test_all_nine_tools_and_a_session_resumed_in_a_new_process(real_model):
    decision = {"title": "Sesiones en Redis", "content": "Redis guarda las sesiones de usuario."}

    async def first_session():
        async with Client(real_model.server(), mode="legacy") as client:
            assert [tool.name for tool in (await client.list_tools()).tools] == list(TOOLS)
            saved = await call(
                client,
                "guardar_en_memoria",
                title="Retry failed payments",
                content="A declined card charge is tried again three times.",
                type="pattern",
            )
            [name] = names_in(saved)
            updated = await call(
                client,
                "actualizar_memoria",
                fileName=name,
                content="A declined card charge is tried again five times, with backoff.",
                expectedRevision=1,
            )
            assert "revision: 2" in updated
            await call(client, "mem_save_prompt", content="Please look at the payments module")
            await call(client, "mem_session_summary", content=SUMMARY.replace("Redis", "disk"))
            checkpoint = await call(
                client,
                "mem_checkpoint",
                summary=SUMMARY,
                prompt="Mueve las sesiones a Redis",
                durableMemories=[{**decision, "type": "decision"}],
            )
            assert len(names_in(checkpoint)) == 3
            return name

    async def second_session(name):
        async with Client(real_model.server()) as client:
            briefing = await call(client, "mem_bootstrap")
            assert "Move sessions to Redis" in section(briefing, "Active Goal")
            assert "Load-test the adapter" in section(briefing, "Open Next Steps")
            assert "src/sessions.py" in section(briefing, "Relevant Files")
            assert decision["title"] in section(briefing, "Key Decisions")
            found = await call(client, "buscar_en_memoria", query="¿cómo reintentamos los pagos?")
            assert names_in(found)[0] == name
            assert "Note:" not in found
            assert (await call(client, "listar_memorias")).startswith("Total: 6\n")
            assert "prompt: 2" in await call(client, "mem_context")
            resource = await client.read_resource(f"memoria://{name}")
            assert "five times" in resource.contents[0].text

    anyio.run(second_session, anyio.run(first_session))


class Wire:
    """A server spoken to byte by byte, for what the SDK's client would never send."""

    def __init__(self, sandbox, command=(sys.executable, MANAGE), **environment):
        self.process = subprocess.Popen(
            [*command, "mcp_serve"],
            cwd=sandbox.root,
            env=sandbox.process_environment(**environment),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        client = {"name": "wire", "version": "1"}
        self.ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self.process.stdin.write(b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n')

    def ask(self, method, swap=(b"", b""), **params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        self.process.stdin.write(json.dumps(request).encode().replace(*swap) + b"\n")
        self.process.stdin.flush()
        return json.loads(self.process.stdout.readline())["result"]

    def tool(self, name, swap=(b"", b""), **arguments):
        result = self.ask("tools/call", swap, name=name, arguments=arguments)
        return result["isError"], result["content"][0]["text"]

    def __enter__(self):
        return self

    def __exit__(self, *error):
        rest, _ = self.process.communicate(timeout=60)
        assert (rest, self.process.returncode) == (b"", 0)


def test_broken_text_is_a_tool_error_and_good_text_survives_any_locale(tmp_path):
    text = "Índice ÁRBOL, año → ✅ 😀 \\ud800"
    note = {"title": "Texto", "type": "general"}
    with Wire(Sandbox(tmp_path / "fresh"), PYTHONIOENCODING="cp1252", LC_ALL="C") as wire:
        for content, swap in [
            ("a\ud800b", (b"", b"")),
            ("a\0b", (b"", b"")),
            ("@", (b"@", b"\xf1")),
        ]:
            failed, answer = wire.tool("guardar_en_memoria", swap, content=content, **note)
            assert failed
            assert "`content` holds a NUL character or a lone surrogate" in answer
        assert wire.tool("listar_memorias") == (False, "Total: 0")
        _, saved = wire.tool("guardar_en_memoria", content=text, **note)
        assert text in wire.tool("buscar_en_memoria", query=names_in(saved)[0])[1]


def test_tools_are_listed_before_the_store_or_the_model_can_load(sandbox):
    start = (
        "import sys; sys.modules.update(lancedb=None, pyarrow=None, sentencepiece=None);"
        f"sys.path.insert(0, {str(MANAGE.parent)!r}); from aimemory_site.cli import main; main()"
    )
    with Wire(sandbox, (sys.executable, "-c", start)) as wire:
        assert len(wire.ask("tools/list")["tools"]) == 9


def test_without_a_model_saves_and_text_search_work_and_say_so(sandbox, tmp_path):
    offline = {"USE_VECTOR_SEARCH": "true", "HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hf")}
    with Wire(sandbox, HF_HUB_CACHE=str(tmp_path / "hub"), **offline) as wire:
        failed, saved = wire.tool(
            "guardar_en_memoria", title="Cola", content="Kafka", type="config"
        )
        assert not failed
        assert "without vectors" in saved
        _, found = wire.tool("buscar_en_memoria", query="kafka")
        assert names_in(found) == names_in(saved)
        assert "Text search only" in found


def test_a_running_server_follows_another_process_that_saves_and_reindexes(sandbox):
    with Wire(sandbox) as wire:
        assert not names_in(wire.tool("buscar_en_memoria", query="kafka")[1])
        name = sandbox.save("Cola", "Usamos Kafka").file_name
        assert names_in(wire.tool("buscar_en_memoria", query="kafka")[1]) == [name]
        assert sandbox.command("reindex").status == 0
        assert names_in(wire.tool("buscar_en_memoria", query="kafka")[1]) == [name]


def test_mcp_check_passes_and_a_bad_setting_is_one_line(sandbox):
    assert sandbox.command("mcp_check", "--json").json["tools"] == list(TOOLS)
    failed = sandbox.run("mcp_serve", AIMEMORY_SCORE_THRESHOLD="high")
    assert (failed.status, failed.out) == (1, "")
    assert failed.err.count("\n") == 1
    assert "AIMEMORY_SCORE_THRESHOLD must be a number" in failed.err
