"""How to run each real assistant against the scripted model, and what its own tools are called."""

import json
import os
from pathlib import Path

from tests.clients.model import Call

_KEY = "not-a-real-key"


def _write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")


class Assistant:
    def programs(self):
        """The folders to add to the PATH."""
        return os.environ["AIMEMORY_TEST_CLIENTS"]


class Claude(Assistant):
    clients = ("claude",)  # For `init`.
    folder = "."  # Where it is started.
    resume = ("--continue",)
    full_window = None  # The context size that makes it compact.

    def prepare(self, home, repository, url):
        """Writes the user's settings, and returns the environment variables."""
        quiet = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER")
        model = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": _KEY}
        return model | dict.fromkeys(quiet, "1") | {"MCP_CONNECT_TIMEOUT_MS": "60000"}

    def command(self, prompt, options):
        allowed = (
            "--allowedTools",
            "Read,Write,Bash,mcp__aimemory",
            "--permission-mode",
            "default",
        )
        return ["claude", *allowed, "--model", "claude-sonnet-4-5", *options, "-p", prompt]

    def read(self, path):
        return Call("Read", {"file_path": str(path)})

    def create(self, path):
        return Call("Write", {"file_path": str(path), "content": "pass\n"})

    def shell(self, line):
        return Call("Bash", {"command": line})

    def memory(self, tool, **arguments):
        return Call(f"mcp__aimemory__{tool}", arguments)


class Codex(Assistant):
    clients = ("codex",)
    folder = "src"
    resume = ("resume", "--last")
    full_window = 900_000

    def prepare(self, home, repository, url):
        settings = f"""
            model = "gpt-5.5"
            model_provider = "scripted"
            check_for_update_on_startup = false
            analytics.enabled = false
            features = {{ plugins = false, apps = false }}
            projects."{repository}".trust_level = "trusted"
            [model_providers.scripted]
            name = "scripted"
            base_url = "{url}/v1"
            env_key = "SCRIPTED_KEY"
            wire_api = "responses"
        """
        _write(home / ".codex/config.toml", settings)
        return {"SCRIPTED_KEY": _KEY}

    def command(self, prompt, options):
        # The flag stands in for a person's answer in /hooks, which needs a terminal.
        trusted = ("--dangerously-bypass-hook-trust", "--sandbox", "workspace-write")
        waits = ("-c", "mcp_servers.aimemory.required=true")  # Or a slow start races the script.
        return ["codex", "exec", *trusted, *waits, *options, prompt]

    def read(self, path):
        return self.shell(f"sed -n '1,200p' {path}")

    def create(self, path):
        return Call("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+pass\n*** End Patch\n")

    def shell(self, line):
        return Call("exec_command", {"cmd": line, "login": False, "yield_time_ms": 30_000})

    def memory(self, tool, **arguments):
        return Call(tool, arguments, namespace="mcp__aimemory")


class Gemini(Assistant):
    clients = ("gemini",)
    folder = "."
    resume = ("--resume", "latest")
    full_window = None

    def prepare(self, home, repository, url):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        _write(home / ".gemini/settings.json", settings)
        _write(home / ".gemini/trustedFolders.json", {str(repository): "TRUST_FOLDER"})
        return {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": _KEY}

    def command(self, prompt, options):
        return ["gemini", "--approval-mode", "yolo", "-m", "gemini-2.5-pro", *options, "-p", prompt]

    def read(self, path):
        return Call("read_file", {"file_path": str(path)})

    def create(self, path):
        return Call("write_file", {"file_path": str(path), "content": "pass\n"})

    def shell(self, line):
        return Call("run_shell_command", {"command": line})

    def memory(self, tool, **arguments):
        return Call(f"mcp_aimemory_{tool}", arguments)


class OpenCode(Assistant):
    clients = ("opencode",)
    folder = "src"
    resume = ("--continue",)
    full_window = 195_000

    def prepare(self, home, repository, url):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": _KEY},
            "models": {"model": {"limit": {"context": 200_000, "output": 8000}}},
        }
        settings = {"provider": {"scripted": provider}, "model": "scripted/model"}
        _write(home / ".config/opencode/opencode.json", settings | {"share": "disabled"})
        features = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
        return {f"OPENCODE_DISABLE_{name}": "1" for name in features} | {
            "npm_config_offline": "true"
        }

    def command(self, prompt, options):
        return ["opencode", "run", *options, *prompt.split()]

    def read(self, path):
        return Call("read", {"filePath": str(path)})

    def create(self, path):
        return Call("write", {"filePath": str(path), "content": "pass\n"})

    def shell(self, line):
        return Call("bash", {"command": line, "description": "Run it"})

    def memory(self, tool, **arguments):
        return Call(f"aimemory_{tool}", arguments)


class OpenCodeServer(OpenCode):
    """It stays open after the turn, as it does behind its terminal interface."""

    def command(self, prompt, options):
        script = """
            opencode serve --port 4096 > "$HOME/serve.log" 2>&1 &
            until grep -qs listening "$HOME/serve.log"; do sleep 0.2; done
            opencode run --attach http://127.0.0.1:4096 "$@"
        """
        return ["sh", "-c", script, "sh", *prompt.split()]


class Copilot(Assistant):
    clients = ("vscode", "claude")  # It runs the hooks of both.
    folder = "src"
    resume = ("--continue",)
    full_window = 195_000

    def prepare(self, home, repository, url):
        _write(home / ".copilot/config.json", {"trustedFolders": [str(repository)]})
        return {
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_PROVIDER_API_KEY": _KEY,
            "COPILOT_MODEL": "scripted",
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
        }

    def command(self, prompt, options):
        return ["copilot", "--allow-all-tools", *options, "-p", prompt]

    def read(self, path):
        return Call("view", {"path": str(path)})

    def create(self, path):
        return Call("create", {"path": str(path), "file_text": "pass\n"})

    def shell(self, line):
        return Call("bash", {"command": line, "description": "Run it"})

    def memory(self, tool, **arguments):
        return Call(f"aimemory-{tool}", arguments)


class CopilotRuntime(Copilot):
    """What VS Code's Copilot harness runs, in the version that the editor bundles."""

    clients = ("vscode",)
    folder = "."

    def programs(self):
        self.editor = os.environ["AIMEMORY_TEST_VSCODE"]
        return f"{self.editor}/node/bin"

    def prepare(self, home, repository, url):
        self.url = url
        return super().prepare(home, repository, url)

    def command(self, prompt, options):
        packages = f"{self.editor}/node_modules/code-server/lib/vscode/node_modules/@github"
        return ["node", Path(__file__).with_name("copilot_runtime.mjs"), packages, self.url, prompt]


ASSISTANTS = {
    "claude": Claude(),
    "codex": Codex(),
    "gemini": Gemini(),
    "opencode": OpenCode(),
    "opencode-server": OpenCodeServer(),
    "copilot": Copilot(),
    "copilot-runtime": CopilotRuntime(),
}
