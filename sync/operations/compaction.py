"""When a new baseline is worth making, and which journals it makes needless."""

from dataclasses import dataclass
from typing import Final

from memories.runtime.workspace import Workspace
from memories.types import Actor
from sync.files.folder import Chain, ExportFolder, File, is_manual, records_in
from sync.merge.export_plan import Shared
from sync.operations import runs

MOST_JOURNALS: Final = 50
MOST_EVENTS: Final = 500


def events(chain: Chain) -> int:
    return len(records_in(chain.active))


def is_advised(chain: Chain) -> bool:
    return len(chain.active) >= MOST_JOURNALS or events(chain) >= MOST_EVENTS


@dataclass(frozen=True)
class Cleanup:
    needless: list[File]
    kept: list[tuple[File, str]]  # Each with the reason.


def plan_cleanup(folder: ExportFolder, chain: Chain) -> Cleanup:
    """The baseline's word that it covers a journal is checked, event by event."""
    shared = Shared(chain.baseline.document.records if chain.baseline else [])
    active = {file.path: file for file in chain.journals}
    cleanup = Cleanup([], [])
    for path in folder.journals():
        file = active.get(path) or folder.read(path)
        if path in active:
            cleanup.kept.append((file, "active"))
        elif file.document.manual or is_manual(path):
            cleanup.kept.append((file, "manual"))
        elif all(shared.holds(record.revision) for record in file.document.records):
            cleanup.needless.append(file)
        else:
            cleanup.kept.append((file, "the baseline lacks some of its events"))
    return cleanup


def clean_up(
    workspace: Workspace, actor: Actor, folder: ExportFolder, chain: Chain, cleanup: Cleanup
) -> None:
    for file in cleanup.needless:
        file.path.unlink(missing_ok=True)
    if cleanup.needless:
        runs.record(workspace, actor, "cleanup", folder, chain, cleanup.needless)
