"""Find where a symbol is defined, with tree-sitter. Each grammar's package ships its binary."""

import importlib
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from memories.anchors.tokens import is_binary, suffix

if TYPE_CHECKING:
    from tree_sitter import Node

_SUFFIXES = {
    "python": ".py .pyi .pyw",
    "javascript": ".js .jsx .mjs .cjs",
    "typescript": ".ts .mts .cts",
    "tsx": ".tsx",
    "go": ".go",
    "java": ".java",
    "c_sharp": ".cs",
    "rust": ".rs",
    "ruby": ".rb .rake .gemspec .ru",
    "php": ".php",
    "kotlin": ".kt .kts",
    "swift": ".swift",
    "c": ".c",
    "cpp": ".h .cc .cpp .cxx .hh .hpp .hxx",  # A `.h` may be either, and this grammar reads both.
    "yaml": ".yml .yaml",
    "toml": ".toml",
    "json": ".json .jsonc",
}
_LANGUAGES = {ending: name for name, all_ in _SUFFIXES.items() for ending in all_.split()}
# The package and function of each grammar that is not `tree_sitter_NAME.language`.
_ENTRY_POINTS = {
    "typescript": ("typescript", "language_typescript"),
    "tsx": ("typescript", "language_tsx"),
    "php": ("php", "language_php"),
}
V1_LANGUAGES = frozenset({"python", "javascript", "typescript", "tsx", "go", "java", "c_sharp"})

_NAME = re.compile(r"[\w$]+")
_IMPLIED_SCOPES = ("module", "exports", "prototype", "crate")
_MAX_MENTIONS = 5000
_MAX_DEFINITIONS = 100


class Definition(NamedTuple):
    names: tuple[str, ...]  # Outermost first, such as a class and its method.
    source: bytes  # Indented as in the file.
    span: tuple[int, int]  # In bytes, from the start of the file.


def language_of(path: str) -> str:
    """Empty for a file that we have no grammar for."""
    return _LANGUAGES.get(suffix(path), "")


@lru_cache(maxsize=4)
def parse(language: str, source: bytes) -> "Node":
    from tree_sitter import Language, Parser  # Most processes never look at a symbol.

    package, function = _ENTRY_POINTS.get(language, (language, "language"))
    grammar = getattr(importlib.import_module(f"tree_sitter_{package}"), function)
    return Parser(Language(grammar())).parse(source).root_node


def types(names: str) -> frozenset[str]:
    """The node types that a text lists."""
    return frozenset(names.split())


def upwards(node: "Node | None", most: int) -> Iterator["Node"]:
    """The node and those that enclose it, from the innermost."""
    while node and most:
        yield node
        node, most = node.parent, most - 1


def text_of(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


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
    language = language_of(path)
    if not (symbol and language) or is_binary(source):
        return []
    from memories.anchors import declarations  # Most processes never look at a symbol.

    if language in declarations.KEYED_LANGUAGES:
        pairs = declarations.key_nodes(parse(language, source), symbol)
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
        word = parse(language, source).descendant_for_byte_range(*mention.span())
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
