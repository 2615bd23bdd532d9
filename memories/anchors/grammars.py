"""The languages that tree-sitter parses for us, each from a package that ships its binary."""

import importlib
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from memories.anchors.tokens import suffix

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
