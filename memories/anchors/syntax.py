"""Read source as tokens, apart from its layout and from the notes that do not change what it does.

No fingerprint depends on this module: it only compares two versions that are both at hand.
"""

import re
import textwrap
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from memories.anchors import spelling
from memories.anchors.symbols import definitions, language_of, outermost, parse, text_of, types
from memories.anchors.tokens import essence, suffix

_SAME_QUOTES = spelling.SCRIPTS | {"python"}
_ANY_QUOTES = _SAME_QUOTES | {"ruby", "php", "yaml", "toml", "json"}
_STRINGS = types("""string concatenated_string encapsed_string string_literal raw_string_literal
    interpreted_string_literal line_string_literal single_quote_scalar double_quote_scalar
    string_scalar template_string""")
# YAML writes these on one line with brackets, or on several with dashes and indentation.
_YAML_GROUPS = {
    "block_sequence": "\0[", "flow_sequence": "\0[", "block_mapping": "\0{", "flow_mapping": "\0{",
}  # fmt: skip
# These signs need not change the program, but they help to tell where an edit starts and ends.
_LAYOUT = {"yaml": frozenset({*"[]{},-", "---"}), "ruby": frozenset("()")}
# A compiler or interpreter obeys these comments.
_DIRECTIVE = re.compile(r"#!/|//go:|// ?\+build|#\s*frozen_string_literal|#\s*syntax=")
_QUOTED = re.compile(r"(?s)([A-Za-z]*)(\"{3}|'{3}|[\"'])(.*)\2")

_STRING = r"""(?<!\\)(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')"""
_PLAIN_TOKEN = re.compile(rf"\d+(?:\.\d+)+|\w+(?:'\w+)?|{_STRING}|\S")
_MACRO_TOKEN = re.compile(rf"//.*|{_STRING}|[\w.]+|[<>=!]=|&&|\|\||\+\+|--|[^\s\\]")
_BLOCK = r"/\*[\s\S]*?(?:\*/|\Z)"
# Comments in files that have no grammar, by suffix or by name.
_COMMENTS = {
    kind: re.compile(rf"{_STRING}|(?P<comment>{pattern})")
    for kinds, pattern in (
        (".sh .bash .zsh .ps1 .r .pl .ex .exs .graphql .cmake gemfile", r"(?<!\S)#.*"),
        (".ini .cfg .conf .properties .env dockerfile makefile", r"(?m:^[ \t]*#.*)"),
        (".tf .hcl", rf"(?<!\S)(?:#|//).*|{_BLOCK}"),
        (".sql", rf"--.*|{_BLOCK}"),
        (".css", _BLOCK),
        (".scss .less .dart .scala .groovy .gradle .proto .sol .zig", rf"(?<!\S)//.*|{_BLOCK}"),
        (".html .xml .csproj .vue .svelte", r"<!--[\s\S]*?(?:-->|\Z)"),
    )
    for kind in kinds.split()
}


class Token(NamedTuple):
    text: str
    line: int


@dataclass
class Reading:
    lines: list[str]  # Of the source. An import's tokens have a negative line, which is not here.
    tokens: list[Token] = field(default_factory=list)
    # The tokens' texts with marks for their nesting. Equal shapes are the same program.
    shape: list[str] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    annotations: list[str] = field(default_factory=list)  # With the imports that only they need.


def read(path: str, source: bytes, symbol: str = "") -> Reading:
    """The definitions of a symbol, or else the whole file."""
    found = outermost(definitions(path, source, symbol))
    spans = [definition.span for definition in found] if symbol else [(0, len(source))]
    if language := language_of(path):
        with suppress(RecursionError):  # Generated code can nest deeper than Python allows.
            return _Reader(language, path, source).read(spans)
    return _read_plainly(path, b"\n".join(source[start:end] for start, end in spans))


def _read_plainly(path: str, source: bytes) -> Reading:
    text = source.decode(errors="replace")
    reading = Reading(text.split("\n"))

    def set_aside(match: re.Match[str]) -> str:
        if not match["comment"] or _DIRECTIVE.match(match[0]):
            return match[0]
        reading.comments.append(match[0])
        return " " + "\n" * match[0].count("\n")

    if comments := _COMMENTS.get(suffix(path) or path.rpartition("/")[2].lower()):
        text = comments.sub(set_aside, text)
    for number, line in enumerate(text.split("\n")):
        reading.tokens += (Token(word, number) for word in _PLAIN_TOKEN.findall(line))
    bare = text.encode() if comments else source
    reading.shape.append(essence(path, bare).decode("latin-1"))
    return reading


