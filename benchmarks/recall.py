"""What the hooks put before an assistant, and when they stay quiet.

DATA holds two suites. In `prompts`, rules are asked for by tasks, chatter and unrelated tasks. In
`fixes`, past fixes are asked for by bug reports, some of which have no answer.
"""

import argparse
import io
import json
import os
import sys
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Final, NamedTuple

import django
from django.core.management import call_command, load_command_class

from benchmarks import suite as suites
from benchmarks.report import print_table
from benchmarks.servers import own_environment, scratch_repository
from benchmarks.suite import Query, Suite, mean

if TYPE_CHECKING:
    from memories.runtime.workspace import Workspace

Hints = Mapping[str, Sequence[str]]  # A `use_when` for each of some documents, by id.


class Figure(NamedTuple):
    name: str
    outcomes: list[bool]
    texts: list[str]  # What was injected each time.
    floor: float = 0


class Conversation:
    """Runs the `hook` command in this process, with the events that Claude Code sends."""

    def __init__(self, workspace: "Workspace", client: str = "claude") -> None:
        self._workspace, self._client = workspace, client
        self._id = uuid.uuid4().hex

    def start(self) -> str:
        return self._hook("start", hook_event_name="SessionStart", source="startup")

    def prompt(self, text: str) -> str:
        return self._hook("prompt", hook_event_name="UserPromptSubmit", prompt=text)

    def tool(self, name: str, path: str) -> str:
        tool = {"tool_name": name, "tool_input": {"file_path": path}}
        return self._hook("tool", hook_event_name="PostToolUse", **tool)

    def failure(self, output: str) -> str:
        tool = {"tool_name": "Bash", "tool_input": {"command": "make test"}}
        error = f"Exit code 1\n{output}"
        return self._hook("tool", hook_event_name="PostToolUseFailure", error=error, **tool)

    def _hook(self, moment: str, **event: object) -> str:
        folder = self._workspace.config.workspace
        payload = json.dumps({"session_id": self._id, "cwd": str(folder), **event}).encode()
        command = load_command_class("mcp_bridge", "hook")
        vars(command).update(workspace=self._workspace, folder=folder, stdin=io.BytesIO(payload))
        out, err = io.StringIO(), io.StringIO()
        call_command(command, moment, client=self._client, stdout=out, stderr=err)
        if err.getvalue():  # A hook that fails is silent, which would flatter the figures.
            raise RuntimeError(err.getvalue())
        reply = out.getvalue()
        return str(json.loads(reply)["hookSpecificOutput"]["additionalContext"]) if reply else ""


@contextmanager
def _store_of(suite: Suite, memory_type: str, hints: Hints) -> Iterator["Workspace"]:
    from memories import runtime
    from memories.config import Config
    from memories.runtime import vectors
    from memories.write.drafts import Draft
    from memories.write.save import save

    print(f"Saving {suite.name}", file=sys.stderr, flush=True)
    with scratch_repository() as root:
        workspace = runtime.host.workspace(Config.from_environment({}, root))
        try:
            if not workspace.models.get(wait_for_download=True):
                sys.exit(workspace.models.notice)
            for each in suite.documents:
                draft = Draft(
                    title=each.title,
                    content=each.content,
                    type=memory_type,
                    use_when=hints.get(each.id),
                )
                save(workspace, workspace.local_actor(), draft)
            vectors.fill_vectors(workspace)
            yield workspace
        finally:
            runtime.close_all()


def _answered(suite: Suite, queries: Sequence[Query], texts: Sequence[str]) -> list[bool]:
    """Whether each text has the title of a memory that is relevant to its query."""
    titles = {each.id: each.title for each in suite.documents}
    return [
        any(
            f"> **{titles[key]}**" in text or f"> {titles[key]}" in text.splitlines()
            for key in query.relevant
        )
        for query, text in zip(queries, texts, strict=True)
    ]


def _silence(name: str, texts: list[str], floor: float) -> Figure:
    return Figure(name, [not text for text in texts], texts, floor)


def _injected(suite: Suite, hints: Hints) -> tuple[dict[Query, str], dict[Query, str]]:
    """Each prompt opens a conversation of its own, after the briefing."""
    with _store_of(suite, "convention", hints) as workspace:
        briefings, injected = {}, {}
        for query in suite.queries:
            conversation = Conversation(workspace)
            briefings[query] = conversation.start()
            injected[query] = conversation.prompt(query.text)
    return briefings, injected


