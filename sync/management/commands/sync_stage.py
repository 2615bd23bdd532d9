from typing import Any

from memories.management.base import MemoryCommand
from sync.files.folder import ExportFolder, shown
from sync.management.presenting import counted
from sync.operations import outgoing


class Command(MemoryCommand):
    help = "For git's pre-commit hook: export what is new, and stage it. It always exits 0."
    door = "sync"
    reports = False

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            self._stage()
        except Exception as error:  # Nothing may fail a commit.
            self.warn(f"aimemory: this commit carries no new memories. {error}")

    def _stage(self) -> None:
        workspace, config = self.workspace, self.workspace.config
        # Reviewers do not look for new text in a merge, or in a commit that is being replayed.
        if not config.auto_sync or workspace.refs.operation_under_way():
            return
        workspace.catch_up()
        exported = outgoing.stage(workspace, self.actor, ExportFolder(config, config.project))
        if exported.file:
            changes = counted(len(exported.records), "change")
            self.say(f"aimemory: {changes} to memories, in {shown(config, exported.file.path)}")
