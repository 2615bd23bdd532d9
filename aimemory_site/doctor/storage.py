"""Checks of the store, the SQL database and the mirror between them. They change nothing."""

import os
import shutil
import tempfile
from contextlib import nullcontext

from django.db.migrations.executor import MigrationExecutor

from aimemory_site.doctor.findings import NOTE, OK, PROBLEM, REPAIR, Finding
from memories.models import MemoryRecord
from memories.read import projects
from memories.runtime.workspace import Workspace
from memories.serving import stores
from memories.sql import mirror
from memories.store import hard_links

_LOW_SPACE_BYTES = 200 << 20  # A compaction or a repair needs room for a second copy.


def check_folder(workspace: Workspace) -> list[Finding]:
    folder = workspace.config.local_folder
    if not folder.exists():
        return [Finding(OK, f"{folder} will be made by the first save.")]
    try:
        with (
            workspace.store.write_lock.held(),
            tempfile.TemporaryFile(dir=folder, buffering=0) as probe,
        ):
            probe.write(b"probe")
            os.fsync(probe.fileno())
    except OSError as error:
        message = f"{folder} cannot be written ({error.strerror})."
        return [Finding(PROBLEM, message, "Free some disk space, or correct its permissions.")]
    if not workspace.config.on_s3 and hard_links.are_unsupported(folder):
        message = f"{folder} cannot hold a store. {hard_links.PROBLEM}"
        return [Finding(PROBLEM, message, hard_links.ADVICE)]
    free = shutil.disk_usage(folder).free
    if free < _LOW_SPACE_BYTES:
        return [Finding(NOTE, f"Only {free >> 20} MB are free at {folder}.", "Free some space.")]
    return [Finding(OK, f"{folder} can be written, and its write lock is free.")]


def check_store(workspace: Workspace) -> list[Finding]:
    # It loads LanceDB, which an earlier check vouches for.
    from memories.recovery import damaged_store

    found = damaged_store.damage(workspace.store)
    if found and workspace.config.on_s3:
        fix = "Check LANCEDB_STORAGE_PATH, or name a new prefix there and `restore` a backup."
        return [Finding(PROBLEM, found, fix)]
    if found:
        fix = f"{REPAIR}. It deletes nothing, keeps all that is readable and names what was lost."
        return [
            Finding(PROBLEM, found, fix, lambda progress: damaged_store.repair(workspace.store))
        ]
    with workspace.store.catalog() as catalog:
        count = sum(memory.exists for memory in catalog.records())
    return [
        Finding(OK, f"Every row at {workspace.config.store_uri} is readable. Memories: {count}.")
    ]


def check_project(workspace: Workspace) -> list[Finding]:
    findings = [
        Finding(
            PROBLEM if notice.code == "project_changed" else NOTE, notice.problem, notice.advice
        )
        for notice in projects.split_notices(workspace, workspace.local_actor())
    ]
    return findings or [Finding(OK, "No memories are under an older or misspelt name for it.")]


def check_other_stores(workspace: Workspace) -> list[Finding]:
    _, left_out = stores.with_others(workspace, workspace.local_actor())
    findings = [Finding(NOTE, notice.problem, notice.advice) for notice in left_out]
    return findings or [Finding(OK, "Your own memory and the includes, if any, can be read.")]


def check_database(workspace: Workspace) -> list[Finding]:
    from memories.recovery import damaged_database

    if found := damaged_database.damage(workspace.store):
        fix = f"{REPAIR}. It moves the file aside and copies what is readable to a new one."
        return [
            Finding(PROBLEM, found, fix, lambda progress: damaged_database.repair(workspace.store))
        ]
    path = workspace.database.sqlite_path
    if _is_migrated(workspace):
        return [
            Finding(
                OK,
                f"{path} is sound."
                if path
                else f"{workspace.database.connection.display_name} answers.",
            )
        ]
    return [Finding(OK, "The SQL database will be made, or brought up to date, on first use.")]


def check_mirror(workspace: Workspace) -> list[Finding]:
    migrated = _is_migrated(workspace)
    # Under the lock, or a write between the two reads would look like a difference.
    with workspace.store.write_lock.held() if migrated else nullcontext():
        with workspace.store.catalog() as catalog:
            memories = [memory for memory in catalog.records() if not memory.merged_into]
        with workspace.database.selected():
            mirrored = set(MemoryRecord.objects.values_list()) if migrated else set()
    fields = MemoryRecord._meta.concrete_fields
    expected = {
        tuple(getattr(record, field.attname) for field in fields)
        for record in map(mirror.record_of, memories)
    }
    if differing := {values[0] for values in expected ^ mirrored}:
        message = f"The SQL mirror differs from the store. Memories affected: {len(differing)}."
        fix = f"{REPAIR}, which rebuilds it from the store."
        if not migrated:
            message = "The SQL database is missing, or older than this version."
            fix += " If it was deleted, only a backup has its users and tokens."
        return [Finding(PROBLEM, message, fix, lambda progress: _rebuild_mirror(workspace))]
    return [Finding(OK, "The SQL mirror equals the store.")]


def _rebuild_mirror(workspace: Workspace) -> list[str]:
    workspace.store.mirror.rebuild()
    return ["Rebuilt the SQL mirror from the store."]


def _is_migrated(workspace: Workspace) -> bool:
    path = workspace.database.sqlite_path
    if path and not path.exists():
        return False
    with workspace.database.selected():
        executor = MigrationExecutor(workspace.database.connection)
        return not executor.migration_plan(executor.loader.graph.leaf_nodes())
