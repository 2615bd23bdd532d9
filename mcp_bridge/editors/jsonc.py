"""JSON with comments and trailing commas: read it, and change one value with the rest untouched.

No maintained library keeps comments, and editors' files are full of them.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

_GAP = re.compile(r"(?:[ \t\r\n]+|//[^\n]*|/\*.*?\*/)*", re.DOTALL)
_SCALAR = re.compile(r'"(?:[^"\\\n]|\\.)*"|-?\d[\d.eE+-]*|true|false|null')
_CLOSERS = {"{": "}", "[": "]"}
_MAX_DEPTH = 100

Path = Sequence[str | int]


class Unreadable(ValueError):
    """The text is not JSONC, or not of the shape that a change needs."""


@dataclass(slots=True)
class _Node:
    start: int
    end: int
    value: Any
    children: dict[str | int, "_Node"] = field(default_factory=dict)
    last_end: int = 0  # Where the last child ends.
    trailing_comma: bool = False


def loads(text: str) -> Any:
    """The value of the text. One that holds only comments is an empty object."""
    return _parse(_with_root(text)).value


def put(text: str, path: Path, value: Any) -> str:
    """The text with `value` at `path`. An index equal to a list's length appends to it."""
    text = _with_root(text)
    node = _parse(text)
    for depth, key in enumerate(path):
        if not isinstance(node.value, dict if isinstance(key, str) else list):
            name = f"`{path[depth - 1]}`" if depth else "its top level"
            raise Unreadable(f"{name} is not {'an object' if isinstance(key, str) else 'a list'}")
        if key not in node.children:
            return _insert(text, node, key, nested(path[depth + 1 :], value))
        node = node.children[key]
    if node.value == value:
        return text
    rendered = _render(value, _indent_at(text, node.start), _indent_unit(text))
    return text[: node.start] + rendered + text[node.end :]


def nested(path: Path, value: Any) -> Any:
    for key in reversed(path):
        value = {key: value} if isinstance(key, str) else [value]
    return value


def _with_root(text: str) -> str:
    if _skip(text, 0) < len(text):
        return text
    return f"{text.rstrip()}\n{{}}\n".lstrip()


def _insert(text: str, parent: _Node, key: str | int, value: Any) -> str:
    """Adds a last child, below any comments that close the parent."""
    unit, outer = _indent_unit(text), _indent_at(text, parent.start)
    member = _render(value, outer + unit, unit)
    if isinstance(key, str):
        member = f"{json.dumps(key)}: {member}"
    head = text[: parent.end - 1].rstrip()
    if parent.trailing_comma:
        member += ","
    elif parent.children:
        head = f"{head[: parent.last_end]},{head[parent.last_end :]}"
    return f"{head}\n{outer}{unit}{member}\n{outer}{text[parent.end - 1 :]}"


def _render(value: Any, indent: str, unit: str) -> str:
    inner = indent + unit
    if isinstance(value, dict) and value:
        parts = [f"{json.dumps(k)}: {_render(v, inner, unit)}" for k, v in value.items()]
        opener = "{"
    elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
        parts, opener = [_render(item, inner, unit) for item in value], "["
    else:
        return json.dumps(value, ensure_ascii=False)
    body = ",\n".join(inner + part for part in parts)
    return f"{opener}\n{body}\n{indent}{_CLOSERS[opener]}"


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _indent_unit(text: str) -> str:
    first = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    return first[1] if first else "  "


def _parse(text: str) -> _Node:
    root = _node(text, _skip(text, 0), 0)
    if (end := _skip(text, root.end)) < len(text):
        raise _expected("the end of the file", text, end)
    return root


def _node(text: str, start: int, depth: int) -> _Node:
    if depth > _MAX_DEPTH:
        raise Unreadable("it nests too deeply")
    if text[start : start + 1] in _CLOSERS:
        return _container(text, start, depth)
    scalar = _SCALAR.match(text, start)
    try:
        value = json.loads(scalar[0] if scalar else "")
    except ValueError:
        raise _expected("a value", text, start) from None
    return _Node(start, scalar.end() if scalar else start, value)


def _container(text: str, start: int, depth: int) -> _Node:
    node, closer = _Node(start, start, None), _CLOSERS[text[start]]
    position = _skip(text, start + 1)
    while not text.startswith(closer, position):
        if node.children and not node.trailing_comma:
            raise _expected(f"`,` or `{closer}`", text, position)
        key: str | int = len(node.children)
        if closer == "}":
            key, position = _key(text, position)
        child = node.children[key] = _node(text, position, depth + 1)
        node.last_end, position = child.end, _skip(text, child.end)
        node.trailing_comma = text.startswith(",", position)
        position = _skip(text, position + node.trailing_comma)
    values = {key: child.value for key, child in node.children.items()}
    node.value, node.end = values if closer == "}" else list(values.values()), position + 1
    return node


def _key(text: str, start: int) -> tuple[str, int]:
    if not text.startswith('"', start):
        raise _expected("a key in double quotes", text, start)
    name = _node(text, start, 0)
    colon = _skip(text, name.end)
    if not text.startswith(":", colon):
        raise _expected("`:`", text, colon)
    return name.value, _skip(text, colon + 1)


def _skip(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _expected(what: str, text: str, position: int) -> Unreadable:
    line = text.count("\n", 0, position) + 1
    return Unreadable(f"expected {what} at line {line}")
