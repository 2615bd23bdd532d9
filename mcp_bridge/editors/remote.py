"""A team server as the target of `init --url`. Files name the token's variable, never its value."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

from memories.errors import InvalidInput, Unavailable

TOKEN_VARIABLE = "AIMEMORY_TOKEN"
PROJECT_HEADER = "AIMemory-Project"
_TIMEOUT_SECONDS = 30
# The URL is committed and editors expand it, so it may hold no user, query or variable.
_URL = re.compile(
    r"https?://(?:[\w.-]+|\[[0-9a-f:]+\])(?::\d{1,5})?(?:/[\w.~%/-]*)?", re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class Remote:
    url: str
    project: str

    @property
    def project_header(self) -> str:
        """The project for the header. Without it, saves would go to the server's own project."""
        return quote(self.project, safe="")

    def notices(self) -> Iterator[str]:
        yield (
            f"Each person sets {TOKEN_VARIABLE} where their editor starts. Make it on the server "
            "with `aimemory create_token --user NAME --scope write`."
        )
        yield "Hooks send prompts, file names and errors there, redacted. None is stored."
        parts = urlsplit(self.url)
        if parts.scheme == "http" and parts.hostname not in ("localhost", "127.0.0.1", "::1"):
            yield "With http://, tokens and memories cross the network unencrypted. Use https://."


def parse_remote(text: str, project: str) -> Remote:
    url = text.strip().rstrip("/")
    if not _URL.fullmatch(url):
        raise InvalidInput(
            "--url must be a plain address such as https://memory.example.com. "
            f"The token goes in the environment variable {TOKEN_VARIABLE}.",
            "url",
        )
    return Remote(url if url.endswith("/mcp") else f"{url}/mcp", project)


def check_remote(remote: Remote, token: str) -> list[str]:
    """The names of the server's tools. Raises Unavailable unless they are ours."""
    # The SDK takes a second to import, and hooks and `doctor` load this module too.
    import anyio
    import httpx2
    from mcp import Client
    from mcp.client.streamable_http import streamable_http_client

    from mcp_bridge.tools.registry import TOOLS

    statuses: list[int] = []

    async def note_status(response: httpx2.Response) -> None:
        statuses.append(response.status_code)

    async def tool_names() -> list[str]:
        headers = {"Authorization": f"Bearer {token}", PROJECT_HEADER: remote.project_header}
        with anyio.fail_after(_TIMEOUT_SECONDS):
            async with (
                httpx2.AsyncClient(
                    headers=headers, event_hooks={"response": [note_status]}
                ) as http,
                Client(streamable_http_client(remote.url, http_client=http), mode="legacy") as mcp,
            ):
                return [tool.name for tool in (await mcp.list_tools()).tools]

    try:
        names = anyio.run(tool_names)
    except Exception as error:  # The error's text is hidden, because it may quote the token.
        raise Unavailable(f"{remote.url} {failure_of(statuses)}") from error
    if set(names) != set(TOOLS):
        raise Unavailable(f"{remote.url} is another MCP server. Check the address.")
    return names


def failure_of(statuses: list[int]) -> str:
    if not statuses:
        return "could not be reached. Check the address, its certificate, and that `serve` runs."
    if statuses[-1] == 401:
        return f"refused the token. Check {TOKEN_VARIABLE}, or make another with `create_token`."
    if statuses[-1] == 403:
        return "refused access. Check that the token may use this project."
    if statuses[-1] >= 500:
        return f"answered HTTP {statuses[-1]}. Its log, or its proxy's, has the cause."
    return f"answered HTTP {statuses[-1]}, but not as AI Memory 2. Check the address and proxy."
