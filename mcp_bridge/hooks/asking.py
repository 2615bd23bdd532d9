"""What hooks ask of a store, or of a team server, which keeps nothing of a conversation."""

import threading
import time
from collections.abc import Hashable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar
from urllib.parse import urljoin

from pydantic import BaseModel

from mcp_bridge.answers import recall as answers
from mcp_bridge.answers.briefing import preamble
from mcp_bridge.answers.injection import Injection
from mcp_bridge.editors.registration import remote_for_hooks
from mcp_bridge.editors.remote import TOKEN_VARIABLE, failure_of
from mcp_bridge.hooks.conversations import Conversation
from mcp_bridge.hooks.events import Event
from memories import git
from memories.checks.check import Check
from memories.errors import AIMemoryError, Notice, Unavailable
from memories.learning.loaded_rules import loaded_by
from memories.read import checks, failures, recall, usage
from memories.runtime.workspace import View, Workspace
from memories.serving import request
from memories.store.reader import reading_once
from memories.types import Actor

if TYPE_CHECKING:
    import httpx2

Answer = TypeVar("Answer", bound=BaseModel)

# For all of a hook's requests. They leave it the time to speak before its own deadline.
START_SECONDS, SECONDS = 5.0, 2.0
PAUSE_SECONDS = 30  # After a timeout, so that a server that hangs does not slow every hook.
NOT_REACHED = (
    "AI Memory: the team's memory could not be reached, so nothing is recalled and no rule is "
    "checked until it answers. Go on, and tell the user: {}"
)
_TOO_SLOW = "The server does not answer in time."
_REDACTED_CHARACTERS = 100_000  # Far more than is sent, so that no secret is cut in two first.
_COMMAND_CHARACTERS = 300


class Question(NamedTuple):
    occasion: str  # "start", "prompt", "file" or "failure".
    text: str = ""  # The prompt, or what a failed command printed.
    command: str = ""
    files: Sequence[str] = ()
    capture: bool = True  # The caller's switch, by which the briefing asks for lessons.


@dataclass
class LocalMemory:
    """A team server answers its clients' hooks with this too."""

    workspace: Workspace
    actor: Actor
    client: str
    task: recall.Task

    @cached_property
    def _resolved(self) -> tuple[View, list[Notice]]:
        return request.resolve(self.workspace, self.actor)

    @reading_once()
    def recall(self, asked: Question, given: frozenset[str]) -> Injection:
        # First, because a fresh clone has learned no rule file until it is resolved.
        (view, left_out), actor = self._resolved, self.actor
        given |= loaded_by(self.workspace, actor, self.client)
        if asked.occasion == "start":
            found = answers.at_start(view, actor, given, preamble(left_out, capture=asked.capture))
        elif asked.occasion == "prompt":
            found = answers.for_prompt(view, actor, asked.text, self.task, given)
        elif asked.occasion == "file":
            found = answers.for_files(view, actor, asked.files, self.task, given)
        else:
            found = answers.for_failure(view, actor, asked.command, asked.text, given)
        occasion = "briefing" if asked.occasion == "start" else asked.occasion
        self.count(occasion, found.recalled, found.text)
        return found

    @reading_once()
    def checks(self) -> list[Check]:
        return checks.for_actor(self._resolved[0], self.actor)

    def count(self, occasion: str, memory_ids: list[str], text: str) -> None:
        usage.record(self.workspace, self.actor, occasion, memory_ids, text)


class Recalled(BaseModel):
    text: str
    given: list[str]
    task: dict[str, Any]


class Counted(BaseModel):
    counted: int


class _Checks(BaseModel):
    checks: list[Check]


