import json

import anyio
import pytest
from mcp import Client, MCPError, types

from mcp_bridge.server import build_server
from memories.models import AuditEntry
from memories.read import lookup
from memories.runtime import default_workspace

NOTE = {"title": "Queue", "content": "Kafka", "type": "decision"}
BAD_CALLS = [
    ("guardar_en_memoria", NOTE | {"type": "idea"}, "one of: decision, convention"),
    ("guardar_en_memoria", NOTE | {"tags": []}, "Unknown argument `tags`. Use only: title,"),
    ("guardar_en_memoria", NOTE | {"status": "approved"}, "Unknown argument `status`"),
    ("guardar_en_memoria", NOTE | {"title": " \n"}, "`title` is empty"),
    ("guardar_en_memoria", NOTE | {"title": "a\nb"}, "`title` must be one line"),
    ("guardar_en_memoria", NOTE | {"title": "x" * 301}, "limit is 300"),
    ("guardar_en_memoria", NOTE | {"content": ""}, "`content` is empty"),
    ("guardar_en_memoria", NOTE | {"content": "ñ" * (2**19 + 1)}, "limit is 1 MiB"),
    ("guardar_en_memoria", NOTE | {"content": "a\0"}, "NUL"),
    ("guardar_en_memoria", NOTE | {"content": 5}, "`content`: Input should be a valid string"),
    ("guardar_en_memoria", NOTE | {"project": "../x"}, "a name, not a path"),
    ("guardar_en_memoria", NOTE | {"project": ".."}, "a name, not a path"),
    ("guardar_en_memoria", NOTE | {"files": ["a.py"] * 51}, "limit is 50"),
    ("guardar_en_memoria", NOTE | {"supersedes": "gone.md"}, "No memory has that `supersedes`"),
    ("guardar_en_memoria", {"title": "x"}, "`content` is required. `type` is required."),
    ("actualizar_memoria", {"fileName": "../../x.md", "content": "x"}, "handle, not a path"),
    ("actualizar_memoria", {"fileName": "x.md", "content": "x"}, "Search or list"),
    ("buscar_en_memoria", {"query": " "}, "`query` is empty"),
    ("buscar_en_memoria", {"query": "x" * 4001}, "limit is 4,000"),
    ("buscar_en_memoria", {"query": "x", "limit": 51}, "at most 50"),
    ("buscar_en_memoria", {"query": "x", "offset": -1}, "at least 0"),
    ("listar_memorias", {"limit": 0}, "at least 1"),
    ("listar_memorias", {"offset": 10**30}, "at most"),
    ("mem_context", {"project": "a\\b"}, "a name, not a path"),
    ("mem_save_prompt", {"content": "ok, go"}, "under 10 characters"),
    ("mem_checkpoint", {"prompt": "x" * 20, "keep_prompt": False}, "argument `keep_prompt`"),
    ("mem_checkpoint", {"durableMemories": [NOTE | {"x": 1}]}, "Use only: title, content, type"),
    ("borrar_memoria", {}, "No such tool"),
]


def talk(conversation, **options):
    async def run():
        async with Client(build_server(default_workspace()), **options) as client:
            return await conversation(client)

    return anyio.run(run)


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_bad_input_says_what_to_do_writes_nothing_and_the_server_goes_on(sandbox, mode):
    async def conversation(client):
        for name, arguments, advice in BAD_CALLS:
            result = await client.call_tool(name, arguments)
            assert result.is_error, name
            assert advice in result.content[0].text
        assert lookup.records(sandbox.workspace, sandbox.actor) == []
        assert not (await client.call_tool("guardar_en_memoria", NOTE)).is_error

    talk(conversation, mode=mode, client_info=types.Implementation(name="Editor", version="1"))
    sandbox.workspace.store.mirror.catch_up()  # A save is answered before the mirror follows.
    assert AuditEntry.objects.get().door == "mcp:Editor"


def test_the_tool_list_is_small_flat_and_annotated(sandbox):
    listed = talk(lambda client: client.list_tools())
    wire = listed.model_dump(by_alias=True, exclude_none=True, mode="json")
    text = json.dumps(wire)
    assert len(text) <= 10_000
    assert not any(word in text for word in ("$ref", "$defs", "anyOf", "null", '"type": ['))
    read_only = {tool.name for tool in listed.tools if tool.annotations.read_only_hint}
    assert read_only == {"buscar_en_memoria", "listar_memorias", "mem_context", "mem_bootstrap"}
    durable = wire["tools"][-1]["inputSchema"]["properties"]["durableMemories"]["items"]
    assert list(durable["properties"]) == [
        "title",
        "content",
        "type",
        "topic_key",
        "files",
        "applies_to",
        "use_when",
    ]


def test_values_are_taken_as_clients_spell_them(sandbox):
    item = NOTE | {"type": "Decision", "topic_key": None, "files": "[]"}
    sandbox.tool("mem_checkpoint", durableMemories=json.dumps([json.dumps(item)]), project="")
    assert sandbox.tool("listar_memorias", limit="5", type="", offset=None).startswith("Total: 1")


def test_the_prompt_the_instructions_and_the_resources(sandbox):
    name = sandbox.save("Queue", "Kafka").file_name

    async def conversation(client):
        assert client.instructions.index("mem_bootstrap") < client.instructions.index("checkpoint")
        prompt = await client.get_prompt("session-start", {"goal": "fix login"})
        assert "fix login" in prompt.messages[0].content.text
        [resource] = (await client.list_resources()).resources
        assert resource.name == name
        assert "Kafka" in (await client.read_resource(resource.uri)).contents[0].text
        with pytest.raises(MCPError, match="No memory"):
            await client.read_resource("memoria://missing.md")

    talk(conversation)
