"""The files that are ours until someone edits them: the agents, the skills and a plugin."""

import hashlib
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from mcp_bridge.editors.clients import CLIENTS
from mcp_bridge.editors.documents import Document
from mcp_bridge.editors.hooks import NOT_INSTALLED
from mcp_bridge.editors.launch import Launch
from mcp_bridge.editors.registration import should_replace

# A repository may still have it. It doubles the skill, and leaves the chat in another agent.
PROMPT_FILE = ".github/prompts/session-start.prompt.md"
# The seal is a checksum inside the file, so teammates get it and no list of versions is needed.
_SEAL = re.compile(r"\n<!-- aimemory kit [0-9a-f]{12}: .* -->\n?\Z")
_PLUGIN_MARK = "// `aimemory init` rewrites this file."
_PLUGIN_COMMAND = re.compile(r"ARGUMENTS\] = (\[.*\])")
_EDITED = "It has your edits."


def templates_for(templates: Path, clients: Iterable[str]) -> dict[str, Path]:
    """The template of each agent and skill that these clients read."""
    found = {}
    for client in (CLIENTS[name] for name in clients):
        for source, target in (("agents", client.agents), ("skills", client.skills)):
            for template in sorted((templates / source).rglob("*.md")) if target else ():
                found[f"{target}/{template.relative_to(templates / source).as_posix()}"] = template
    return found


def put_text(document: Document, template: Path) -> str | None:
    return _replace(document, sealed(template.read_text(encoding="utf-8")))


def put_plugin(document: Document, template: Path, launch: Launch, replace: bool) -> str | None:
    if not replace and (written := _PLUGIN_COMMAND.search(document.text)):
        with suppress(ValueError):
            present = [str(word) for word in json.loads(written[1])]
            if not should_replace(present, launch, document.root):
                launch = Launch(tuple(present))
    text = template.read_text(encoding="utf-8")
    text = text.replace('INSTALLED = ""', f"INSTALLED = {json.dumps(NOT_INSTALLED)}")
    text = text.replace('["aimemory"]', json.dumps(launch.from_any_folder.words))
    return _replace(document, text)


def _replace(document: Document, text: str) -> str | None:
    if document.exists and not _is_as_written(document.text):
        return f"{_EDITED} Delete it to get the current version."
    document.text = text
    return None


def remove_text(document: Document) -> str | None:
    if _is_as_written(document.text):
        document.text = ""
    # A text with no seal is the user's own, which only has the same name.
    was_ours = document.name.endswith(".js") or "<!-- aimemory kit " in document.text
    return _EDITED if was_ours and document.text else None


def sealed(text: str) -> str:
    digest = hashlib.sha256(text.encode()).hexdigest()[:12]
    return f"{text}\n<!-- aimemory kit {digest}: `init` upgrades this file until you edit it. -->\n"


def _is_as_written(text: str) -> bool:
    return text.startswith(_PLUGIN_MARK) or text == sealed(_SEAL.sub("", text))
