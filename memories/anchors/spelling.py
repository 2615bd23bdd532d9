"""What a formatter, a linter or a typing pass may write in another way, in each language."""

from tree_sitter import Node

from memories.anchors.grammars import text_of, types

SCRIPTS = frozenset({"javascript", "typescript", "tsx"})

_OPTIONAL_SEMICOLONS = SCRIPTS | {"python", "ruby", "go", "kotlin", "swift"}
_TYPESCRIPT_ANNOTATIONS = types("""type_annotation type_predicate_annotation asserts_annotation
    type_parameters""")
_CASTS = types("as_expression satisfies_expression")
_PHP_TYPES = types("primitive_type named_type optional_type union_type intersection_type")
_PHP_TYPED = types("""simple_parameter variadic_parameter property_promotion_parameter
    property_declaration function_definition method_declaration anonymous_function
    arrow_function""")
_NUMBERS = types("integer float number integer_literal int_literal number_literal")
_BLOCKS = types("block compound_statement statement_block")
# These take one statement with or without braces.
_BRANCHES = types("""if_statement if_expression else_clause else_if_clause for_statement
    for_in_statement for_range_loop foreach_statement enhanced_for_statement while_statement
    match_arm closure_expression when_entry""")
# A token's usual spelling, by its language and its parent's type.
_SYNONYMS = {
    ("ruby", "do_block"): {"do": "{", "end": "}"},
    ("ruby", "pair"): {"=>": ":"},
    ("php", "array_creation_expression"): {"array": "", "(": "[", ")": "]"},
    ("rust", "match_arm"): {",": ""},
    ("typescript", "interface_body"): {",": ""},
    ("typescript", "object_type"): {",": ""},
    ("typescript", "non_null_expression"): {"!": ""},
    ("typescript", "as_expression"): {"as": "", "const": ""},
    ("typescript", "satisfies_expression"): {"satisfies": ""},
}


def is_annotation(node: Node, language: str) -> bool:
    """Whether it is a type that the language lets the author leave out."""
    kind = node.type
    if language == "python":
        return kind == "type" and _parent_type(node) != "type_alias_statement"
    if language == "php":
        return kind in _PHP_TYPES and _parent_type(node) in _PHP_TYPED
    if language == "swift":
        return kind == "type_annotation" and _is_followed_by(node, "=")
    if language not in ("typescript", "tsx", "rust", "kotlin") or not (parent := node.parent):
        return False
    if language == "rust":
        return parent.type == "let_declaration" and node == parent.child_by_field_name("type")
    if language == "kotlin":
        declared = parent.type == "variable_declaration" and _is_followed_by(parent, "=")
        return declared and kind.endswith("_type")
    if kind == "type_arguments":
        return parent.type in ("call_expression", "new_expression")
    return kind in _TYPESCRIPT_ANNOTATIONS or (parent.type in _CASTS and node != parent.child(0))


def of_leaf(node: Node, language: str) -> str:
    """A token's usual text, or nothing for punctuation that comes and goes."""
    kind, text = node.type, text_of(node)
    if node.is_named:
        if kind == "hash_key_symbol":  # `a: 1` is `:a => 1`.
            return f":{text}"
        if kind in _NUMBERS:
            digits = text.replace("_", "").replace("'", "")
            return digits.lower() if digits[:2] in ("0x", "0X") else digits
        if language == "php" and kind in ("null", "boolean"):
            return text.lower()
        return "" if kind == "line_continuation" else text
    if _is_optional(node, language):
        return ""
    family = "typescript" if language == "tsx" else language
    return _SYNONYMS.get((family, _parent_type(node)), {}).get(kind, text)


def of_branch(node: Node, language: str) -> str:
    """The one word that a node of several tokens is the same as, if there is one."""
    if language == "go" and node.type == "interface_type" and not node.named_child_count:
        return "any"
    if language in SCRIPTS and node.type == "string" and _parent_type(node) == "pair":
        name = text_of(node)[1:-1]
        return name if name.isidentifier() and _is_followed_by(node, ":") else ""
    return ""


def _is_optional(sign: Node, language: str) -> bool:
    kind, group = sign.type, sign.parent
    if group is None:
        return False
    if kind == ";":
        return language in _OPTIONAL_SEMICOLONS
    if kind == ",":
        return _is_trailing(sign, group)
    if kind == "|":
        return group.type == "union_type" and sign.prev_sibling is None
    if kind in (":", "->"):
        following = sign.next_sibling
        return following is not None and is_annotation(following, language)
    if kind in ("{", "}") and group.type in _BLOCKS and _parent_type(group) in _BRANCHES:
        return sum(not c.is_extra for c in group.named_children) == 1
    if kind not in ("(", ")"):
        return False
    if group.type == "formal_parameters":  # `(x) => …` is `x => …`.
        return _parent_type(group) == "arrow_function" and group.named_child_count == 1
    if language == "ruby" and group.type in ("argument_list", "method_parameters"):
        return group.named_child_count > 0  # `super()` is not `super`.
    return group.type in ("parenthesized_expression", "parenthesized_type")


def _is_trailing(comma: Node, group: Node) -> bool:
    """Whether a comma ends a list. In `(x,)` it makes the tuple, and so it counts."""
    if not _is_followed_by(comma, ")", "]", "}", ">"):
        return False
    return not group.type.startswith("tuple") or sum(c.type == "," for c in group.children) > 1


def _is_followed_by(node: Node, *kinds: str) -> bool:
    following = node.next_sibling
    while following and following.is_extra:
        following = following.next_sibling
    return following is not None and following.type in kinds


def _parent_type(node: Node) -> str:
    return node.parent.type if node.parent else ""
