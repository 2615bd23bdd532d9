"""Find the secrets in a table, Markdown or CSV, by the heading of their column."""

import re
from collections.abc import Iterator

from memories.redaction import values
from memories.redaction.spans import Span

_ROW = re.compile(r"^[ \t]*+\|.*", re.MULTILINE)
_RULE = re.compile(r"\r?\n[ \t]*+\|[ :]*+-")
_CELL = re.compile(r"\|[ \t]*+([^|\n]*+)")
_HEADING = re.compile(
    r"(?P<password>(?:login_)?password|contraseña|pwd|senha|passwort|kennwort)"
    r"|(?P<secret>secreto?|token|api key|secret access key|client[ _]secret)|clave",
    re.IGNORECASE,
)
_CSV_LINE = re.compile(r"^[^\n,;\t]*+([,;\t]).*", re.MULTILINE)
_CSV_HEADINGS = re.compile(r'\ufeff?[\w ,;\t"-]{1,400}+\r?')


def table_secrets(text: str) -> Iterator[Span]:
    if "|" not in text:
        return
    kinds: dict[int, str] = {}
    end = 0
    for row in _ROW.finditer(text):
        if row.start() != end + 1:
            kinds = {}
        end = row.end()
        cells = list(_CELL.finditer(text, *row.span()))
        if _RULE.match(text, end):
            kinds = _kinds_by_column(cells)
        else:
            yield from _secrets_in(cells, kinds)


def csv_secrets(text: str) -> Iterator[Span]:
    """The rows under a line of headings, for as long as they have as many cells as it has."""
    kinds: dict[int, str] = {}
    end = width = 0
    for line in _CSV_LINE.finditer(text):
        if line.start() != end + 1:
            kinds = {}
        end = line.end()
        if not kinds and not _CSV_HEADINGS.fullmatch(line[0]):
            continue
        cell = re.compile(rf'(?:^|(?<={line[1]}))("[^"\n]*+"|[^{line[1]}\n]*+)', re.MULTILINE)
        cells = list(cell.finditer(text, *line.span()))
        if kinds and len(cells) == width:
            yield from _secrets_in(cells, kinds)
        else:
            # A list of arguments has a space after each comma, and a CSV file has none.
            kinds, width = {} if ", " in line[0] else _kinds_by_column(cells), len(cells)


def _kinds_by_column(cells: list[re.Match[str]]) -> dict[int, str]:
    headings = (_HEADING.fullmatch(cell[1].strip(' \r*`"\ufeff')) for cell in cells)
    return {column: each.lastgroup or "clave" for column, each in enumerate(headings) if each}


def _secrets_in(cells: list[re.Match[str]], kinds: dict[int, str]) -> Iterator[Span]:
    for column, cell in enumerate(cells):
        value = cell[1].strip().strip('`"')
        if column not in kinds or len(value) > values.LONGEST:
            continue
        is_secret = values.could_be_password if kinds[column] == "password" else values.looks_random
        is_code = values.is_placeholder(value) or values.is_expression(value)
        if is_secret(value) and not is_code:
            start = cell.start(1) + cell[1].index(value)
            kind = "secret" if kinds[column] == "secret" else "password"
            yield Span(start, start + len(value), kind)