def _of_injection(suite: Suite, injected: dict[Query, str], how: str, floor: float) -> list[Figure]:
    tasks = [query for query in suite.queries if query.relevant]
    chatter = [injected[query] for query in suite.queries if query.kind == "chatter"]
    others = [injected[q] for q in suite.queries if not q.relevant and q.kind != "chatter"]
    texts = [injected[query] for query in tasks]
    return [
        Figure(f"Tasks, {how}: in the injection", _answered(suite, tasks, texts), texts, floor),
        _silence(f"Chatter, {how}: silent", chatter, 0.95),
        _silence(f"Unrelated tasks, {how}: silent", others, 0.80),
    ]


def _of_rules_without_hints(suite: Suite, hints: Hints, plain: dict[Query, str]) -> list[Figure]:
    """Each half of the rules has hints in turn, and the tasks of the other half are counted."""
    before, after, plain_texts, texts = [], [], [], []
    for half in (list(hints)[::2], list(hints)[1::2]):
        _, injected = _injected(suite, {key: hints[key] for key in half})
        tasks = [query for query in suite.queries if query.relevant - set(half)]
        narrowed = [Query(query.text, query.relevant - set(half)) for query in tasks]
        plain_texts += [plain[query] for query in tasks]
        texts += [injected[query] for query in tasks]
        before += _answered(suite, narrowed, plain_texts[-len(tasks) :])
        after += _answered(suite, narrowed, texts[-len(tasks) :])
    return [
        Figure("Half of the rules, when none has use_when", before, plain_texts),
        Figure("That half, when the other has use_when", after, texts, mean(before) - 0.05),
    ]


def on_prompts(folder: Path) -> list[Figure]:
    suite = suites.load(folder)
    briefings, plain = _injected(suite, {})
    tasks = [query for query in suite.queries if query.relevant]
    both = [f"{briefings[query]}\n{plain[query]}" for query in tasks]
    figures = [
        Figure(
            "Tasks: in the briefing or the injection", _answered(suite, tasks, both), both, 0.95
        ),
        *_of_injection(suite, plain, "no use_when", 0.40),
    ]
    if (folder / "hints.jsonl").is_file():
        hints = {row["id"]: row["use_when"] for row in suites.rows(folder / "hints.jsonl")}
        figures += _of_injection(suite, _injected(suite, hints)[1], "with use_when", 0.72)
        figures += _of_rules_without_hints(suite, hints, plain)
    return figures


def on_fixes(folder: Path) -> list[Figure]:
    """Each report comes once as a failed command's output, and once as a prompt."""
    suite = suites.load(folder)
    reports = [query for query in suite.queries if query.relevant]
    unanswerable = [query for query in suite.queries if not query.relevant]
    figures = []
    with _store_of(suite, "bugfix", {}) as workspace:
        for how, send in (("errors", Conversation.failure), ("prompts", Conversation.prompt)):
            texts = [send(Conversation(workspace), query.text) for query in reports]
            others = [send(Conversation(workspace), query.text) for query in unanswerable]
            figures += [
                Figure(
                    f"Reports as {how}: the right fix",
                    _answered(suite, reports, texts),
                    texts,
                    0.70,
                ),
                _silence(f"Unanswerable reports as {how}: silent", others, 0.80),
            ]
    return figures


def _row(figure: Figure) -> list[str]:
    sizes = [len(text.encode()) for text in figure.texts]
    share = f"{mean(figure.outcomes):.1%} ({sum(figure.outcomes)} of {len(figure.outcomes)})"
    return [
        figure.name,
        share,
        f"{figure.floor:.0%}",
        f"{mean(sizes):,.0f}",
        f"{max(sizes, default=0):,}",
    ]


def set_up_django() -> None:
    environment = own_environment(DJANGO_SETTINGS_MODULE="aimemory_site.settings")
    os.environ.clear()
    os.environ.update(environment)
    django.setup()


def main() -> None:
    measures: Final = {"prompts": on_prompts, "fixes": on_fixes}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--suite", choices=measures, help="this suite alone")
    parser.add_argument("--check", action="store_true", help="exit 1 under a floor")
    options = parser.parse_args()
    chosen = [options.suite] if options.suite else list(measures)
    for name in chosen:
        if not (options.data / name / "corpus.jsonl").is_file():
            parser.error(f"{options.data} has no {name}/corpus.jsonl")
    set_up_django()
    figures = [each for name in chosen for each in measures[name](options.data / name)]
    print_table(["", "Share", "Floor", "Mean bytes", "Most bytes"], map(_row, figures))
    failed = [figure.name for figure in figures if not mean(figure.outcomes) >= figure.floor]
    if options.check and failed:
        sys.exit(f"Under the floor: {'; '.join(failed)}.")


if __name__ == "__main__":
    main()
