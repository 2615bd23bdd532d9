"""Split import statements into single imports, so that their order and grouping do not count."""

import re
from typing import NamedTuple

from tree_sitter import Node

from memories.anchors.grammars import text_of, types

_STATEMENTS = types("""import_statement import_from_statement future_import_statement import
    import_declaration use_declaration namespace_use_declaration using_directive preproc_include""")
_FILES = types("module program source_file compilation_unit translation_unit")
# In these languages an import binds the names that it spells out, so an unused one is plain to see.
_BINDS_NAMES = frozenset(
    {"python", "javascript", "typescript", "tsx", "java", "php", "rust", "kotlin"}
)
_COMMENT = re.compile(r"(?s)(?<!\S)(?:#(?!\s*include)|//)[^\n]*|/\*.{0,2000}?\*/")
_TOKEN = re.compile(r"""["'][^"'\n]*["']|[\w$]+|[{},*\n]""")
_REQUIRE = re.compile(r"""require(?:_relative)?[ (]+["'][^"'\n]*["']\)?""")
_NEVER_USED = ("",)


class Import(NamedTuple):
    words: tuple[str, ...]  # Where it comes from, and what it takes.
    names: tuple[str, ...] = ()  # The code uses it by one of these. Empty if we cannot tell.


def read(node: Node, language: str) -> list[Import] | None:
    """The imports that a top-level statement makes, or None if the node is something else."""
    candidate = node.type in _STATEMENTS or node.type in ("call", "if_statement")
    if not (candidate and node.parent and _is_top_level(node.parent, language)):
        return None
    if node.type == "if_statement":
        return _for_type_checking(node) if language == "python" else None
    text = text_of(node)
    if node.type == "call" and not (language == "ruby" and _REQUIRE.fullmatch(text)):
        return None
    tokens = [token.replace("'", '"') for token in _TOKEN.findall(_COMMENT.sub("", text))]
    if language == "go":
        tokens = ["import", "{", *("," if token == "\n" else token for token in tokens[1:])]
    tokens = [token for token in tokens if token != "\n"]
    if node.type == "future_import_statement" and tokens[3:] == ["annotations"]:
        return [Import(tuple(tokens), _NEVER_USED)]  # It serves annotations alone.
    if language == "python":
        tokens.insert(tokens.index("import") + 1 if "import" in tokens else 0, "{")
        tokens[:0] = re.findall(r"^from\s+(\.+)", text)
    elif node.type == "import_statement" and "from" in tokens:
        cut = len(tokens) - tokens[::-1].index("from")
        taken = [token for token in tokens[1 : cut - 1] if token != "type"]
        tokens = ["import", *tokens[cut:], "{", *taken]
    return [_import(words, own, language) for words, own in _expanded(tokens)]


def _is_top_level(holder: Node, language: str) -> bool:
    """Whether it is a file, the body of a module or namespace, or a header's include guard."""
    if holder.type == "preproc_ifdef":
        name, *rest = (child for child in holder.named_children if not child.is_extra)
        defined = rest[0].child_by_field_name("name") if rest else None
        return defined is not None and text_of(defined) == text_of(name)
    if holder.type == "declaration_list":
        return language in ("rust", "c_sharp")  # There, PHP's `use` takes in a trait.
    if holder.type == "compound_statement":
        return holder.parent is not None and holder.parent.type == "namespace_definition"
    return holder.type in _FILES


def _for_type_checking(node: Node) -> list[Import] | None:
    """Python's `if TYPE_CHECKING:` block never runs."""
    condition = node.child_by_field_name("condition")
    if condition is None or not text_of(condition).endswith("TYPE_CHECKING"):
        return None
    if text_of(condition).startswith("not") or node.child_by_field_name("alternative"):
        return None
    return [Import(tuple(re.findall(r"\w+", text_of(node))), _NEVER_USED)]


def _expanded(tokens: list[str]) -> list[tuple[list[str], list[str]]]:
    """`a { b , c }` as `a b` and `a c`, each with the part that is its own."""
    found: list[tuple[list[str], list[str]]] = []
    prefixes: list[list[str]] = [[]]
    own: list[str] = []
    for token in (*tokens, ","):
        if token == "{":
            prefixes.append([*prefixes[-1], *own])
        elif token in (",", "}"):
            found += [([*prefixes[-1], *own], own)] if own else []
            if token == "}" and len(prefixes) > 1:
                prefixes.pop()
        else:
            own = [*own, token]
            continue
        own = []
    return found


def _import(words: list[str], own: list[str], language: str) -> Import:
    # These take everything, run a module for its effects, or offer the name to other files.
    unnamed = own[-1] in ("*", "self") or own[-1].startswith('"') or words[0] == "pub"
    if language not in _BINDS_NAMES or unnamed:
        return Import(tuple(words))
    if language == "python" and words[0] == "import" and "as" not in own:
        return Import(tuple(words), (own[0],) if len(own) == 1 else ())
    return Import(tuple(words), (own[-1],))
