"""Takes a commit's message apart: its subject, its body without trailers, and what it reverts."""

import re
from typing import NamedTuple

_MERGE = re.compile(r"(?i)merged? (?:pull request|branch|remote|tag|commit|in |pr |\S+ into|['\"])")
_MERGED_PR = re.compile(r"(?i)^merged pr \d+: ")
_TRAILER = re.compile(
    r"""(?:[a-z]+(?:-[a-z]+)*-(?:by|id|on|to|url|with|session) | cc | pull[- ]request) : .*
    | \W*(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?|refs?|see|cierra):?
      (?>[ ,]+(?:https?://\S+|\S*[#!]\d+|[a-z]+-\d+))+ \W*
    | \(cherry\ picked\ from .* | \W*generated\ (?:with|by)\ \[.* | see\ merge\ request .*
    | -{3,}""",
    re.IGNORECASE | re.VERBOSE,
)
_TEMPLATE_TEXT = re.compile(
    r"<!--(?:(?!<!--).)*?-->|^#+ [^\n]*\?$"
    r"|^[ \t]*[-*] \[[ xX]\] [^\n]*|^(?:# ?)?Conflicts:\n(?:#?\t[^\n]*\n?)*",
    re.DOTALL | re.MULTILINE,
)
_REVERT = re.compile(
    r"(?i)(?:⏪\W*|:rewind: )?(?:revert(?:s|ed|ir|ido)?|reapply|revierte|deshace[r]?)\b[ :]*(.*)"
)
_QUOTED = re.compile(r"[\"“'«](.+)[\"”'»]")
_REVERTED_ID = re.compile(
    r"(?i)\b(?:revert|revierte|deshace)\w* (?:el )?(?:commit )?([0-9a-f]{7,64})\b"
)
_LONGEST = 50_000


class Message(NamedTuple):
    subject: str
    body: str

    @property
    def is_revert(self) -> bool:
        return bool(_REVERT.match(self.subject) or self.body.startswith("This reverts commit"))

    @property
    def bare_subject(self) -> str:
        return bare(self.subject)

    @property
    def reverted_subject(self) -> str:
        said = _REVERT.match(self.subject)
        quoted = said and _QUOTED.match(said[1])
        return bare(quoted[1]) if quoted else ""

    @property
    def reverted_ids(self) -> list[str]:
        return _REVERTED_ID.findall(f"{self.subject}\n{self.body}") if self.is_revert else []


def bare(subject: str) -> str:
    """Without the pull request's number, which a revert's quotation may lack."""
    return re.sub(r" \(#\d+\)$", "", subject)


def parse(text: str) -> Message:
    """A merge's own subject says nothing, so the text under it takes its place."""
    if len(text) > _LONGEST:
        text = text[:_LONGEST].rpartition("\n")[0]
    lines = _TEMPLATE_TEXT.sub("", _MERGED_PR.sub("", text)).strip().split("\n")
    if _MERGE.match(lines[0]):
        lines = (
            [] if any(line.startswith("* ") and line.endswith(":") for line in lines) else lines[1:]
        )
        lines = "\n".join(line for line in lines if not _is_trailer(line)).strip().split("\n")
    subject, *rest = lines
    # Git takes the whole first paragraph for the subject, and some people wrap it.
    while rest and rest[0][:1].islower() and not subject.endswith("."):
        subject += f" {rest.pop(0)}"
    body = "\n".join(line.rstrip() for line in rest if not _is_trailer(line))
    return Message(" ".join(subject.split()), re.sub(r"\n{3,}", "\n\n", body).strip())


def _is_trailer(line: str) -> bool:
    return len(line) < 300 and bool(_TRAILER.fullmatch(line.strip()))
