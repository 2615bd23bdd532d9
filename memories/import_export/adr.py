"""Recognises architecture decision records, and reads what they state outside a labelled field."""

import datetime as dt
import re
from pathlib import PurePath

from memories.errors import InvalidInput
from memories.import_export.outline import Outline
from memories.markdown.dates import DateOrder, holds_date, read_date
from memories.markdown.vocabulary import fold, key_of, read_status
from memories.types import DEPRECATED, REJECTED

_FOLDER_WORDS = {"adr", "adrs", "decisions", "decisiones", "decisoes"}
FOLDERS = _FOLDER_WORDS | {
    *("decisionrecords", "decisionlog", "architecturedecisionrecords"),
    *("architecturedecisions", "architecturaldecisions"),
}
_STATUS_LABEL = re.compile(r"(?i)\W*(?:\w+ )?(?:status|estado)\b")
_DATE_LABEL = re.compile(r"(?i)\W*(?:\w+ )?(?:date|fecha)\b")
_NOT_ITS_DATE = re.compile(r"(?i)review|revisi|due|deadline|expir|until|hasta|target|http|\]\(")
_HEADER_LINE_CHARACTERS = 100
_MADR_SECTIONS = {"context and problem statement", "decision outcome", "resultado de la decision"}
_CHANGELOG = {"changelog", "change log", "history", "revision history", "historial"}
_DESIGN_FOLDERS = {"design", "designs", "designdocs", "diseno", "rfc", "rfcs", "proposals"}


def is_folder(name: str) -> bool:
    """Such as `adr`, `03-adrs` or `design-decisions`."""
    words = fold(name).split()
    return key_of(name).lstrip("0123456789") in FOLDERS or not _FOLDER_WORDS.isdisjoint(words)


def is_design(path: PurePath) -> bool:
    """Whether it is an RFC or a design document, by its name or its folder."""
    in_folder = not _DESIGN_FOLDERS.isdisjoint(map(key_of, path.parts[-3:-1]))
    return in_folder or bool(re.match(r"(?i)rfc[-_ ]|(?:design|architecture)\.", path.name))


def is_in_own_folder(path: PurePath) -> bool:
    """Some teams give each record a folder, as in `adr/0007-queue/README.md`."""
    return bool(re.match(r"(?i)(?:adr\W?)?\d+[-_ ]+[^\W\d]", path.parent.name)) and (
        is_folder(path.parent.parent.name) or key_of(path.parent.parent.name) in _DESIGN_FOLDERS
    )


def is_adr(path: PurePath, title: str, outline: Outline, has_status: bool) -> bool:
    sections = {section.name for section in outline.sections}
    numbered = bool(re.match(r"\d", path.name))
    named = bool(re.search(r"\badr(?:\b|\d)", fold(f"{path.stem} {title}")))
    filed = any(map(is_folder, path.parent.parts[-2:]))
    has_context = bool(sections & {"context", "contexto"})
    return (
        bool(sections & _MADR_SECTIONS)
        or (bool(sections & {"decision", "decisao"}) and (has_context or has_status))
        or (has_status and (named or filed or has_context or is_design(path)))
        or (filed and (numbered or named))
    )


def title_from_name(path: PurePath) -> str:
    words = " ".join(re.split(r"[-_ ]+", re.sub(r"(?i)^(?:adr)?[-_\d ]+", "", path.stem)))
    return words[:1].upper() + words[1:] if words else path.stem


def unlabelled_status(preamble: str, title: str, path: PurePath) -> str:
    """A status as a banner, a mark in the title or a folder's name, or a line that seems one."""
    lines = _header_lines(preamble)
    marks: list[str] = re.findall(r"[\[(]([^\])]{1,60})[\])]", title)
    for text in (*marks, *lines):
        opening = fold(text).split()[:4]
        is_short = len(fold(text).split()) <= 2 or holds_date(text)
        is_banner = text.startswith(">") or opening[:1] in (["this"], ["esta"], ["este"])
        status = read_status(" ".join(opening) if is_short else text)
        if status and (is_short or (is_banner and status in (DEPRECATED, REJECTED))):
            return text
    if read_status(path.parent.name) and len(fold(path.parent.name).split()) == 1:
        return path.parent.name
    return next(filter(_STATUS_LABEL.match, lines), "")


def unlabelled_date(
    status: str, outline: Outline, path: PurePath, order: DateOrder | None
) -> tuple[dt.date | None, tuple[str, ...]]:
    """A date beside the status, under the title, in the file's name or in a changelog.

    A doubt is a notice.
    """
    log = next((section.text for section in outline.sections if section.name in _CHANGELOG), "")
    in_name = re.findall(r"^(?:19|20)\d\d-?\d\d-?\d\d(?!\d)", path.name)
    seeming: list[str] = []
    for text in (f"{status}\n{outline.preamble}", log):
        lines = [line for line in _header_lines(text) if not _NOT_ITS_DATE.search(line)]
        seeming += (*filter(holds_date, (*lines, *in_name)), *filter(_DATE_LABEL.match, lines))
    try:
        return read_date(next(iter(seeming), ""), order)
    except InvalidInput as error:
        return None, (f"{error} It was not used.",)


def _header_lines(text: str) -> list[str]:
    lines = (line.strip() for line in text.split("\n") if not line.startswith("#"))
    return [line for line in lines if line[:1] == ">" or 0 < len(line) < _HEADER_LINE_CHARACTERS]
