"""Real assistants after `init --url`, with two servers on PostgreSQL and S3 behind one address."""

import os
import subprocess
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import httpx2
import pytest

from mcp_bridge.answers.checks import AFTER_EDIT, REFUSED
from tests.clients import editor
from tests.clients.assistants import ASSISTANTS
from tests.clients.isolated import Turn, in_isolation, take_turns
from tests.clients.shop import ASKED, CHECKED, ERROR, FIX, PINNED, QUESTION, SCOPED, counts, lay_out
from tests.memories.api.callers import bearer
from tests.sandbox import Sandbox
from tests.team.balancer import balancing
from tests.team.relay import Relay
from tests.team.servers import Server
from tests.team.test_two_servers import save

pytestmark = pytest.mark.skipif(
    not os.environ.get("AIMEMORY_TEST_CLIENTS"), reason='Needs `eval "$(.ci/clients)"`.'
)

DOWN = "the team's memory could not be reached"


@pytest.fixture(scope="module")
def machine(storage, tmp_path_factory):
    """Where the servers start. It has no checkout of the shop."""
    machine = Sandbox(tmp_path_factory.mktemp("server"), git=False, **storage)
    machine.environment["USE_VECTOR_SEARCH"] = "true"
    with Server(machine.root, machine.process_environment()) as server:
        url = server.url
        secret = machine.run("create_token", "--user=admin", "--scope=review").out.strip()
        with httpx2.Client(base_url=url, headers=bearer(secret), timeout=90, trust_env=False) as c:
            remember(c)
    options = ("--user=ana", "--create-user", "--scope=write", "--project=shop")
    machine.token = machine.run("create_token", *options).out.strip()
    return machine


def remember(client):
    def rule(title, content, action, body, **more):
        name = save(client, title, content, type="convention", **more).json()["fileName"]
        client.post(f"/api/v1/memories/{name}/{action}", json=body).raise_for_status()

    approve = ("review", {"status": "approved"})
    check = {"forbid": "^pass$", "forbid_command": "^touch .*forbidden$", "example": "pass"}
    rule("Money", f"{PINNED}.", "pin", {"pinned": True})
    rule("Tenants", f"{SCOPED}.", *approve, applies_to=["src/api/**/*.py"])
    rule("No stubs", f"{CHECKED}.", *approve, applies_to=["src/stubs/**"], **check)
    save(client, "Ledger crash in workers", f"It fails with `{ERROR}`. {FIX}.", type="bugfix")
    save(client, "How product image thumbnails are resized", f"{ASKED}.", type="pattern")


@pytest.fixture
def team(machine, sandbox):
    """Runs a conversation in the shop. Both servers stop once the shop has a file `outage`."""
    shop = lay_out(sandbox)
    with ExitStack() as stack:
        environment = machine.process_environment()
        servers = [stack.enter_context(Server(machine.root, environment)) for _ in range(2)]
        urls = [server.url for server in servers]
        for url in urls:  # It waits for the model.
            asked = f"{url}/api/v1/search?query=warm"
            httpx2.get(asked, headers=bearer(machine.token), timeout=90, trust_env=False)

        def stop_if_asked():
            for server in servers if (shop / "outage").exists() else ():
                server.process.kill()
                server.process.wait()

        path = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "balancer"
        answered = stack.enter_context(balancing(path, urls, stop_if_asked))

        def converse(work, clients, programs):
            whole = partial(after_init, work, clients, path, machine.token)
            return in_isolation(whole, shop, programs)

        yield shop, converse
        assert all(answered[url] for url in urls)


def after_init(work, clients, balancer, token, shop, environment, model):
    environment["AIMEMORY_TOKEN"] = token
    options = ["--url", f"http://127.0.0.1:{Relay(balancer).port}"]
    options += ["--command", "python memory/manage.py", *(f"--client={name}" for name in clients)]
    init = ["python", "memory/manage.py", "init", *options]
    subprocess.run(init, cwd=shop, env=environment, stdout=2, check=True)
    return work(shop, environment, model)


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "opencode", "copilot"])
def test_an_assistant_gets_everything_and_carries_on_when_the_servers_stop(team, name):
    (shop, converse), does = team, ASSISTANTS[name]
    calls = (
        does.read(shop / "src/api/orders.py"),
        does.shell(f"sh {shop / 'src/ledger.sh'}"),
        does.create(shop / "src/stubs/new.py"),
        does.shell(f"touch {shop / 'forbidden'}"),
        does.shell(f"touch {shop / 'outage'}"),
        does.create(shop / "src/later.py"),
        does.shell(f"touch {shop / 'done'}"),
    )

    work = partial(take_turns, does, does.folder, [Turn(QUESTION, calls)])
    [requests] = converse(work, does.clients, does.programs())

    assert [requests[0].count(text) for text in (PINNED, ASKED)] == [1, 1]
    for step, text in enumerate((SCOPED, FIX, AFTER_EDIT)):
        assert counts(text, requests[step : step + 2]) == [0, 1]
    assert [REFUSED in request for request in requests[3:5]] == [False, True]
    assert counts(DOWN, requests[4:]) == [0, 1, 1, 1]
    made = [(shop / file).exists() for file in ("forbidden", "src/later.py", "done")]
    assert made == [False, True, True]


def in_the_editor(shop, environment, model):
    with editor.open_chat(shop, environment, model) as chat:
        chat.say("ok, go on", editor.read(shop / "src/api/orders.py"))
        chat.page.wait_for_timeout(2000)  # A tool hook's text comes with the next prompt.
        search = editor.memory("buscar_en_memoria", query="ledger crash in workers")
        return chat.say("ok, go on", search)[-1], chat.servers()


@pytest.mark.skipif(not os.environ.get("AIMEMORY_TEST_VSCODE"), reason="Needs `.ci/vscode`.")
def test_vscode_runs_one_server_and_the_hooks(team):
    folder = os.environ["AIMEMORY_TEST_VSCODE"]
    programs = f"{folder}/node_modules/.bin:{folder}/node/bin"
    request, servers = team[1](in_the_editor, ["vscode"], programs)
    assert [text in request for text in (PINNED, SCOPED, FIX)] == [True] * 3
    assert sum("aimemory" in row and "Disabled" not in row for row in servers) == 1
