"""How globs and pins travel and merge."""

import pytest

from tests.sync.team import Team


@pytest.fixture
def pair(tmp_path):
    team = Team.found(tmp_path)
    ana, ben = team.clone("ana"), team.clone("ben")
    memory = ana.save("Rule", "First.")
    ana.share()
    ben.share()
    return ana, ben, memory


def test_a_pin_merges_with_an_edit_and_survives_compaction(pair):
    ana, ben, memory = pair
    ana.ok("pin", memory.file_name)
    ben.edit(memory, "Second.")
    ben.sync()
    ana.share()
    ben.share()
    ben.ok("sync_compact")
    ben.push()
    ana.share()
    eva = Team(ana.root.parent).clone("eva")
    eva.sync()
    for clone in (ana, ben, eva):
        held = clone.get(memory.file_name)
        assert (held.pinned, held.head.content, held.conflicting) == (True, "Second.", ())

    ben.ok("pin", memory.file_name, "--off")
    ben.share()
    ana.share()
    assert not ana.get(memory.file_name).pinned


def test_two_changes_of_globs_conflict(pair):
    ana, ben, memory = pair
    ana.edit(memory, None, applies_to=["api/**"])
    ben.edit(memory, None, applies_to=["web/**"])
    ana.share()
    ben.share(status=3)
    ben.resolve(memory, "incoming")
    assert ben.head(memory).applies_to == ("api/**",)
