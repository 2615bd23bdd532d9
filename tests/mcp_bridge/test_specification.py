"""Corners of the MCP specification, on the wire."""

import json
import queue
import threading

import anyio
import pytest

from mcp_bridge.server import build_server
from mcp_bridge.stdio import Lines


class Session:
    def __init__(self, sandbox, version="2025-11-25"):
        self.requests, self.answers = queue.SimpleQueue(), queue.SimpleQueue()
        arguments = (
            Lines(self.requests.get, self.answers.put).serve,
            build_server(sandbox.workspace),
        )
        self.thread = threading.Thread(target=anyio.run, args=arguments, daemon=True)
        self.thread.start()
        client = {"name": "wire", "version": "1"}
        self.ask(
            request(0, "initialize", protocolVersion=version, capabilities={}, clientInfo=client)
        )
        self.send({"jsonrpc": "2.0", "method": "notifications/initialized"})

    def send(self, message):
        self.requests.put(json.dumps(message).encode())

    def ask(self, message):
        self.send(message)
        return json.loads(self.answers.get(timeout=20))

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.requests.put(None)
        self.thread.join(60)


def request(number, method, **params):
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}


def save(number):
    arguments = {"title": f"Number {number}", "content": "Text.", "type": "config"}
    return request(number, "tools/call", name="guardar_en_memoria", arguments=arguments)


def test_waiting_saves_starve_nothing_and_a_cancelled_one_is_not_written(sandbox):
    sandbox.save("First")
    with Session(sandbox) as session, sandbox.workspace.store.write_lock.held():
        for number in range(1, 46):
            session.send(save(number))
        listed = session.ask(request("list", "tools/call", name="listar_memorias"))
        assert listed["result"]["content"][0]["text"].startswith("Total: 1")
        for number in range(1, 44):
            cancel = {"method": "notifications/cancelled", "params": {"requestId": number}}
            session.send({"jsonrpc": "2.0", **cancel})
        assert session.ask(request("ping", "ping"))["id"] == "ping"

    # The two that were not cancelled are saved and answered, although the input has ended.
    assert {json.loads(session.answers.get_nowait())["id"] for _ in range(2)} == {44, 45}
    assert sandbox.tool("listar_memorias").startswith("Total: 3")


@pytest.mark.parametrize("listed", ["tools", "prompts", "resources", "resources/templates"])
def test_a_cursor_that_was_never_issued_is_refused(sandbox, listed):
    with Session(sandbox) as session:
        assert session.ask(request(1, f"{listed}/list", cursor="x"))["error"]["code"] == -32602
        assert "result" in session.ask(request(2, f"{listed}/list"))


def test_a_missing_resource_has_the_code_of_its_protocol(sandbox):
    with Session(sandbox) as session:
        answer = session.ask(request(1, "resources/read", uri="memoria://absent.md"))
    assert answer["error"]["code"] == -32002


def test_a_batch_is_answered_as_one_in_the_protocol_that_has_batches(sandbox):
    batch = [request(1, "ping"), save(2), 7]
    with Session(sandbox, "2025-03-26") as session:
        answers = {answer["id"]: answer for answer in session.ask(batch)}
    assert (answers[1]["result"], answers[2]["result"]["isError"]) == ({}, False)
    assert answers[None]["error"]["code"] == -32600
    with Session(sandbox) as session:
        assert session.ask(batch)["error"]["code"] == -32600
