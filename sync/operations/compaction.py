"""When a new baseline is worth making, and which journals it makes needless."""

from typing import Final

from memories.errors import InvalidInput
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


def journals(folder: ExportFolder) -> list[tuple[File, str]]:
    """Each with the reason to keep it, if there is one. A baseline's word is checked."""
    chain = folder.chain()
    shared = Shared(chain.baseline.document.records if chain.baseline else [])
    active = {file.path: file for file in chain.journals}

    def reason(file: File) -> str:
        if file.path in active:
            return "active"
        if file.document.manual or is_manual(file.path):
            return "manual"
        is_held = all(shared.holds(record.revision) for record in file.document.records)
        return "" if is_held else "the baseline lacks some of its events"

    files = (active.get(path) or folder.read(path) for path in folder.journals())
    return [(file, reason(file)) for file in files]


def clean_up(workspace: Workspace, actor: Actor, folder: ExportFolder) -> list[tuple[File, str]]:
    """Delete the journals that have no reason to be kept. Returns what `journals` found."""
    if side := workspace.side_branch():
        raise InvalidInput(
            f"Clean up on {workspace.served.default_branch.now().name}, not on {side}: two "
            "branches that delete the same journal can conflict when they merge. "
            "Nothing was deleted."
        )
    with runs.sync_lock(workspace):
        found = journals(folder)
        if needless := [file for file, reason in found if not reason]:
            for file in needless:
                file.path.unlink(missing_ok=True)
            runs.record(workspace, actor, "cleanup", needless)
    return found
