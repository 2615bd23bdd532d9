from typing import Any

from memories.management.base import PROJECT, flag
from sync.files.folder import Chain
from sync.management import presenting
from sync.management.base import SyncCommand
from sync.operations import compaction


class Command(SyncCommand):
    help = "Fold the active chain of journals into a new baseline. Deletes nothing."
    arguments = (PROJECT, flag("--dry-run", "Only report."))

    def handle(self, project: str | None, dry_run: bool, **options: object) -> None:
        if dry_run:
            self.report(*_state(self.exports(project).chain()))
            return
        with self.exporter(self.exports(project)) as exporter:
            exported = exporter.snapshot("compact")
        data, text = _state(exporter.chain)
        blocks = [text, presenting.export_text(self.workspace, exported)]
        if exporter.chain.journals:
            blocks.append("`aimemory sync_cleanup` deletes the journals that it covers.")
        self.report(data | {"export": presenting.export_json(exported)}, "\n\n".join(blocks))


def _state(chain: Chain) -> tuple[dict[str, Any], str]:
    baseline = chain.baseline.name if chain.baseline else None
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
