"""Active users of the team benchmark: what their hooks and assistants ask of the servers."""

import random
import time
from threading import Event
from typing import Any

from benchmarks.team_clients import WORDS, Caller, Failed, Tally, prose

PROJECT = "shop"
SECONDS_BETWEEN_TOOLS = 5.0  # On average. An active user's assistant never rests.
_TOOLS_A_TURN = 10
_TURNS_A_CONVERSATION = 5
# A tool call's hooks, and how many of ten calls it makes up.
_TOOLS = {("read",): 5, ("edit",): 2, ("command", "passed"): 2, ("command", "failed"): 1}
# Each hook's requests, as mcp_bridge/hooks/moments.py makes them.
_REQUESTS = {
    "start": ("start", "checks"),
    "prompt": ("prompt", "checks"),
    "read": ("file",),
    "edit": ("checks", "file"),
    "command": ("checks",),
    "passed": ("checks",),
    "failed": ("checks", "failure"),
    "stop": ("checks",),
}


def add_rules(caller: Caller, server: str) -> None:
    """For each word's folder, two scoped rules, a check and a past fix."""
    chance = random.Random(0)
    fix: dict[str, Any] = {"type": "bugfix"}
    for word in WORDS:
        rule: dict[str, Any] = {"type": "convention", "applies_to": [f"src/{word}/**"]}
        check = rule | {"forbid": f"old_{word}", "example": f"old_{word}()"}
        for number, more in enumerate([rule, rule, check, fix]):
            content = f"{prose(chance, 30)} `{_error(word)}`"
            memory = {"title": f"{word} {number}", "content": content, "project": PROJECT}
            caller.rest("POST", f"{server}/api/v1/memories", json=memory | more)


def _error(word: str) -> str:
    return f"ValueError: the {word} worker lost its connection"


class User:
    def __init__(self, token: str, seed: int, servers: list[str], tally: Tally) -> None:
        self._caller, self._servers, self._tally = Caller(token, mcp=True), servers, tally
        self._chance = random.Random(seed)
        self._given: set[str] = set()
        self._task: dict[str, Any] = {}

    def work(self, over: Event, pause: float) -> None:
        """Each turn also has a search, and each conversation a save."""
        chance, steps = self._chance, list[tuple[str, ...]]()
        for turn in range(_TURNS_A_CONVERSATION):
            tools = chance.choices(list(_TOOLS), list(_TOOLS.values()), k=_TOOLS_A_TURN)
            steps += [("prompt", "search") if turn else ("start", "prompt", "search"), *tools]
            steps[-1] += ("stop",)
        steps.append(("save",))
        position = chance.randrange(len(steps))  # Or all would start a conversation at once.
        while not over.wait(chance.expovariate(1 / pause)):
            for kind in steps[position % len(steps)]:
                self._timed(kind)
            position += 1

    def _timed(self, kind: str) -> None:
        started, server = time.monotonic(), self._chance.choice(self._servers)
        try:
            if kind == "search":
                self._caller.search(server, prose(self._chance, 3))
            elif kind == "save":
                self._caller.save(server, f"k{self._chance.random()}", prose(self._chance, 90))
            for request in _REQUESTS.get(kind, ()):
                self._ask(server, request)
        except Failed as failure:
            self._tally.failures.append(str(failure))
        else:
            name = f"{kind} hook" if kind in _REQUESTS else f"{kind} call"
            self._tally.seconds[name].append(time.monotonic() - started)

    def _ask(self, server: str, request: str) -> None:
        body: dict[str, Any] = {"project": PROJECT, "client": "claude"}
        if request == "checks":
            self._caller.rest("POST", f"{server}/api/v1/hooks/checks", json=body)
            return
        if request == "start":
            self._given, self._task = set(), {}
        word = self._chance.choice(WORDS)
        about: dict[str, dict[str, Any]] = {
            "prompt": {"text": prose(self._chance, 20), "task": self._task},
            "file": {"files": [f"src/{word}/{self._chance.randrange(20)}.py"], "task": self._task},
            "failure": {"text": _error(self._chance.choice((word, "unknown"))), "command": "make"},
        }
        body |= about.get(request, {}) | {"occasion": request, "given": " ".join(self._given)}
        found = self._caller.rest("POST", f"{server}/api/v1/hooks/recall", json=body).json()
        self._given.update(found["given"])
        self._task = found["task"] if "task" in body else self._task
        if found["text"]:
            self._tally.recalled.append(request)
