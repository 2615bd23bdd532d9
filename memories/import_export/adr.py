"""Recognises architecture decision records, and reads their fields, however they are laid out."""

import datetime as dt
import re
from collections.abc import Iterator
from pathlib import PurePath

from memories.errors import InvalidInput
from memories.import_export.outline import Outline
from memories.markdown.dates import DateOrder, holds_date, read_date
from memories.markdown.vocabulary import fold, key_of, read_status, says_replaced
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
_WRAPPED_BULLET = re.compile(r"(?m)^([ \t]*+[-*+] .*+)(?:\n[ \t]++(?![-*+] ).++)+")
_MADR_SECTIONS = {"context and problem statement", "decision outcome", "resultado de la decision"}
_CHANGELOG = {"changelog", "change log", "history", "revision history", "historial"}
_DESIGN_FOLDERS = {"design", "designs", "designdocs", "diseno", "rfc", "rfcs", "proposals"}

_LABELS = {
    "date": """date, fecha, data, datum, decision date, date of decision, date decided, decided,
        decided on, date accepted, accepted date, acceptance date, accepted on, date approved,
        approval date, approved on, fecha de decision, fecha de la decision, fecha de aprobacion,
        fecha de aceptacion, data da decisao, data de aprovacao, revdate""",
    "created": """created, created on, created at, date created, creation date, date proposed,
        proposed on, proposal date, start date, written, published, creado, creada,
        fecha de creacion, criado, criado em, data de criacao, erstellt""",
    "updated": """updated, last updated, updated on, date updated, last update, last modified,
        modified, revised, actualizado, actualizada, ultima actualizacion, atualizado em,
        ultima atualizacao""",
    "status": """status, state, current status, decision status, adr status, estado, estatus,
        status and date, estado y fecha, estado actual, situacao,
        statut, stato""",
    "successor": """superseded by, superceded by, replaced by, obsoleted by, deprecated by,
        reemplazado por, reemplazada por, sustituido por, sustituida por, supersedido por,
        supersedida por, substituido por, substituida por, superseded on, date superseded,
        deprecated on, date deprecated""",
    "title": "title, titulo",
}
_FIELDS = {label.strip(): name for name, text in _LABELS.items() for label in text.split(",")}
DATES = ("date", "created", "updated")
# These labels are everyday words too, so they count only before something like a date.
_PLAIN_WORDS = {"data", "decided", "written", "published", "modified", "revised"}
_LIKE_A_DATE = re.compile(r"\d{4}|\d/\d")
_LONGEST_LINE = 2000

_BETWEEN_FIELDS = re.compile(
    r"[·•|]|<br ?/?>|(?<=[\w*)])[\s,;.—–/-]+(?=\*\*[^*:]{1,30}(?::|\*\*:))"
)
_NEXT_FIELD = re.compile(r"[,;.]\s+|\s[-–—/]\s|\s{2,}")
_TAG = re.compile(r"</?(?:b|strong|em|i|p|small|sub)>")
_HTML_CELL = re.compile(r"<t[dh]\b[^>]{0,200}>\s*([^\n]{0,200}?)\s{0,40}</t[dh]>\s*")
_HTML_ROW = re.compile(r"</?(?:table|thead|tbody|tr)\b[^>]{0,200}>")
_DELIMITER = re.compile(r"[\s|:+=]*+-[\s|:+=-]*")
_DATED_SUCCESSOR = re.compile(r"(?i)\W*super[sc]eded\W+\d[\d/.-]{5,9},? by\b")
_BADGE = re.compile(r"(?i)/badge/status-([a-z_%0-9]+)-")
_METADATA = {"metadata", "metadatos", "metadados", "header", "info", "details"}
_LINKS = {"links", "related", "related decisions", "related adrs", "more information", "enlaces"}
_REPLACED = re.compile(r"(?im)^[-* ]*(?:super[sc]eded by|(?:reemplazad|sustituid)[oa] por)\b.*")
_CODE_BLOCK = re.compile(r"(?ms)\s*?(?:```\w*\n(.*?)```|((?:^(?: {4}|\t)[^\n]*\n)+))")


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
        heads = _WRAPPED_BULLET.sub(r"\1", text)  # Its further lines are short, but are prose.
        lines = [line for line in _header_lines(heads) if not _NOT_ITS_DATE.search(line)]
        seeming += (*filter(holds_date, (*lines, *in_name)), *filter(_DATE_LABEL.match, lines))
    try:
        return read_date(next(iter(seeming), ""), order)
    except InvalidInput as error:
        return None, (f"{error} It was not used.",)


def _header_lines(text: str) -> list[str]:
    lines = (line.strip() for line in text.split("\n") if not line.startswith("#"))
    return [line for line in lines if line[:1] == ">" or 0 < len(line) < _HEADER_LINE_CHARACTERS]


