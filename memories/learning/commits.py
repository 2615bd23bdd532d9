"""Reads commits from git, and takes their messages apart: subject, body, and what is reverted."""

import datetime as dt
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from memories import git

_AT_ONCE = 1000  # So that a long history takes little memory.
# A user's settings must not change the output, and a partial clone must not be asked for blobs.
_LOG = (
    *("log", "--no-walk=unsorted", "--ignore-missing", "--stdin", "-z", "--no-show-signature"),
    *("--no-notes", "--no-color", "--no-renames", "--encoding=UTF-8"),
)

_MERGE = re.compile(r"(?i)merged? (?:pull request|branch|remote|tag|commit|in |pr |\S+ into|['\"])")
_MERGED_PR = re.compile(r"(?i)^merged pr \d+: ")
_TRAILER = re.compile(
    r"""(?ix)(?:[a-z]+(?:-[a-z]+)*-(?:by|id|on|to|url|with|session) | cc | pull[- ]request) : .*
    | \W*(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?|refs?|see|cierra):?
      (?>[ ,]+(?:https?://\S+|\S*[#!]\d+|[a-z]+-\d+))+ \W*
    | \(cherry\ picked\ from .* | \W*generated\ (?:with|by)\ \[.* | see\ merge\ request .*
    | -{3,}"""
)
_TEMPLATE_TEXT = re.compile(
    r"(?ms)<!--(?:(?!<!--).)*?-->|^#+ [^\n]*\?$"
    r"|^[ \t]*[-*] \[[ xX]\] [^\n]*|^(?:# ?)?Conflicts:\n(?:#?\t[^\n]*\n?)*"
)
_REVERT = re.compile(
    r"(?i)(?:⏪\W*|:rewind: )?(?:revert(?:s|ed|ir|ido)?|reapply|revierte|deshace[r]?)\b[ :]*(.*)"
)
_QUOTED = re.compile(r"[\"“'«](.+)[\"”'»]")
_UNDONE = re.compile(r"(?i)\b(?:revert|revierte|deshace)\w* (?:el )?(?:commit )?([0-9a-f]{7,64})\b")
_LONGEST = 50_000


class Commit(NamedTuple):
    id: str
    parents: int
    time: dt.datetime
    author: str  # The name and the address.
    message: str


def listed(
    root: Path, tips: Sequence[str], known: Sequence[str], most: int, since: dt.date | None = None
) -> list[str]:
    """The ids of the commits that lead to `tips` and not to `known`, newest first."""
    if not (tips and most):
        return []
    limits = [f"--max-count={most}", *([f"--since={since} 00:00:00"] if since else [])]
    within = [] if git.git_dir(root) else ["."]  # The workspace may be one folder of a monorepo.
    revisions = (*tips, *(f"^{commit}" for commit in known))
    output = git.text(root, "rev-list", "--ignore-missing", *limits, *revisions, "--", *within)
    return output.split()


def read(root: Path, ids: Sequence[str]) -> Iterator[list[Commit]]:
    for start in range(0, len(ids), _AT_ONCE):
        output = _log(root, ids[start : start + _AT_ONCE], "--format=%H%n%P%n%aI%n%an <%ae>%n%B")
        yield [_commit(*record.split("\n", 4)) for record in output.split("\0") if record]


def _commit(name: str, parents: str, time: str, author: str, message: str) -> Commit:
    try:
        when = dt.datetime.fromisoformat(time)
    except ValueError:  # Histories converted from other systems hold impossible times.
        when = dt.datetime.fromtimestamp(0, dt.UTC)
    return Commit(name, len(parents.split()), when, author, message.replace("\r\n", "\n"))


def files(root: Path, commits: Collection[Commit]) -> dict[str, list[str]]:
    """What each commit touched. A first commit, or a shallow clone's, would list every file."""
    ids = [commit.id for commit in commits if commit.parents]
    options = ("--format=%x00%x00%H", "--name-only", "--relative", "--diff-merges=first-parent")
    found = {}
    for record in _log(root, ids, *options).split("\0\0") if ids else ():
        name, *paths = record.strip("\0").split("\0")
        found[name] = [path.lstrip("\n") for path in paths]
    return found


def _log(root: Path, ids: Sequence[str], *options: str) -> str:
    return git.text(root, *_LOG, *options, stdin="".join(f"{name}\n" for name in ids).encode())


class Message(NamedTuple):
    subject: str
    body: str

    @property
    def is_revert(self) -> bool:
        return bool(_REVERT.match(self.subject) or self.body.startswith("This reverts commit"))

    @property
    def reverted_subject(self) -> str:
        said = _REVERT.match(self.subject)
        quoted = said and _QUOTED.match(said[1])
        return bare(quoted[1]) if quoted else ""

    @property
    def reverted_ids(self) -> list[str]:
        return _UNDONE.findall(f"{self.subject}\n{self.body}") if self.is_revert else []


def bare(subject: str) -> str:
    """Without the pull request's number, which a revert's quotation may lack."""
    return re.sub(r" \(#\d+\)$", "", subject)


def parse(text: str) -> Message:
    """A merge's own subject says nothing, so the text under it takes its place."""
    if len(text) > _LONGEST:
        text = text[:_LONGEST].rpartition("\n")[0]
    lines = _TEMPLATE_TEXT.sub("", _MERGED_PR.sub("", text)).strip().split("\n")
    if _MERGE.match(lines[0]):
        lists_branch = any(line.startswith("* ") and line.endswith(":") for line in lines)
        under = [] if lists_branch else [line for line in lines[1:] if not _is_trailer(line)]
        lines = "\n".join(under).strip().split("\n")
    subject, *rest = lines
    # Git takes the whole first paragraph for the subject, and some people wrap it.
    while rest and rest[0][:1].islower() and not subject.endswith("."):
        subject += f" {rest.pop(0)}"
    body = "\n".join(line.rstrip() for line in rest if not _is_trailer(line))
    return Message(" ".join(subject.split()), re.sub(r"\n{3,}", "\n\n", body).strip())


def _is_trailer(line: str) -> bool:
    return len(line) < 300 and bool(_TRAILER.fullmatch(line.strip()))
