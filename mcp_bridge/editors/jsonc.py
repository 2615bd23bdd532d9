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
    member_start: int = 0  # Where its key starts, or its value if it has no key.
    trailing_comma: bool = False


def loads(text: str) -> Any:
    """The value of the text. One that holds only comments is an empty object."""
    return {} if _is_blank(text) else _parse(text).value


def put(text: str, path: Path, value: Any) -> str:
    """The text with `value` at `path`. An index equal to a list's length appends to it."""
    if _is_blank(text):
        return f"{text.rstrip()}\n{_render(nested(path, value), '', '  ')}\n".lstrip()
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


def remove(text: str, path: Path) -> str:
    """Undoes `put`: the text without the value at `path`, and without parents made to hold it."""
    parent = _parse(text)
    if not path:
        return text[: parent.start] + text[parent.end :].removeprefix("\n")
    for key in path[:-1]:
        parent = parent.children[key]
    child, siblings = parent.children[path[-1]], list(parent.children.values())
    head, tail = text[: child.member_start].rstrip(), text[child.end :]
    opens_a_line = head == text[: parent.start + 1] and len(head) < child.member_start
    if opens_a_line and not text[child.end : parent.end - 1].strip():
        return remove(text, path[:-1])
    comma = _skip(tail, 0)
    if tail.startswith(",", comma):
        tail = tail[:comma] + tail[comma + 1 :]
    elif len(siblings) > 1:
        comma = _skip(head, siblings[-2].end)
        head = head[:comma] + head[comma + 1 :]
    if "//" in head.rpartition("\n")[2] and "\n" not in text[child.end : parent.end]:
        head += "\n"  # A comment must not swallow the closing bracket.
    return head + tail


def nested(path: Path, value: Any) -> Any:
    for key in reversed(path):
        value = {key: value} if isinstance(key, str) else [value]
    return value


def _is_blank(text: str) -> bool:
    return _skip(text, 0) == len(text)


def _insert(text: str, parent: _Node, key: str | int, value: Any) -> str:
    """Adds a last child, below any comments that close the parent. It takes nothing away."""
    unit, outer = _indent_unit(text), _indent_at(text, parent.start)
    label = f"{json.dumps(key)}: " if isinstance(key, str) else ""
    head = text[: parent.end - 1].rstrip()
    tail = text[len(head) :]
    if len(head) == parent.start + 1:
        # On the bracket's own line, which tells `remove` that this parent was there before.
        return head + label + _render(value, outer, unit) + tail
    member = label + _render(value, outer + unit, unit)
    if parent.trailing_comma:
        member += ","
    elif parent.children:
        last_end = max(child.end for child in parent.children.values())
        head = f"{head[:last_end]},{head[last_end:]}"
    return f"{head}\n{outer}{unit}{member}{tail}"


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
        member_start = position
        if closer == "}":
            key, position = _key(text, position)
        child = node.children[key] = _node(text, position, depth + 1)
        child.member_start, position = member_start, _skip(text, child.end)
        node.trailing_comma = text.startswith(",", position)
        if node.trailing_comma:
            position = _skip(text, position + 1)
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
