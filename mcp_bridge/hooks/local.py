"""What hooks ask of a store. A team server answers its clients' hooks with this too."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mcp_bridge.answers import recall
from mcp_bridge.answers.injection import Injection
from memories.checks.check import Check
from memories.learning.loaded_rules import loaded_by
from memories.read import checks, usage
from memories.read.recall import Task
from memories.runtime.workspace import Workspace
from memories.serving import request
from memories.store.reader import reading_once
from memories.types import Actor


class Question(NamedTuple):
    occasion: str  # "start", "prompt", "file" or "failure".
    text: str = ""  # The prompt, or what a failed command printed.
    command: str = ""
    files: Sequence[str] = ()


@dataclass
class LocalMemory:
    workspace: Workspace
    actor: Actor
    client: str
    task: Task

    @reading_once()
    def recall(self, asked: Question, given: frozenset[str]) -> Injection:
        own, actor = self.workspace, self.actor
        request.refresh(own)  # A fresh clone has learned no rule file until then.
        given |= loaded_by(own, actor, self.client)
        if asked.occasion == "start":
            found = recall.at_start(own, actor, given)
        elif asked.occasion == "prompt":
            found = recall.for_prompt(own, actor, asked.text, self.task, given)
        elif asked.occasion == "file":
            found = recall.for_files(own, actor, asked.files, self.task, given)
        else:
            found = recall.for_failure(own, actor, asked.command, asked.text, given)
        occasion = "briefing" if asked.occasion == "start" else asked.occasion
        self.count(occasion, found.recalled, found.text)
        return found

    @reading_once()
    def checks(self) -> list[Check]:
        return checks.for_actor(request.resolve(self.workspace, self.actor)[0], self.actor)

    def count(self, occasion: str, memory_ids: list[str], text: str) -> None:
        usage.record(self.workspace, self.actor, occasion, memory_ids, text)
