"""Starts a server as an editor would, and tries it."""

import os
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import anyio
from django.conf import settings
from mcp import Client, StdioServerParameters, stdio_client, types

from mcp_bridge.tools.registry import TOOLS
from memories.errors import Unavailable

_TIMEOUT_SECONDS = 120
_CALLS = ("listar_memorias", "mem_context", "mem_bootstrap")


@dataclass(frozen=True)
class Connection:
    tools: list[str]
    seconds_to_tools: float
    answers: dict[str, str]


def own_command() -> list[str]:
    """The command that starts this same installation's server."""
    root = str(Path(__file__).resolve().parents[2])
    # -P: the user's repository may have a package named `sync` too.
    start = (
        "import sys; sys.path.append(sys.argv.pop(1)); from aimemory_site.cli import main; main()"
    )
    return [sys.executable, "-P", "-c", start, root, "mcp_serve"]


def check_connection(
    command: str, args: Sequence[str], cwd: Path, env: Mapping[str, str] | None = None
) -> Connection:
    """Raises Unavailable, with the end of the server's log, unless all is well."""
    # With a TZ that the editor lacks, the resident that this starts would turn the editor away.
    inherited = {k: v for k, v in os.environ.items() if k != "TZ" or settings.TZ_WAS_SET}
    parameters = StdioServerParameters(
        command=command, args=list(args), cwd=cwd, env={**inherited, **(env or {})}
    )
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        try:
            return anyio.run(_try, parameters, log)
        except Exception as error:
            log.seek(0)
            said = " ".join(log.read().strip().splitlines()[-3:])
            raise Unavailable(
                f"The MCP server did not pass its check: {_cause(error)}"
                + (f" It said: {said}" if said else "")
            ) from error


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return f"no answer in {_TIMEOUT_SECONDS} seconds."
    return f"{str(error).rstrip('.') or type(error).__name__}."


async def _try(parameters: StdioServerParameters, log: TextIO) -> Connection:
    started = time.monotonic()
    with anyio.fail_after(_TIMEOUT_SECONDS):
        async with Client(stdio_client(parameters, errlog=log), mode="legacy") as client:
            tools = [tool.name for tool in (await client.list_tools()).tools]
            seconds = time.monotonic() - started
            if sorted(tools) != sorted(TOOLS):
                raise Unavailable(f"it offers {', '.join(tools)} rather than our nine tools")
            answers = {}
            for name in _CALLS:
                result = await client.call_tool(name, {})
                texts = [
                    part.text for part in result.content if isinstance(part, types.TextContent)
                ]
                answers[name] = "\n".join(texts)
                if result.is_error:
                    raise Unavailable(f"{name} failed: {answers[name]}")
    return Connection(tools, seconds, answers)
