"""Find armoured private keys: whole, cut short, or flattened into a JSON string."""

import re
from collections.abc import Iterator

from memories.redaction.spans import Span

_LABEL = r"(?:[A-Z0-9]{1,12} ){0,3}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_BEGIN = re.compile(rf"-{{4,5}} ?BEGIN {_LABEL}")
_END = re.compile(rf"-{{4,5}} ?END {_LABEL}")
# What stands between a key's lines: white space, escaped line ends, quoting and concatenation.
_GAP = r"(?:[\s>#\"',]|\\{1,2}[nr]|\+\s){0,80}"
_HEADER = r"(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,120}"
_HEADERS = re.compile(rf"(?:{_GAP}{_HEADER}){{0,5}}")
_LINE = re.compile(rf"{_GAP}[A-Za-z0-9+/=]{{20,}}")
_LAST_LINE = re.compile(rf"{_GAP}[A-Za-z0-9+/]{{1,19}}={{1,2}}")
_MATERIAL = re.compile(r"[A-Za-z0-9+/=]{20}")
_PROSE = re.compile(r" [a-z]{2,12} [a-z]{2,12} ")


def private_keys(text: str) -> Iterator[Span]:
    """A header with no key material after it is only a mention, and stays."""
    if "PRIVATE KEY" not in text:
        return
    begins = list(_BEGIN.finditer(text))
    limits = [*(begin.start() for begin in begins[1:]), len(text)]
    for begin, limit in zip(begins, limits, strict=False):
        end = _END.search(text, begin.end(), limit)
        if end and _is_key(text[begin.end() : end.start()]):
            yield Span(begin.start(), end.end(), "private key")
        elif stop := _end_of_material(text, begin.end(), limit):
            yield Span(begin.start(), stop, "private key")


def _is_key(body: str) -> bool:
    headers = _HEADERS.match(body)
    start = headers.end() if headers else 0
    if _LINE.match(body, start):
        return True
    return bool(_MATERIAL.search(body, start)) and not _PROSE.search(body, start)


def _end_of_material(text: str, position: int, limit: int) -> int | None:
    if headers := _HEADERS.match(text, position, limit):
        position = headers.end()
    stop = None
    while line := _LINE.match(text, position, limit):
        stop = position = line.end()
    last = _LAST_LINE.match(text, position, limit)
    return last.end() if stop and last else stop
