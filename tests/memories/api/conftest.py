import pytest
from django.conf import settings
from django.contrib.auth import hashers

from tests.memories.api.callers import Rest, make_token, running_site


@pytest.fixture(autouse=True)
def _quick_passwords(monkeypatch):
    monkeypatch.setattr(hashers.PBKDF2PasswordHasher, "iterations", 1)


@pytest.fixture
def configure(monkeypatch):
    """Changes Django settings. pytest-django's `settings` would also undo the workspace's."""
    return lambda name, value: monkeypatch.setattr(settings, name, value)


@pytest.fixture
def rest(sandbox):
    """Ana, with a token that may review."""
    return Rest(make_token())


@pytest.fixture
def site(sandbox):
    with running_site() as client:
        yield client
