"""What declares a name in each language, and how far the declaration reaches.

Fingerprints depend on these tables and rules, so a row may be added but not changed. The languages
of `v1` fingerprints share one table, and each of those of `v2` has its own.
"""

import re
from collections import Counter
from collections.abc import Iterator

from tree_sitter import Node

from memories.anchors.symbols import V1_LANGUAGES, names_in, text_of, types, upwards

Declaration = tuple[tuple[str, ...], Node, Node]  # Its names, and its first and last node.


def _table(**types_by_holder: str) -> dict[str, str]:
    return {kind: holder for holder, kinds in types_by_holder.items() for kind in kinds.split()}


# For each type of declaration, the field that holds its name.
_V1 = _table(
    name="""function_definition class_definition function_declaration function_signature
        generator_function_declaration class_declaration abstract_class_declaration
        method_definition method_signature abstract_method_signature property_signature
        public_field_definition variable_declarator interface_declaration enum_declaration
        type_alias_declaration enum_assignment internal_module method_declaration type_spec
        type_alias const_spec var_spec method_elem field_declaration record_declaration
        constructor_declaration enum_constant annotation_type_declaration struct_declaration
        property_declaration delegate_declaration event_declaration enum_member_declaration
        local_function_statement""",
    left="assignment assignment_expression type_alias_statement",
    property="field_definition",
    key="pair",
)
_C = _table(
    name="""struct_specifier union_specifier enum_specifier class_specifier enumerator preproc_def
        preproc_function_def namespace_definition alias_declaration concept_definition""",
    declarator="function_definition declaration field_declaration type_definition",
)
# Here, the holder of the name may be a type of child too.
_V2 = {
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
_AROUND_A_NAME = types(
    "reference_declarator parenthesized_declarator variable_declaration generic_type pattern"
)
# What belongs to a declaration although the grammar puts it outside: decorators, modifiers, types.
_V1_WRAPPERS = types("""decorated_definition export_statement lexical_declaration
    variable_declaration field_declaration event_field_declaration constant_declaration""")
_V2_WRAPPERS = types("template_declaration const_declaration type_definition")
# YAML, TOML and JSON declare keys.
KEYED_LANGUAGES = frozenset({"yaml", "toml", "json"})
_KEYED = types("pair block_mapping_pair flow_pair table table_array_element")
_LISTS = types("array block_sequence flow_sequence")
_MAX_DEPTH = 100
_MAX_NAME_DEPTH = 8


def named_by(word: Node, language: str) -> Declaration | None:
    """The declaration that this word names, if it names one. Its outermost name comes first."""
    if language in V1_LANGUAGES:
        return _v1(word if word.is_named else word.parent)
    for node in upwards(word, _MAX_NAME_DEPTH):
        if own := [name for name in _v2_names(node, language) if _ends_with(name, word)]:
            return _v2(node, own, word, language)
    return None


def _v1(name: Node | None) -> Declaration | None:
    node = name.parent if name else None
    if name and node and node.type in ("member_expression", "type"):
        # `exports.name = …`, `Class.prototype.name = …` and `type Name = …`.
        name, node = node, node.parent if name.end_byte == node.end_byte else None
    if not (node and node.type in _V1 and name in node.children_by_field_name(_V1[node.type])):
        return None
    names: list[str] = []
    for scope in upwards(node, _MAX_DEPTH):
        names[:0] = _v1_names(scope) if scope.type in _V1 else ()
    while node.parent and (node.parent.type in _V1_WRAPPERS or _counts_with_iota(node.parent)):
        node = node.parent
    first = node
    while first.prev_named_sibling and first.prev_named_sibling.type == "decorator":
        first = first.prev_named_sibling
    return tuple(names), first, node


def _v1_names(node: Node) -> list[str]:
    held = node.children_by_field_name(_V1[node.type])
    names = [word for name in held for word in names_in(text_of(name))]
    if node.type in ("const_spec", "var_spec", "field_declaration"):
        return [",".join(names)] if names else []  # Go's `var a, b int`.
    names = [name for name in names if name not in ("prototype", "module", "exports")] or names
    receiver = node.child_by_field_name("receiver")
    return [*names_in(text_of(receiver))[-1:], *names] if receiver else names


def _counts_with_iota(node: Node) -> bool:
    """A Go constant in a group with `iota` takes its value from its place in the group."""
    return node.type == "const_declaration" and bool(re.search(r"\biota\b", text_of(node)))


def _v2(node: Node, scopes: list[Node], word: Node, language: str) -> Declaration | None:
    if language == "kotlin":  # An extension, as in `fun String.slug()`.
        before = (child for child in node.named_children if child.end_byte < word.start_byte)
        scopes[:0] = [child for child in before if child.type == "user_type"]
    for outer in upwards(node.parent, _MAX_DEPTH):
        scopes[:0] = _v2_names(outer, language)[:1]
    names = tuple(name.lstrip("$") for scope in scopes for name in names_in(text_of(scope)))
    while node.parent and (node.parent.type in _V2_WRAPPERS or node.type == "property_element"):
        node = node.parent
    first, above = node, node.prev_named_sibling
    while above and (above.type == "attribute_item" or above.is_extra):
        first = first if above.is_extra else above
        above = above.prev_named_sibling
    return (names, first, node) if names else None


def _v2_names(node: Node, language: str) -> list[Node]:
    holder = _V2[language].get(node.type)
    if holder is None:
        return []
    if node.type.endswith("_specifier") and not node.child_by_field_name("body"):
        return []  # `struct point p;` uses the type and does not define it.
    held = node.children_by_field_name(holder)
    held = held or [child for child in node.named_children if child.type == holder][:1]
    # Swift files a declaration's return type under `name` too.
    several = holder == "declarator" or node.type == "enum_entry"
    return [_bare(name) for name in (held if several else held[:1])]


def _bare(name: Node) -> Node:
    for _ in range(_MAX_NAME_DEPTH):
        inner = name.child_by_field_name("declarator")
        if inner is None and name.type in _AROUND_A_NAME and name.named_child_count:
            inner = name.child_by_field_name("bound_identifier") or name.named_children[0]
        if inner is None:
            break
        name = inner
    return name


def _ends_with(name: Node, word: Node) -> bool:
    """Whether the word is the last part of a name such as `Shop::Cart` or Ruby's `total=`."""
    end = name.end_byte - (name.type == "setter")
    return name.start_byte <= word.start_byte and word.end_byte == end


def key_nodes(root: Node, symbol: str) -> Iterator[Node]:
    """The nodes that make up a key such as `db.pool` or `jobs.test.steps[0]`, in the file's order.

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
