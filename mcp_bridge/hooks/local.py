"""What hooks ask of a store. A team server answers its clients' hooks with this too."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from mcp_bridge.answers import recall
from mcp_bridge.answers.briefing import preamble
from mcp_bridge.answers.injection import Injection
from memories.checks.check import Check
from memories.errors import Notice
from memories.learning.loaded_rules import loaded_by
from memories.read import checks, usage
from memories.read.recall import Task
from memories.runtime.view import View
from memories.runtime.workspace import Workspace
from memories.serving import request
from memories.store.reader import reading_once
from memories.types import Actor


class Question(NamedTuple):
    occasion: str  # "start", "prompt", "file" or "failure".
    text: str = ""  # The prompt, or what a failed command printed.
    command: str = ""
    files: Sequence[str] = ()
    capture: bool = True  # The caller's switch, by which the briefing asks for lessons.


@dataclass
class LocalMemory:
    workspace: Workspace
    actor: Actor
    client: str
    task: Task

    @cached_property
    def _resolved(self) -> tuple[View, list[Notice]]:
        return request.resolve(self.workspace, self.actor)

    @reading_once()
    def recall(self, asked: Question, given: frozenset[str]) -> Injection:
        # First, because a fresh clone has learned no rule file until it is resolved.
        (view, left_out), actor = self._resolved, self.actor
        given |= loaded_by(self.workspace, actor, self.client)
        if asked.occasion == "start":
            found = recall.at_start(view, actor, given, preamble(left_out, capture=asked.capture))
        elif asked.occasion == "prompt":
            found = recall.for_prompt(view, actor, asked.text, self.task, given)
        elif asked.occasion == "file":
            found = recall.for_files(view, actor, asked.files, self.task, given)
        else:
            found = recall.for_failure(view, actor, asked.command, asked.text, given)
        occasion = "briefing" if asked.occasion == "start" else asked.occasion
        self.count(occasion, found.recalled, found.text)
        return found

    @reading_once()
    def checks(self) -> list[Check]:
        return checks.for_actor(self._resolved[0], self.actor)

    def count(self, occasion: str, memory_ids: list[str], text: str) -> None:
        usage.record(self.workspace, self.actor, occasion, memory_ids, text)
