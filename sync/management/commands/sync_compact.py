from typing import Any

from django.core.management.base import CommandParser

from memories.runtime.workspace import Workspace
from sync.files.folder import Chain, ExportFolder, shown
from sync.management import presenting
from sync.management.base import SyncCommand
from sync.operations import compaction, exporting, runs


class Command(SyncCommand):
    help = "Fold the active chain of journals into a new baseline. Deletes nothing."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--dry-run", action="store_true", help="Only report.")

    def run(self, folder: ExportFolder, options: dict[str, Any]) -> None:
        if options["dry_run"]:
            self.report(*_state(self.workspace, folder.chain()))
            return
        with runs.sync_lock(self.workspace):
            chain = folder.chain()
            exported = exporting.snapshot(self.workspace, self.actor, folder, chain, "compact")
        data, text = _state(self.workspace, chain)
        blocks = [text, presenting.export_text(self.workspace, exported)]
        if chain.journals:
            blocks.append("`aimemory sync_cleanup` deletes the journals that it covers.")
        self.report(
            data | {"export": presenting.export_json(self.workspace, exported)}, "\n\n".join(blocks)
        )


def _state(workspace: Workspace, chain: Chain) -> tuple[dict[str, Any], str]:
    baseline = shown(workspace.config, chain.baseline.path) if chain.baseline else None
    events, advised = compaction.events(chain), compaction.is_advised(chain)
    data = {
        "baseline": baseline,
        "journals": len(chain.journals),
        "otherBaselines": len(chain.snapshots),
        "events": events,
        "thresholds": {"journals": compaction.MOST_JOURNALS, "events": compaction.MOST_EVENTS},
        "advised": advised,
    }
    lines = [f"Baseline: {baseline or 'none'}", f"Journals: {len(chain.journals):,}"]
    if chain.snapshots:
        lines.append(f"Baselines of other branches: {len(chain.snapshots):,}")
    lines.append(f"Events: {events:,}")
    lines.append(
        f"Compacting is {'advised' if advised else 'not needed yet'}: the thresholds are "
        f"{compaction.MOST_JOURNALS} journals or {compaction.MOST_EVENTS} events."
    )
    return data, "\n".join(lines)
