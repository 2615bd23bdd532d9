"""How often the hooks ask for a fix, over real conversations.

    python -m benchmarks.capture DATA [--show COUNT] [--seed SEED]

DATA is a folder of Claude Code's transcripts, one `.jsonl` file for each conversation. The store
is taken to hold no past fix. `--show` prints a sample of the cases, to judge whether they were
worth saving. Exits with 1 if the hooks ask in more than a third of the conversations.
"""

import argparse
import json
import random
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.report import print_table
from mcp_bridge.hooks.capture import FIX, Capture
from mcp_bridge.hooks.conversations import Conversation
from mcp_bridge.hooks.events import Event
from mcp_bridge.hooks.tool_use import ToolUse, read_tool_use
from memories.config import Config

MOST_ASKED_SHARE = 1 / 3
STEPS_SHOWN = 12


def blocks(path: Path) -> Iterator[dict[str, Any]]:
    for line in path.read_text(encoding="utf-8").split("\n"):
        with suppress(ValueError):  # A transcript may have a torn line.
            content = json.loads(line).get("message", {}).get("content")
            yield from content if isinstance(content, list) else ()


def events(path: Path) -> Iterator[Event]:
    """Each tool call, as Claude Code tells a hook of it."""
    calls = {}
    for block in blocks(path):
        if block["type"] == "tool_use":
            calls[block["id"]] = {"tool_name": block["name"], "tool_input": block["input"]}
        elif block["type"] == "tool_result" and block["tool_use_id"] in calls:
            text = str(block.get("content", ""))
            failed = {"hook_event_name": "PostToolUseFailure", "error": text}
            passed = {"hook_event_name": "PostToolUse", "tool_response": {"stdout": text}}
            result = failed if block.get("is_error") else passed
            yield Event("claude", calls[block["tool_use_id"]] | result)


def cases(config: Config, path: Path) -> Iterator[list[ToolUse]]:
    """For each time that a fix is asked for, the commands and edits that led to it."""
    capture, steps = Capture(config, Conversation(), lambda *logged: None), []
    for event in events(path):
        use = read_tool_use(event, config.workspace)
        if use.command or use.edits:
            steps.append(use)
        if capture.after_tool(use, gave_fix=False, is_subagent=False) == FIX:
            yield steps[-STEPS_SHOWN:]


def described(use: ToolUse) -> str:
    if use.edits:
        return f"  edit {Path(use.files[0]).name}"
    ending = " ".join(use.failure.split())[-160:]
    return f"  $ {' '.join(use.command.split())[:120]}" + (f"\n      ! {ending}" if ending else "")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--show", type=int, default=0)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    paths = sorted(options.data.glob("*.jsonl"))
    if not paths:
        parser.error(f"{options.data} holds no .jsonl file.")
    with TemporaryDirectory() as folder:
        config = Config.from_environment({}, Path(folder))
        found = [(path.name, steps) for path in paths for steps in cases(config, path)]
    for name, steps in random.Random(options.seed).sample(found, min(options.show, len(found))):
        print(name, *map(described, steps), sep="\n", end="\n\n")
    asked = len({name for name, _ in found})
    row = (str(len(paths)), str(asked), f"{asked / len(paths):.0%}")
    print_table(("Conversations", "Asked for a fix", "Share"), [row])
    return int(asked > len(paths) * MOST_ASKED_SHARE)


if __name__ == "__main__":
    sys.exit(main())
