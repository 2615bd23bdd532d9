"""Two `serve` processes on one PostgreSQL and S3 pair behave as one. The tests share the two."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from types import SimpleNamespace
from urllib.parse import urlsplit

import httpx2
import pytest

from aimemory_site.asgi import CHECKING_THREADS, READING_THREADS, WRITING_THREADS
from tests.memories.api.callers import bearer
from tests.sandbox import Sandbox, names_in
from tests.team.relay import Relay
from tests.team.servers import Server, connections_to, end_connections

PASSWORD = "seven cats on the roof"
READERS, REVIEWERS = 1, 3  # The ids of the groups in a new database.


@pytest.fixture(scope="module")
def team(storage, tmp_path_factory):
    """The second server reaches S3 through a relay that a test can cut."""
    with ExitStack() as stack:
        relay = stack.enter_context(closing(Relay(urlsplit(storage["AWS_ENDPOINT_URL"]).port)))
        machines = [
            Sandbox(tmp_path_factory.mktemp("server"), git=False, **storage | own)
            for own in ({}, {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{relay.port}"})
        ]
        servers = [stack.enter_context(Server(m.root, m.process_environment())) for m in machines]
        urls = [server.url for server in servers]
        secret = machines[0].run("create_token", "--user=admin", "--scope=review").out.strip()
        headers = bearer(secret) | {"Accept": "application/json", "AIMemory-Project": "shop"}
        clients = [
            stack.enter_context(
                httpx2.Client(base_url=url, headers=headers, timeout=90, trust_env=False)
            )
            for url in urls
        ]
        yield SimpleNamespace(servers=servers, clients=clients, relay=relay, machine=machines[0])


def save(client, title, content="Text.", **more):
    memory = {"title": title, "content": content, "type": "decision", "project": "shop"}
    return client.post("/api/v1/memories", json=memory | more)


def call(client, tool, **arguments):
    params = {"name": tool, "arguments": arguments}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    return client.post("/mcp", json=message).json()["result"]["content"][0]["text"]


def at_once(team, count, request):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(lambda n: request(team.clients[n % 2], n), range(count)))


def test_starting_together_makes_one_administrator_whose_login_holds_on_both(team):
    assert [client.get("/healthz").status_code for client in team.clients] == [200, 200]
    [maker] = [server for server in team.servers if "Password:" in server.output]
    with httpx2.Client(trust_env=False, timeout=90) as browser:
        assert maker.log_in(browser, maker.password).status_code == 302
        assert [browser.get(f"{s.url}/admin/").status_code for s in team.servers] == [200, 200]


def test_what_one_saves_or_rejects_holds_on_the_other_at_once(team):
    first, second = team.clients
    [name] = names_in(call(first, "guardar_en_memoria", title="Kafka", content="A.", type="config"))
    assert names_in(call(second, "buscar_en_memoria", query="kafka")) == [name]
    second.post(f"/api/v1/memories/{name}/review", json={"status": "rejected"})
    assert names_in(call(first, "buscar_en_memoria", query="kafka")) == []
    assert first.get(f"/api/v1/audit?fileName={name}").json()["count"] == 2


def test_racing_writers_lose_and_double_nothing(team):
    upserts = at_once(team, 10, lambda client, n: save(client, "Pool", f"{n}", topic_key="pool"))
    [name] = {answer.json()["fileName"] for answer in upserts}
    assert sorted(answer.json()["revision"] for answer in upserts) == list(range(1, 11))

    def edit(client, number):
        change = {"content": f"Edit {number}", "expectedRevision": 10}
        return client.patch(f"/api/v1/memories/{name}", json=change).status_code

    assert sorted(at_once(team, 6, edit)) == [200] + [409] * 5
    assert sorted(a.status_code for a in at_once(team, 6, lambda c, _: save(c, "Same"))) == [
        200
    ] * 5 + [201]


def test_connections_are_bounded_and_are_replaced_after_a_restart(team, storage):
    def use_every_door(client, number):
        assert "Total:" in call(client, "listar_memorias")
        assert client.get("/api/v1/audit").status_code == 200
        assert number >= 8 or "Saved" in call(client, "mem_save_prompt", content=f"{time.time()}")

    at_once(team, 32, use_every_door)
    # Besides the threads: the write lock's, and background work.
    threads = READING_THREADS + CHECKING_THREADS + WRITING_THREADS
    assert connections_to(storage["DATABASE_URL"]) <= 2 * (threads + 2)
    end_connections(storage["DATABASE_URL"])
    at_once(team, 32, use_every_door)


def test_without_s3_a_server_refuses_and_then_catches_up(team):
    first, second = team.clients
    save(second, "Before the outage")
    team.relay.cut()
    try:
        assert save(first, "During the outage").status_code == 201
        refusal = second.get("/api/v1/memories")
        assert refusal.status_code == 503
        assert "Check the object storage" in refusal.json()["message"]
        assert save(second, "Refused in the outage").status_code == 503
        assert second.get("/healthz").status_code == 503
    finally:
        team.relay.up = True
    assert any(second.get("/healthz").is_success or time.sleep(0.2) for _ in range(100))
    found = second.get("/api/v1/search?query=outage").json()["items"]
    assert {hit["title"] for hit in found} == {"Before the outage", "During the outage"}


def test_while_s3_hangs_every_request_is_answered_and_a_repeat_doubles_nothing(team):
    first, second = team.clients
    team.relay.flowing.clear()
    try:
        with ThreadPoolExecutor(6) as pool:
            asked = [pool.submit(save, second, f"Hung {number}") for number in range(3)]
            asked += [pool.submit(second.get, "/api/v1/search?query=hung") for _ in range(3)]
            assert [answer.result().status_code for answer in asked] == [503] * 6
        assert "not answer" in asked[0].result().json()["message"]
        assert save(first, "Hung 0").status_code == 201
    finally:
        team.relay.flowing.set()
    assert any(second.get("/healthz").is_success or time.sleep(0.2) for _ in range(100))
    assert save(second, "Hung 0").status_code == 200


def test_a_bucket_that_cannot_be_read_is_not_an_empty_store(team):
    done = team.machine.run("search", "anything", AWS_SECRET_ACCESS_KEY="not-the-test-key")
    assert (done.status, done.out) == (1, "")
    assert "403" in done.err


class Desk:
    """The administrator, in a browser at the first server."""

    def __init__(self, team, browser):
        self.browser, self.url = browser, team.servers[0].url
        [maker] = [server for server in team.servers if "Password:" in server.output]
        maker.log_in(browser, maker.password)

    def post(self, path, **form):
        headers = {"X-CSRFToken": self.browser.cookies["csrftoken"]}
        return self.browser.post(self.url + path, data=form, headers=headers)

    def add_reviewer(self, name):
        """The account's address in the admin, and a token's header."""
        form = {"username": name, "password1": PASSWORD, "password2": PASSWORD, "groups": REVIEWERS}
        page = self.post("/admin/auth/user/add/", **form).headers["Location"]
        made = self.post("/admin/memories/token/add/", user=page.split("/")[-3], scope="review")
        return page, bearer(re.search(r"aimem_\w{20,}", made.text)[0])


@pytest.fixture(scope="module")
def desk(team):
    with httpx2.Client(trust_env=False, timeout=90) as browser:
        yield Desk(team, browser)


def reads(team, token):
    listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    return {
        answer.status_code
        for client in team.clients
        for answer in (
            client.get("/api/v1/projects", headers=token),
            client.post("/mcp", json=listing, headers=token),
        )
    }


def test_a_revocation_holds_on_both(team, desk):
    _, token = desk.add_reviewer("revoked")
    assert reads(team, token) == {200}
    listed = desk.browser.get(f"{desk.url}/admin/memories/token/").text
    desk.post(re.search(r"/admin/memories/token/\d+/revoke/", listed)[0])
    assert reads(team, token) == {401}


def test_a_demotion_holds_on_both(team, desk):
    page, token = desk.add_reviewer("demoted")
    address = f"/api/v1/memories/{save(team.clients[0], 'Demotion').json()['fileName']}/review"

    def approvals():
        body = {"status": "approved"}
        return [c.post(address, json=body, headers=token).status_code for c in team.clients]

    assert approvals() == [200, 200]
    desk.post(page, groups=READERS, is_active="on", is_staff="on")
    assert (approvals(), reads(team, token)) == ([403, 403], {200})
    desk.post(page, is_active="on", is_staff="on")
    assert reads(team, token) == {401}


def test_a_deactivation_outlasts_reactivation_on_both(team, desk):
    page, token = desk.add_reviewer("left")
    with httpx2.Client(trust_env=False, timeout=90) as browser:
        assert team.servers[1].log_in(browser, PASSWORD, "left").status_code == 302
        desk.post(page, groups=REVIEWERS, is_staff="on")
        desk.post(page, groups=REVIEWERS, is_staff="on", is_active="on")
        assert [browser.get(f"{s.url}/admin/").status_code for s in team.servers] == [302, 302]
    assert reads(team, token) == {401}


def test_failed_logins_count_over_both_and_a_reset_lifts_the_lock(team, desk):
    page, _ = desk.add_reviewer("locked")
    with httpx2.Client(trust_env=False, timeout=90) as browser:

        def attempt(number, password):
            return team.servers[number % 2].log_in(browser, password, "locked").status_code

        assert [attempt(number, "wrong") for number in range(10)] == [200] * 10
        assert [attempt(number, PASSWORD) for number in range(2)] == [429, 429]
        desk.post(page.replace("change", "password"), password1=PASSWORD, password2=PASSWORD)
        assert attempt(1, PASSWORD) == 302
