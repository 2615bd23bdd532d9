"""The metadata block at the top of a Markdown file. Every value stays the text that was typed."""

import json
import re
import tomllib
from dataclasses import dataclass, field
from typing import Any

import yaml

from memories.errors import InvalidInput
from memories.limits import FRONTMATTER_BYTES
from memories.markdown.vocabulary import key_of

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)  # The C loader is several times faster.
_SYNONYMS = {
    "titulo": "title",
    "tipo": "type",
    "fecha": "date",
    "proyecto": "project",
    "estado": "status",
    "archivos": "files",
    "descripcion": "description",
    "etiquetas": "tags",
    "autor": "author",
    "private": "personal",
    "privado": "personal",
}
GLOB_KEYS = ("globs", "applyto", "paths", "filematchpattern")
_OPENING = re.compile(r"\s*(-{3,}|\+{3})[^\S\n]*\n(?:---\n)?")
_EMPTY = re.compile(r"\s*---\s+---[^\S\n]*\n")
_MISPLACED = re.compile(r"[^#]*?^(?:type|status|project|topic_key): [^#]*?^---", re.MULTILINE)
_CLOSING = re.compile(r"^(?:-{3,}|\+{3}|\.{3})[^\S\n]*$\n?", re.MULTILINE)
_FIRST_KEY = re.compile(r"(?:[^\S\n]*(?:#.*)?\n){0,20}[^\S\n]*[\"']?\w[\w -]{0,40}[\"']?\s*[:=]")
_STACKED_KEY = re.compile(r"(?im)^(?:title|type|permalink|tags|date|name|status):")
# A one-line value of a key that holds prose or globs, which people and tools often leave unquoted.
_PROSE = re.compile(
    r"""(?imx)^((?:title|t[ií]tulo|name|description|summary)[ ]*:)[ \t]+
        (?!["'|>{\#]|\[[^\]\n]*$)(\S.*)$(?!\n[ \t]+\S)"""
)
# To YAML, a pattern may open a comment, a tag or a list, and in double quotes `\b` is a backspace.
_PATTERN = re.compile(
    r"""(?imx)^(forbid(?:[-_ ]?command)?|example)[ ]*:[ ]++
        (?:"((?=(?:[^\\\n]|\\[\\"tU])*+\\).*)"|(?!["']|[|>][-+]?$|\#[ ]|(?:~|null)$)(\S.*?))
        (?:[ ]+\#[ ].*)?[ ]*$(?!\n[ ]+[^\s\#])"""
)
# Editors write these values with no quotes, although `*` opens an alias in YAML.
_GLOBS = re.compile(
    r"(?im)^(globs|appl(?:y|ies)[-_ ]?to|paths|fileMatchPattern|requires[-_ ]?change) *:"
    r"(.*(?:\n+(?:[ \t]+\S|- |\]|#).*)*)"
)
_QUOTED_LIST = re.compile(r"""(?:\n *+- ++(?:"[^"\\\n]*+"|'(?:[^'\n]|'')*+') *+)++""")
_GLOB = re.compile(r"(?:\{[^{}\n]*\}|[^,\n])+")


@dataclass(slots=True)
class Frontmatter:
    """Values by key, where keys are as `key_of` spells them."""

    values: dict[str, Any] = field(default_factory=dict)
    notices: tuple[str, ...] = ()

    def text(self, key: str) -> str:
        value = self.values.get(key, "")
        if isinstance(value, list) and len(value) <= 1:
            value = value[0] if value else ""
        if not isinstance(value, str):
            raise InvalidInput(f"`{key}` in the frontmatter must be one value. Put it in quotes.")
        return value.strip()

    def items(self, key: str, *, split: bool = True) -> tuple[str, ...]:
        """The items of a YAML list or a comma-separated value. Nested structures are ignored."""
        value = self.values.get(key, [])
        parts = value.split(",", -1 if split else 0) if isinstance(value, str) else value
        if not isinstance(parts, list):
            return ()
        return tuple(part.strip() for part in parts if isinstance(part, str) and part.strip())


def split_frontmatter(text: str) -> tuple[Frontmatter, str]:
    """Split off the frontmatter. Of stacked blocks, the lower one wins: it is the author's."""
    front, position = Frontmatter(), 0
    while (opening := _OPENING.match(text, position)) and _FIRST_KEY.match(text, opening.end()):
        closing = _CLOSING.search(text, opening.end())
        block = text[opening.end() : closing.start()] if closing else ""
        if position and not _STACKED_KEY.search(block):
            break  # The opening line was a horizontal rule.
        if not closing:
            raise InvalidInput(f"The frontmatter is not closed. End it with a line `{opening[1]}`.")
        if position + len(block.encode()) > FRONTMATTER_BYTES:
            raise InvalidInput("The frontmatter is larger than the limit of 64 KiB. Shorten it.")
        if opening[1] == "+++":
            front.values |= _read_toml(block)
        else:
            _read_yaml(block, text.count("\n", 0, opening.end()), front)
        position = closing.end()
    if not position and _MISPLACED.match(text[:2000]):
        front.notices = (
            "What looks like frontmatter was read as text. Put it first, between two `---` lines.",
        )
    elif not position and (empty := _EMPTY.match(text)):
        position = empty.end()
    return front, text[position:]


