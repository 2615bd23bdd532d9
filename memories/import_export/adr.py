"""Recognises architecture decision records, and reads their status."""

import re
from pathlib import PurePath

from memories.import_export.vocabulary import fold, key_of, read_status
from memories.types import DEPRECATED, PROPOSED

FOLDERS = frozenset(
    ("adr", "adrs", "decisions", "decisiones", "decisionrecords", "architecturedecisionrecords")
)
_MADR_SECTIONS = {"context and problem statement", "decision outcome", "resultado de la decision"}
_NO_SUCCESSOR = {"", "n a", "na", "none", "no", "tbd", "ninguno", "ninguna", "no aplica"}


def is_adr(path: PurePath, title: str, sections: set[str], has_status: bool) -> bool:
    numbered = bool(re.match(r"\d", path.name))
    named = bool(re.search(r"\badr(?:\b|\d)", fold(f"{path.stem} {title}")))
    filed = any(key_of(folder) in FOLDERS for folder in path.parent.parts[-2:])
    has_context = bool(sections & {"context", "contexto"})
    return (
        bool(sections & _MADR_SECTIONS)
        or ("decision" in sections and (has_context or has_status))
        or (has_status and (named or filed or has_context))
        or (filed and (numbered or named))
    )


def status_of(stated: str, successor: str) -> tuple[str, tuple[str, ...]]:
    """Our status for what a file states, and a notice if its word is not one that we know."""
    status = read_status(stated)
    if fold(successor) not in _NO_SUCCESSOR:
        return DEPRECATED, ()
    if status or not stated:
        return status or PROPOSED, ()
    word = stated.splitlines()[0]
    return PROPOSED, (f"The status {word!r} is unknown, and was read as proposed.",)
