"""Automatic sharing, inwards: importing what has reached the default branch.

The files are read from git's commits, never from the working tree, so checking out a stranger's
branch changes nothing.
"""

import json
from collections import Counter
from contextlib import suppress
from pathlib import Path

from memories.runtime.workspace import Workspace
from memories.store import rows
from memories.store.rows import Cursor
from sync.files.committed import files_of
from sync.files.folder import ExportFolder, folder_name, records_in
from sync.merge.import_plan import SKIP
from sync.operations import importing, runs, unmerged
from sync.operations.importing import Incoming
from sync.operations.loading import default_folders

_PATIENCE_SECONDS = 3  # A read waits no longer for another sync.


def import_default_branch(workspace: Workspace, project: str) -> Counter[str]:
    """Returns how many memories each action changed."""
    folders = default_folders(workspace, project)
    contents = {blob for folder in folders for blob in folder.contents}
    if not contents or contents <= _imported(workspace, project):
        return Counter()
    with runs.sync_lock(workspace, _PATIENCE_SECONDS):
        folder, files = ExportFolder(workspace.config, project), files_of(folders)
        unmerged.follow_files(workspace, records_in(files))
        incoming = Incoming(folder, files, None, of_default_branch=True)
        plan = importing.plan(workspace, incoming)
        if any(item.writes for item in plan.items):
            actor = workspace.local_actor("sync")
            plan = importing.apply(workspace, actor, plan, lambda done, total: None)
        note = {"files": sorted(contents), "cursor": workspace.store.read(lambda t: t.cursor)}
        _note_path(workspace, project).write_text(json.dumps(note), encoding="utf-8")
    return Counter(item.action for item in plan.items if item.writes and item.action != SKIP)


def _note_path(workspace: Workspace, project: str) -> Path:
    return workspace.config.local_folder / f"arrived-{folder_name(project)}.json"


def _imported(workspace: Workspace, project: str) -> set[str]:
    """The files that were imported, provided that the store has lost no row since."""
    with suppress(OSError, ValueError, TypeError, KeyError):
        note = json.loads(_note_path(workspace, project).read_bytes())
        since = Cursor(*note["cursor"])
        if not workspace.store.read(lambda table: table.changes(since, rows.MEMORY).reset):
            return set(note["files"])
    return set()
