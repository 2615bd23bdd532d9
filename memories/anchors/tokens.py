"""Reduce source to what remains when a formatter changes its layout, quotes or semicolons.

Fingerprints hash this, so it is a released format: a change here needs a new fingerprint version.
It uses no grammar, so that teammates with different parser versions agree.
"""

import codecs
import posixpath
import re
from collections.abc import Iterator

_PYTHON = frozenset({".py", ".pyi", ".pyw"})
_JAVASCRIPT = frozenset({".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"})
_OUTLINES = frozenset({".yml", ".yaml"})
_PROSE = frozenset({".md", ".markdown", ".mdx", ".rst", ".txt", ".adoc"})

_WORD_OR_SIGN = rb"[\w\x80-\xff]+|\S"
_STRING = rb"""\\["'\\]|"(?:[^"\\\n]|\\.){0,500}"|'(?:[^'\\\n]|\\.){0,500}'"""
_PROSE_TOKEN = re.compile(_WORD_OR_SIGN)
# Spacing counts inside a one-line string. The apostrophe of `don't` does not open a string.
_CODE_TOKEN = re.compile(rb"[\w\x80-\xff]+(?:'\w+)?|" + _STRING + rb"|\S")
_PYTHON_TOKEN = re.compile(
    rb"""[\w\x80-\xff]+|\n[ \t]*+|\\\n|#[^\n]*|"{3}(?:[^"\\]+|\\[\s\S]|"(?!""))*+(?:"{3})?"""
    rb"""|'{3}(?:[^'\\]+|\\[\s\S]|'(?!''))*+(?:'{3})?|""" + _STRING + rb"|\S"
)
_LAST_COMMA = re.compile(rb"\0,(?=\0[)\]}])")
_BARE_RETURN = re.compile(rb"return(?=[ \t]*+(?:[\n;}]|//|\Z))")
_ESCAPED_QUOTE = re.compile(rb"""(\\\\)|\\(["'])""")
_MAX_TUPLE_TOKENS = 100


def suffix(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


def is_binary(source: bytes) -> bool:
    return b"\0" in source


def decoded(raw: bytes) -> bytes:
    """The file without its byte order mark and with Unix line ends. Binary data is kept."""
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raw = raw.decode("utf-16", errors="replace").encode()
    if is_binary(raw):
        return raw
    return raw.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def essence(path: str, source: bytes) -> bytes:
    """The tokens of decoded source, joined by NUL. Nesting is kept where indentation means it."""
    if is_binary(source):
        return source
    kind = suffix(path)
    if kind in _PROSE:
        return b"\0".join(_PROSE_TOKEN.findall(source))
    if kind in _PYTHON:
        tokens = _nested(_python_lines(source))
    elif kind in _JAVASCRIPT:
        tokens = _javascript_tokens(source)
    elif kind in _OUTLINES:
        tokens = _nested(_outline_lines(source))
    else:
        tokens = _CODE_TOKEN.findall(source)
    # Formatters add and drop a list's last comma when they wrap it.
    return _LAST_COMMA.sub(b"", b"\0".join(tokens))


def _javascript_tokens(source: bytes) -> list[bytes]:
    # Semicolons are dropped, so a bare `return` is marked to tell `return; f()` from `return f()`.
    tokens = _CODE_TOKEN.findall(_BARE_RETURN.sub(b"return void", source))
    return [_requoted(token) if token[0] in b"'\"" else token for token in tokens if token != b";"]


def _requoted(string: bytes) -> bytes:
    """The string in double quotes, without the escapes that depend on the kind of quote."""
    return b'"' + _ESCAPED_QUOTE.sub(rb"\1\2", string[1:-1]) + b'"'


def _nested(lines: Iterator[tuple[int | None, list[bytes]]]) -> list[bytes]:
    """Start each line but a comment with its depth, whatever the width of one level."""
    tokens: list[bytes] = []
    widths: list[int] = []
    for width, line in lines:
        if line and width is not None:
            while widths and widths[-1] >= width:
                widths.pop()
            widths.append(width)
            tokens.append(b"\n%d" % len(widths))
        tokens += line
    return tokens


def _python_lines(source: bytes) -> Iterator[tuple[int | None, list[bytes]]]:
    width: int | None = 0
    line: list[bytes] = []
    brackets: list[int] = []
    for token in _PYTHON_TOKEN.findall(b"\n" + source):
        first = token[:1]
        if first == b"\n":
            if not brackets:
                yield width, line
                width, line = len(token.expandtabs()), []
        elif first == b"#":
            width = width if line else None
            line.append(b" ".join(_PROSE_TOKEN.findall(token)))
        elif token[:3] in (b'"""', b"'''"):
            line.append(b" ".join(_PROSE_TOKEN.findall(b'"""' + token[3:-3] + b'"""')))
        elif first in b"'\"":
            line.append(_requoted(token))
        elif token != b"\\\n":
            if token in {b"(", b"[", b"{"}:
                brackets.append(len(line))
            elif token in {b")", b"]", b"}"} and brackets:
                _keep_tuple_comma(line, brackets.pop())
            line.append(token)
    yield width, line


def _keep_tuple_comma(line: list[bytes], opened: int) -> None:
    """In `(x,)` the last comma makes the tuple; in `f(x,)` and `(x, y,)` it means nothing."""
    if line[-1] != b"," or line[opened] != b"(" or len(line) - opened > _MAX_TUPLE_TOKENS:
        return
    if line.index(b",", opened) != len(line) - 1:
        return
    before = line[opened - 1] if opened else b"="
    if before in (b"in", b"return") or not (before[-1:].isalnum() or before[-1:] in b"_)]"):
        line[-1] = b",,"


def _outline_lines(source: bytes) -> Iterator[tuple[int | None, list[bytes]]]:
    for line in source.expandtabs().split(b"\n"):
        text = line.lstrip()
        yield None if text.startswith(b"#") else len(line) - len(text), _CODE_TOKEN.findall(text)
