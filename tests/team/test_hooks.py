"""Hooks after `init --url`, against a server in this process. They need no services."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from mcp_bridge.answers.briefing import SAVE_LESSONS
from mcp_bridge.answers.checks import AFTER_EDIT, REFUSED, SENT_BACK
from mcp_bridge.editors.installing import install
from mcp_bridge.editors.launch import Launch
from mcp_bridge.editors.remote import parse_remote
from mcp_bridge.hooks import asking
from memories import runtime
from memories.models import Recall
from memories.write.review import review
from tests.mcp_bridge.editors.test_installing import TEMPLATES
from tests.mcp_bridge.hooks import test_hook
from tests.mcp_bridge.hooks.test_hook import FAILED, PINNED, PROMPT, READ, SCOPED, hook
from tests.memories.api.callers import Rest, make_token, running_site
from tests.sandbox import SUMMARY, Sandbox

shop = test_hook.shop
DOWN = "could not be reached, so"
SECRET = "ghp_" + "a1B2c3D4e5F6" * 3
RULE = {"forbid": "^pass$", "forbid_command": "^pip ", "example": "pass"}
WRITE = {"tool_name": "Write", "tool_input": {"file_path": "src/new.py"}}
PIP = {"tool_name": "Bash", "tool_input": {"command": "pip install x"}}
STEPS = [("start", {}), ("prompt", PROMPT), ("tool", READ), ("tool", READ), ("tool", FAILED)]


@pytest.fixture(autouse=True)
def _patience(monkeypatch):
    monkeypatch.setattr(asking, "SECONDS", 60)
    monkeypatch.setattr(asking, "START_SECONDS", 60)


@pytest.fixture
def clone(shop, tmp_path, monkeypatch):
    """A teammate's checkout. It is never made the default workspace, which is the server's."""
    monkeypatch.setenv("AIMEMORY_TOKEN", make_token("read", projects=["shop"]))
    own = Sandbox(tmp_path / "clone")
    own.write(".aimemory.toml", 'project = "shop"\n')
    workspace = runtime.host.workspace(own.config)
    return SimpleNamespace(root=own.root, workspace=workspace, write=own.write, run=own.run)


def point(clone, url, *clients):
    remote, launch = parse_remote(str(url), "shop"), Launch(("aimemory",))
    install(clone.root, TEMPLATES, clients or ["claude"], launch, remote=remote)


@pytest.fixture
def served(clone):
    with running_site() as site:
        point(clone, site.base_url)
        yield clone


@contextmanager
def stand_in(status=200, headers=(), hold=None):
    """A server that keeps what it is sent, and has nothing to say."""
    got = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            got.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            if hold:
                hold.wait()
            self.send_response(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(b'{"text": "", "given": [], "task": {}, "checks": [], "counted": 0}')

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", got
        finally:
            if hold:
                hold.set()
            server.shutdown()


def conversation(where, client="claude"):
    return [hook(where, moment, client, **event) for moment, event in STEPS]


def test_a_team_server_says_what_a_local_store_says(shop, served):
    said = conversation(served)
    about_git = r"Note: 4 memories are not shared yet: run `aimemory sync --apply`.\n\n"
    assert said == [text.replace(about_git, "") for text in conversation(shop)]
    assert [bool(text) for text in said] == [True, True, True, False, True]


def test_the_resident_uses_its_callers_token_and_makes_no_store(served, tmp_path):
    settings = {"AIMEMORY_RESIDENT": "1", "AIMEMORY_HOME": str(tmp_path / "home")}
    start = ("hook", "start", "--client", "claude")
    try:
        refused = served.run(*start, **settings, AIMEMORY_TOKEN="aimem_unknown")
        briefed = served.run(*start, **settings)
    finally:
        served.run("stop", **settings)
    assert ("refused the token" in refused.out, PINNED in briefed.out) == (True, True)
    assert briefed.err == ""
    assert {path.name for path in (served.root / ".memoria").iterdir()} == {".gitignore", "hooks"}
    assert not (served.root / ".git/aimemory").exists()


def test_checks_run_on_the_client_and_are_counted_on_the_server(shop, served):
    rule = shop.save("No stubs", "Finish it.", "convention", applies_to=["src/**"], **RULE)
    review(shop.workspace, shop.actor, rule.file_name, "approved")
    hook(served, "start")
    served.write("src/new.py", "pass\n")
    assert AFTER_EDIT in hook(served, "tool", **WRITE)
    assert REFUSED in hook(served, "command", **PIP)
    assert SENT_BACK in hook(served, "stop")
    served.write("src/new.py", "done = 1\n")
    assert hook(served, "stop") == ""
    shop.workspace.store.usage_log.flush()
    counted = Recall.objects.filter(occasion__in=["broken", "mended"], door="hook:claude")
    assert sorted(counted.values_list("occasion", flat=True)) == ["broken", "broken", "mended"]


def test_the_server_stores_no_prompt(shop, served, caplog):
    caplog.set_level("DEBUG")
    for prompt in ("why does the quokkaword ferry sink", f"{PROMPT['prompt']} quokkaword"):
        hook(served, "prompt", prompt=prompt)
        hook(served, "tool", **READ)
    hook(served, "tool", **FAILED | {"error": f"{FAILED['error']} quokkaword"})
    shop.workspace.store.usage_log.flush()
    assert Recall.objects.filter(occasion="prompt").count() == 1
    files = [path for root in (shop.root, served.root) for path in root.rglob("*")]
    assert not [path for path in files if path.is_file() and b"quokkaword" in path.read_bytes()]
    assert "quokkaword" not in caplog.text


def test_any_server_knows_the_task_from_what_the_client_sends_back(shop):
    shop.save("Invoice totals", "Round invoice totals half up.", applies_to=["billing/**"])
    rest, moment = Rest(make_token()), {"project": "shop", "client": "claude"}
    prompt = moment | {"occasion": "prompt", "text": "how to round invoice totals half up"}
    opened = rest.ok("POST", "hooks/recall", moment | {"occasion": "file", "files": ["billing/a"]})
    assert rest.ok("POST", "hooks/recall", prompt)["text"] == ""
    assert "half up" in rest.ok("POST", "hooks/recall", prompt | {"task": opened["task"]})["text"]


def test_other_projects_and_other_peoples_memories_are_not_given(shop, served, monkeypatch):
    shop.save("Blog", "Hidden.", "convention", applies_to=["src/**"], project="blog", **RULE)
    shop.tool("mem_session_summary", content=SUMMARY.replace("Move", "Hidden"))
    monkeypatch.setenv("AIMEMORY_TOKEN", make_token("read", user="eva"))
    said = "".join([*conversation(served), hook(served, "command", **PIP)])
    assert (SCOPED in said, "Hidden" in said) == (True, False)
    monkeypatch.setenv("AIMEMORY_TOKEN", make_token(projects=["blog"]))
    assert "may use this project" in hook(served, "start", session_id="two")


def test_the_checkouts_own_switches_hold(served):
    served.write(".aimemory.toml", 'project = "shop"\n[hooks]\ncapture = false\nfile = false\n')
    said = "".join(conversation(served))
    assert [text in said for text in (PINNED, SAVE_LESSONS, SCOPED)] == [True, False, False]


def test_the_servers_own_switch_does_not_decide_for_its_clients(shop, served):
    shop.write(".aimemory.toml", 'project = "shop"\n[hooks]\ncapture = false\n')
    assert SAVE_LESSONS in hook(served, "start")


def test_only_what_the_moment_needs_is_sent_and_it_is_redacted(clone):
    noise = "compiling unit\n" * 5000
    with stand_in() as (url, got):
        point(clone, url)
        hook(clone, "prompt", prompt=f"{'word ' * 295}deploy with {SECRET} {'tail ' * 50}")
        hook(clone, "tool", tool_name="Read", tool_input={"file_path": "/elsewhere/private.txt"})
        hook(clone, "tool", **READ, tool_response="the file's text")
        hook(clone, "command", **PIP)
        failed = {"tool_input": {"command": f"push {SECRET}"}, "error": f"{noise}error: {SECRET}"}
        hook(clone, "tool", **FAILED | failed)
    sent = "".join(got)
    assert all(text in sent for text in ("deploy with", '"src/api/orders.py"', "error: "))
    kept_back = ("ghp_", "tail", "private", "file's text", "pip", "compiling", str(clone.root))
    assert [text for text in kept_back if text in sent] == []


def test_an_outage_is_told_once_and_the_briefing_follows_it(clone):
    with stand_in(503) as (url, _):
        point(clone, url)
        assert [DOWN in text for text in conversation(clone)] == [True, False, False, False, False]
    assert DOWN not in "".join(conversation(clone))
    with running_site() as site:
        point(clone, site.base_url)
        assert PINNED in hook(clone, "tool", **READ)
    assert [hook(clone, "command", **PIP), hook(clone, "stop")] == ["", ""]
    assert DOWN in hook(clone, "tool", **PIP)


def test_a_server_that_hangs_is_given_up_on_and_left_alone_for_a_while(clone, monkeypatch):
    monkeypatch.setattr(asking, "START_SECONDS", 0.2)
    with stand_in(hold=(released := threading.Event())) as (url, got):
        point(clone, url)
        first, *later = conversation(clone)
        assert ("in time" in first, later, len(got) <= 1) == (True, [""] * 4, True)
        released.set()
        monkeypatch.setattr(asking, "PAUSE_SECONDS", 0)
        hook(clone, "tool", **READ)
        assert "orders.py" in got[-1]


def test_a_redirect_is_not_followed(clone):
    with stand_in() as (other, followed), stand_in(307, [("Location", other)]) as (url, _):
        point(clone, url)
        assert "HTTP 307" in hook(clone, "start")
    assert followed == []


@pytest.mark.parametrize(
    "change",
    [{"headers": {}}, {"command": "other"}, {"type": "stdio"}, {"disabled": True}],
    ids=["no token", "a command", "another type", "switched off"],
)
def test_the_token_goes_nowhere_that_the_editor_would_not_send_it(clone, change):
    with stand_in() as (url, got):
        point(clone, url)
        settings = json.loads((clone.root / ".mcp.json").read_text(encoding="utf-8"))
        settings["mcpServers"]["aimemory"] |= change
        clone.write(".mcp.json", json.dumps(settings))
        assert "send the token nowhere" in hook(clone, "start")
    assert got == []


def test_two_entries_of_one_client_must_name_the_same_server(clone):
    with stand_in() as (url, got):
        point(clone, url, "vscode")
        point(clone, f"{url}/other", "claude")
        assert "send the token nowhere" in hook(clone, "start", "vscode")
    assert got == []


def test_a_client_with_no_entry_gets_nothing_from_anothers_hooks(served):
    assert hook(served, "start", cursor_version="1") == ""
    assert not (served.root / ".memoria").exists()
