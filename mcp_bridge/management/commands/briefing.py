from contextlib import suppress
from dataclasses import replace
from typing import Any

from django.core.management.base import CommandParser

from mcp_bridge.editors.clients import CLIENTS
from mcp_bridge.hooks.events import Event
from mcp_bridge.hooks.replies import PLAIN_TEXT
from mcp_bridge.management.commands import hook
from mcp_bridge.tools.session import briefing
from memories.errors import AIMemoryError
from memories.management.base import add_project_argument, project_option
from memories.read.briefing import DEFAULT_LIMIT


class Command(hook.Command):
    help = "Print the briefing that opens a session, as mem_bootstrap gives it."
    reports = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("query", nargs="*", metavar="QUERY", help="What the session is about.")
        add_project_argument(parser)
        parser.add_argument("--limit", type=int, default=DEFAULT_LIMIT, help="Memories a section.")
        parser.add_argument(
            "--hook",
            nargs="?",
            const=PLAIN_TEXT,
            metavar="CLIENT",
            help="Answer as `hook start --client CLIENT` does, or in plain text with no client.",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if options["hook"] is not None:
            self._as_hook(options)
            return
        query, project = " ".join(options["query"]) or None, project_option(self.workspace, options)
        text = briefing(self.workspace, self.actor, query, project, options["limit"])
        self.report({"project": project, "text": text}, text)

    def _as_hook(self, options: dict[str, Any]) -> None:
        if options["project"]:
            with suppress(AIMemoryError):  # The hook explains bad settings.
                named = project_option(self.workspace, options)
                config = replace(self.workspace.config, named_project=named)
                self.workspace = self.workspace.host.workspace(config)
        client = options["hook"] if options["hook"] in CLIENTS else PLAIN_TEXT
        self.answer("start", client, Event(client, {}))
