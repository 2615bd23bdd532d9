"""An editor window: a real `mcp_serve` process, spoken to line by line."""

import json
import queue
import subprocess
import sys
import threading

from tests.sandbox import MANAGE

HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "ed", "version": "1"},
}


class Editor:
    def __init__(self, sandbox, manage=MANAGE, **environment):
        self.process = subprocess.Popen(
            [sys.executable, manage, "mcp_serve"],
            cwd=sandbox.root,
            env=sandbox.process_environment(**environment),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        self._lines, self._number = queue.SimpleQueue(), 0
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        self.send("initialize", HELLO)

    def __enter__(self):
        self.answer()
        self.write({"method": "notifications/initialized"})
        return self

    def __exit__(self, *failure):
        """It also proves that no other process has kept the editor's pipes open."""
        try:
            self.process.stdin.close()
            assert self.process.wait(60) == 0
            self._reader.join(60)
            self.errors = self.process.stderr.read().decode()
            assert self._lines.get_nowait() == b"", "An answer came that nobody asked for."
        finally:
            self.process.kill()

    def _read(self):
        for line in self.process.stdout:
            self._lines.put(line)
        self._lines.put(b"")

    def write(self, message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def send(self, method, params):
        self._number += 1
        self.write({"id": self._number, "method": method, "params": params})

    def line(self):
        return self._lines.get(timeout=120)

    def answer(self):
        answer = json.loads(self.line())
        assert answer["id"] == self._number
        return answer["result"]

    def begin(self, tool, /, **arguments):
        self.send("tools/call", {"name": tool, "arguments": arguments})

    def call(self, tool, /, **arguments):
        self.begin(tool, **arguments)
        result = self.answer()
        assert not result.get("isError"), result
        return result["content"][0]["text"]

    def save(self, title, content="Some content."):
        return self.call("guardar_en_memoria", title=title, content=content, type="decision")
