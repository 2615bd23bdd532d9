"""Find `<private>…</private>` spans. A tag that Markdown shows as code opens nothing."""

import re
from collections.abc import Iterator

from memories.redaction.spans import Span
from memories.redaction.values import looks_chosen

_TAG = re.compile(r"<(/?)private(?:[ \t][^<>\n]{0,200})?(?<!/)>", re.IGNORECASE)
_PAIR = re.compile(r"<private>([^<>]{1,4000}+)</private>", re.IGNORECASE)
_FENCE_OR_TICKS = re.compile(r"^[ \t]*+(`{3,}+(?![^`\n]*+`)|~{3,}+)|(`++)", re.MULTILINE)


def private_spans(text: str) -> Iterator[Span]:
    """Spans with their tags. They may overlap."""
    if tags := list(_TAG.finditer(text)):
        yield from _outside_code(text, tags)
        # Inside code, a pair still counts if it wraps something that looks like a credential.
        for pair in _PAIR.finditer(text):
            if any(re.search(r"\d", word) and looks_chosen(word) for word in pair[1].split()):
                yield Span(pair.start(), pair.end(), "private text")


def _outside_code(text: str, tags: list[re.Match[str]]) -> Iterator[Span]:
    """Outermost spans. One that is never closed runs to the end of the text."""
    code = _code_ranges(text)
    code_start = code_end = depth = start = closed_at = 0
    for tag in tags:
        if depth:
            # Backticks inside a secret must not hide its end, so only `<tag>` alone is skipped.
            if text[tag.start() - 1] == "`" == text[tag.end() : tag.end() + 1]:
                continue
            depth += -1 if tag[1] else 1
            if not depth:
                closed_at = tag.end()
                yield Span(start, closed_at, "private text")
        elif not tag[1]:
            while code_end <= tag.start():
                code_start, code_end = next(code, (len(text), len(text)))
            if not closed_at <= code_start < tag.start():
                start, depth = tag.start(), 1
    if depth:
        yield Span(start, len(text), "private text")


def _code_ranges(text: str) -> Iterator[tuple[int, int]]:
    """Closed fences and code spans, in order. One that is never closed is not code."""
    fence: re.Match[str] | None = None
    ticks: re.Match[str] | None = None
    for mark in _FENCE_OR_TICKS.finditer(text):
        if fence:
            if mark[1] and mark[1].startswith(fence[1]):
                yield fence.start(), mark.end()
                fence = None
        elif mark[1]:
            fence, ticks = mark, None
        elif ticks and text.find("\n", ticks.end(), mark.start()) < 0:
            if mark[2] == ticks[2]:
                if not text[mark.end() : mark.end() + 1].isalnum():
                    yield ticks.start(), mark.end()
                ticks = None
        else:
            # A backtick within a word is a mistyped apostrophe or accent.
            ticks = None if text[mark.start() - 1 : mark.start()].isalnum() else mark
