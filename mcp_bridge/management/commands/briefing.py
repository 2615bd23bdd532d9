from contextlib import suppress
from dataclasses import replace
from typing import Any

from mcp_bridge.editors.clients import CLIENTS
from mcp_bridge.hooks.events import PLAIN_TEXT, Event
from mcp_bridge.management.commands import hook
from mcp_bridge.tools.session import briefing
from memories.errors import AIMemoryError
from memories.management.base import PROJECT, Argument
from memories.read.briefing import DEFAULT_LIMIT, Asked

_HOOK = "Answer as `hook start --client CLIENT` does, or in plain text with no client."


class Command(hook.Command):
    help = "Print the briefing that opens a session, as mem_bootstrap gives it."
    reports = True
    arguments = (
        Argument("query", "What the session is about.", nargs="*", metavar="QUERY"),
        PROJECT,
        Argument("--limit", "Memories a section.", type=int, default=DEFAULT_LIMIT),
        Argument("--hook", _HOOK, nargs="?", const=PLAIN_TEXT, metavar="CLIENT"),
    )

    def handle(self, **options: Any) -> None:
        project, named = options["project"], options["hook"]
        if named is None:
            query, project = " ".join(options["query"]) or None, self.project(project)
            text = briefing(self.workspace, self.actor, Asked(query, project, options["limit"]))
            self.report({"project": project, "text": text}, text)
            return
        if project:
            with suppress(AIMemoryError):  # The hook explains bad settings.
                config = replace(self.workspace.config, named_project=self.project(project))
                self.workspace = self.workspace.host.workspace(config)
        client = named if named in CLIENTS else PLAIN_TEXT
        self.answer("start", client, Event(client, {}))
