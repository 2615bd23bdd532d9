"""A store on a file system with no hard links."""

import errno
import os

import pytest

from memories.errors import Unavailable
from memories.store.connection import explained

# What LanceDB says on exFAT under Linux.
REFUSAL = (
    "Generic LocalFileSystem error: Unable to rename file: Operation not permitted (os error 1)"
)


def failure_to_write(sandbox):
    with pytest.raises(Unavailable) as raised, explained(sandbox.config, "written"):
        raise RuntimeError(REFUSAL)
    return str(raised.value)


def test_the_cause_is_named_only_where_a_link_really_fails(sandbox, monkeypatch):
    def refuse(source, destination):
        raise OSError(errno.EPERM, "Operation not permitted")

    before = set(sandbox.config.local_folder.iterdir())
    assert "hard links" not in failure_to_write(sandbox)
    monkeypatch.setattr(os, "link", refuse)
    message = failure_to_write(sandbox)
    assert "no hard links" in message
    assert "LANCEDB_STORAGE_PATH" in message
    assert set(sandbox.config.local_folder.iterdir()) == before
    doctor = sandbox.command("doctor")
    assert (doctor.status, "no hard links" in doctor.out) == (3, True)
