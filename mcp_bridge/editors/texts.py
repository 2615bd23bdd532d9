"""Installs the agents, the prompt and the skills, and upgrades those that nobody has edited."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from mcp_bridge.editors.documents import Document, Outcome
from mcp_bridge.editors.jsonc import Unreadable

# The seal is a checksum inside the file, so teammates get it and no list of versions is needed.
_SEAL = re.compile(r"\n<!-- aimemory kit [0-9a-f]{12}: .* -->\n?\Z")


def install_texts(root: Path, templates: Path, skill_folders: Iterable[str]) -> Iterator[Outcome]:
    folders = {".github/agents": "agents", ".github/prompts": "prompts", ".github/skills": "skills"}
    for target, source in (folders | dict.fromkeys(skill_folders, "skills")).items():
        for template in sorted((templates / source).rglob("*.md")):
            name = f"{target}/{template.relative_to(templates / source).as_posix()}"
            yield _install(root, name, template.read_text(encoding="utf-8"))


def sealed(text: str) -> str:
    digest = hashlib.sha256(text.encode()).hexdigest()[:12]
    return f"{text}\n<!-- aimemory kit {digest}: `init` upgrades this file until you edit it. -->\n"


def _install(root: Path, name: str, text: str) -> Outcome:
    try:
        document = Document(root, name)
        if document.exists and document.text != sealed(_SEAL.sub("", document.text)):
            return Outcome(name, "kept", "It has your edits. Delete it to get the current version.")
        document.text = sealed(text)
        return Outcome(name, document.save())
    except Unreadable as error:
        return Outcome(name, "failed", f"Left alone: {error}. Correct it and run `init` again.")
