"""From a laptop's SQLite and folder to PostgreSQL and S3, and back. `.ci/services` starts both."""

import os

import pytest

from tests.faults import stores
from tests.sandbox import Sandbox
from tests.team.servers import shared_storage


@pytest.fixture
def team_server(tmp_path):
    if "AIMEMORY_TEST_DATABASE_URL" not in os.environ:
        pytest.skip('It needs PostgreSQL and S3: eval "$(.ci/services start)"')
    with shared_storage(os.environ) as settings:
        yield Sandbox(tmp_path / "server", **settings)


def test_everything_moves_to_a_team_server_and_back(sandbox, team_server, tmp_path):
    stores.fill(sandbox)
    sandbox.command("backup", tmp_path / "laptop.zip")

    for command in [
        "restore ../laptop.zip",
        "restore ../laptop.zip --force",
        "backup ../server.zip",
    ]:
        done = team_server.run(*command.split())
        assert (done.status, done.err) == (0, "")  # An audit entry that fails only warns.

    back = Sandbox(tmp_path / "back")
    assert back.command("restore", tmp_path / "server.zip").status == 0
    assert stores.everything(back) == stores.everything(sandbox)
