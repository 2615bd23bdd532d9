from typing import Any

from django.core.management.base import CommandParser

from mcp_bridge.editors.clients import CLIENTS
from mcp_bridge.editors.hooks import has_hooks
from mcp_bridge.hooks.events import Event, read_event
from mcp_bridge.hooks.moments import MOMENTS, NO_BRIEFING, reply, run_hook
from memories.errors import InvalidInput
from memories.management.base import MemoryCommand


class Command(MemoryCommand):
    help = "Answer an assistant's hook, whose event is on standard input. It always exits 0."
    reports = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("moment", choices=MOMENTS, help="What has just happened.")
        parser.add_argument(
            "--client",
            type=str.lower,
            choices=list(CLIENTS),
            default="claude",
            help="Whose form the input and the output have. Default: claude.",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        moment, client = options["moment"], options["client"]
        event = Event(client, {})
        try:
            event = self._event(client)
            # A client that borrows another's hooks would otherwise get everything twice.
            if event.client == client or not has_hooks(
                self.workspace.config.workspace, event.client
            ):
                run_hook(self.workspace, moment, event, self.folder, self._print)
        except BrokenPipeError:
            raise
        except Exception as error:  # Nothing may fail the assistant's turn.
            self.warn(f"aimemory: the {moment} hook failed. {error} Run `aimemory doctor`.")
            if moment == "start":
                self._print(reply(moment, event, NO_BRIEFING))

    def _event(self, client: str) -> Event:
        try:
            return read_event(client, b"" if self.stdin.isatty() else self.stdin.read())
        except InvalidInput as error:  # A briefing needs no input, so it is still given.
            self.warn(f"aimemory: the hook's event was ignored. {error}")
            return Event(client, {})

    def _print(self, text: str) -> None:
        self.say(text)
        self.stdout.flush()
