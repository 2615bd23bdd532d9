"""VS Code's chat, in code-server and Chromium, with the scripted model."""

import json
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.clients.model import Call

_PORT = 8080  # In a network namespace of its own.
_SECONDS = 180
_INPUT = ".interactive-input-part"
_QUIET = {
    "telemetry.telemetryLevel": "off",
    "update.mode": "none",
    "extensions.autoUpdate": False,
    "extensions.autoCheckUpdates": False,
    "workbench.enableExperiments": False,
}


class Chat:
    def __init__(self, page, model):
        self.page, self.model = page, model

    def say(self, prompt, *calls):
        """Sends a prompt, allows what it asks for, and returns the model's requests as text."""
        self.model.script, self.model.requests = list(calls), []
        self._type(prompt)
        self.page.keyboard.press("Enter")
        buttons = self.page.locator(".interactive-session .monaco-button:visible")
        allow = buttons.filter(has_text=re.compile(r"^\s*Allow"))
        deadline = time.monotonic() + _SECONDS
        while len(self.model.requests) <= len(calls) or self._control("Cancel").count():
            assert time.monotonic() < deadline, f"The chat never asked for {self.model.script}."
            if allow.count():
                allow.first.click()
            self.page.wait_for_timeout(300)
        return [json.dumps(request, ensure_ascii=False) for request in self.model.requests]

    def completions(self, start):
        """What the chat offers for a command's first letters."""
        self._type("")
        self.page.keyboard.type(start, delay=200)
        rows = self.page.locator(".suggest-widget .monaco-list-row")
        rows.first.wait_for()
        self.page.wait_for_timeout(2000)  # Each source of commands answers in its own time.
        offered = rows.all_inner_texts()
        for key in ("Escape", "Control+a", "Delete"):
            self.page.keyboard.press(key)
        return offered

    def servers(self):
        """The rows of `MCP: List Servers`."""
        self.page.keyboard.press("F1")
        self.page.keyboard.type("MCP: List Servers")
        rows = self.page.locator(".quick-input-list .monaco-list-row")
        rows.filter(has_text="List Servers").first.click()
        rows.filter(has_text="aimemory").first.wait_for()
        listed = rows.all_inner_texts()
        self.page.keyboard.press("Escape")
        return listed

    def choose_agent(self, current, agent):
        self._pick(current, agent)
        self._control(agent).wait_for()

    def open(self, repository):
        self.page.goto(f"http://127.0.0.1:{_PORT}/?folder={repository}")
        self.page.get_by_text("Manage", exact=True).first.click()
        self.page.get_by_role("button", name="Trust", exact=True).click()
        self.page.get_by_text("You trust this folder").wait_for()
        self._close_overlay()
        self._pick("Models, Auto", "Manage Models")  # This starts the bundled chat extension.
        self._control("Models, Scripted").wait_for()
        self._close_overlay()

    def _type(self, text):
        self.page.locator(f"{_INPUT} .monaco-editor").last.click()
        self.page.keyboard.insert_text(text)
        self.page.wait_for_timeout(500)

    def _control(self, label):
        return self.page.locator(f'{_INPUT} [aria-label^="{label}"]').first

    def _pick(self, label, item):
        self._control(label).click()
        self.page.wait_for_timeout(1000)  # A menu ignores clicks while it opens.
        self.page.locator(".action-widget .monaco-list-row").filter(has_text=item).first.click()

    def _close_overlay(self):
        overlay = self.page.locator(".monaco-modal-editor-block")
        overlay.locator(".codicon-close:visible").first.click()
        expect(overlay).to_have_count(0, timeout=_SECONDS * 1000)


def read(path):
    return Call("read_file", {"filePath": str(path), "startLine": 1, "endLine": 20})


def create(path, content="pass\n"):
    return Call("create_file", {"filePath": str(path), "content": content})


def replace(path, old, new):
    arguments = {"filePath": str(path), "oldString": old, "newString": new}
    return Call("replace_string_in_file", arguments)


def shell(line):
    arguments = {"command": line, "explanation": "Run it", "goal": "Run it", "mode": "sync"}
    return Call("run_in_terminal", arguments)


def memory(tool, **arguments):
    return Call(f"mcp_ai_memory_{tool}", arguments)


@contextmanager
def open_chat(repository, environment, model):
    """It leaves a screenshot in the home folder. The namespace's end stops the editor."""
    home = Path(environment["HOME"])
    _write_settings(home, environment, model.url)
    flags = f"--auth none --bind-addr 127.0.0.1:{_PORT} --disable-telemetry --disable-update-check"
    server = subprocess.Popen(
        ["code-server", *flags.split(), "--user-data-dir", home / "editor"],
        env=environment | {"EXTENSIONS_GALLERY": "{}"},
        stdin=subprocess.DEVNULL,
        stdout=sys.stderr,
    )
    while not _is_listening():
        assert server.poll() is None, "code-server has ended."
        time.sleep(0.2)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        page.set_default_timeout(_SECONDS * 1000)
        try:
            chat = Chat(page, model)
            chat.open(repository)
            yield chat
        finally:
            page.screenshot(path=home / "editor.png")


def _write_settings(home, environment, url):
    scripted = {"id": "scripted", "name": "Scripted", "url": f"{url}/v1/chat/completions"}
    scripted |= {"toolCalling": True, "vision": False}
    scripted |= {"maxInputTokens": 200_000, "maxOutputTokens": 8000}
    models = [{"name": "Scripted", "vendor": "customendpoint", "models": [scripted]}]
    (user := home / "editor/User").mkdir(parents=True)
    (user / "chatLanguageModels.json").write_text(json.dumps(models), encoding="utf-8")
    (user / "settings.json").write_text(json.dumps(_QUIET), encoding="utf-8")
    # The editor takes its PATH from a login shell.
    (home / ".profile").write_text(f"export PATH='{environment['PATH']}'\n", encoding="utf-8")


def _is_listening():
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", _PORT)) == 0
