"""What a hook says at each moment of a conversation."""

import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from mcp_bridge.answers import recall
from mcp_bridge.answers.checks import SENT_BACK
from mcp_bridge.answers.injection import Injection
from mcp_bridge.answers.quoting import joined
from mcp_bridge.editors.clients import CLIENTS
from mcp_bridge.editors.registration import team_server
from mcp_bridge.hooks.capture import Capture
from mcp_bridge.hooks.checking import Checking
from mcp_bridge.hooks.conversations import Conversation, conversation
from mcp_bridge.hooks.events import Event
from mcp_bridge.hooks.replies import context_reply, refusal_reply, stop_reply
from mcp_bridge.hooks.tool_use import ToolUse, read_tool_use
from memories.config import REPOSITORY_FILE, Config
from memories.learning.loaded_rules import loaded_by
from memories.read import checks, usage
from memories.runtime.workspace import Workspace
from memories.serving import request

REPEAT_AFTER_SECONDS = 20 * 60  # For a client that may have lost the text without saying so.
NO_BRIEFING = "AI Memory's briefing could not be loaded. Call mem_bootstrap to get it."
ON_TEAM_SERVER = (
    "This repository's memory is on a team server. Call mem_bootstrap with project `{}`."
)

# Gemini CLI and Copilot CLI do not save the start hook's text with the conversation.
_RESUME_WITHOUT_BRIEFING = ("gemini", "vscode")
# The others take nothing but a refusal before a command, so they are warned after it.
_WARNED_BEFORE_A_COMMAND = ("claude", "codex", "vscode")


def is_set_up(config: Config) -> bool:
    """Elsewhere a hook stays silent, so that it leaves no store in a folder that never had one."""
    signs = (config.workspace / REPOSITORY_FILE, config.local_folder, config.memory_path)
    return any(path.exists() for path in signs)


def run_hook(
    workspace: Workspace, moment: str, event: Event, folder: Path, say: Callable[[str], None]
) -> None:
    """`say` prints the reply. If it raises, the text does not count as given."""
    with conversation(workspace.config, event.client, event.conversation) as state:
        is_old = time.time() - state.context_since > REPEAT_AFTER_SECONDS
        if is_old and event.forgets_silently and moment != "stop":
            state.lose_context()
        hook = _Hook(workspace, event, folder, state)
        MOMENTS[moment](hook)
        if hook.refusal:
            say(refusal_reply(event.client, hook.refusal))
        elif hook.texts:
            say(reply(moment, event, joined(*hook.texts)))
        state.given = sorted(hook.given)
        if hook.briefing is not None:
            state.briefing, state.briefing_due = sorted(hook.briefing), False


def reply(moment: str, event: Event, text: str) -> str:
    if moment == "stop":
        return stop_reply(event.client, text)
    file = CLIENTS[event.client].hook if event.client in CLIENTS else None
    usual = (hook.event for hook in (file.hooks if file else ()) if hook.moment == moment)
    return context_reply(event.client, event.name or next(usual, ""), text)