def stated(outline: Outline) -> dict[str, str]:
    """The fields in the lines under the title, and in the sections that are named for one."""
    found: dict[str, str] = {}
    add_fields(re.sub(r"(?m)^#+ .*", "", outline.preamble), found)
    for heading, name, text in outline.under_title:
        is_prose = name in _PLAIN_WORDS and not _LIKE_A_DATE.search(text.partition("\n")[0])
        if name in _FIELDS and name != "data" and not is_prose:
            found.setdefault(_FIELDS[name], text)
        if name in _METADATA or _FIELDS.get(name) == "status":
            add_fields(text, found)
        elif name in _LINKS:
            add_fields("\n".join(_REPLACED.findall(text)), found)
        elif ":" in heading.rstrip(":"):
            add_fields(heading, found)  # "## Status: accepted"
    return found


def outlying(outline: Outline) -> dict[str, str]:
    """Those in a code block under the title, or in a closing paragraph, if one is a status.

    Only a decision record's count: in another note, such lines are examples.
    """
    found: dict[str, str] = {}
    block = _CODE_BLOCK.match("\n".join(outline.opening[:40]))
    closing = outline.prose.rpartition("\n\n")[2].lstrip("-\n")
    for text in ("".join(block.groups("")) if block else "", closing):
        if all(":" in line and "|" not in line for line in text.strip().split("\n")):
            add_fields(text, found)
    return found if read_status(found.get("status", "")) else {}


def add_fields(text: str, found: dict[str, str]) -> None:
    """Note the fields in these lines. The first value of each stands."""
    text = _HTML_ROW.sub("\n", _HTML_CELL.sub(r"|\1", text))
    for label, value in _pairs([_TAG.sub("", line[:_LONGEST_LINE]) for line in text.split("\n")]):
        name = _FIELDS.get(fold(label))
        if name and (fold(label) not in _PLAIN_WORDS or _LIKE_A_DATE.search(value)):
            found.setdefault(name, value.strip(" \t*_`"))


def _pairs(lines: list[str]) -> Iterator[tuple[str, str]]:
    lines = [line for line in lines if line.strip() and not _DELIMITER.fullmatch(line)]
    for above, line, below in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        cells = _cells(line)
        opens_table = "|" in line and "|" in below and "|" not in above
        if opens_table and _is_header(cells, _cells(below)):
            yield from zip(cells, _cells(below), strict=False)
        elif len(cells) > 1 and fold(cells[0]) in _FIELDS:
            yield from zip(cells[::2], cells[1::2], strict=False)
        elif fold(line) in _FIELDS and not _is_field(below):
            yield line, below  # The label is on a line of its own.
        else:
            yield from _pairs_in(line)


def _cells(line: str) -> list[str]:
    return line.strip().removeprefix("|").removesuffix("|").split("|")


def _is_header(cells: list[str], below: list[str]) -> bool:
    """Whether the row names columns, rather than holding a label and its value."""
    others = (cell for cell in cells if fold(cell) not in _FIELDS)
    has_value = any(re.search(r"\d", cell) or read_status(cell) for cell in others)
    has_value = has_value or _FIELDS.get(fold(cells[0])) == "successor"
    is_label = fold(below[0]) in _FIELDS
    return len(cells) == len(below) and not (has_value or is_label)


def _is_field(text: str) -> bool:
    return ":" in text and fold(text.partition(":")[0]) in _FIELDS


def _pairs_in(line: str) -> Iterator[tuple[str, str]]:
    if badge := _BADGE.search(line):
        yield "status", badge[1].replace("%20", " ")
    if says_replaced(line) or _DATED_SUCCESSOR.match(line):
        yield "superseded by", line  # People add a banner, and leave the status as it was.
    if re.search(r"(?i)proposed \| ", line):  # A template's list of choices stays whole.
        parts = [line]
    else:
        parts = [field for part in _BETWEEN_FIELDS.split(line) for field in _split(part)]
    for part in parts:
        if _is_field(part):
            label, _, value = part.partition(":")
            yield label, value
        else:
            yield from _without_colon(part)


def _split(text: str) -> list[str]:
    """Cut before each further label, as in `Date: 2024-03-18, Status: accepted`."""
    gaps = (gap.end() for gap in _NEXT_FIELD.finditer(text))
    starts = [0, *(end for end in gaps if _is_field(text[end : end + 40]))]
    return [text[a:b].rstrip(" ,;/–—-") for a, b in zip(starts, [*starts[1:], None], strict=True)]


def _without_colon(text: str) -> Iterator[tuple[str, str]]:
    """`Date 2023-02-10` is a field, but `Status codes are numbers` is a sentence."""
    words = re.sub(r"[*_=>]|^\W+|\s[-–—]\s", " ", text).split()
    for count in (3, 2, 1):
        label, value = " ".join(words[:count]), " ".join(words[count:])
        name = _FIELDS.get(fold(label))
        is_date = name in DATES and re.fullmatch(r"(?:\w+\.? )?\d.{5,24}", value)
        is_status = name == "status" and len(words) < 8 and read_status(value)
        if is_date or is_status or (name == "successor" and re.search(r"\d|\]\(", value)):
            yield label, value
            return
