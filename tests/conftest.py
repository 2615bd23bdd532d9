"""No test can reach a user's store, database or git settings: each gets scratch ones."""

import os
import time
from pathlib import Path

import pytest
from django.conf import settings
from django.db import connection
from hypothesis import settings as hypothesis_settings

from aimemory_site.client import control
from aimemory_site.client.address import Address
from memories import runtime
from memories.embedding import provider
from memories.errors import Misconfigured
from memories.runtime import default_workspace
from tests.fakes import WordEmbedder
from tests.sandbox import Sandbox

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")

_USER_SETTINGS = ("LANCEDB_STORAGE_PATH", "MEMORY_PATH", "USE_VECTOR_SEARCH", "DATABASE_URL")


def pytest_configure():
    for name in list(os.environ):
        ours = name.startswith("AIMEMORY_") and not name.startswith("AIMEMORY_TEST_")
        if ours or name in _USER_SETTINGS:
            del os.environ[name]
    if connection.vendor != "sqlite":
        raise pytest.UsageError("Unset DATABASE_URL: the tests make their own databases.")


@pytest.fixture(scope="session", autouse=True)
def _scratch_session(tmp_path_factory, django_db_blocker):
    folder = tmp_path_factory.mktemp("session")
    git_settings = folder / "gitconfig"
    git_settings.write_text("[user]\nname = Test Author\nemail = t@example.com\n", encoding="utf-8")
    os.environ.update(GIT_CONFIG_GLOBAL=str(git_settings), GIT_CONFIG_NOSYSTEM="1")
    # A test that wants a resident process asks for the `resident` fixture, which ends it.
    os.environ.update(AIMEMORY_HOME=str(folder / "home"), AIMEMORY_RESIDENT="0")
    # Each workspace has a real database file, so pytest-django's shared one is not used.
    with django_db_blocker.unblock():
        Sandbox(folder / "template", git=False).use()
        default_workspace().database.ensure()
        Sandbox.migrated_database = default_workspace().database.sqlite_path
        _leave_sandbox()
        yield


def _leave_sandbox():
    runtime.close_all()
    connection.close()
    connection.settings_dict["NAME"] = ":memory:"
    settings.AIMEMORY = Misconfigured("This test needs the `sandbox` fixture.")


@pytest.fixture(autouse=True)
def _scratch_test():
    yield
    _leave_sandbox()


@pytest.fixture
def sandbox(tmp_path):
    """A git repository whose project is `shop`, with vectors off."""
    return Sandbox(tmp_path / "shop").use()


@pytest.fixture
def fake_model(monkeypatch):
    monkeypatch.setattr(provider, "load_embedder", lambda model, backend: WordEmbedder(model))


@pytest.fixture
def hybrid(sandbox, fake_model):
    """The workspace with vectors on, from the small embedder."""
    return _with_model(sandbox)


@pytest.fixture
def real_model(sandbox):
    """The workspace with the real default model, which is downloaded once."""
    return _with_model(sandbox)


def _with_model(sandbox):
    sandbox.restart(USE_VECTOR_SEARCH="true")
    models = sandbox.workspace.models
    assert models.get(wait_for_download=True), models.notice
    return sandbox


class _Resident:
    @property
    def address(self):
        return Address()

    def status(self):
        return control.status(self.address)

    def log(self):
        return Path(self.address.log).read_text(encoding="utf-8")

    def wait_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, self.log()
            time.sleep(0.05)


@pytest.fixture
def resident(tmp_path, monkeypatch):
    """Lets the test's processes start a resident of their own, and ends it afterwards."""
    monkeypatch.setenv("AIMEMORY_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("AIMEMORY_RESIDENT", "1")
    yield _Resident()
    for address in Address.all():
        control.stop(address)
