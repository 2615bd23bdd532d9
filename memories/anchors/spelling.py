"""What a formatter, a linter or a typing pass may write in another way, in each language."""

import re
from typing import NamedTuple

from tree_sitter import Node

from memories.anchors.symbols import text_of, types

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

_IMPORTS = types("""import_statement import_from_statement future_import_statement import
    import_declaration use_declaration namespace_use_declaration using_directive preproc_include""")
_FILES = types("module program source_file compilation_unit translation_unit")
# In these languages an import binds the names that it spells out, so an unused one is plain to see.
_BINDS_NAMES = SCRIPTS | {"python", "java", "php", "rust", "kotlin"}
_COMMENT = re.compile(r"(?s)(?<!\S)(?:#(?!\s*include)|//)[^\n]*|/\*.{0,2000}?\*/")
_TOKEN = re.compile(r"""["'][^"'\n]*["']|[\w$]+|[{},*\n]""")
_REQUIRE = re.compile(r"""require(?:_relative)?[ (]+["'][^"'\n]*["']\)?""")
_NEVER_USED = ("",)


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


class Import(NamedTuple):
    words: tuple[str, ...]  # Where it comes from, and what it takes.
    names: tuple[str, ...] = ()  # The code uses it by one of these. Empty if we cannot tell.


def imports_in(node: Node, language: str) -> list[Import] | None:
    """A top-level statement's single imports, whose order and grouping do not count, or None."""
    candidate = node.type in _IMPORTS or node.type in ("call", "if_statement")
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
