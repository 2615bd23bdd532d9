"""Runs checks over changed lines, over a command, or over the whole checkout."""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from memories import git
from memories.checks import changes
from memories.checks.changes import Change
from memories.checks.check import Check
from memories.errors import AIMemoryError, Unavailable
from memories.rules import globs, patterns

ALLOW = "aimemory: allow"
_SHARE_OF_ONE_CHECK = 0.125  # Of the time, so that a slow pattern leaves some for the rest.
_SURVEY_FILE_BYTES = 5_000_000

_QUOTED = r"""@'\s(?s:.*?)(?:\s'@|\Z)|"(?:\\(?s:.)|[^"\\])*+"|'[^']*+'"""
_WRITTEN_OUT = re.compile(
    r"""(?ms)(\b(?:cat|tee|git|gh)\b[^\n<]{0,200}<<-? ?['"]?(\w+)[^\n]*+).*?(?:^\t*+\2\b|\Z)"""
)
_TOKEN = re.compile(rf"#.*|(?:{_QUOTED}|\\.|[<>]&|&>|[^\s;&|])++|\|\||[\n;&|]")
_ENDS = {"\n", ";", "&", "||", "{", "}", "do", "then", "else"}
_SHELL = re.compile(
    r"""(?is)(?:(?:ba|z)?sh|pwsh|powershell|cmd)\b.{0,80}? [-/](?:l?c|command) ['"]?(.*?)['"]?"""
)
_CARRIES_TEXT = re.compile(r"(?i)(echo|printf|e?grep|rg|git|gh|glab|write-\w+|select-string) ")


class Finding(NamedTuple):
    check: Check
    path: str = ""  # Empty for a command.
    line: int = 0  # None is at fault when a required change is missing.
    text: str = ""  # Not redacted.


@dataclass
class Verdict:
    findings: list[Finding] = field(default_factory=list)
    unchecked: dict[Check, str] = field(default_factory=dict)  # With the reason.


def on_changes(
    checks: Sequence[Check], changed: Mapping[str, Change], memory_folder: str, seconds: float
) -> Verdict:
    """`memory_folder` ends in a slash. Its files state the patterns, so they are left out."""
    paths = [path for path in changed if not _is_memory(path, memory_folder)]
    share = seconds * _SHARE_OF_ONE_CHECK

    @cache
    def under(scope: tuple[str, ...]) -> dict[str, Change]:
        return {path: changed[path] for path in paths if is_under(scope, path)}

    def run(check: Check, end: float) -> Iterator[Finding]:
        files = under(check.applies_to)
        if files and check.requires_change and not under(check.requires_change):
            yield from (Finding(check, path) for path in files)
        if files and check.forbid:
            _time_until(end)  # Raises once the time is up.
            yield from _new_matches(check, files, _matcher(check, "forbid", end, share))

    return _verdict([c for c in checks if c.forbid or c.requires_change], run, seconds)


def on_command(checks: Sequence[Check], command: str, seconds: float) -> Verdict:
    """A mere mention is no breach, unless the check's example shows that it is about text too."""
    line = re.sub(r"[\\`]\r?\n", " ", command)
    parts = dict.fromkeys(_commands(line))

    def run(check: Check, end: float) -> Iterator[Finding]:
        matches = _matcher(check, "forbid_command", end, seconds * _SHARE_OF_ONE_CHECK)
        found = [bare for written, bare in parts if matches(written)]
        is_anywhere = found or any(map(matches, map(str.strip, line.splitlines())))
        example = (bare for _, bare in _commands(check.example))
        if any(map(matches, found)) or (is_anywhere and not any(map(matches, example))):
            yield Finding(check)

    return _verdict([check for check in checks if check.forbid_command], run, seconds)


