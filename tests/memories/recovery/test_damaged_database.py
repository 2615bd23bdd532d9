import sqlite3
from contextlib import closing

import pytest
from django.contrib.auth.models import Group

from memories.models import MemoryRecord
from tests.faults import stores


@pytest.fixture
def database(sandbox):
    stores.fill(sandbox)
    return sandbox.config.local_folder / "db.sqlite3"


def overwrite_first_page_of(database, name):
    with closing(sqlite3.connect(database)) as connection:
        [(page,)] = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", [name])
        [(size,)] = connection.execute("PRAGMA page_size")
    with database.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)


def test_a_deleted_database_comes_back_with_the_next_write(sandbox, database):
    before = stores.histories(sandbox)
    database.unlink()  # Under this process, which has it open.

    sandbox.save("After")

    assert stores.histories(sandbox).items() >= before.items()
    assert MemoryRecord.objects.count() == len(before) + 1
    assert sandbox.command("doctor").status == 0


def test_doctor_tells_of_a_deleted_database_and_rebuilds_it_only_when_asked(sandbox, database):
    sandbox.restart()
    database.unlink()

    found = stores.problems(sandbox.command("doctor", "--json"))

    assert "only a backup has its users and tokens" in found["mirror"]["fix"]
    assert not database.exists()
    assert sandbox.command("doctor", "--repair").status == 0
    assert MemoryRecord.objects.count() == 5


def test_memories_outlive_a_ruined_database_and_the_repair_names_what_does_not(sandbox, database):
    sandbox.restart()
    database.write_bytes(b"ruined" * 1000)

    answer = sandbox.tool("guardar_en_memoria", title="Later", content="Text", type="config")
    assert "doctor --repair" in answer
    assert "Valkey" in sandbox.tool("buscar_en_memoria", query="valkey")
    assert list(stores.problems(sandbox.command("doctor", "--json"))) == ["database"]
    repaired = sandbox.command("doctor", "--repair")

    assert repaired.status == 0
    [losses] = [line for line in repaired.out.splitlines() if "Lost" in line]
    assert "users" in losses
    assert "audit trail" in losses
    assert stores.quarantined(sandbox)["db.sqlite3"] == b"ruined" * 1000
    assert MemoryRecord.objects.count() == 6
    assert Group.objects.filter(name="reviewers").exists()
    assert len(stores.audit_trail(sandbox)) == 9  # One for each revision.


def test_users_and_audit_trail_are_carried_over_from_a_partly_damaged_database(sandbox, database):
    before = stores.everything(sandbox)
    sandbox.restart()
    overwrite_first_page_of(database, "memories_memoryrecord")

    repaired = sandbox.command("doctor", "--repair")

    assert (repaired.status, "were all copied" in repaired.out) == (0, True)
    assert stores.everything(sandbox) == before
