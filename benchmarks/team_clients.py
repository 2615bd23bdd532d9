"""The clients of the team benchmark, and what they count."""

import random
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from threading import Event
from typing import Any

import httpx2

WORDS = "cache queue index token session retry schema deploy billing pool lock proxy".split()  # noqa: SIM905
_LOOKED_FOR = 0.1  # Of all requests: every save of the mixed load, and a tenth when all are saves.


class Failed(Exception):
    """A request that was refused or not answered. Its text is the kind of failure."""


@dataclass
class Tally:
    seconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    failures: list[str] = field(default_factory=list)
    acknowledged: list[str] = field(default_factory=list)
    unseen: list[str] = field(default_factory=list)  # Acknowledged, yet not found elsewhere.
    recalled: list[str] = field(default_factory=list)  # The moments at which a hook had a text.


class Caller:
    def __init__(self, token: str, *, mcp: bool) -> None:
        headers = {"Authorization": f"Bearer {token}", "Accept": "application/json"}
        self._http = httpx2.Client(headers=headers, trust_env=False, timeout=120)
        self._mcp = mcp
        self.slowest = 0.0

    def rest(self, method: str, url: str, **options: Any) -> httpx2.Response:
        started = time.monotonic()
        try:
            response = self._http.request(method, url, **options)
        except httpx2.TransportError as error:
            raise Failed("no connection") from error
        finally:
            self.slowest = max(self.slowest, time.monotonic() - started)
        if not response.is_success:
            raise Failed(f"HTTP {response.status_code}")
        return response

    def _tool(self, server: str, name: str, arguments: dict[str, Any]) -> str:
        params = {"name": name, "arguments": arguments}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        result = self.rest("POST", f"{server}/mcp", json=message).json()["result"]
        text = str(result["content"][0]["text"])
        if result["isError"]:
            raise Failed("unexpected tool error" if "Unexpected" in text else "tool error")
        return text

    def search(self, server: str, query: str) -> str:
        if self._mcp:
            return self._tool(server, "buscar_en_memoria", {"query": query})
        return self.rest("GET", f"{server}/api/v1/search", params={"query": query}).text

    def recent(self, server: str) -> str:
        if self._mcp:
            return self._tool(server, "mem_context", {"limit": 10})
        return self.rest("GET", f"{server}/api/v1/context?limit=10").text

    def save(self, server: str, title: str, content: str) -> str:
        memory = {"title": title, "content": content, "type": "decision", "project": "team"}
        if self._mcp:
            return self._tool(server, "guardar_en_memoria", memory)
        return self.rest("POST", f"{server}/api/v1/memories", json=memory).text

    def titles(self, server: str) -> Counter[str]:
        found: Counter[str] = Counter()
        address = f"{server}/api/v1/memories?project=team&limit=1000&offset="
        while items := self.rest("GET", f"{address}{found.total()}").json()["items"]:
            found.update(item["title"] for item in items)
        return found


def prose(chance: random.Random, words: int) -> str:
    return " ".join(chance.choices(WORDS, k=words))


def work(
    caller: Caller, seed: str, servers: list[str], over: Event, writes: float, tally: Tally
) -> None:
    """One client, with no pause between its requests but after a failure."""
    chance = random.Random(seed)
    while not over.is_set():
        here, there = chance.sample(servers, 2)
        started = time.monotonic()
        try:
            if chance.random() >= writes:
                searching = chance.random() < 0.7
                caller.search(here, prose(chance, 3)) if searching else caller.recent(here)
                tally.seconds["read"].append(time.monotonic() - started)
                continue
            title = f"k{chance.getrandbits(64)}"
            caller.save(here, title, prose(chance, 90))
            tally.seconds["save"].append(time.monotonic() - started)
            tally.acknowledged.append(title)
            if chance.random() * writes < _LOOKED_FOR and f"{title}-" not in caller.search(
                there, title
            ):
                tally.unseen.append(title)
        except Failed as failure:
            tally.failures.append(str(failure))
            time.sleep(0.5)
