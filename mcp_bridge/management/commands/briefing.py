import contextvars
import threading
from typing import Any

from django.core.management.base import CommandParser

from mcp_bridge.editors.hooks import hook_output
from mcp_bridge.editors.registration import team_server
from mcp_bridge.tools.session import briefing
from memories.management.base import MemoryCommand, add_project_argument, project_option
from memories.read.briefing import DEFAULT_LIMIT

PATIENCE_SECONDS = 8.0  # With start-up, inside the time that `init` asks clients to allow.
_INSTEAD = "AI Memory's briefing could not be loaded. Call mem_bootstrap to get it."
_REMOTE = "This repository's memory is on a team server. Call mem_bootstrap with project `{}`."


class Command(MemoryCommand):
    help = "Print the briefing that opens a session, as mem_bootstrap gives it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("query", nargs="*", metavar="QUERY", help="What the session is about.")
        add_project_argument(parser)
        parser.add_argument("--limit", type=int, default=DEFAULT_LIMIT, help="Memories a section.")
        parser.add_argument(
            "--hook",
            nargs="?",
            const="text",
            metavar="CLIENT",
            help="For a start hook: that client's output form, no model, and always exit status 0.",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if options["hook"] is None:
            text = self._text(options, use_model=True)
            self.report({"project": project_option(self.workspace, options), "text": text}, text)
        else:
            self._as_hook(options)

    def _text(self, options: dict[str, Any], *, use_model: bool) -> str:
        query = " ".join(options["query"]) or None
        return briefing(
            self.workspace,
            self.actor,
            query,
            project_option(self.workspace, options),
            options["limit"],
            use_model,
        )

    def _as_hook(self, options: dict[str, Any]) -> None:
        texts = [_INSTEAD]

        def load() -> None:
            try:
                if team_server(self.workspace.config.workspace, options["hook"]):
                    texts.append(_REMOTE.format(project_option(self.workspace, options)))
                else:
                    texts.append(self._text(options, use_model=False))
            except Exception as error:  # Nothing may keep the editor's session from starting.
                self.warn(f"No briefing: {error} Run `aimemory doctor`.")

        loader = threading.Thread(target=contextvars.copy_context().run, args=(load,), daemon=True)
        loader.start()
        loader.join(PATIENCE_SECONDS)
        self.say(hook_output(options["hook"], texts[-1]))
        if loader.is_alive():
            self.warn(f"No briefing: the store did not answer in {PATIENCE_SECONDS:g} seconds.")
