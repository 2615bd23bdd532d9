from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mcp_bridge.editors.clients import CLIENTS
from mcp_bridge.editors.hooks import has_hooks
from mcp_bridge.editors.registration import team_server
from mcp_bridge.hooks.events import TRIAL, Event, context_reply, read_event
from mcp_bridge.hooks.moments import MOMENTS, NO_BRIEFING, is_set_up, run_hook
from memories.errors import InvalidInput
from memories.management.base import Argument, MemoryCommand

_CLIENT = "Whose form the input and the output have. Default: claude."


class Command(MemoryCommand):
    help = "Answer an assistant's hook, whose event is on standard input. It always exits 0."
    reports = False
    arguments: Sequence[Argument] = (
        Argument("moment", "What has just happened.", choices=list(MOMENTS)),
        Argument("--client", _CLIENT, type=str.lower, choices=list(CLIENTS), default="claude"),
    )

    def handle(self, **options: Any) -> None:
        client = options["client"]
        try:
            event = read_event(client, b"" if self.stdin.isatty() else self.stdin.read())
        except (InvalidInput, OSError) as error:  # A briefing needs no input, so it is still given.
            self.warn(f"aimemory: the hook's event was ignored. {error}")
            event = Event(client, {})
        if event.name == TRIAL:
            self.say(TRIAL)
        else:
            self.answer(options["moment"], client, event)

    def answer(self, moment: str, client: str, event: Event) -> None:
        try:
            config = self.workspace.config
            is_heard = event.client == client or _may_borrow(config.workspace, event.client, client)
            if is_set_up(config) and is_heard:
                run_hook(self.workspace, moment, event, self.folder, self.say)
        except BrokenPipeError:
            raise
        except Exception as error:  # Nothing may fail the assistant's turn.
            self.warn(f"aimemory: the {moment} hook failed. {error} Run `aimemory doctor`.")
            if moment == "start":
                self.say(context_reply(moment, event, NO_BRIEFING))


def _may_borrow(root: Path, client: str, lender: str) -> bool:
    """With hooks of its own it would get everything twice. A team server needs its own entry."""
    lacks_entry = team_server(root, lender) and not team_server(root, client)
    return not (has_hooks(root, client) or lacks_entry)
