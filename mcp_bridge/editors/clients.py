"""Where each assistant looks for servers, skills and start hooks, and in what shape."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mcp_bridge.editors.remote import PROJECT_HEADER, TOKEN_VARIABLE, Remote

SERVER_NAME = "aimemory"
DEFAULT_CLIENT = "vscode"
HOOK_SECONDS = 15
_START_SECONDS = 60

# Codex hands a server only the variables that its entry names.
SETTINGS = (
    "AIMEMORY_EMBEDDER",
    "AIMEMORY_EMBEDDING_MODEL",
    "AIMEMORY_PROJECT",
    "AIMEMORY_SCORE_THRESHOLD",
    "AIMEMORY_WORKSPACE",
    "DATABASE_URL",
    "LANCEDB_STORAGE_PATH",
    "MEMORY_PATH",
    "USE_VECTOR_SEARCH",
)


@dataclass(frozen=True, slots=True)
class ServerFile:
    name: str
    section: str
    remote: dict[str, Any]  # A team server's entry, without its address.
    before: dict[str, Any] = field(default_factory=dict)  # A new entry's keys around the command.
    after: dict[str, Any] = field(default_factory=dict)
    one_array: bool = False  # The program and its arguments share `command`.
    url_key: str = "url"
    headers_key: str = "headers"
    preferred: str = ""  # Another name for the file, used if it exists.

    def name_in(self, root: Path) -> str:
        return self.preferred if self.preferred and (root / self.preferred).exists() else self.name

    def command_keys(self, command: list[str]) -> dict[str, Any]:
        if self.one_array:
            return {"command": command}
        return {"command": command[0], "args": command[1:]}

    def entry(self, command: list[str]) -> dict[str, Any]:
        return self.before | self.command_keys(command) | self.after

    def remote_entry(self, server: Remote) -> dict[str, Any]:
        headers = self.remote.get(self.headers_key, {}) | {PROJECT_HEADER: server.project_header}
        return {self.url_key: server.url} | self.remote | {self.headers_key: headers}


@dataclass(frozen=True, slots=True)
class HookFile:
    name: str
    event: str
    options: dict[str, Any]
    group: dict[str, Any] | None = None  # When set, hooks are listed inside such groups.
    versioned: bool = False

    def entry(self, line: str) -> dict[str, Any]:
        hook = {"type": "command", "command": line} | self.options
        return hook if self.group is None else self.group | {"hooks": [hook]}


@dataclass(frozen=True, slots=True)
class Client:
    servers: tuple[ServerFile, ...]
    hook: HookFile | None
    skills: str  # The folder that it reads skills from.
    next_step: str


def _bearer(reference: str) -> dict[str, Any]:
    """`reference` is how the client spells the environment variable NAME."""
    return {"headers": {"Authorization": f"Bearer {reference.replace('NAME', TOKEN_VARIABLE)}"}}


_HTTP, _STDIO = {"type": "http"}, {"type": "stdio"}
_SHARED = ServerFile(".mcp.json", "mcpServers", _HTTP | _bearer("${NAME}"), _STDIO)
_NEW_CONTEXT = {"matcher": "startup|clear|compact"}

CLIENTS = {
    "vscode": Client(
        (
            ServerFile(".vscode/mcp.json", "servers", _HTTP | _bearer("${env:NAME}"), _STDIO),
            _SHARED,
        ),
        HookFile(
            ".github/hooks/aimemory.json",
            "SessionStart",
            # VS Code reads `timeout`, and Copilot's own runtime reads `timeoutSec`.
            {"timeout": HOOK_SECONDS, "timeoutSec": HOOK_SECONDS},
            versioned=True,
        ),
        ".github/skills",
        "In VS Code, trust the aimemory server when asked, then type /session-start in the chat.",
    ),
    "claude": Client(
        (_SHARED,),
        HookFile(".claude/settings.json", "SessionStart", {"timeout": HOOK_SECONDS}, _NEW_CONTEXT),
        ".claude/skills",
        "In Claude Code, approve the aimemory server when asked, then type /session-start.",
    ),
    "cursor": Client(
        (ServerFile(".cursor/mcp.json", "mcpServers", _bearer("${env:NAME}")),),
        HookFile(".cursor/hooks.json", "sessionStart", {"timeout": HOOK_SECONDS}, versioned=True),
        ".agents/skills",
        "In Cursor's MCP settings, switch the aimemory server on.",
    ),
    "codex": Client(
        (
            ServerFile(
                ".codex/config.toml",
                "mcp_servers",
                {"bearer_token_env_var": TOKEN_VARIABLE},
                headers_key="http_headers",
                after={"startup_timeout_sec": _START_SECONDS, "env_vars": list(SETTINGS)},
            ),
        ),
        HookFile(".codex/hooks.json", "SessionStart", {"timeout": HOOK_SECONDS}, _NEW_CONTEXT),
        ".agents/skills",
        "In Codex, trust this project: it reads .codex/ only then.",
    ),
    "gemini": Client(
        (ServerFile(".gemini/settings.json", "mcpServers", _bearer("${NAME}"), url_key="httpUrl"),),
        HookFile(".gemini/settings.json", "SessionStart", {"timeout": HOOK_SECONDS * 1000}, {}),
        ".agents/skills",
        "In Gemini CLI, trust this folder: it reads .gemini/ only then.",
    ),
    "opencode": Client(
        (
            ServerFile(
                "opencode.json",
                "mcp",
                {"type": "remote", "enabled": True, "oauth": False} | _bearer("{env:NAME}"),
                {"type": "local"},
                {"enabled": True, "timeout": _START_SECONDS * 1000},
                one_array=True,
                preferred="opencode.jsonc",
            ),
        ),
        None,
        ".agents/skills",
        "Restart OpenCode.",
    ),
}