class _Hook:
    """Collects one reply's texts, each leaving out what the conversation already has."""

    def __init__(self, workspace: Workspace, event: Event, folder: Path, state: Conversation):
        self.workspace, self.event, self.folder, self.state = workspace, event, folder, state
        self.texts: list[str] = []
        self.task = recall.task_of(workspace.config.workspace, event.conversation or object())
        self.given = frozenset(state.given)
        self.briefing: frozenset[str] | None = None
        self.refusal = ""
        self._off = workspace.config.hooks_off
        self._remote = bool(team_server(workspace.config.workspace, event.client))
        self._capture = Capture(workspace.config, state, self._count)

    def start(self) -> None:
        source = self.event.text("source")
        if source in ("compact", "clear"):
            self.state.lose_context()
        elif source == "resume" and self.event.client in _RESUME_WITHOUT_BRIEFING:
            self.state.lose_briefing()
        self.given = frozenset(self.state.given)
        self.state.briefing_due = self.state.briefing is None
        self._brief_if_due()
        # Even with no check yet: one may be saved before the next prompt.
        if "checks" not in self._off and not self.state.commit:
            self._checking.note_what_is_there()

    def prompt(self) -> None:
        self._brief_if_due()
        prompt = self.event.prompt
        # Some clients send the stop hook's text back as a prompt.
        if self.event.is_typed and SENT_BACK not in prompt:
            self._recall("prompt", recall.for_prompt, prompt, self.task)
            self._add(self._capture.at_prompt(prompt))
            if self._checking.on_files:
                self._checking.note_what_is_there()

    def command(self) -> None:
        command = read_tool_use(self.event, self.folder).command
        self.refusal = self._checking.refusal(command)
        if not self.refusal and self.event.client in _WARNED_BEFORE_A_COMMAND:
            self._add(self._checking.warning(command))

    def tool(self) -> None:
        use = read_tool_use(self.event, self.folder)
        self._brief_if_due()
        self._check(use)
        if use.files:
            # A subagent may have had the file's rules, so an edit gets them whatever was given.
            repeats = bool(use.edits) and self.event.forgets_silently
            self._recall("file", recall.for_files, use.files, self.task, repeats=repeats)
        before = self.given
        if use.failure:
            self._recall("failure", recall.for_failure, use.command, use.failure)
        gave_fix, is_subagent = self.given != before, bool(self.event.text("agent_id"))
        self._add(self._capture.after_tool(use, gave_fix=gave_fix, is_subagent=is_subagent))

    def compact(self) -> None:
        self.state.lose_context()
        self.given = frozenset()

    def stop(self) -> None:
        interrupted = self.event.text("status") in ("aborted", "error")
        self._add(self._checking.at_stop(may_send_back=not (self.event.is_retry or interrupted)))

    @cached_property
    def _checking(self) -> Checking:
        found = []
        if not ("checks" in self._off or self._remote):
            actor = self.workspace.local_actor("hook")
            found = checks.for_actor(request.resolve(self.workspace, actor)[0], actor)
        return Checking(self.workspace.config, found, self.state, self._count)

    def _check(self, use: ToolUse) -> None:
        edited = use.files if use.edits else ()
        if not self.state.commit and self._checking.on_files:  # A subagent has no start hook.
            self._checking.note_what_is_there(besides=edited)
        if edited or self.state.edit_unsaved:
            self._add(self._checking.after_edit(() if self.state.edit_unsaved else edited))
            self.given |= self._checking.quoted
        # VS Code's Local harness runs the hook before it writes the file.
        self.state.edit_unsaved = bool(edited) and self.event.is_local_harness
        if use.command:
            self._add(self._checking.warning(use.command))

    def _count(self, occasion: str, memory_ids: list[str], text: str) -> None:
        if not self._remote:
            through = self.workspace.local_actor(f"hook:{self.event.client}")
            usage.record(self.workspace, through, occasion, memory_ids, text)

    def _add(self, text: str) -> None:
        if text:
            self.texts.append(text)

    def _brief_if_due(self) -> None:
        if self.state.briefing_due and "start" not in self._off:
            if self._remote:
                self.texts.append(ON_TEAM_SERVER.format(self.workspace.config.project))
            before = self.given
            self._recall("start", recall.at_start)
            self.briefing = self.given - before

    def _recall(
        self, switch: str, find: Callable[..., Injection], *about: object, repeats: bool = False
    ) -> None:
        if switch in self._off or self._remote:  # The local store is not the team's.
            return
        actor = self.workspace.local_actor("hook")
        loaded = loaded_by(self.workspace, self.event.client)
        given = self.given - set(self.state.given) if repeats else self.given
        found = find(self.workspace, actor, *about, given=given | loaded)
        occasion = "briefing" if switch == "start" else switch
        self._count(occasion, found.recalled, found.text)
        self.given |= found.given
        self._add(found.text)


MOMENTS = {
    "start": _Hook.start,
    "prompt": _Hook.prompt,
    "command": _Hook.command,
    "tool": _Hook.tool,
    "compact": _Hook.compact,
    "stop": _Hook.stop,
}
