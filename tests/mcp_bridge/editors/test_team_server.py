"""`init --url`: entries that name the token's variable, and never hold the token."""

import json
import sys

import pytest

from aimemory_site.doctor.setup import registrations
from mcp_bridge.editors.clients import CLIENTS
from mcp_bridge.editors.installing import install
from mcp_bridge.editors.launch import Launch
from mcp_bridge.editors.remote import parse_remote
from memories.errors import InvalidInput
from tests.mcp_bridge.editors.test_commands import ENTRIES, settings_in
from tests.mcp_bridge.editors.test_installing import TEMPLATES, snapshot
from tests.memories.api.callers import make_token, running_site
from tests.sandbox import MANAGE

URL = "https://memory.example.com/mcp"
COMMAND = f'"{sys.executable}" "{MANAGE}"'
PROJECT = {"AIMemory-Project": "shop"}
EVERY_CLIENT = [word for name in CLIENTS for word in ("--client", name)]


@pytest.fixture(autouse=True)
def _no_token(monkeypatch):
    monkeypatch.delenv("AIMEMORY_TOKEN", raising=False)  # Without one, `init` connects nowhere.


def entries(root):
    return {client: settings_in(root / name)[key]["aimemory"] for client, name, key in ENTRIES[1:]}


def bearer(reference):
    return {"headers": {"Authorization": f"Bearer {reference}"} | PROJECT}


def test_a_local_setup_moves_to_a_team_server_and_back(sandbox):
    install(sandbox.root, TEMPLATES, CLIENTS, Launch(("aimemory",)))
    local = entries(sandbox.root)
    options = ("--url", "https://memory.example.com/", "--command", COMMAND)
    done = sandbox.command("init", *options, *EVERY_CLIENT)
    assert (done.status, "not checked" in done.out) == (0, True)
    assert entries(sandbox.root) == {
        "claude": {"type": "http", "url": URL, "alwaysLoad": True} | bearer("${AIMEMORY_TOKEN}"),
        "cursor": {"url": URL} | bearer("${env:AIMEMORY_TOKEN}"),
        "codex": {"url": URL, "bearer_token_env_var": "AIMEMORY_TOKEN", "http_headers": PROJECT},
        "gemini": {"httpUrl": URL} | bearer("${AIMEMORY_TOKEN}"),
        "opencode": {"type": "remote", "url": URL, "enabled": True, "oauth": False}
        | bearer("{env:AIMEMORY_TOKEN}"),
    }
    warned = [r for r in registrations(sandbox.root) if "AIMEMORY_TOKEN is not set" in r.message]
    assert len(warned) == len(ENTRIES)
    in_vscode = settings_in(sandbox.root / ".vscode/mcp.json")["servers"]["aimemory"]
    assert in_vscode == {"type": "http", "url": URL} | bearer("${env:AIMEMORY_TOKEN}")
    hook = json.loads(sandbox.command("briefing", "--hook", "cursor").out)
    assert "AIMEMORY_TOKEN is not set" in hook["additional_context"]
    install(sandbox.root, TEMPLATES, CLIENTS, Launch(("aimemory",)), replace=True)
    assert entries(sandbox.root) == local
    assert not (sandbox.root / ".vscode").exists()


def test_the_connection_is_checked_with_a_token_that_no_file_holds(sandbox, monkeypatch):
    token = make_token("write")
    with running_site() as site:
        url = str(site.base_url).rstrip("/")
        monkeypatch.setenv("AIMEMORY_TOKEN", token)
        done = sandbox.command("init", "--url", url, "--project", "año 2", *EVERY_CLIENT)
        assert (done.status, "offers 9 tools" in done.out) == (0, True)
        assert "HTTP 404" in sandbox.command("init", "--url", f"{url}/elsewhere").err
        monkeypatch.setenv("AIMEMORY_TOKEN", f"{token}x")
        refused = sandbox.command("init", "--url", url)
    assert (refused.status, "refused the token" in refused.err) == (1, True)
    assert entries(sandbox.root)["codex"]["http_headers"] == {"AIMemory-Project": "a%C3%B1o%202"}
    assert not any(token.encode() in data for data, _ in snapshot(sandbox.root).values())


def test_a_teammates_plain_init_leaves_the_team_server_in_place(sandbox):
    sandbox.command("init", "--url", URL, "--command", "their-aimemory", *EVERY_CLIENT)
    before = snapshot(sandbox.root)
    assert sandbox.command("init", *EVERY_CLIENT).status == 0
    assert snapshot(sandbox.root) == before


@pytest.mark.parametrize(
    "url",
    ["example.com", "ftp://example.com", "https://ana:secret@example.com", f"{URL}?token=secret"],
)
def test_an_address_that_is_not_plain_is_refused_without_being_repeated(url):
    with pytest.raises(InvalidInput, match="plain address") as refused:
        parse_remote(url, "shop")
    assert "secret" not in str(refused.value)


def test_plain_http_is_warned_of_unless_it_stays_on_this_machine():
    hosts = ("http://example.com", "http://localhost:8000", "https://example.com")
    warned = ["unencrypted" in " ".join(parse_remote(host, "shop").notices()) for host in hosts]
    assert warned == [True, False, False]
