from typing import Any

from django.core.management.base import CommandParser

from memories.management.base import MemoryCommand
from memories.rules import validation
from memories.write import erase
from sync.management.base import add_apply_argument
from sync.management.presenting import counted
from sync.reports import purge_preview


class Command(MemoryCommand):
    help = "Destroy one project's memories on this machine. A plan by default."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--project", required=True, help="Not this workspace's own.")
        add_apply_argument(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        project, apply = validation.project(options["project"]), options["apply"]
        cost = purge_preview.preview(self.workspace, self.actor, project)
        if apply:
            erase.purge(self.workspace, self.actor, project)
        data = {
            "project": project,
            "applied": apply,
            "memories": cost.memories,
            "exported": cost.exported,
            "onlyHere": cost.only_here,
        }
        self.report(data, _text(project, cost, apply))


def _text(project: str, cost: purge_preview.PurgePreview, applied: bool) -> str:
    if not cost.memories:
        return f"The project `{project}` has no memories here. Nothing to purge."
    memories = counted(cost.memories, "memory", "memories")
    verb = "Destroyed" if applied else "Would destroy"
    only_here = counted(cost.only_here, "exists", "exist")
    exported = counted(cost.exported, "is", "are")
    them = "it" if cost.exported == 1 else "them"
    lines = [
        f"{verb} {memories} of `{project}`, history and all.",
        f"  {only_here} nowhere else in this state: only a backup restores that.",
        f"  {exported} in this checkout's exports: an import brings {them} back.",
        "Exports are left alone, and no other machine is told to delete anything.",
    ]
    return "\n".join(lines if applied else [*lines, "This is only a plan. Add --apply to purge."])
