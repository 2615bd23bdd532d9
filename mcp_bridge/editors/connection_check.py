"""Connects to a server as an editor would, and tries it. The SDK takes a second to import."""

import os
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

import anyio
import httpx2
from django.conf import settings
from mcp import Client, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client

from mcp_bridge.editors.remote import PROJECT_HEADER, Remote, failure_of
from mcp_bridge.tools.registry import TOOLS
from memories.errors import Unavailable

CALLS = ("listar_memorias", "mem_context", "mem_bootstrap")
_LOCAL_SECONDS, _REMOTE_SECONDS = 120, 30


def own_command() -> list[str]:
    """The command that starts this same installation's server."""
    root = str(Path(__file__).resolve().parents[2])
    # -P: the user's repository may have a package named `sync` too.
    start = (
        "import sys; sys.path.append(sys.argv.pop(1)); from aimemory_site.cli import main; main()"
    )
    return [sys.executable, "-P", "-c", start, root, "mcp_serve"]


def check_local(command: Sequence[str], cwd: Path) -> tuple[list[str], float]:
    """The tools, and the seconds that they took. Raises Unavailable unless all is well."""
    # With a TZ that the editor lacks, the resident that this starts would turn the editor away.
    inherited = {k: v for k, v in os.environ.items() if k != "TZ" or settings.TZ_WAS_SET}
    server = StdioServerParameters(command=command[0], args=[*command[1:]], cwd=cwd, env=inherited)
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        try:
            return anyio.run(_try, server, log)
        except Exception as error:
            log.seek(0)
            problem = f"The MCP server did not pass its check: {_cause(error)}"
            said = " ".join(log.read().strip().splitlines()[-3:])
            raise Unavailable(f"{problem} It said: {said}" if said else problem) from error


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return f"no answer in {_LOCAL_SECONDS} seconds."
    return f"{str(error).rstrip('.') or type(error).__name__}."


async def _try(server: StdioServerParameters, log: TextIO) -> tuple[list[str], float]:
    started = time.monotonic()
    with anyio.fail_after(_LOCAL_SECONDS):
        async with Client(stdio_client(server, errlog=log), mode="legacy") as client:
            tools = [tool.name for tool in (await client.list_tools()).tools]
            seconds = time.monotonic() - started
            if sorted(tools) != sorted(TOOLS):
                raise Unavailable(f"it offers {', '.join(tools)} rather than our nine tools")
            for name in CALLS:
                if (result := await client.call_tool(name, {})).is_error:
                    texts = (p.text for p in result.content if isinstance(p, types.TextContent))
                    raise Unavailable(f"{name} failed: " + "\n".join(texts))
    return tools, seconds


def check_remote(remote: Remote, token: str) -> list[str]:
    """The names of the server's tools. Raises Unavailable unless they are ours."""
    statuses: list[int] = []

    async def note_status(response: httpx2.Response) -> None:
        statuses.append(response.status_code)

    async def tool_names() -> list[str]:
        headers = {"Authorization": f"Bearer {token}", PROJECT_HEADER: remote.project_header}
        http = httpx2.AsyncClient(headers=headers, event_hooks={"response": [note_status]})
        transport = streamable_http_client(remote.url, http_client=http)
        with anyio.fail_after(_REMOTE_SECONDS):
            async with http, Client(transport, mode="legacy") as client:
                return [tool.name for tool in (await client.list_tools()).tools]

    try:
        names = anyio.run(tool_names)
    except Exception as error:  # The error's text is hidden, because it may quote the token.
        raise Unavailable(f"{remote.url} {failure_of(statuses)}") from error
    if set(names) != set(TOOLS):
        raise Unavailable(f"{remote.url} is another MCP server. Check the address.")
    return names
