from typing import Any

from django.core.management.base import CommandParser

from memories.management import terminal
from memories.management.base import MemoryCommand, add_project_argument, project_option
from memories.read import shapes, usage
from memories.read.search import Hit, Results, search
from memories.runtime.view import View
from memories.types import TYPES


class Command(MemoryCommand):
    has_scope = True
    help = "Search the memory, as an assistant would."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("query", nargs="+", metavar="QUERY")
        parser.add_argument("--type", help=f"One of: {', '.join(TYPES)}.")
        add_project_argument(parser)
        parser.add_argument("--all-projects", action="store_true", help="Search every project.")
        parser.add_argument("--limit", type=int, default=5)
        parser.add_argument("--offset", type=int, default=0)

    def handle(self, *args: Any, **options: Any) -> None:
        view = self.workspace if options["scope"] else self.resolve()
        query = " ".join(options["query"])
        project = None if options["all_projects"] else project_option(self.workspace, options)
        wanted = {"memory_type": options["type"], "limit": options["limit"], "deleted": True}

        def found(*, use_model: bool) -> Results:
            paging = {"offset": options["offset"], "use_model": use_model}
            return search(view, self.actor, query, project=project, **wanted, **paging)

        models = self.workspace.models
        ready = not models.enabled or bool(models.ready())
        results = found(use_model=ready)
        if not (ready or results.exact):  # A name needs no model.
            with self.progress("Loading the model"):
                models.get(wait_for_download=True)
            results = found(use_model=True)
        blocks = [_block(view, hit) for hit in results.hits]
        if not blocks:
            where = f" in project {project}. Try --all-projects" if project else ""
            blocks.append(f"Nothing relevant{where}.")
        if results.more:
            blocks.append(f"More with --offset {options['offset'] + len(results.hits)}.")
        data = {
            "items": [shapes.hit(view, hit) for hit in results.hits],
            "count": len(results.hits),
            "more": results.more,
            "mode": "fileName" if results.exact else results.mode,
            "notice": results.notice,
        }
        text = "\n\n".join(filter(None, [results.notice, *blocks]))
        self.report(data, text)
        usage.record_search(
            self.workspace,
            self.actor,
            query,
            results,
            text,
            project=project,
            offset=options["offset"],
        )


def _block(view: View, hit: Hit) -> str:
    score = f"score {hit.score:.2f}" + (" (weak)" if hit.weak else "")
    lines = [terminal.heading(view, hit.memory, "for this file" if hit.for_file else score)]
    if hit.may_contradict:
        lines.append(f"    It may contradict the approved {hit.may_contradict.file_name}.")
    if files := [*(anchor.entry for anchor in hit.memory.head.files), *hit.memory.head.applies_to]:
        lines.append(f"    files: {', '.join(files)}")
    return "\n".join([*lines, terminal.indented(hit.section)])
