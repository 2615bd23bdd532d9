"""What a hook says at each moment of a conversation."""

import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from mcp_bridge.answers import recall
from mcp_bridge.answers.checks import SENT_BACK
from mcp_bridge.answers.quoting import joined
from mcp_bridge.editors.registration import team_server
from mcp_bridge.hooks.asking import LocalMemory, Question, TeamMemory
from mcp_bridge.hooks.capture import Capture
from mcp_bridge.hooks.checking import Checking
from mcp_bridge.hooks.conversations import Conversation, conversation
from mcp_bridge.hooks.events import Event, context_reply, notice_reply, refusal_reply, stop_reply
from mcp_bridge.hooks.tool_use import ToolUse, read_tool_use
from memories.config import REPOSITORY_FILE, Config
from memories.runtime.workspace import Workspace

MOMENTS = ("start", "prompt", "command", "tool", "compact", "stop")  # Each is a method of `_Hook`.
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
        hook = _Hook(workspace, moment, event, folder, state)
        if text := getattr(hook, moment)():
            say(text)
        state.given = sorted(hook.given)
        if hook.briefing is not None:
            state.briefing, state.briefing_due = sorted(hook.briefing), False


class _Hook:
    """Each moment's method returns its reply, which leaves out what the conversation has."""

    def __init__(
        self, workspace: Workspace, moment: str, event: Event, folder: Path, state: Conversation
    ) -> None:
        self.config, self.moment = workspace.config, moment
        self.event, self.folder, self.state = event, folder, state
        self.memory: LocalMemory | TeamMemory
        if team_server(self.config.workspace, event.client):
            self.memory = TeamMemory(workspace, event, state, moment)
        else:
            actor = workspace.local_actor(f"hook:{event.client}")
            task = recall.task_of(self.config.workspace, event.conversation or object())
            self.memory = LocalMemory(workspace, actor, event.client, task)
        self.given = frozenset(state.given)
        self.briefing: frozenset[str] | None = None
        self._off = self.config.hooks_off
        self._capture = Capture(self.config, state, self.memory.count)

    def start(self) -> str:
        source = self.event.text("source")
        if source in ("compact", "clear"):
            self.state.lose_context()
        elif source == "resume" and self.event.client in _RESUME_WITHOUT_BRIEFING:
            self.state.lose_briefing()
        self.given = frozenset(self.state.given)
        self.state.briefing_due = self.state.briefing is None
        briefing = self._briefing_if_due()
        # Even with no check yet: one may be saved before the next prompt.
        if "checks" not in self._off and not self.state.commit:
            self._checking.note_what_is_there()
        return self._context(briefing)

    def prompt(self) -> str:
        texts, prompt = [self._briefing_if_due()], self.event.prompt
        # Some clients send the stop hook's text back as a prompt.
        if self.event.is_typed and SENT_BACK not in prompt:
            texts += [self._recall(Question("prompt", prompt)), self._capture.at_prompt(prompt)]
            if self._checking.on_files:
                self._checking.note_what_is_there()
        return self._context(*texts)

    def command(self) -> str:
        command, client = read_tool_use(self.event, self.folder).command, self.event.client
        if refusal := self._checking.refusal(command):
            return refusal_reply(client, refusal)
        warning = self._checking.warning(command) if client in _WARNED_BEFORE_A_COMMAND else ""
        return warning and context_reply(self.moment, self.event, warning)

    def tool(self) -> str:
        use = read_tool_use(self.event, self.folder)
        texts = [self._briefing_if_due(), self._check(use)]
        if use.files:
            # A subagent may have had the file's rules, so an edit gets them whatever was given.
            repeats = bool(use.edits) and self.event.forgets_silently
            texts.append(self._recall(Question("file", files=use.files), repeats=repeats))
        before = self.given
        if use.failure:
            texts.append(self._recall(Question("failure", use.failure, use.command)))
        gave_fix, is_subagent = self.given != before, bool(self.event.text("agent_id"))
        texts.append(self._capture.after_tool(use, gave_fix=gave_fix, is_subagent=is_subagent))
        return self._context(*texts)

    def compact(self) -> str:
        self.state.lose_context()
        self.given = frozenset()
        return self._context()

    def stop(self) -> str:
        interrupted = self.event.text("status") in ("aborted", "error")
        if text := self._checking.at_stop(may_send_back=not (self.event.is_retry or interrupted)):
            return stop_reply(self.event.client, text)
        return self._checking.notice and notice_reply(self.event.client, self._checking.notice)

    def _context(self, *texts: str) -> str:
        """An outage is told here: before a command or at a stop, it may be dropped or hold back."""
        outage = self.memory.notice() if isinstance(self.memory, TeamMemory) else ""
        text = joined(*texts, outage)
        return text and context_reply(self.moment, self.event, text)

    @cached_property
    def _checking(self) -> Checking:
        found = [] if "checks" in self._off else self.memory.checks()
        return Checking(self.config, found, self.state, self.memory.count)

    def _check(self, use: ToolUse) -> str:
        edited, told = use.files if use.edits else (), ""
        if not self.state.commit and self._checking.on_files:  # A subagent has no start hook.
            self._checking.note_what_is_there(besides=edited)
        if edited or self.state.edit_unsaved:
            told = self._checking.after_edit(() if self.state.edit_unsaved else edited)
            self.given |= self._checking.quoted
        # VS Code's Local harness runs the hook before it writes the file.
        self.state.edit_unsaved = bool(edited) and self.event.is_local_harness
        return joined(told, use.command and self._checking.warning(use.command))

    def _briefing_if_due(self) -> str:
        asked = Question("start", capture="capture" not in self._off)
        return self._recall(asked) if self.state.briefing_due else ""

    def _recall(self, asked: Question, *, repeats: bool = False) -> str:
        given = self.given - set(self.state.given) if repeats else self.given
        if asked.occasion in self._off or (found := self.memory.recall(asked, given)) is None:
            return ""
        if asked.occasion == "start":
            self.briefing = found.given - self.given
        self.given |= found.given
        return found.text
