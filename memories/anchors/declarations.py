"""What declares a name in Rust, Ruby, PHP, Kotlin, Swift, C and C++.

`v2` fingerprints depend on these tables, so a row may be added but not changed.
"""

from typing import TYPE_CHECKING

from memories.anchors.grammars import text_of

if TYPE_CHECKING:
    from tree_sitter import Node


def _table(**types_by_holder: str) -> dict[str, str]:
    return {kind: holder for holder, kinds in types_by_holder.items() for kind in kinds.split()}


_C = _table(
    name="""struct_specifier union_specifier enum_specifier class_specifier enumerator preproc_def
        preproc_function_def namespace_definition alias_declaration concept_definition""",
    declarator="function_definition declaration field_declaration type_definition",
)
# For each type of declaration, the field (or else the type of child) that holds its name.
_DECLARATIONS = {
    "rust": _table(
        name="""function_item function_signature_item struct_item enum_item union_item trait_item
            type_item const_item static_item mod_item macro_definition enum_variant
            field_declaration associated_type""",
        type="impl_item",
    ),
    "ruby": _table(name="method singleton_method class module", left="assignment"),
    "php": _table(
        name="""function_definition method_declaration class_declaration interface_declaration
            trait_declaration enum_declaration enum_case property_element const_element
            property_promotion_parameter""",
    ),
    "kotlin": _table(
        name="function_declaration class_declaration object_declaration",
        variable_declaration="property_declaration",
        identifier="class_parameter enum_entry type_alias",
    ),
    "swift": _table(
        name="""function_declaration class_declaration protocol_declaration property_declaration
            init_declaration typealias_declaration enum_entry protocol_function_declaration
            protocol_property_declaration""",
    ),
    "c": _C,
    "cpp": _C,
}
# These hold a name together with something else, such as `*name`, `name[2]` or `Name<T>`.
_AROUND_A_NAME = frozenset(
    {
        "reference_declarator", "parenthesized_declarator", "variable_declaration", "generic_type",
        "pattern",
    }
)  # fmt: skip
_WRAPPERS = frozenset({"template_declaration", "const_declaration", "type_definition"})
_MAX_DEPTH = 100
_MAX_NAME_DEPTH = 8


def declared_at(word: "Node", language: str) -> "Node | None":
    """The declaration that this word names, if it names one."""
    node: Node | None = word
    for _ in range(_MAX_NAME_DEPTH):
        if node is None:
            break
        if any(_ends_with(name, word) for name in _names(node, language)):
            return node
        node = node.parent
    return None


def scopes(declaration: "Node", word: "Node", language: str) -> list[str]:
    """The names of what encloses the declaration, outermost first, and then its own."""
    found = [text_of(name) for name in _names(declaration, language) if _ends_with(name, word)]
    if language == "kotlin":  # An extension, as in `fun String.slug()`.
        before = (n for n in declaration.named_children if n.end_byte < word.start_byte)
        found[:0] = [text_of(node) for node in before if node.type == "user_type"]
    node = declaration.parent
    for _ in range(_MAX_DEPTH):
        if node is None:
            break
        found[:0] = map(text_of, _names(node, language)[:1])
        node = node.parent
    return found


def extent(node: "Node") -> tuple["Node", "Node"]:
    """The first and last node of a declaration, with its attributes and modifiers."""
    while node.parent and (node.parent.type in _WRAPPERS or node.type == "property_element"):
        node = node.parent
    first, before = node, node.prev_named_sibling
    while before and (before.type == "attribute_item" or before.is_extra):
        first = first if before.is_extra else before
        before = before.prev_named_sibling
    return first, node


def _names(node: "Node", language: str) -> list["Node"]:
    holder = _DECLARATIONS[language].get(node.type)
    if holder is None:
        return []
    if node.type.endswith("_specifier") and not node.child_by_field_name("body"):
        return []  # `struct point p;` uses the type and does not define it.
    held = node.children_by_field_name(holder)
    held = held or [child for child in node.named_children if child.type == holder][:1]
    # Swift files a declaration's return type under `name` too.
    several = holder == "declarator" or node.type == "enum_entry"
    return [_bare(name) for name in (held if several else held[:1])]


def _bare(name: "Node") -> "Node":
    for _ in range(_MAX_NAME_DEPTH):
        inner = name.child_by_field_name("declarator")
        if inner is None and name.type in _AROUND_A_NAME and name.named_child_count:
            inner = name.child_by_field_name("bound_identifier") or name.named_children[0]
        if inner is None:
            break
        name = inner
    return name


def _ends_with(name: "Node", word: "Node") -> bool:
    """Whether the word is the last part of a name such as `Shop::Cart` or Ruby's `total=`."""
    end = name.end_byte - (name.type == "setter")
    return name.start_byte <= word.start_byte and word.end_byte == end
