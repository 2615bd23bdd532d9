"""What the sync commands share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from django.core.management.base import CommandParser

from memories.management.base import MemoryCommand, add_project_argument, project_option
from memories.runtime.workspace import Workspace
from sync.files import inspection
from sync.files.folder import ExportFolder
from sync.management import presenting
from sync.management.presenting import counted
from sync.operations import importing, resolving, runs
from sync.operations.exporting import Exported
from sync.operations.importing import Incoming, Plan
from sync.reports import pending_imports


class SyncCommand(MemoryCommand, ABC):
    door = "sync"

    def add_arguments(self, parser: CommandParser) -> None:
        add_project_argument(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        self.run(
            ExportFolder(self.workspace.config, project_option(self.workspace, options)), options
        )

    @abstractmethod
    def run(self, folder: ExportFolder, options: dict[str, Any]) -> None: ...

    def report_export(self, exported: Exported) -> None:
        self.report(
            presenting.export_json(self.workspace, exported),
            presenting.export_text(self.workspace, exported),
        )

    def apply(self, plan: Plan) -> Plan:
        with self.progress("Importing") as progress:
            return importing.apply(self.workspace, self.actor, plan, progress)

    def finish(self, plan: Plan, *, applied: bool, exported: Exported | None = None) -> None:
        """Embed what was imported, report, and exit 3 if an applied import leaves conflicts."""
        notices = list(plan.notices)
        if applied:
            with self.progress("Embedding") as progress:
                notices += importing.embed(self.workspace, progress)
        notices += _what_else_is_shared(self.workspace, plan)
        still_open = len(
            resolving.open_conflicts(self.workspace, self.actor, plan.incoming.folder.project)
        )
        data = presenting.plan_json(self.workspace, plan, applied) | {"openConflicts": still_open}
        blocks = [presenting.plan_text(self.workspace, plan, applied)]
        if exported:
            data["export"] = presenting.export_json(self.workspace, exported)
            blocks.append(presenting.export_text(self.workspace, exported))
        if still_open:
            notices.append(f"{counted(still_open, 'conflict is', 'conflicts are')} open.")
        unwritten = exported and exported.records and not exported.file
        if not applied and (unwritten or any(item.writes for item in plan.items)):
            notices.append(f"This is only a plan. {self.how_to_apply}")
        self.report(data | {"notices": notices}, "\n\n".join(blocks + notices))
        if applied and still_open:
            self.exit_with_findings()

    how_to_apply = "Add --apply to carry it out."


def _what_else_is_shared(workspace: Workspace, plan: Plan) -> list[str]:
    project = plan.incoming.folder.project
    if left := importing.changes_left_out(workspace, plan):
        changes, command = (
            counted(left, "more change"),
            pending_imports.sync_command(workspace, project),
        )
        return [f"This checkout's other files hold {changes}: see `{command}`."]
    if not plan.incoming.files and (
        others := [p for p in inspection.projects(workspace.config) if p != project]
    ):
        return [f"The project is `{project}`. To import {', '.join(others)}, use --project."]
    return []


def add_apply_argument(parser: CommandParser) -> None:
    parser.add_argument("--apply", action="store_true", help="Do it. Without this, only plan.")


class ImportCommand(SyncCommand):
    latest_help: str
    latest: Callable[[ExportFolder], Incoming]

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument("--latest", action="store_true", help=self.latest_help)
        source.add_argument("--file", metavar="F", help="This file alone.")
        add_apply_argument(parser)

    def run(self, folder: ExportFolder, options: dict[str, Any]) -> None:
        named = options["file"]
        incoming = (
            self.latest(folder)
            if named is None
            else importing.one_file(self.workspace, folder, named)
        )
        if not options["apply"]:
            self.finish(importing.plan(self.workspace, incoming), applied=False)
            return
        with runs.sync_lock(self.workspace):
            done = self.apply(importing.plan(self.workspace, incoming))
        self.finish(done, applied=True)
