"""What a hook says at each moment of a conversation."""

import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from mcp_bridge.answers import recall
from mcp_bridge.answers.checks import SENT_BACK
from mcp_bridge.answers.quoting import joined
from mcp_bridge.editors.clients import CLIENTS
from mcp_bridge.editors.registration import team_server
from mcp_bridge.hooks.capture import Capture
from mcp_bridge.hooks.checking import Checking
from mcp_bridge.hooks.conversations import Conversation, conversation
from mcp_bridge.hooks.events import Event
from mcp_bridge.hooks.local import LocalMemory, Question
from mcp_bridge.hooks.replies import context_reply, notice_reply, refusal_reply, stop_reply
from mcp_bridge.hooks.team import TeamMemory
from mcp_bridge.hooks.tool_use import ToolUse, read_tool_use
from memories.config import REPOSITORY_FILE, Config
from memories.runtime.workspace import Workspace

REPEAT_AFTER_SECONDS = 20 * 60  # For a client that may have lost the text without saying so.
NO_BRIEFING = "AI Memory's briefing could not be loaded. Call mem_bootstrap to get it."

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
        memory = _memory(workspace, moment, event, state)
        hook = _Hook(workspace.config, memory, event, folder, state)
        MOMENTS[moment](hook)
        # At these two, a text may hold the assistant back or be dropped.
        if isinstance(memory, TeamMemory) and moment not in ("stop", "command"):
            hook.texts += filter(None, [memory.notice()])
        if hook.refusal:
            say(refusal_reply(event.client, hook.refusal))
        elif hook.notice and not hook.texts:
            say(notice_reply(event.client, hook.notice))
        elif hook.texts:
            say(reply(moment, event, joined(*hook.texts)))
        state.given = sorted(hook.given)
        if hook.briefing is not None:
            state.briefing, state.briefing_due = sorted(hook.briefing), False


def _memory(
    workspace: Workspace, moment: str, event: Event, state: Conversation
) -> LocalMemory | TeamMemory:
    root = workspace.config.workspace
    if team_server(root, event.client):
        return TeamMemory(workspace, event, state, moment)
    task = recall.task_of(root, event.conversation or object())
    return LocalMemory(workspace, workspace.local_actor(f"hook:{event.client}"), event.client, task)


def reply(moment: str, event: Event, text: str) -> str:
    if moment == "stop":
        return stop_reply(event.client, text)
    file = CLIENTS[event.client].hook if event.client in CLIENTS else None
    usual = (hook.event for hook in (file.hooks if file else ()) if hook.moment == moment)
    return context_reply(event.client, event.name or next(usual, ""), text)


class _Hook:
    """Collects one reply's texts, each leaving out what the conversation already has."""

    def __init__(
        self,
        config: Config,
        memory: LocalMemory | TeamMemory,
        event: Event,
        folder: Path,
        state: Conversation,
    ) -> None:
        self.config, self.memory = config, memory
        self.event, self.folder, self.state = event, folder, state
        self.texts: list[str] = []
        self.given = frozenset(state.given)
        self.briefing: frozenset[str] | None = None
        self.refusal = self.notice = ""
        self._off = config.hooks_off
        self._capture = Capture(config, state, memory.count)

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
            self._recall(Question("prompt", prompt))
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
            self._recall(Question("file", files=use.files), repeats=repeats)
        before = self.given
        if use.failure:
            self._recall(Question("failure", use.failure, use.command))
        gave_fix, is_subagent = self.given != before, bool(self.event.text("agent_id"))
        self._add(self._capture.after_tool(use, gave_fix=gave_fix, is_subagent=is_subagent))

    def compact(self) -> None:
        self.state.lose_context()
        self.given = frozenset()

    def stop(self) -> None:
        interrupted = self.event.text("status") in ("aborted", "error")
        self._add(self._checking.at_stop(may_send_back=not (self.event.is_retry or interrupted)))
        self.notice = self._checking.notice

    @cached_property
    def _checking(self) -> Checking:
        found = [] if "checks" in self._off else self.memory.checks()
        return Checking(self.config, found, self.state, self.memory.count)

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

    def _add(self, text: str) -> None:
        if text:
            self.texts.append(text)

    def _brief_if_due(self) -> None:
        if self.state.briefing_due and "start" not in self._off:
            before = self.given
            if self._recall(Question("start")):
                self.briefing = self.given - before

    def _recall(self, asked: Question, *, repeats: bool = False) -> bool:
        """False if nothing was asked, or nothing answered."""
        given = self.given - set(self.state.given) if repeats else self.given
        found = None if asked.occasion in self._off else self.memory.recall(asked, given)
        if found is not None:
            self.given |= found.given
            self._add(found.text)
        return found is not None


MOMENTS = {
    "start": _Hook.start,
    "prompt": _Hook.prompt,
    "command": _Hook.command,
    "tool": _Hook.tool,
    "compact": _Hook.compact,
    "stop": _Hook.stop,
}
