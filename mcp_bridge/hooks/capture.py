"""When a hook asks the assistant to save something. The assistant judges, and no hook saves."""

import os
import re
import zlib
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from mcp_bridge.hooks.conversations import Conversation, Count
from mcp_bridge.hooks.tool_use import LOOKING, ToolUse, simple_commands
from memories.config import Config
from memories.index import terms

LESSON = (
    "AI Memory: if the user just stated a rule, fact or preference that should hold in later "
    "conversations, save it now with guardar_en_memoria. Otherwise ignore."
)
FIX = (
    "AI Memory: this command failed several times before it passed. If the cause was not obvious "
    "and could strike again, save a `bugfix` with guardar_en_memoria: the error's own line, the "
    "cause and the fix. Skip it for a slip of your own or for ordinary work on the task."
)
BETTER_FIX = (
    "AI Memory: this command failed again after you were given a past fix, and now passes. If "
    "that memory is wrong or incomplete, correct it with actualizar_memoria. Save a new `bugfix` "
    "only if it was about another error."
)
CHECKPOINT = (
    "AI Memory: go on with the task. When you finish, call mem_checkpoint only if you leave work "
    "unfinished, or settled a decision that the code does not show."
)

_FEWEST_TERMS = 3  # "Go on" and "run the tests again" have fewer, in any language.
_SHORT_RULE = re.compile(r"(?i)\b(never|always|don.?t|use|nunca|siempre|us[ae]s?) \w")
_PROMPT_CHARACTERS = 1500
_FAILURES_BEFORE_ASKING = 2
_EDITS_BEFORE_ASKING = 3
_MOST_FOLLOWED = 20
_SETTING_UP = {"cd", "pwd", "echo", "export", "source", "set-location", "which", "test"}
_VARIABLE = re.compile(r"(?<![^\s;])(?:\$env:)?[A-Z_]+=[^\s;]*")
_NOT_A_NAME = re.compile(r"^-|[<>]|^\d+$")
_ENDING_CHARACTERS = 500
_ERROR = re.compile(
    r"(?i)(?<!assertion)(error|exception)\b.{0,12}:|\b(npm err|fatal|panic)|not found|no module"
    r"|denied|refused|cannot|could not|unable to|timed out|not recognized|no se (pu|reconoce)"
)
_WRONG_PATH = re.compile(r"(?i)no such file or directory|cannot find (the )?path")


@dataclass(frozen=True)
class Capture:
    """Each method returns what to ask of the assistant, or nothing."""

    config: Config
    state: Conversation
    count: Count

    def at_prompt(self, prompt: str) -> str:
        """People correct an assistant after it has done something."""
        self.state.asked = []
        if not self.state.has_worked or "capture" in self.config.hooks_off:
            return ""
        words = prompt[:_PROMPT_CHARACTERS]
        if len(terms.query_terms(words)) < _FEWEST_TERMS and not _SHORT_RULE.search(words):
            return ""
        self.state.has_worked = False
        return self._ask("lesson", LESSON)

    def after_tool(self, use: ToolUse, *, gave_fix: bool, is_subagent: bool) -> str:
        state = self.state
        if use.saved:
            state.needs_reminder = False
            if state.asked:
                self.count(f"saved_{state.asked.pop()}", [], "")
        elif use.command:
            state.has_worked = True
            return "" if "capture" in self.config.hooks_off else self._follow(use, gave_fix)
        elif use.edits:
            root = self.config.workspace.resolve()
            edits = sum(Path(os.path.realpath(file)).is_relative_to(root) for file in use.files)
            state.has_worked, state.last_command = True, ""
            state.edits += edits
            is_due = state.needs_reminder and state.edits >= _EDITS_BEFORE_ASKING
            if is_due and not is_subagent and "stop" not in self.config.hooks_off:
                state.needs_reminder = False
                return self._ask("checkpoint", CHECKPOINT)
        return ""

    def _follow(self, use: ToolUse, gave_fix: bool) -> str:
        """Counts a command's failures until it passes. A plain retry is no new attempt."""
        state, goal = self.state, _goal(use.command)
        is_retry, state.last_command = state.last_command == _mark(use.command), _mark(use.command)
        if not goal:
            return ""
        failures, had_fix = state.failing.pop(goal, (0, False))
        if use.passed:
            if failures < _FAILURES_BEFORE_ASKING or is_retry or "fix" in state.asked:
                return ""
            return self._ask("fix", BETTER_FIX if had_fix else FIX)
        ending = use.failure[-_ENDING_CHARACTERS:]
        if gave_fix:  # If the next attempt passes, that memory was right.
            failures, had_fix = 1, True
        elif ending and not ((is_retry and failures) or _WRONG_PATH.search(ending)):
            # With no error to quote, it is a test that stays red until the task is done.
            failures = failures + 1 if _ERROR.search(ending) else 0
        state.failing[goal] = (failures, had_fix)
        state.failing = dict(list(state.failing.items())[-_MOST_FOLLOWED:])
        return ""

    def _ask(self, kind: str, text: str) -> str:
        self.state.asked.append(kind)
        self.count(f"asked_{kind}", [], text)
        return text


def _goal(command: str) -> str:
    """What a command runs, whatever its folder, its options and its program's version."""
    if "<<" in command:  # A script that is written anew each time.
        return ""
    for program, arguments in simple_commands(_VARIABLE.sub("", command)):
        if program not in LOOKING | _SETTING_UP:
            names = [program.rstrip("0123456789."), *arguments]
            kept = [PureWindowsPath(name).name for name in names if not _NOT_A_NAME.search(name)]
            return _mark(" ".join(kept))
    return ""


def _mark(text: str) -> str:
    """Enough to tell a few commands apart, and too short to give one away."""
    return f"{zlib.crc32(text.encode()) & 0xFFFF:04x}"
