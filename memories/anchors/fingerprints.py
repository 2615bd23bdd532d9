"""Fingerprints: `v1:file:HASH`, `v1:symbol:HASH`, `v2:symbol:HASH` or `v1:folder`.

They hold no source. `v1` and `v2` hash alike: the language decides which a symbol gets.
"""

import hashlib
import re
from functools import lru_cache

from memories.anchors import symbols
from memories.anchors.symbols import Definition, definitions, last_name, outermost
from memories.anchors.tokens import essence
from memories.types import Anchor

FOLDER = "v1:folder"
_FILE = "v1:file:"
_SYMBOL = "v1:symbol:"
_SYMBOL_V2 = "v2:symbol:"
_KNOWN = re.compile(r"v1:folder|(?:v1:file|v[12]:symbol):[0-9a-f]{16}")


def is_known(fingerprint: str) -> bool:
    """False for an empty one, and for one written by a later version."""
    return bool(_KNOWN.fullmatch(fingerprint))


def is_of_symbol(fingerprint: str) -> bool:
    return fingerprint.startswith((_SYMBOL, _SYMBOL_V2))


def take(path: str, source: bytes, symbol: str = "") -> str:
    """Of the symbol; of the whole file when there is none, or it cannot be found."""
    found = outermost(definitions(path, source, symbol))
    return _of_definitions(path, found, symbol) if found else _of_file(path, source)


def watched_symbol(anchor: Anchor) -> str:
    """The anchor's symbol, or nothing if its fingerprint covers the whole file."""
    return anchor.symbol if is_of_symbol(anchor.fingerprint) else ""


def of_version(anchor: Anchor, path: str, source: bytes | None) -> str:
    """Of the anchored code in some version of its file. Empty where that code is absent."""
    if source is None or (watched_symbol(anchor) and not definitions(path, source, anchor.symbol)):
        return ""
    if holds(anchor, source, path):
        return anchor.fingerprint
    return take(path, source, watched_symbol(anchor) if anchor.fingerprint else anchor.symbol)


def holds(anchor: Anchor, source: bytes, path: str = "") -> bool:
    """Whether the source, of the anchor's file or of `path`, has the code as it was anchored."""
    path, symbol, fingerprint = path or anchor.path, anchor.symbol, anchor.fingerprint
    if not is_of_symbol(fingerprint):
        return fingerprint == _of_file(path, source)
    found = definitions(path, source, symbol)
    # A definition of the same name that was added in another scope is no change to this one.
    same_name: dict[tuple[str, ...], list[Definition]] = {}
    for definition in found:
        same_name.setdefault(definition.names, []).append(definition)
    meanings = [outermost(found), *same_name.values()] if found else []
    return any(_of_definitions(path, meaning, symbol) == fingerprint for meaning in meanings)


@lru_cache(maxsize=4)
def _of_file(path: str, source: bytes) -> str:
    return _FILE + _digest(essence(path, source))


def _of_definitions(path: str, found: list[Definition], symbol: str) -> str:
    # The name is in the anchor already. Leaving it out lets a renamed symbol be recognised.
    name = last_name(symbol).encode()
    version = _SYMBOL if symbols.language_of(path) in symbols.V1_LANGUAGES else _SYMBOL_V2
    bodies = (essence(path, definition.source).split(b"\0") for definition in found)
    masked = (b"\0".join(b"" if token == name else token for token in body) for body in bodies)
    return version + _digest(b"\0\0\0".join(sorted(masked)))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