class TeamMemory:
    """After a failure it gives nothing, and `notice` says why."""

    def __init__(self, workspace: Workspace, event: Event, state: Conversation, moment: str):
        self.workspace, self.client, self.state = workspace, event.client, state
        self._task = _task_of(workspace.config.workspace, event.conversation or object())
        self._end = time.monotonic() + (START_SECONDS if moment == "start" else SECONDS)
        self._failure = _TOO_SLOW if time.time() - state.timed_out_at < PAUSE_SECONDS else ""

    def recall(self, asked: Question, given: frozenset[str]) -> Injection | None:
        own, redacted = self.workspace, self.workspace.redactor().text
        inside = recall.opened(own, own.local_actor(), asked.files, recall.Task())
        if asked.files and not inside:
            return None
        if asked.occasion == "failure":
            text = failures.telling_part(redacted(asked.text[-_REDACTED_CHARACTERS:]))
        else:
            text = redacted(asked.text[:_REDACTED_CHARACTERS])[: recall.QUERY_CHARACTERS]
        found = self._ask(
            "recall",
            Recalled,
            occasion=asked.occasion,
            text=text,
            command=redacted(asked.command[:_REDACTED_CHARACTERS])[:_COMMAND_CHARACTERS],
            files=[file.paths[0] for file in inside],
            capture=asked.capture,
            given=" ".join(sorted(given)),
            task=self._task if asked.occasion in ("prompt", "file") else {},
        )
        if found is None:
            return None
        self.state.told_of_outage = False
        if asked.occasion in ("prompt", "file"):
            self._task |= found.task
        return Injection(found.text, frozenset(found.given))

    def checks(self) -> list[Check]:
        found = self._ask("checks", _Checks)
        return found.checks if found else []

    def count(self, occasion: str, memory_ids: list[str], text: str) -> None:
        if memory_ids or occasion.startswith(("asked_", "saved_")):
            ids, size = " ".join(memory_ids), len(text.encode("utf-8", "replace"))
            self._ask("usage", Counted, occasion=occasion, memories=ids, size=size)

    def notice(self) -> str:
        """Once for each outage."""
        if not self._failure or self.state.told_of_outage:
            return ""
        self.state.told_of_outage = True
        return NOT_REACHED.format(self._failure)

    def _ask(self, route: str, answer: type[Answer], **body: object) -> Answer | None:
        if self._failure:
            return None
        try:
            return self._post(route, answer, body)
        except TimeoutError:
            self._failure, self.state.timed_out_at = _TOO_SLOW, time.time()
        except AIMemoryError as error:
            self._failure = str(error)
        return None

    def _post(self, route: str, answer: type[Answer], body: dict[str, object]) -> Answer:
        remote = remote_for_hooks(self.workspace.config, self.client)
        # In the resident process, this is the caller's environment.
        if not (token := git.environment.get().get(TOKEN_VARIABLE, "").strip()):
            raise Unavailable(f"{TOKEN_VARIABLE} is not set where the editor starts.")
        body |= {"project": remote.project, "client": self.client}
        reply: Future[Answer | None] = Future()
        statuses: list[int] = []

        def send() -> None:
            try:
                url = urljoin(remote.url, f"api/v1/hooks/{route}")
                got = _http().post(url, json=body, headers={"Authorization": f"Bearer {token}"})
                statuses.append(got.status_code)
                reply.set_result(answer.model_validate_json(got.raise_for_status().content))
            except Exception:  # Its text is hidden, because it may quote the token.
                reply.set_result(None)

        # The library's timeouts bound neither a name's lookup nor an answer that trickles in.
        threading.Thread(target=send, daemon=True).start()
        if (found := reply.result(self._end - time.monotonic())) is None:
            raise Unavailable(f"{remote.url} {failure_of(statuses)}")
        return found


@lru_cache(maxsize=200)
def _task_of(checkout: Hashable, conversation: Hashable) -> dict[str, Any]:
    """It holds the latest prompt, so it stays in this process's memory."""
    return {}


@cache
def _http() -> "httpx2.Client":
    import httpx2

    # Sooner than the server closes an idle connection.
    limits = httpx2.Limits(keepalive_expiry=3)
    return httpx2.Client(follow_redirects=False, timeout=2 * START_SECONDS, limits=limits)
