import pytest

from tests.compatibility import interface


@pytest.mark.parametrize("part", interface.PARTS)
def test_the_public_interface_is_as_recorded(sandbox, part):
    recorded = (interface.SNAPSHOTS / f"{part}.json").read_text(encoding="utf-8")

    assert interface.describe(part).splitlines() == recorded.splitlines(), (
        "Nothing may be renamed or dropped. If this only adds or rewords, record it: "
        "python -m tests.compatibility.record snapshots"
    )
