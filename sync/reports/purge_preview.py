"""What purging a project would cost."""

from dataclasses import dataclass

from memories.runtime.workspace import Workspace
from memories.types import Actor
from memories.write import erase
from sync.files.folder import ExportFolder
from sync.merge.export_plan import Shared


@dataclass(frozen=True)
class PurgePreview:
    memories: int
    exported: int  # Those whose present state is in this checkout's files.

    @property
    def only_here(self) -> int:
        return self.memories - self.exported


def preview(workspace: Workspace, actor: Actor, project: str) -> PurgePreview:
    records = erase.purgeable(workspace, actor, project)
    memories = [m for m in records if not (m.merged_into or m.head.erased)]
    shared = Shared(ExportFolder(workspace.config, project).chain().records)
    return PurgePreview(len(memories), sum(m.curated and shared.holds(m.head) for m in memories))
