import argparse
import datetime as dt
from typing import Any, get_args

from django.core.management.base import CommandError, CommandParser

from aimemory_site.client.waking import wake
from mcp_bridge.editors.sharing import record_learning
from memories.learning import learner
from memories.learning.bookmarks import DEFAULT_COMMITS, Options
from memories.management import learning
from memories.management.base import MemoryCommand
from memories.markdown.dates import DateOrder
from memories.runtime import vectors

_CHARACTERS_EMBEDDED_HERE = 200_000  # About ten seconds.


class Command(MemoryCommand):
    help = "Learn what the repository knows: its rules, decision records and git history."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--apply", action="store_true", help="Write. Default: show the plan.")
        parser.add_argument(
            "--since", type=_date, metavar="YYYY-MM-DD", help="Read no commit older than this."
        )
        parser.add_argument(
            "--max-commits",
            type=_count,
            default=DEFAULT_COMMITS,
            metavar="N",
            help="Read the newest N commits; 0 reads none. Default: %(default)s.",
        )
        parser.add_argument(
            "--date-order", choices=get_args(DateOrder), help="How to read a date like 03/04/2026."
        )
        parser.add_argument(
            "--forget",
            action="store_true",
            help="Take out what was learned and nobody has touched, and stop keeping up.",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        apply, forgets = options["apply"], options["forget"]
        chosen = Options(*(options[name] for name in Options._fields))
        # First, so that a server which is learning stops before anything is forgotten.
        root = self.workspace.config.workspace
        recorded = record_learning(root, None if forgets else chosen) if apply else ""
        with self.progress("Forgetting" if forgets else "Learning") as progress:
            if forgets:
                report = learner.forget(self.workspace, apply=apply, progress=progress)
            else:
                report = learner.learn(self.workspace, chosen, apply=apply, progress=progress)
        count = learning.changes(report)
        text = "\n".join(
            (*learning.lines(report), _closing(count, apply, forgets), recorded)
        ).rstrip()
        self.report(learning.as_json(report, items=self.as_json), text)
        self.stdout.flush()
        if apply and count and not forgets:
            self._see_to_vectors()
        if failed := [item.source for _, item in report.items if item.action == "error"]:
            more = f" and {len(failed) - 3} more" if len(failed) > 3 else ""
            raise CommandError(f"Not read, for the reasons above: {', '.join(failed[:3])}{more}.")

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
            return
        with self.progress("Embedding (Ctrl+C is safe: the server finishes it)") as progress:
            if notice := vectors.fill_vectors(workspace, progress):
                self.warn(f"Learned without vectors for now; text search finds it all. {notice}")


def _closing(count: int, applied: bool, forgets: bool) -> str:
    if not applied:
        nothing = f"There is nothing {'to forget' if forgets else 'new to learn'}."
        return "Nothing was written. Run it again with --apply." if count else nothing
    if forgets:
        return f"Done: {count:,} forgotten. Nothing more is learned until you run `learn --apply`."
    return f"Done: {count:,} changed. New commits and changed files will be followed from now on."


def _date(text: str) -> dt.date:
    try:
        return dt.date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError("write it as YYYY-MM-DD, such as 2025-01-31") from None


def _count(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise argparse.ArgumentTypeError("write a whole number, such as 5000")
    return int(text)
