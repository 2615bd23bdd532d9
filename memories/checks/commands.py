"""The commands in a line of sh or PowerShell, apart from the text that they only carry."""

import re
from collections.abc import Iterator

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


def split(line: str, *, nested: bool = False) -> Iterator[tuple[str, str]]:
    """Each pipeline and each of its commands: as written, and without its messages."""
    for written in _pipelines(_WRITTEN_OUT.sub(r"\1", line)):
        bare = list(map(_without_messages, written))
        yield " | ".join(written), " | ".join(bare)
        yield from zip(written, bare, strict=True)
        if not nested and (script := _SHELL.fullmatch(written[0])):
            yield from split(script[1], nested=True)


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
