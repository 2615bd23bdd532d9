"""Each test gets a copy of a team that was set up once, which is much quicker than cloning."""

import shutil

import pytest
from django.db import connection

from memories import runtime
from tests.sync.team import Clone, Team

SETTINGS = 'project = "shop"\nrequires = "2.0"\n\n[sync]\nauto = true\n'


@pytest.fixture(scope="session")
def _originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("teams")
    team = Team.found(folder / "at work")
    ana, ben = team.clone("ana"), team.clone("ben")
    shutil.copytree(team.folder, folder / "new")
    memory = ana.save("Use JWT", "First text.")
    ana.share()
    ben.share()
    runtime.close_all()
    connection.close()
    return folder, memory


@pytest.fixture
def team(request, _originals, tmp_path):
    original = _originals[0] / ("at work" if "shared" in request.fixturenames else "new")
    return Team(shutil.copytree(original, tmp_path / "team"))


@pytest.fixture
def ana(team):
    return Clone(team.folder / "ana")


@pytest.fixture
def ben(team):
    return Clone(team.folder / "ben")


@pytest.fixture
def shared(team, _originals):
    """A memory that Ana and Ben both have, in a baseline that both have."""
    return _originals[1]


@pytest.fixture
def automatic(team, ana, ben):
    """The team, with automatic sharing switched on."""
    ana.write(".aimemory.toml", SETTINGS)
    ana.push()
    ben.pull()
    return team


@pytest.fixture
def rule(automatic, ana, ben):
    """An approved memory whose file is on the default branch of both."""
    memory = ana.save("Tokens expire", "Tokens last 15 minutes.", type="convention")
    ana.review(memory, "approved")
    ana.push()
    ben.pull()
    return memory
