"""Find the secrets in a list of arguments (JSON, TOML, YAML, code) by reading it as a command."""

import re
from collections.abc import Callable, Iterator

from memories.redaction.spans import Span

_COMMENT = r"(?:[ \t]{1,80}+(?:#|//)[^\r\n]{0,200}+)?"
_BETWEEN = (
    rf"""(?:\\?["'])?(?:,{_COMMENT}\s{{0,80}}+|{_COMMENT}\r?\n[ \t]{{0,80}}+- """
    r"""|\)\s{0,80}+\.arg\()(?:\\?["'])?+"""
)
_OPTION_AND_VALUE = re.compile(
    rf"""(?<=[\s\["'])--?[A-Za-z][\w-]{{0,60}}+(?={_BETWEEN}(?!-)"""
    r"""((?<=")[^"\\\n]{4,512}+|(?<=')[^'\n]{4,512}+|[^\s"',\[\]]{4,512}+))"""
)
_OPEN_LIST = re.compile(r"\[[^\[\]]*\Z|- \S+\Z")


def listed_secrets(text: str, find: Callable[[str], list[Span]]) -> Iterator[Span]:
    """The value of an option, where `find` would take it from the same command on one line."""
    for option in _OPTION_AND_VALUE.finditer(text):
        before, value = text[max(0, option.end() - 200) : option.end()], option[1]
        is_quoted_word = text[option.start(1) - 1] in "\"'" and " " not in value
        if not (is_quoted_word or _OPEN_LIST.search(before)):  # Prose, or an option's help.
            continue
        quote = '"' if " " in value else ""
        for lead in (f"{option[0]}={quote}", f"{re.sub(_BETWEEN, ' ', before)} {quote}"):
            shift = option.start(1) - len(lead)
            if spans := [span for span in find(lead + value + quote) if span.start >= len(lead)]:
                yield from (Span(start + shift, end + shift, kind) for start, end, kind in spans)
                break