class _Reader:
    def __init__(self, language: str, path: str, source: bytes) -> None:
        self._language, self._path, self._source = language, path, source
        self._reading = Reading(source.decode(errors="replace").split("\n"))
        self._imports: list[spelling.Import] = []
        self._start = self._end = 0

    def read(self, spans: Sequence[tuple[int, int]]) -> Reading:
        root, reading = parse(self._language, self._source), self._reading
        for start, end in spans:
            self._start, self._end = start, end
            self._visit(root)
        used = {word for token in reading.tokens for word in re.findall(r"\w+", token.text)}
        # A package's `__init__.py` imports names in order to offer them.
        offers = self._path.endswith("__init__.py")
        for number, item in enumerate(sorted(set(self._imports))):
            if offers or not item.names or used.intersection(item.names):
                reading.tokens += (Token(word, -1 - number) for word in item.words)
                reading.shape += item.words
            else:
                reading.annotations.append(" ".join(item.words))
        return reading

    def _visit(self, node: Node) -> bool:
        """Add a node's tokens, and say whether it had any."""
        if node.end_byte <= self._start or node.start_byte >= self._end:
            return False
        kind, inside = node.type, self._start <= node.start_byte
        if inside and node.is_named and self._set_aside(node, kind):
            return False
        if word := spelling.of_branch(node, self._language):
            return self._add(word, node)
        if kind in _STRINGS and node.is_named:
            return self._add(self._string(node), node)
        if kind == "block_scalar":  # YAML text, whose shared indentation does not count.
            header, _, body = text_of(node).partition("\n")
            return self._add(f"{header}\n{textwrap.dedent(body).rstrip()}", node)
        if not node.child_count:
            return self._add_leaf(node, kind)
        shape = self._reading.shape
        opened, parts, position = len(shape), 0, node.start_byte
        for child in node.children:
            parts += self._add_gap(position, child.start_byte, child) + self._visit(child)
            position = child.end_byte
        parts += self._add_gap(position, node.end_byte, node)
        if inside and (parts > 1 or kind in _YAML_GROUPS):
            shape.insert(opened, _YAML_GROUPS.get(kind, "\0("))
            shape.append("\0)")
        return len(shape) > opened

    def _add_leaf(self, node: Node, kind: str) -> bool:
        text = spelling.of_leaf(node, self._language)
        if kind in _LAYOUT.get(self._language, ()) and (self._language == "yaml" or not text):
            self._reading.tokens.append(Token(kind, node.start_point.row))
            return False
        if kind != "preproc_arg":
            return self._add(" ".join(text.split()) if kind == "jsx_text" else text, node)
        # The grammar leaves a macro's body as one text, with the comment that follows it.
        for word in _MACRO_TOKEN.findall(text):
            if word.startswith("//"):
                self._reading.comments.append(word)
            else:
                self._add(word, node)
        return True

    def _set_aside(self, node: Node, kind: str) -> bool:
        is_statement = self._language == "python" and kind == "expression_statement"
        is_docstring = is_statement and node.child_count == 1 and node.children[0].type == "string"
        if kind.endswith("comment") or is_docstring:
            if _DIRECTIVE.match(text := text_of(node)):
                return False
            self._reading.comments.append(text)
        elif spelling.is_annotation(node, self._language):
            self._reading.annotations.append(text_of(node))
        elif (found := spelling.imports_in(node, self._language)) is not None:
            self._imports += found
        else:
            return False
        return True

    def _string(self, node: Node) -> str:
        text = text_of(node)
        if self._language not in _ANY_QUOTES:
            return text
        if node.type == "string_scalar":
            return f'"{text}"'
        if node.type == "template_string" and not re.search(r"\$\{|[\\\n]", text):
            return f'"{text[1:-1]}"'
        parts = node.named_children if node.type == "concatenated_string" else [node]
        prefixes: set[str] = set()
        content = ""
        for part in (part for part in parts if not part.is_extra):
            if not (quoted := _QUOTED.fullmatch(text_of(part))):
                return text
            # Only double quotes expand these in Ruby, PHP, YAML and TOML.
            if self._language not in _SAME_QUOTES and re.search(r"\\|#\{|\$", quoted[3]):
                return text
            prefixes.update(quoted[1].lower().replace("u", ""))
            content += re.sub(r"""(\\\\)|\\(["'])""", r"\1\2", quoted[3])
        return f'{"".join(sorted(prefixes))}"{content}"'

    def _add_gap(self, start: int, end: int, near: Node) -> bool:
        """Add the text between two nodes, which some grammars give no node of its own."""
        gap = self._source[max(start, self._start) : min(end, self._end)].strip(b" \t\n\\;")
        return bool(gap) and self._add(gap.decode(errors="replace"), near)

    def _add(self, text: str, node: Node) -> bool:
        if text.strip("\n"):
            self._reading.tokens.append(Token(text, node.start_point.row))
            self._reading.shape.append(text)
            return True
        return False
