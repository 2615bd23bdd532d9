"""Find a key such as `db.pool` or `jobs.test.steps[0]` in YAML, TOML or JSON."""

import re
from collections import Counter
from collections.abc import Iterator

from tree_sitter import Node

from memories.anchors.grammars import text_of, types

LANGUAGES = frozenset({"yaml", "toml", "json"})

_KEYED = types("pair block_mapping_pair flow_pair table table_array_element")
_LISTS = types("array block_sequence flow_sequence")


def find(root: Node, symbol: str) -> Iterator[Node]:
    """The nodes that make up the key's value, in the order of the file.

    A key is written from the top of the file. Without an index, it looks into every item of a list.
    """
    wanted = re.sub(r"\[(\d+)\]", r".\1", re.sub("[\"']", "", symbol).replace("::", "."))
    # Each entry holds a node, and the part of the key that is still to be found inside it.
    pending = [(root, wanted[1:] if symbol.startswith("[") else wanted)]
    while pending:
        node, rest = pending.pop()
        if rest:
            pending += reversed(list(_steps(node, rest)))
        elif node is not root:
            yield node


def _steps(node: Node, rest: str) -> Iterator[tuple[Node, str]]:
    children = [child for child in node.named_children if child.type != "comment"]
    if node.type in _LISTS and (indexed := _index(rest)):
        yield from ((child, indexed[1]) for child in children[indexed[0] : indexed[0] + 1])
        return
    seen: Counter[str] = Counter()
    for child in children:
        if child.type not in _KEYED or not child.named_child_count:
            yield child, rest
            continue
        key = _key(child.named_children[0])
        if f"{key}.".startswith(f"{rest}."):  # TOML's `[db.pool]` is a part of `db`.
            yield child, ""
        elif rest.startswith(f"{key}."):
            inner = rest[len(key) + 1 :]
            if child.type == "table_array_element" and (indexed := _index(inner)):
                if indexed[0] == seen[key]:
                    yield child, indexed[1]
            else:
                yield child, inner
        seen[key] += 1


def _index(rest: str) -> tuple[int, str] | None:
    first, _, others = rest.partition(".")
    return (int(first), others) if first.isdecimal() else None


def _key(node: Node) -> str:
    text = re.sub("[\"']", "", text_of(node))
    return ".".join(map(str.strip, text.split("."))) if node.type == "dotted_key" else text
