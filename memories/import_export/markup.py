"""reStructuredText and AsciiDoc as Markdown: headings, fields and code. Prose stays as it is."""

import re
import textwrap
from collections.abc import Iterator
from pathlib import PurePath

RST = (".rst", ".rest")
ASCIIDOC = (".adoc", ".asciidoc")

_ADORNMENT = re.compile(r"([=\-~^\"'`#*+_:.])\1{2,}\s*")
_FIELD = re.compile(r":([^:`\n]{1,60}):(?:\s++(.*))?")
_RST_CODE = re.compile(r"\s*\.\. (?:code|code-block|sourcecode)::\s*+(\S*+).*")
_RST_TARGET = re.compile(r"\.\. _[^:]+:\s*")
_ADOC_HEADING = re.compile(r"(={1,6}) +(.*?)(?: +=+)?\s*")
_ADOC_FENCE = re.compile(r"(?:-{4,}|\.{4,}|/{4,})\s*")
_ADOC_MARKUP = re.compile(r"\[\[.*\]\]|\[(?:source|cols|#|%|options|width).*\]|//.*|ifn?def::.*")
_ADOC_SETTING = re.compile(r"!?(?:toc|sect|icons|imagesdir|source-|doctype|experimental|numbered)")


def as_markdown(text: str, path: PurePath) -> str:
    suffix = path.suffix.lower()
    convert = _from_rst if suffix in RST else _from_asciidoc if suffix in ASCIIDOC else None
    return "\n".join(convert(text.split("\n"))) if convert else text


def _from_rst(lines: list[str]) -> Iterator[str]:
    styles: list[tuple[bool, str]] = []  # A style's level is its order of appearance.
    position = 0
    while position < len(lines):
        line = lines[position]
        if heading := _rst_heading(lines[position : position + 3]):
            text, style = heading
            if style not in styles:
                styles.append(style)
            yield f"{'#' * min(styles.index(style) + 1, 6)} {text}"
            position += 3 if style[0] else 2
            continue
        position += 1
        code = _RST_CODE.fullmatch(line)
        if code or (line.endswith("::") and not line.lstrip().startswith("..")):
            block = _indented_under(line, lines, position)
            position += len(block)
            yield from () if code else (line[:-1], "")
            body = textwrap.dedent("\n".join(block)).strip("\n")
            yield f"```{code[1] if code else ''}\n{body}\n```\n"
        elif not _RST_TARGET.fullmatch(line):
            yield _field(line)


def _rst_heading(lines: list[str]) -> tuple[str, tuple[bool, str]] | None:
    overlined = bool(_ADORNMENT.fullmatch(lines[0]))
    text, under, *_ = [*lines[overlined:], "", ""]
    is_text = text.strip() and not _ADORNMENT.fullmatch(text) and (overlined or text[0] != " ")
    is_heading = is_text and _ADORNMENT.fullmatch(under)
    return (text.strip(), (overlined, under[0])) if is_heading else None


def _indented_under(line: str, lines: list[str], start: int) -> list[str]:
    deeper = " " * (len(line) - len(line.lstrip()) + 1)
    end = start
    while end < len(lines) and (not lines[end].strip() or lines[end].startswith((deeper, "\t"))):
        end += 1
    return lines[start:end]


def _from_asciidoc(lines: list[str]) -> Iterator[str]:
    fence, cells = "", list[str]()
    for line in lines:
        if _ADOC_FENCE.fullmatch(line) and fence in ("", line.strip()):
            fence = "" if fence else line.strip()
            yield "" if line[0] == "/" else "```"
        elif fence:
            if fence[0] != "/":
                yield line
        elif line.startswith("|") and not line.startswith("|=="):
            cells.append(line.strip())  # A table's row may have each cell on a line of its own.
            if line.count("|") > 1:
                yield cells.pop()
        else:
            if cells:
                yield " ".join(cells)
            cells = []
            yield from _asciidoc_line(line)


def _asciidoc_line(line: str) -> Iterator[str]:
    field = _FIELD.fullmatch(line)
    is_setting = field and _ADOC_SETTING.match(field[1])
    if heading := _ADOC_HEADING.fullmatch(line):
        yield f"{'#' * len(heading[1])} {heading[2]}"
    elif not (is_setting or line.startswith("|==") or _ADOC_MARKUP.fullmatch(line)):
        yield _field(re.sub(r"^(\w[\w ]{0,40}):: ", r"\1: ", line))


def _field(line: str) -> str:
    field = _FIELD.fullmatch(line)
    return f"- {field[1]}: {field[2] or ''}" if field else line
