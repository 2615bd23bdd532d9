import argparse
import datetime as dt
from typing import Any

from django.core.management.base import CommandError

from aimemory_site.client import wake
from mcp_bridge.editors.repository import record_learning
from memories.learning import learner
from memories.learning.bookmarks import DEFAULT_COMMITS, Options
from memories.management.base import APPLY, DATE_ORDER, Argument, MemoryCommand, flag, some
from memories.management.importing import learned_json, learned_lines

_CHARACTERS_EMBEDDED_HERE = 200_000  # About ten seconds.
_MAX_COMMITS = "Read the newest N commits; 0 reads none. Default: %(default)s."


def _date(text: str) -> dt.date:
    try:
        return dt.date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError("write it as YYYY-MM-DD, such as 2025-01-31") from None


def _count(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise argparse.ArgumentTypeError("write a whole number, such as 5000")
    return int(text)


class Command(MemoryCommand):
    help = "Learn what the repository knows: its rules, decision records and git history."
    arguments = (
        APPLY,
        Argument("--since", "Read no commit older than this.", type=_date, metavar="YYYY-MM-DD"),
        Argument("--max-commits", _MAX_COMMITS, type=_count, default=DEFAULT_COMMITS, metavar="N"),
        DATE_ORDER,
        flag("--forget", "Take out what was learned and nobody has touched, and stop keeping up."),
    )

    def handle(self, apply: bool, forget: bool, **options: Any) -> None:
        chosen = Options(*(options[name] for name in Options._fields))
        # First, so that a server which is learning stops before anything is forgotten.
        root = self.workspace.config.workspace
        recorded = record_learning(root, None if forget else chosen) if apply else ""
        with self.progress("Forgetting" if forget else "Learning") as progress:
            if forget:
                report = learner.forget(self.workspace, apply=apply, progress=progress)
            else:
                report = learner.learn(self.workspace, chosen, apply=apply, progress=progress)
        count = len(report.changed)
        lines = (*learned_lines(report), _closing(count, apply, forget), recorded)
        self.report(learned_json(report, items=self.as_json), *filter(None, lines))
        self.stdout.flush()
        if apply and count and not forget:
            self._see_to_vectors()
        if failed := [item.source for item in report.errors]:
            raise CommandError(f"Not read, for the reasons above: {some(failed)}.")

    def _see_to_vectors(self) -> None:
        """Text search works already. The model is never downloaded for this."""
        workspace = self.workspace
        if workspace.long_lived:  # This is the resident, which has begun already.
            return
        if not (workspace.models.enabled and workspace.models.is_downloaded()) or wake():
            return
        learned = (m.head for m in workspace.snapshot().records() if m.derived and m.exists)
        if sum(len(head.title) + len(head.content) for head in learned) > _CHARACTERS_EMBEDDED_HERE:
            self.warn("Search goes by words until a server, or `reindex`, has made the vectors.")
        else:
            self.embed("Learned")


def _closing(count: int, applied: bool, forget: bool) -> str:
    if not applied:
        nothing = f"There is nothing {'to forget' if forget else 'new to learn'}."
        return "Nothing was written. Run it again with --apply." if count else nothing
    if forget:
        return f"Done: {count:,} forgotten. Nothing more is learned until you run `learn --apply`."
    return f"Done: {count:,} changed. New commits and changed files will be followed from now on."
