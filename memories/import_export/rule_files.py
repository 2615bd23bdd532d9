"""The files in which a repository gives rules to assistants, and to which files those apply."""

import re
from pathlib import PurePath

from memories import limits
from memories.markdown.frontmatter import GLOB_KEYS, Frontmatter
from memories.rules import globs

_RULE_FILE = re.compile(
    r"""(?P<folder>(?:[^/]*/)*?)
    (?: (?:\.claude/)?claude(?:\.local)?\.md | agents(?:\.override)?\.md | gemini\.md
      | \.(?:cursor|windsurf|cline)rules | \.(?:claude|cursor|windsurf)/rules/.+ | \.clinerules/.+
      | \.github/copilot-instructions\.md | \.github/instructions/.+\.instructions\.md )""",
    re.IGNORECASE | re.VERBOSE,
)


def is_in_place(path: PurePath) -> bool:
    """Whether the file is where an assistant looks for rules."""
    return bool(_RULE_FILE.fullmatch(path.as_posix()))


def is_rule_file(path: PurePath) -> bool:
    names = (".mdc", ".instructions.md", "copilot-instructions.md")
    return is_in_place(path) or path.name.lower().endswith(names)


def scope(front: Frontmatter, path: PurePath) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The globs that a rule file states, else its folder, and notices of those left out."""
    place = None if path.is_absolute() else _RULE_FILE.fullmatch(path.as_posix())
    folder = place["folder"] if place else ""
    stated = [glob for key in GLOB_KEYS for glob in front.items(key, split=False)]
    ours = (_with_braces(glob) for entry in stated for glob in _separated(entry))
    placed = dict.fromkeys(_under(folder, glob) for glob in ours)
    usable = [glob for glob in placed if globs.is_valid(glob)][: limits.GLOBS]
    lost = ", ".join(glob for glob in placed if glob not in usable)
    notices = (f"These globs cannot be used, and were left out: {lost}.",) if lost else ()
    whole_folder = [f"{folder}**"] if folder and globs.is_valid(f"{folder}**") else []
    return tuple(usable or whole_folder), notices


def _separated(entry: str) -> list[str]:
    """People also put spaces or semicolons between globs. A folder's name may have a space."""
    parts = [part.strip("\"'") for part in re.split(r"[;\s]+(?![^{}]*\})", entry) if part]
    return parts if all("*" in part for part in parts) else [entry]


def _with_braces(glob: str) -> str:
    """Editors take `*.[jt]s?(x)` and `*.@(js|ts)`, which our globs would read as plain text."""
    glob = re.sub(
        r"([@+?])\(([\w.|-]+)\)",
        lambda m: _either([""] * (m[1] == "?") + m[2].split("|")),
        glob,
    )
    name, dot, extension = glob.rpartition(".")
    if dot and "/" not in extension:  # Elsewhere, brackets are a route's, as in `app/[id]`.
        return name + dot + re.sub(r"\[([A-Za-z]+)\]", lambda m: _either(list(m[1])), extension)
    return glob


def _either(options: list[str]) -> str:
    return f"{{{','.join(options)}}}" if len(options) > 1 else options[0]


def _under(folder: str, glob: str) -> str:
    glob = re.sub(r"^\.?/", "", glob.replace("\\", "/"))
    if not folder or glob.startswith((folder, "!")):
        return glob
    return f"{folder}{'' if '/' in glob else '**/'}{glob}"
