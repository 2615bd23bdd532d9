"""Find where a symbol is defined, with tree-sitter."""

import re
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from memories.anchors import grammars
from memories.anchors.tokens import is_binary

if TYPE_CHECKING:
    from tree_sitter import Node

_NAME = re.compile(r"[\w$]+")
_IMPLIED_SCOPES = ("module", "exports", "prototype", "crate")
_MAX_MENTIONS = 5000
_MAX_DEFINITIONS = 100


class Definition(NamedTuple):
    names: tuple[str, ...]  # Outermost first, such as a class and its method.
    source: bytes  # Indented as in the file.
    span: tuple[int, int]  # In bytes, from the start of the file.


def names_in(symbol: str) -> tuple[str, ...]:
    """`A.b`, `A::b`, `A#b`, `A.b(int)`, `A<T>.b` and Go's `(*A).b` all name the same thing."""
    bare = re.sub(r"(?<=\w)(?:\(.*|<[^>]{0,200}>|\[[^\]]{0,200}\])", "", symbol)
    return tuple(_NAME.findall(bare))


def last_name(symbol: str) -> str:
    return "".join(names_in(symbol)[-1:])


def outermost(found: list[Definition]) -> list[Definition]:
    """The least nested definitions: a class and not its constructor, or all of some overloads."""
    depth = min((len(definition.names) for definition in found), default=0)
    return [definition for definition in found if len(definition.names) == depth]


def definitions(path: str, source: bytes, symbol: str) -> list[Definition]:
    """Every definition that the symbol may mean, in the order of the file."""
    language = grammars.language_of(path)
    if not (symbol and language) or is_binary(source):
        return []
    from memories.anchors import declarations  # Most processes never look at a symbol.

    if language in declarations.KEYED_LANGUAGES:
        pairs = declarations.key_nodes(grammars.parse(language, source), symbol)
        return [_definition((symbol,), n, n, source) for n in islice(pairs, _MAX_DEFINITIONS)]
    wanted = names_in(symbol.replace("$", "") if language == "php" else symbol)
    if not wanted:
        return []
    # Asking the tree about each mention of the name is far quicker than walking all of it.
    name = re.escape(wanted[-1].encode())
    before = rb"\w" if language == "php" else rb"\w$"  # A PHP property is declared as `$name`.
    pattern = name + rb"(?![\w$])(?<![" + before + rb"]" + name + rb")"
    if language == "ruby":  # `save`, `save!` and `save=` are three methods.
        mark = re.escape(symbol[-1].encode()) if symbol[-1] in "?!=" else b""
        pattern += rb"(?=%s)" % mark if mark else rb"(?![?!]|=[( ]*[a-z_]\w*\)?\s*[;\n)])"
    found = []
    for mention in islice(re.finditer(pattern, source), _MAX_MENTIONS):
        word = grammars.parse(language, source).descendant_for_byte_range(*mention.span())
        declared = declarations.named_by(word, language) if word else None
        if declared and _means(wanted, declared[0], path, source):
            found.append(_definition(*declared, source))
            if len(found) == _MAX_DEFINITIONS:
                break
    return found


def _definition(names: tuple[str, ...], first: "Node", last: "Node", source: bytes) -> Definition:
    # Grammars differ on whether a comment after the last statement is part of the block.
    while code := [child for child in last.children if not child.is_extra]:
        last = code[-1]
    line = source[source.rfind(b"\n", 0, first.start_byte) + 1 : first.start_byte]
    indentation = b"" if line.strip() else line
    text = source[first.start_byte : last.end_byte].rstrip(b";, \t\n")
    return Definition(names, indentation + text, (first.start_byte, first.start_byte + len(text)))


def _means(wanted: tuple[str, ...], names: tuple[str, ...], path: str, source: bytes) -> bool:
    """A symbol may leave out outer names, or add the file's package or namespace."""
    if not all(a in b.split(",") for a, b in zip(wanted[::-1], names[::-1], strict=False)):
        return False
    if len(wanted) <= len(names):
        return True
    packages = b" ".join(re.findall(rb"(?m)^\s{0,8}(?:package|namespace) +([\w.\\]+)", source))
    known = {*_IMPLIED_SCOPES, *_NAME.findall(f"{path} {packages.decode()}")}
    return set(wanted[: len(wanted) - len(names)]) <= known