def on_checkout(check: Check, root: Path, memory_folder: str, seconds: float) -> Verdict:
    """The lines that `forbid` matches today, which show whether it is too broad."""

    def run(check: Check, end: float) -> Iterator[Finding]:
        matches, too_large = _matcher(check, "forbid", end, seconds), {}
        paths = dict.fromkeys(git.list_files(root, "--cached", "--others"))
        if check.applies_to and not any(is_under(check.applies_to, path) for path in paths):
            raise Unavailable("No file is under `applies_to`. Correct it, unless they are to come.")
        for path in paths:
            _time_until(end)  # Raises once the time is up.
            if not _is_memory(path, memory_folder) and is_under(check.applies_to, path):
                file, _ = changes.whole(root / path, _SURVEY_FILE_BYTES)
                if file.too_large:
                    too_large[path] = file
                else:
                    yield from _new_matches(check, {path: file}, matches)
        yield from _new_matches(check, too_large, matches)

    return _verdict([check], run, seconds)


def is_under(scope: tuple[str, ...], path: str) -> bool:
    return not scope or any(globs.matches(glob, path) for glob in scope)


def _is_memory(path: str, memory_folder: str) -> bool:
    return bool(memory_folder) and path.startswith(memory_folder)


def _verdict(
    checks: Sequence[Check], run: Callable[[Check, float], Iterator[Finding]], seconds: float
) -> Verdict:
    end, unchecked = time.monotonic() + seconds, {}
    found: dict[tuple[str, str, int], Finding] = {}
    for check in checks:
        try:
            for finding in run(check, end):
                # A memory's approved check comes before its edit, and both may find a line.
                found.setdefault((check.memory_id, finding.path, finding.line), finding)
        except (TimeoutError, MemoryError):
            unchecked[check] = "It ran out of time. Simplify its pattern, or narrow `applies_to`."
        except (AIMemoryError, OSError) as error:
            unchecked[check] = str(error)
    return Verdict(list(found.values()), unchecked)


def _matcher(check: Check, name: str, end: float, seconds: float) -> Callable[[str], bool]:
    pattern = patterns.compiled(getattr(check, name), name)
    word, deadline = patterns.required_word(pattern.pattern), min(end, time.monotonic() + seconds)

    def matches(line: str) -> bool:
        return word in line and pattern.search(line, timeout=_time_until(deadline)) is not None

    return matches


def _time_until(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return left


def _new_matches(
    check: Check, files: Mapping[str, Change], matches: Callable[[str], bool]
) -> Iterator[Finding]:
    """A line that was only indented, or moved among the files of the rule, is not new."""
    found, moved = [], Counter[str]()
    for path, change in files.items():
        removed = list(map(str.strip, filter(matches, change.removed)))
        added = [(n, line) for n, line in change.added if matches(line) and ALLOW not in line]
        if removed or added:
            left = Counter(removed)
            for number, line in added:
                left[line.strip()] -= 1
                if left[line.strip()] < 0:
                    found.append(Finding(check, path, number, line))
            moved.update(+left)
    for finding in found:
        moved[finding.text.strip()] -= 1
        if moved[finding.text.strip()] < 0:
            yield finding
    if unread := [path for path, change in files.items() if change.too_large]:
        raise Unavailable(f"There is too much text to read, as in {unread[0]}.")


def _commands(line: str, *, nested: bool = False) -> Iterator[tuple[str, str]]:
    """Each pipeline and command of a sh or PowerShell line: as written, and without messages."""
    for written in _pipelines(_WRITTEN_OUT.sub(r"\1", line)):
        bare = list(map(_without_messages, written))
        yield " | ".join(written), " | ".join(bare)
        yield from zip(written, bare, strict=True)
        if not nested and (script := _SHELL.fullmatch(written[0])):
            yield from _commands(script[1], nested=True)


def _pipelines(line: str) -> Iterator[list[str]]:
    commands: list[list[str]] = [[]]
    for token in (*_TOKEN.findall(line), "\n"):
        if token in _ENDS and not (commands[-1] and token.isalpha()):
            yield [" ".join(words).lstrip("( ") for words in commands]
            commands = [[]]
        elif token == "|":
            commands.append([])
        elif not token.startswith("#"):
            commands[-1].append(token.replace("\n", " "))


def _without_messages(command: str) -> str:
    if not _CARRIES_TEXT.match(command):
        return command
    return re.sub(_QUOTED, lambda text: '""' if len(text[0].split()) > 1 else text[0], command)
