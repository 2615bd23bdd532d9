"""MCP servers as real processes, driven over stdio with nothing between the clock and the wire."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Final, Self
from unittest.mock import patch

import psutil

from aimemory_site.client import control
from aimemory_site.client.address import Address
from memories.embedding.base import DEFAULT_MODEL
from memories.embedding.provider import ModelProvider

ROOT: Final = Path(__file__).resolve().parent.parent
SERVE: Final = (str(ROOT / "manage.py"), "mcp_serve")
_USER_SETTINGS: Final = ("LANCEDB_STORAGE_PATH", "MEMORY_PATH", "USE_VECTOR_SEARCH", "DATABASE_URL")
_HOME: Final = tempfile.TemporaryDirectory(prefix="aimemory-bench-")  # Stands in for the user's.
_HELLO: Final = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "benchmark", "version": "1"},
}


class Server:
    """Starts the process, shakes hands and lists its tools, as an editor does."""

    def __init__(self, command: Sequence[str], folder: Path, environment: Mapping[str, str]):
        self._log = folder / "server.log"
        self._requests = 0
        self.started_at = time.perf_counter()
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(
                command,
                cwd=folder,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        self._request("initialize", _HELLO)
        self._send({"method": "notifications/initialized"})
        self._request("tools/list", {})
        self.seconds_to_tools = time.perf_counter() - self.started_at

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        try:
            self._process.communicate(timeout=60)
        except subprocess.TimeoutExpired:
            self._process.kill()

    def call(self, tool: str, /, **arguments: object) -> str:
        result = self._request("tools/call", {"name": tool, "arguments": arguments})
        text: str = result["content"][0]["text"]
        if result.get("isError"):
            raise RuntimeError(f"{tool} failed: {text}")
        return text

    @property
    def megabytes(self) -> float:
        return float(psutil.Process(self._process.pid).memory_info().rss) / 1e6

    @property
    def cpu_seconds(self) -> float:
        return float(sum(psutil.Process(self._process.pid).cpu_times()[:2]))

    def _send(self, message: dict[str, object]) -> None:
        assert self._process.stdin
        self._process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._process.stdin.flush()

    def _request(self, method: str, parameters: Mapping[str, object]) -> Any:
        assert self._process.stdout
        self._requests += 1
        self._send({"id": self._requests, "method": method, "params": parameters})
        for line in self._process.stdout:
            if line.startswith(b"{") and (reply := json.loads(line)).get("id") == self._requests:
                if "error" in reply:
                    raise RuntimeError(f"{method} failed: {reply['error']}")
                return reply["result"]
        log = self._log.read_text(encoding="utf-8", errors="replace")
        raise RuntimeError(f"The server ended during {method}:\n{log[-2000:]}")


class Ours(Server):
    def __init__(self, workspace: Path, arguments: Sequence[str] = SERVE, **settings: str):
        environment = own_environment(**settings)
        self._hybrid = environment.get("USE_VECTOR_SEARCH", "true") == "true"
        super().__init__([sys.executable, *arguments], workspace, environment)

    def save(self, title: str, content: str, **more: object) -> str:
        """The new memory's fileName."""
        answer = self.call(
            "guardar_en_memoria", title=title, content=content, type="decision", **more
        )
        return _names(answer)[0]

    def search(self, query: str, **more: object) -> list[str]:
        """The fileNames found. A fallback would flatter or spoil a figure, so it is an error."""
        answer = self.call("buscar_en_memoria", query=query, **more)
        ours = "\n".join(line for line in answer.splitlines() if not line.startswith(">"))
        fallback = "Text search only|words alone|Substring" if self._hybrid else "Substring"
        if re.search(fallback, ours):
            raise RuntimeError(f"The search fell back:\n{ours}")
        return _names(ours)

    def wait_for_vectors(self) -> None:
        """Long memories get theirs in the background."""
        deadline = time.monotonic() + 600
        while time.monotonic() < deadline:
            if "words alone" not in self.call("buscar_en_memoria", query="?", type="prompt"):
                return
            time.sleep(0.5)
        raise RuntimeError("Some memories never got their vectors.")


