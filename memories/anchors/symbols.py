"""Find where a symbol is defined, with tree-sitter."""

import re
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from memories.anchors import declarations, grammars, keys
from memories.anchors.grammars import text_of
from memories.anchors.tokens import is_binary

if TYPE_CHECKING:
    from tree_sitter import Node

# The tables below serve the languages of `grammars.FIRST_RELEASE`, and released fingerprints
# depend on them. The other languages have theirs in `declarations`.
# Node types that define a name, and the field that holds it.
_NAMED_TYPES = """
    function_definition class_definition function_declaration function_signature
    generator_function_declaration class_declaration abstract_class_declaration method_definition
    method_signature abstract_method_signature property_signature public_field_definition
    variable_declarator interface_declaration enum_declaration type_alias_declaration
    enum_assignment internal_module method_declaration type_spec type_alias const_spec var_spec
    method_elem field_declaration record_declaration constructor_declaration enum_constant
    annotation_type_declaration struct_declaration property_declaration delegate_declaration
    event_declaration enum_member_declaration local_function_statement
"""
_NAME_FIELDS = dict.fromkeys(_NAMED_TYPES.split(), "name") | {
    "assignment": "left",
    "assignment_expression": "left",
    "type_alias_statement": "left",
    "field_definition": "property",
    "pair": "key",
}
# What belongs to a definition although the grammar puts it outside: decorators, modifiers, types.
_WRAPPERS = frozenset(
    {
        "decorated_definition", "export_statement", "lexical_declaration", "variable_declaration",
        "field_declaration", "event_field_declaration", "constant_declaration",
    }
)  # fmt: skip
_NAME = re.compile(r"[\w$]+")
_IMPLIED_SCOPES = ("module", "exports", "prototype", "crate")
_MAX_MENTIONS = 5000
_MAX_DEFINITIONS = 100
_MAX_DEPTH = 100


@dataclass(frozen=True, slots=True)
class Definition:
    names: tuple[str, ...]  # Outermost first, such as a class and its method.
    source: bytes  # Indented as in the file.
    span: tuple[int, int]  # In bytes, from the start of the file.


def names_in(symbol: str) -> tuple[str, ...]:
    """`A.b`, `A::b`, `A#b`, `A.b(int)`, `A<T>.b` and Go's `(*A).b` all name the same thing."""
    return tuple(
        _NAME.findall(re.sub(r"(?<=\w)(?:\(.*|<[^>]{0,200}>|\[[^\]]{0,200}\])", "", symbol))
    )


def definitions(path: str, source: bytes, symbol: str) -> list[Definition]:
    """Every definition that the symbol may mean, in the order of the file."""
    language = grammars.language_of(path)
    if not (symbol and language) or is_binary(source):
        return []
    if language in keys.LANGUAGES:
        pairs = keys.find(grammars.parse(language, source), symbol)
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
    mentions = re.finditer(pattern, source)
    found = []
    for mention in islice(mentions, _MAX_MENTIONS):
        word = grammars.parse(language, source).descendant_for_byte_range(*mention.span())
        definition = _named_by(word, language, source) if word else None
        if definition and _means(wanted, definition.names, path, source):
            found.append(definition)
            if len(found) == _MAX_DEFINITIONS:
                break
    return found


def _named_by(word: "Node", language: str, source: bytes) -> Definition | None:
    if language in grammars.FIRST_RELEASE:
        node = _defined_at(word if word.is_named else word.parent)
        return _definition(_qualified(node), *_extent(node), source) if node else None
    if not (node := declarations.declared_at(word, language)):
        return None
    scopes = declarations.scopes(node, word, language)
    names = tuple(name.lstrip("$") for scope in scopes for name in names_in(scope))
    return _definition(names, *declarations.extent(node), source) if names else None


def _definition(names: tuple[str, ...], first: "Node", last: "Node", source: bytes) -> Definition:
    # Grammars differ on whether a comment after the last statement is part of the block.
    while code := [child for child in last.children if not child.is_extra]:
        last = code[-1]
    line = source[source.rfind(b"\n", 0, first.start_byte) + 1 : first.start_byte]
    indentation = b"" if line.strip() else line
    text = source[first.start_byte : last.end_byte].rstrip(b";, \t\n")
    return Definition(names, indentation + text, (first.start_byte, first.start_byte + len(text)))


def _defined_at(name: "Node | None") -> "Node | None":
    """The definition that this identifier names, if it names one."""
    node = name.parent if name else None
    if name is None or node is None:
        return None
    if node.type in ("member_expression", "type"):
        # `exports.name = …`, `Class.prototype.name = …` and `type Name = …`.
        if name.end_byte != node.end_byte or node.parent is None:
            return None
        name, node = node, node.parent
    field = _NAME_FIELDS.get(node.type)
    return node if field and name in node.children_by_field_name(field) else None


def _qualified(node: "Node") -> tuple[str, ...]:
    names: list[str] = []
    current: Node | None = node
    for _ in range(_MAX_DEPTH):
        if current is None:
            break
        if field := _NAME_FIELDS.get(current.type):
            names[:0] = _receiver(current) + _own_names(current, field)
        current = current.parent
    return tuple(names)


def _own_names(node: "Node", field: str) -> list[str]:
    names = [
        word for name in node.children_by_field_name(field) for word in names_in(text_of(name))
    ]
    if node.type in ("const_spec", "var_spec", "field_declaration"):
        return [",".join(names)] if names else []  # Go's `var a, b int`.
    return [name for name in names if name not in ("prototype", "module", "exports")] or names


def _receiver(node: "Node") -> list[str]:
    receiver = node.child_by_field_name("receiver")
    return list(names_in(text_of(receiver))[-1:]) if receiver else []


def _means(wanted: tuple[str, ...], names: tuple[str, ...], path: str, source: bytes) -> bool:
    """A symbol may leave out outer names, or add the file's package or namespace."""
    if not all(a in b.split(",") for a, b in zip(wanted[::-1], names[::-1], strict=False)):
        return False
    if len(wanted) <= len(names):
        return True
    packages = b" ".join(re.findall(rb"(?m)^\s{0,8}(?:package|namespace) +([\w.\\]+)", source))
    known = {*_IMPLIED_SCOPES, *_NAME.findall(f"{path} {packages.decode()}")}
    return set(wanted[: len(wanted) - len(names)]) <= known


def _extent(node: "Node") -> tuple["Node", "Node"]:
    """The first and last node of a definition, with its decorators and modifiers."""
    while node.parent and (node.parent.type in _WRAPPERS or _counts_with_iota(node.parent)):
        node = node.parent
    first = node
    while first.prev_named_sibling and first.prev_named_sibling.type == "decorator":
        first = first.prev_named_sibling
    return first, node


def _counts_with_iota(node: "Node") -> bool:
    """A Go constant in a group with `iota` takes its value from its place in the group."""
    return node.type == "const_declaration" and bool(re.search(r"\biota\b", text_of(node)))
