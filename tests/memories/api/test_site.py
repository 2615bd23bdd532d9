"""The server as a whole: its limits, headers, settings and start."""

import json
import re
import socket
import subprocess
import sys

import httpx2
import pytest

from aimemory_site.web import addresses, bounds
from memories.errors import Misconfigured
from tests.memories.api.callers import bearer, make_token
from tests.sandbox import MANAGE, Sandbox
from tests.team.servers import Server


def send_by_hand(site, request):
    with socket.create_connection((site.base_url.host, site.base_url.port), 30) as connection:
        connection.sendall(request.encode())
        return connection.recv(100).split()[1]


@pytest.mark.parametrize("path", ["/api/v1/memories", "/mcp", "/admin/login/"])
def test_a_body_that_is_too_large_or_slow_is_refused(site, path, monkeypatch):
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
    assert send_by_hand(site, head % (8 * 2**20 + 1)) == b"413"  # Before any of it is sent.
    chunked = site.post(path, content=iter([b"x" * 2**20] * 9))
    assert (chunked.status_code, chunked.json()["field"]) == (413, "body")
    assert "8 MiB" in chunked.json()["message"]
    monkeypatch.setattr(bounds, "BODY_SECONDS", 0.05)
    assert send_by_hand(site, head % 10) == b"408"


def test_the_largest_content_fits_however_it_is_sent(site):
    content = "ñ" * 2**19
    body = json.dumps({"title": "Large", "content": content, "type": "config"}).encode()
    chunks = iter([body[:1000], body[1000:]])
    saved = site.post("/api/v1/memories", content=chunks, headers=bearer(make_token()))
    assert saved.json()["content"] == content


def test_every_answer_carries_the_security_headers(site):
    for path in ("/admin/login/", "/api/v1/stats", "/none", "/static/admin/css/base.css"):
        headers = site.get(path).headers
        assert "default-src 'none'; script-src 'self';" in headers["Content-Security-Policy"]
        assert (headers["X-Frame-Options"], headers["X-Content-Type-Options"]) == (
            "DENY",
            "nosniff",
        )
    assert site.get("/api/v1/stats").headers["Cache-Control"] == "no-store"


def test_only_the_health_check_answers_to_any_host(site):
    stranger = {"Host": "other.example"}
    assert site.get("/healthz", headers=stranger).json() == {"status": "ok"}
    for path in ("/admin/login/", "/api/v1/stats"):
        refusal = site.get(path, headers=stranger)
        assert refusal.status_code == 400
        assert "AIMEMORY_PUBLIC_URL" in refusal.text


def test_the_docs_page_is_served_from_here(site):
    page = site.get("/api/v1/docs", headers=bearer(make_token())).text
    assets = re.findall(r'(?:src|stylesheet" href)="([^"]+)"', page)
    assert "//" not in page
    assert [site.get(asset).status_code for asset in assets] == [200, 200, 200]


def test_public_addresses_are_spelled_as_browsers_do():
    setting = "HTTPS://Memory.Example.com:443/, https://[::1]:8443,https://diseño.example"
    assert addresses.public_origins(setting) == [
        "https://memory.example.com",
        "https://[::1]:8443",
        "https://xn--diseo-rta.example",
    ]


@pytest.mark.parametrize(
    "setting",
    [
        "a.example",
        "https://a.example/b",
        "https://*",
        "https://a:b",
        "http://a,https://b",
        "ftp://a",
    ],
)
def test_an_unusable_public_address_is_explained(setting):
    with pytest.raises(Misconfigured, match="AIMEMORY_PUBLIC_URL"):
        addresses.public_origins(setting)


def test_a_busy_port_is_explained_and_spends_no_password(sandbox):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = sandbox.command("serve", "--port", taken.getsockname()[1])
    assert (done.status, done.out) == (1, "")
    assert "Choose another --port" in done.err


def test_starting_django_writes_nothing_and_loads_no_web_code(tmp_path):
    sandbox = Sandbox(tmp_path / "new")
    script = "import sys, django; django.setup(); print(*sys.modules)"
    environment = sandbox.process_environment(PYTHONPATH=str(MANAGE.parent))
    loaded = subprocess.check_output(
        [sys.executable, "-c", script], cwd=sandbox.root, env=environment, encoding="utf-8"
    )
    assert not {"ninja", "uvicorn", "whitenoise", "memories.admin.site"} & set(loaded.split())
    assert [path.name for path in sandbox.root.iterdir()] == [".git"]


@pytest.mark.parametrize(
    "command", ["migrate", "createsuperuser --noinput --username=ana --email=ana@example.com"]
)
def test_djangos_commands_work_on_a_new_workspace(tmp_path, command):
    done = Sandbox(tmp_path / "new").run(*command.split(), DJANGO_SUPERUSER_PASSWORD="a long one")
    assert (done.status, done.err) == (0, "")


def test_the_deployment_check_is_clean_behind_tls(tmp_path):
    sandbox = Sandbox(tmp_path / "new", AIMEMORY_PUBLIC_URL="https://memory.example.com")
    done = sandbox.run("check", "--deploy", "--fail-level=WARNING")
    assert (done.status, done.err) == (0, "")


def test_the_first_run_shows_a_password_and_the_login_outlives_a_restart(tmp_path):
    sandbox = Sandbox(tmp_path / "new")
    with httpx2.Client(trust_env=False, timeout=60) as browser:
        with Server(sandbox.root, sandbox.process_environment()) as first:
            assert first.url.startswith("http://127.0.0.1:")
            assert first.log_in(browser, first.password).status_code == 302
            assert first.stop() == 0 or sys.platform == "win32"
            assert "Traceback" not in first.output
        with Server(sandbox.root, sandbox.process_environment()) as second:
            assert browser.get(f"{second.url}/admin/").status_code == 200
            assert "Password" not in second.output