class Peer(Server):
    """mcp-memory-service on sqlite-vec and ONNX. docs/benchmarks.md says how to install it."""

    def __init__(self, program: Path, home: Path):
        settings = {
            "HOME": str(home),
            "MCP_MEMORY_STORAGE_BACKEND": "sqlite_vec",
            "MCP_MEMORY_USE_ONNX": "1",
            "MCP_EMBEDDING_MODEL": "minilm-l6-hf",
            "MCP_ONNX_MODEL_REPO": "Xenova/all-MiniLM-L6-v2",
            "MCP_MEMORY_ONNX_ALLOW_DOWNLOAD": "0",
            "MCP_MEMORY_ALLOW_HASH_EMBEDDINGS": "0",
            "MCP_MDNS_ENABLED": "false",
            "MCP_HTTP_ENABLED": "false",
            "MCP_BACKUP_ENABLED": "false",
            "ORT_DISABLE_TELEMETRY": "1",
            "HF_HUB_OFFLINE": "1",
        }
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "MCP_"))}
        super().__init__([str(program), "server"], home, inherited | settings)

    @staticmethod
    def furnish(home: Path, model: Path) -> None:
        shutil.copytree(model, home / ".cache" / "mcp_memory" / "onnx_models" / "minilm-l6-hf")

    def save(self, title: str, content: str) -> str:
        # Without a conversation it would refuse similar text.
        answer = self.call("memory_store", content=f"{title}\n{content}", conversation_id="bench")
        if "success" not in answer.lower():
            raise RuntimeError(f"The peer did not save: {answer}")
        return answer

    def search(self, query: str) -> list[str]:
        answer = self.call("memory_search", query=query, limit=5, mode="hybrid")
        return re.findall(r"Hash: (\w+)", answer)


def own_environment(**settings: str) -> dict[str, str]:
    """The caller's environment, less anything that would point at a real store."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("AIMEMORY_") and name not in _USER_SETTINGS
    }
    kept.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package, like the peer, is compiled.
    ours = {"AIMEMORY_NO_INSTALL": "1", "AIMEMORY_RESIDENT": "0", "PYTHONPATH": str(ROOT)}
    return kept | ours | {"AIMEMORY_HOME": _HOME.name, **settings}


class Resident:
    """A resident process apart from the user's. Clients that are given `settings` start it."""

    def __enter__(self) -> Self:
        self._home = tempfile.TemporaryDirectory(prefix="aimemory-bench-")
        self.settings = {"AIMEMORY_HOME": self._home.name, "AIMEMORY_RESIDENT": "1"}
        return self

    def __exit__(self, *failure: object) -> None:
        self.stop()
        self._home.cleanup()

    def run(self, folder: Path, *arguments: str, given: bytes = b"") -> bytes:
        """A command as a whole process. One that the resident did not serve is an error."""
        done = subprocess.run(
            [sys.executable, SERVE[0], *arguments],
            cwd=folder,
            env=own_environment(**self.settings),
            input=given,
            capture_output=True,
            check=True,
        )
        if done.stderr:
            raise RuntimeError(done.stderr.decode(errors="replace"))
        return done.stdout

    def stop(self) -> None:
        with patch.dict(os.environ, self.settings):
            for address in Address.all():
                control.stop(address)

    @property
    def process(self) -> psutil.Process:
        with patch.dict(os.environ, self.settings):
            return psutil.Process(int(Address().read_card()[0]))

    @property
    def megabytes(self) -> float:
        return float(self.process.memory_info().rss) / 1e6


@contextmanager
def scratch_repository() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="aimemory-bench-", ignore_cleanup_errors=True) as name:
        git(Path(name), "init", "-q")
        yield Path(name)


def git(folder: Path, *arguments: str) -> None:
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
    subprocess.run(
        ["git", *identity, *arguments],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=True,
    )


def download_model(model: str = DEFAULT_MODEL) -> None:
    provider = ModelProvider(model, "", enabled=True)
    if not provider.is_downloaded():
        provider.download(progress=True)


def _names(answer: str) -> list[str]:
    return re.findall(r"fileName: `([^`]+)`", answer)
