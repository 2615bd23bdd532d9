import httpx2
import pytest
from django.contrib.auth import hashers
from django.contrib.auth.models import User
from django.db.models import F
from django.test import Client

from memories.auth import lockout
from memories.models import LoginAttempt
from tests.team.servers import Server


@pytest.fixture(autouse=True)
def _accounts(sandbox):
    for name in ("ana", "luis"):
        User.objects.create_superuser(name, password="right")


def log_in(username, password, address="192.0.2.1", **headers):
    form = {"username": username, "password": password}
    return Client(REMOTE_ADDR=address).post("/admin/login/", form, headers=headers)


def test_ten_failures_lock_that_account_at_that_address_for_a_while(monkeypatch):
    for spelling in ("ana", " ana ", "ａｎａ", *["ana"] * 7):
        assert log_in(spelling, "wrong").status_code == 200

    with monkeypatch.context() as patch:
        patch.setattr(hashers.PBKDF2PasswordHasher, "encode", None)  # A refusal hashes nothing.
        refusal = log_in("ana", "right", **{"Accept-Language": "es"})
    assert refusal.status_code == 429
    assert 0 < int(refusal["Retry-After"]) <= 900
    assert "dentro de 15 minutos" in refusal.text
    assert log_in("luis", "right").status_code == 302
    assert log_in("ana", "right", "192.0.2.2").status_code == 302
    assert log_in("ana", "right").status_code == 429

    LoginAttempt.objects.update(time=F("time") - lockout.WINDOW)
    assert log_in("ana", "right").status_code == 302
    assert not LoginAttempt.objects.exists()


def test_spreading_guesses_over_accounts_or_addresses_is_limited_too(monkeypatch):
    monkeypatch.setitem(lockout.MOST_FAILURES, ("address",), 3)
    monkeypatch.setitem(lockout.MOST_FAILURES, ("account",), 3)
    for number in range(3):
        log_in(f"user{number}", "wrong")
        log_in("luis", "wrong", f"198.51.100.{number}")
    assert log_in("ana", "right").status_code == 429
    assert log_in("luis", "right", "192.0.2.9").status_code == 429
    assert log_in("ana", "right", "192.0.2.9").status_code == 302


def test_what_was_typed_as_a_username_is_not_kept():
    assert log_in("my-password\0", "").status_code == 200
    assert "my-password" not in str(list(LoginAttempt.objects.values()))


def test_a_login_needs_its_csrf_token():
    form = {"username": "ana", "password": "right"}
    refusal = Client(enforce_csrf_checks=True).post("/admin/login/", form)
    assert refusal.status_code == 403
    assert "reload the page" in refusal.text


@pytest.mark.parametrize(
    ("settings", "counted"),
    [
        ({"AIMEMORY_PUBLIC_URL": "http://memory.test"}, "192.0.2.7"),
        (
            {"AIMEMORY_PUBLIC_URL": "http://memory.test", "FORWARDED_ALLOW_IPS": "192.0.2.250"},
            "127.0.0.1",
        ),
        ({}, "127.0.0.1"),
    ],
    ids=["trusted proxy", "another proxy is trusted", "no proxy"],
)
def test_the_limit_counts_the_address_that_a_trusted_proxy_saw(sandbox, settings, counted):
    headers = {"X-Forwarded-For": "198.51.100.1, 192.0.2.7"}  # The client made up the first.
    with (
        Server(sandbox.root, sandbox.process_environment(**settings)) as server,
        httpx2.Client(headers=headers, trust_env=False, timeout=60) as browser,
    ):
        assert server.log_in(browser, "wrong", "ana").status_code == 200
    assert [attempt.address for attempt in LoginAttempt.objects.all()] == [counted]
