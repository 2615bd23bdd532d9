"""A document as sections of blocks, with the items of its lists and the rows of its tables."""

import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it.common.html_blocks import block_names

from memories.import_export.outline import PARSER

MARKER = re.compile(r"^\s*(?:[-*+]|\d+[.)])\s+(?:\[[ xX]\] )?")
CODE = ("fence", "code_block")
_LINK = re.compile(r"!?\[([^\]\n]{0,200})\](?:\((?:(?!\]\()[^)\n])*+\)|\[[^\]\n]{0,200}+\])")
_NO_TEXT = re.compile(r"(?m)</?\w[^<>\n]*+>|^[ \t]*+@\S++[ \t]*+$|^\.\. .*|\[![A-Z]+\]")
_CODE_OR_COMMENT = re.compile(
    r"(?ms)(^[ \t]*(```|~~~).*?^[ \t]*\2|`[^`\n]+`)|<!--(?:(?!<!--).)*?-->"
)
_EMPHASIS = re.compile(r"(?m)\*\*|^> ?|^\*(?=\w)|(?<=[\w.])\*$")
_BOLD_LINE = re.compile(r"(?:\W{1,3} )?(\*\*|__)[^*_\n]{1,60}(?<![.!])\1:?")
# Markdown would join a label that is typed right under a list to the list's last item.
_LABEL_OR_TAG = re.compile(
    r"(?ms)^[ \t]*(```|~~~).*?^[ \t]*\1|^<(?P<end>/?)(?P<tag>[A-Za-z][\w-]{2,60})>[ \t]*$"
    r"|^(?P<label>(?![-*+] |\d+[.)] |[a-z\s>|#])[^\n]++)(?=\n\n?[ \t]*+(?:[-*+]|\d+[.)]) )"
)
_SUMMARY = re.compile(r"<(summary|h\d)\b[^<>]*+>(.{0,2000}?)</\1>", re.DOTALL)
# Tick marks often say alone which column or list is the wrong one.
_MARKS = str.maketrans({"❌": " Don't ", "🚫": " Don't ", "⛔": " Don't ", "✅": " Do "})
BELOW_HEADINGS = 7


class Block(NamedTuple):
    kind: str  # As the parser names it, without `_open`.
    text: str
    items: tuple[str, ...] = ()


def without_comments(text: str) -> str:
    return _CODE_OR_COMMENT.sub(lambda found: found[1] or "", text)


def without_code(text: str) -> str:
    """Without comments too."""
    return _CODE_OR_COMMENT.sub("", text)


def sections(body: str) -> Iterator[tuple[int, str, list[Block]]]:
    """Each heading's level and name, and what is under it. A bold line serves as a heading."""
    level, name, under = 0, "", list[Block]()
    for block in blocks(_LABEL_OR_TAG.sub(_set_apart, body)):
        summary = _SUMMARY.search(block.text) if block.kind == "html_block" else None
        if re.fullmatch(r"h\d", block.kind):
            heading = int(block.kind[1]), block.text
        elif block.kind == "paragraph" and _BOLD_LINE.fullmatch(block.text):
            heading = BELOW_HEADINGS, block.text
        elif summary and plain(block.text) == plain(summary[2]):
            heading = BELOW_HEADINGS, summary[2]
        else:
            under.append(block)
            continue
        yield level, name, under
        level, under = heading[0], []
        name = re.sub(r"^\d[.)\d]* |(?<!\s)\s*+\{.{0,200}\}$", "", _label(heading[1])).rstrip(":")
    yield level, name, under


def _set_apart(found: re.Match[str]) -> str:
    """Prompts often have a tag such as `<forbidden>` for a heading, which its end tag closes."""
    if (tag := found["tag"]) and tag.lower() not in block_names:
        return f"\n<summary>{'' if found['end'] else re.sub('[_-]', ' ', tag)}</summary>\n"
    line_above = found.string[found.string.rfind("\n", 0, found.start() - 1) + 1 : found.start()]
    ends_a_list = MARKER.match(line_above) or line_above.startswith((" ", "\t"))
    is_label = found["label"] and re.search(r"(?::|\*\*|__)\W*$", found["label"])
    return f"\n{found[0]}" if is_label and ends_a_list else found[0]


def blocks(body: str) -> list[Block]:
    lines, tokens = body.split("\n"), PARSER.parse(body)
    found: list[Block] = []
    header: list[str] = []
    group = ""
    for index, token in enumerate(tokens):
        if not token.map:
            continue
        text = "\n".join(lines[token.map[0] : token.map[1]]).strip("\n")
        item = ""
        if token.type == "list_item_open" and token.level == 1:
            item = textwrap.dedent(text)
        elif token.type == "tr_open" and token.level == 2:
            row = text.strip().removeprefix("|").removesuffix("|")
            cells = [cell.strip() for cell in re.split(r"(?<!\\)\|", row)]
            if tokens[index - 1].type == "thead_open":
                header, group = [*map(_label, cells)], ""
            else:
                cells[0] = group = cells[0] or group  # A blank first cell means "as above".
                pairs = (pair for pair in zip(header, cells, strict=False) if pair[1])
                item = "; ".join(": ".join(filter(None, pair)) for pair in pairs)
        elif token.level == 0 and token.type == "heading_open":
            found.append(Block(token.tag, tokens[index + 1].content))
        elif token.level == 0 and token.type != "hr":
            found.append(Block(token.type.removesuffix("_open"), text))
        if item:
            found[-1] = found[-1]._replace(items=(*found[-1].items, item))
    return found


def plain(text: str) -> str:
    parts = re.split(r"(`+[^`\n]*`+)", _LINK.sub(r"\1", MARKER.sub("", text)))
    parts[::2] = [_EMPHASIS.sub("", _NO_TEXT.sub("", part)) for part in parts[::2]]
    return " ".join("".join(parts).split())


def _label(text: str) -> str:
    return plain(text if re.search(r"\w", text) else text.translate(_MARKS))
