"""The files in which a repository gives rules to assistants, and to which files those apply."""

import re
from pathlib import PurePath

from memories import limits
from memories.markdown.frontmatter import GLOB_KEYS, Frontmatter
from memories.rules import globs

ALWAYS, WHEN_RELEVANT, WHEN_NAMED = "always", "when relevant", "when named"
_RULE_FILE = re.compile(
    r"""(?ix)(?P<folder>(?:[^/]*/)*?)
    (?: (?:\.(?:claude|codex|gemini|junie|opencode|rulesync|agents?|ai)/)?
        (?:claude(?:\.local)? | agents(?:\.override)? | gemini)\.md
      | \.(?:cursor|windsurf|cline|roo)rules | \.clinerules/(?!workflows/).+
      | \.(?!github/|semgrep/)[\w-]+/(?:rules|rules-[\w-]+|steering)/.+
      | \.ruler/(?!skills/).+\.md | \.junie/guidelines\.md
      | \.github/copilot-instructions\.md | \.github/instructions/.+\.instructions\.md )"""
)
# The values of Kiro's `inclusion`, Windsurf's `trigger` and Augment's `type`.
_MODES = {
    "manual": WHEN_NAMED,
    **dict.fromkeys(("auto", "model_decision", "agent_requested"), WHEN_RELEVANT),
}


def is_in_place(path: PurePath) -> bool:
    """Whether the file is where an assistant looks for rules."""
    return bool(_RULE_FILE.fullmatch(path.as_posix()))


def is_rule_file(path: PurePath) -> bool:
    names = (".mdc", ".instructions.md", "copilot-instructions.md")
    return is_in_place(path) or path.name.lower().endswith(names)


def folder_of(path: PurePath) -> str:
    """The folder that a rule file speaks for, with its closing slash. Empty for the root."""
    place = None if path.is_absolute() else _RULE_FILE.fullmatch(path.as_posix())
    return place["folder"] if place else ""


def when_used(front: Frontmatter, path: PurePath) -> str:
    """When its own assistant reads the file. ALWAYS means for every file in its scope."""
    for key in ("inclusion", "trigger", "type"):
        if mode := _MODES.get("".join(front.items(key)).lower()):
            return mode
    always = "".join(front.items("alwaysapply")).lower()
    if always == "true" or any(map(front.items, GLOB_KEYS)):
        return ALWAYS
    if always == "false" or (path.suffix == ".mdc" and front.values):
        return WHEN_RELEVANT if front.items("description") else WHEN_NAMED
    is_for_a_mode = re.search(r"\.roo/rules-(?!code/)", path.as_posix())
    return WHEN_RELEVANT if is_for_a_mode or path.name.endswith(".instructions.md") else ALWAYS


def scope(front: Frontmatter, path: PurePath) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The globs that a rule file states, else its folder, and notices of those left out."""
    folder = folder_of(path)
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
    glob = re.sub(r"[@+]\(([\w.|-]+)\)", lambda m: _either(m[1].split("|")), glob)
    glob = re.sub(r"\?\(([\w.|-]+)\)", lambda m: _either(["", *m[1].split("|")]), glob)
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