def _read_toml(block: str) -> dict[str, Any]:
    try:
        values = json.loads(json.dumps(tomllib.loads(block), default=str))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InvalidInput(f"The frontmatter is not valid TOML: {error}. Correct it.") from None
    return {known_as(k): v if isinstance(v, list | dict) else str(v) for k, v in values.items()}


def _read_yaml(block: str, lines_above: int, front: Frontmatter) -> None:
    block = re.sub(r"^\t+", lambda tabs: "  " * len(tabs[0]), block, flags=re.MULTILINE)
    block = re.sub(r"^(\w[\w -]*:)[\t\xa0]+", r"\1 ", block, flags=re.MULTILINE)
    block = re.sub(r"(?m)^[ \xa0]*+(?:-\xa0)?", lambda gap: gap[0].replace("\xa0", " "), block)
    block = _GLOBS.sub(_listed, block)
    block = _PATTERN.sub(lambda m: f"{m[1]}: {json.dumps(m[2] or m[3], ensure_ascii=False)}", block)
    try:
        node = _compose(_PROSE.sub(_quoted, block))
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        line = lines_above + (mark.line if mark else 0) + 1
        where = f" near line {line}" if mark else ""
        problem = getattr(error, "problem", None) or "it cannot be parsed"
        raise InvalidInput(
            f"The frontmatter is not valid YAML{where}: {problem}. "
            "Correct it; values with punctuation go in quotes.",
            line=line,
        ) from None
    values = _plain(node) if node else None
    if not isinstance(values, dict):
        raise InvalidInput("The frontmatter must be lines of `key: value`, space included.")
    front.values |= values
    if any(": " in match[2] for match in _PROSE.finditer(block)):
        front.notices = ("A frontmatter value with a colon lacks quotes; it was read whole.",)


def _quoted(match: re.Match[str]) -> str:
    value = re.split(r"\s#\s", match[2])[0].strip()  # "#2" is text; "# why" is a comment.
    if value in ("~", "null"):
        value = ""
    return f"{match[1]} {json.dumps(value, ensure_ascii=False)}"


def _listed(match: re.Match[str]) -> str:
    """The globs as a quoted list, on as many lines as before, so that errors name the right one."""
    if _QUOTED_LIST.fullmatch(match[2]):
        return match[0]
    value = re.sub(r"(?m)(?:^|\s)#.*|^[ \t]*+(?:- |\* (?=[^\s#,]))", "", match[2]).strip()
    if re.match(r"\w+:\s|\{\s*\S+:", value):  # A mapping, as in an API's description.
        return match[0]
    value = value[1:-1] if value[:1] + value[-1:] == "[]" else value.lstrip("|>+")
    found = (glob.strip(" \t\"'`“”‘’") for glob in _GLOB.findall(value))
    listed = [glob for glob in found if glob not in ("", "~", "null", "-")]
    return f"{match[1]}: {json.dumps(listed, ensure_ascii=False)}" + "\n" * match[0].count("\n")


def _compose(block: str) -> yaml.Node | None:
    depth = 0
    for event in yaml.parse(block, Loader=_LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if isinstance(event, yaml.AliasEvent):
            raise InvalidInput("The frontmatter uses a YAML alias (`*name`). Write the value out.")
        if depth > 20:
            raise InvalidInput("The frontmatter nests more than 20 levels deep. Flatten it.")
    node: yaml.Node | None = yaml.compose(block, Loader=_LOADER)
    return node


def _plain(node: yaml.Node) -> Any:
    """Read a node as text, because `safe_load` turns `no` into False and `1.10` into 1.1."""
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item) for item in node.value]
    if not isinstance(node, yaml.MappingNode):
        return "" if node.tag.endswith(":null") else node.value
    values: dict[str, Any] = {}
    for key_node, value_node in node.value:
        name, value = str(_plain(key_node)), _plain(value_node)
        if values.setdefault(known_as(name), value) != value:
            raise InvalidInput(f"The frontmatter gives `{name}` two values. Keep one.")
    return values


def known_as(name: str) -> str:
    key = key_of(name)
    return _SYNONYMS.get(key, key)
