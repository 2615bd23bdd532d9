"""Installs the agents and the skills, and upgrades those that nobody has edited."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from mcp_bridge.editors.clients import CLIENTS
from mcp_bridge.editors.documents import Document, Outcome
from mcp_bridge.editors.jsonc import Unreadable

# A repository may still have it. It doubles the skill, and leaves the chat in another agent.
PROMPT_FILE = ".github/prompts/session-start.prompt.md"
# The seal is a checksum inside the file, so teammates get it and no list of versions is needed.
_SEAL = re.compile(r"\n<!-- aimemory kit [0-9a-f]{12}: .* -->\n?\Z")


def install_texts(root: Path, templates: Path, clients: Iterable[str]) -> Iterator[Outcome]:
    for name, template in templates_for(templates, clients).items():
        yield _install(root, name, template.read_text(encoding="utf-8"))
    with suppress(Unreadable):
        remove_text(prompt := Document(root, PROMPT_FILE))
        if prompt.changed:
            yield Outcome(PROMPT_FILE, prompt.save())


def templates_for(templates: Path, clients: Iterable[str]) -> dict[str, Path]:
    """The template of each file that these clients read."""
    found = {}
    for client in (CLIENTS[name] for name in clients):
        for source, target in (("agents", client.agents), ("skills", client.skills)):
            for template in sorted((templates / source).rglob("*.md")) if target else ():
                found[f"{target}/{template.relative_to(templates / source).as_posix()}"] = template
    return found


def remove_text(document: Document) -> str | None:
    if _is_as_written(document):
        document.text = ""
    return "It has your edits." if "<!-- aimemory kit " in document.text else None


def sealed(text: str) -> str:
    digest = hashlib.sha256(text.encode()).hexdigest()[:12]
    return f"{text}\n<!-- aimemory kit {digest}: `init` upgrades this file until you edit it. -->\n"


def _is_as_written(document: Document) -> bool:
    return document.text == sealed(_SEAL.sub("", document.text))


def _install(root: Path, name: str, text: str) -> Outcome:
    try:
        document = Document(root, name)
        if document.exists and not _is_as_written(document):
            return Outcome(name, "kept", "It has your edits. Delete it to get the current version.")
        document.text = sealed(text)
        return Outcome(name, document.save())
    except Unreadable as error:
        return Outcome(name, "failed", f"Left alone: {error}. Correct it and run `init` again.")
