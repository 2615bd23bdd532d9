"""Markdown as inert HTML. A reviewer must see what an assistant will read, so none is hidden."""

import re
from collections import Counter
from collections.abc import Sequence
from html import unescape
from typing import Any
from urllib.parse import unquote

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token

from memories.redaction.spans import MARK

_MOST_PARSED_CHARACTERS = 100_000  # The parser takes seconds over a megabyte.
_WORD = re.compile(r"[^\W\d_]{3,}")
_LINKABLE = re.compile(r"https?://|mailto:", re.IGNORECASE)
# Zero-width, direction and tag characters. Joiners stay: emoji and several scripts need them.
_INVISIBLE = re.compile("[\u200b\u202a-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e007f]")


def plain(text: str) -> SafeString:
    """Escaped text, with invisible characters spelled out and redactions marked."""
    shown = _INVISIBLE.sub(
        lambda found: f'<mark class="invisible">U+{ord(found[0]):04X}</mark>', escape(text)
    )
    return mark_safe(shown.replace(MARK, f'<mark class="redacted">{MARK}</mark>'))


class _Renderer(RendererHTML):
    def text(self, tokens: Sequence[Token], idx: int, *_: Any) -> str:
        return plain(tokens[idx].content)

    def code_inline(self, tokens: Sequence[Token], idx: int, *_: Any) -> str:
        return format_html("<code>{}</code>", plain(tokens[idx].content))

    def fence(self, tokens: Sequence[Token], idx: int, *_: Any) -> str:
        info, code = tokens[idx].info.strip(), tokens[idx].content
        label = format_html("<small>{}</small>", plain(info)) if info else ""
        return format_html("<pre>{}<code>{}</code></pre>\n", label, plain(code))

    def code_block(self, tokens: Sequence[Token], idx: int, *_: Any) -> str:
        return self.fence(tokens, idx)

    def link_open(self, tokens: Sequence[Token], idx: int, *_: Any) -> str:
        address, title = tokens[idx].attrs["href"], tokens[idx].attrGet("title")
        label = format_html("<small>({})</small> ", plain(str(title))) if title else ""
        return format_html('{}<a href="{}" rel="noopener noreferrer nofollow">', label, address)


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        return bool(_LINKABLE.match(url))


# Without `image`, one is shown as a link. Without `reference`, a definition is shown as text.
_PARSER = (
    _Parser("commonmark", {"html": False}, renderer_cls=_Renderer)
    .enable(["table", "strikethrough"])
    .disable(["image", "reference"])
)


def render(source: str) -> SafeString:
    if len(source) <= _MOST_PARSED_CHARACTERS:
        tokens = _PARSER.parse(source)
        for token in tokens:
            if token.type in ("heading_open", "heading_close"):  # The page's own rank higher.
                token.tag = f"h{min(int(token.tag[1]) + 2, 6)}"
            elif alignment := token.attrs.pop("style", None):  # The page allows no inline style.
                token.attrs["class"] = str(alignment).replace("text-align:", "align-")
        html = SafeString(_PARSER.renderer.render(tokens, _PARSER.options, {}))
        # Markdown drops some text, such as a table's surplus cells or very deep nesting.
        if _words(source) <= _words(html):
            return html
    return format_html('<pre class="source">{}</pre>', plain(source))


def _words(text: str) -> Counter[str]:
    return Counter(_WORD.findall(unquote(unescape(text)).lower()))
