from contextlib import suppress
from dataclasses import replace
from typing import Any

from mcp_bridge.editors.clients import CLIENTS
from mcp_bridge.hooks.events import Event
from mcp_bridge.hooks.replies import PLAIN_TEXT
from mcp_bridge.management.commands import hook
from mcp_bridge.tools.session import briefing
from memories.errors import AIMemoryError
from memories.management.base import (
    PROJECT,
    Argument,
)
from memories.read.briefing import DEFAULT_LIMIT, Asked


class Command(hook.Command):
    help = "Print the briefing that opens a session, as mem_bootstrap gives it."
    reports = True
    arguments = (
        Argument("query", "What the session is about.", nargs="*", metavar="QUERY"),
        PROJECT,
        Argument("--limit", "Memories a section.", type=int, default=DEFAULT_LIMIT),
        Argument(
            "--hook",
            "Answer as `hook start --client CLIENT` does, or in plain text with no client.",
            nargs="?",
            const=PLAIN_TEXT,
            metavar="CLIENT",
        ),
    )

    def handle(self, **options: Any) -> None:
        if (client := options["hook"]) is not None:
            self._as_hook(client if client in CLIENTS else PLAIN_TEXT, options["project"])
            return
        query, project = " ".join(options["query"]) or None, self.project(options["project"])
        text = briefing(self.workspace, self.actor, Asked(query, project, options["limit"]))
        self.report({"project": project, "text": text}, text)

    def _as_hook(self, client: str, project: str | None) -> None:
        if project:
            with suppress(AIMemoryError):  # The hook explains bad settings.
                config = replace(self.workspace.config, named_project=self.project(project))
                self.workspace = self.workspace.host.workspace(config)
        self.answer("start", client, Event(client, {}))
