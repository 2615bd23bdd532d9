from typing import Any

from django.core.management.base import CommandParser

from memories import runtime
from memories.management import terminal
from memories.management.base import MemoryCommand, add_project_argument, project_option
from memories.read import shapes
from memories.read.search import Hit, Results, named_exactly, search
from memories.types import TYPES


class Command(MemoryCommand):
    help = "Search the memory, as an assistant would."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("query", nargs="+", metavar="QUERY")
        parser.add_argument("--type", help=f"One of: {', '.join(TYPES)}.")
        add_project_argument(parser)
        parser.add_argument("--all-projects", action="store_true", help="Search every project.")
        parser.add_argument("--limit", type=int, default=5)
        parser.add_argument("--offset", type=int, default=0)

    def handle(self, *args: Any, **options: Any) -> None:
        query = " ".join(options["query"])
        project = None if options["all_projects"] else project_option(options)
        if named := named_exactly(self.actor, query, project):
            results = Results([Hit(named, 1.0, named.head.content)], False, "fileName")
        else:
            with self.progress("Loading the model"):
                runtime.current().models.get(wait_for_download=True)
            results = search(
                self.actor,
                query,
                project=project,
                memory_type=options["type"],
                limit=options["limit"],
                offset=options["offset"],
            )
        blocks = [_block(hit) for hit in results.hits]
        if not blocks:
            where = f" in project {project}. Try --all-projects" if project else ""
            blocks.append(f"Nothing relevant{where}.")
        if results.more:
            blocks.append(f"More with --offset {options['offset'] + len(results.hits)}.")
        data = {
            "items": [shapes.hit(hit) for hit in results.hits],
            "count": len(results.hits),
            "more": results.more,
            "mode": results.mode,
            "notice": results.notice,
        }
        self.report(data, "\n\n".join(filter(None, [results.notice, *blocks])))


def _block(hit: Hit) -> str:
    score = f"score {hit.score:.2f}" + " (weak)" * hit.weak
    return f"{terminal.heading(hit.memory, score)}\n{terminal.indented(hit.section)}"
