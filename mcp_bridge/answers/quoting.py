"""Quotes a memory's text in an answer, so that it cannot pass for the server's own words."""

import re
from collections.abc import Sequence

_HANDLE_LABEL = re.compile(r"(fileName):(?=\s*`)", re.IGNORECASE)
_ELLIPSIS = " […]"


def size(text: str) -> int:
    return len(text.encode("utf-8"))


def defused(text: str) -> str:
    """Escape labels that could pass for the server's naming of a memory. They render the same."""
    return _HANDLE_LABEL.sub(r"\1\\:", text)


def inline(text: str, most_bytes: int = 300) -> str:
    """A short value on one line, for use inside a sentence of the answer."""
    return clipped(defused(" ".join(text.split())), most_bytes)


def notice(text: str) -> str:
    return f"Note: {inline(text, 600)}" if text else ""


def code(text: str, most_bytes: int = 300) -> str:
    return f"`{inline(text.replace('`', chr(39)), most_bytes)}`"


def clipped(text: str, most_bytes: int) -> str:
    data = text[: most_bytes + 1].encode("utf-8")
    if len(data) <= most_bytes:
        return text
    kept = data[: max(0, most_bytes - size(_ELLIPSIS))].decode("utf-8", errors="ignore")
    return kept.rstrip() + _ELLIPSIS


def quoted(text: str, most_bytes: int) -> str:
    """A block quote. `splitlines` also splits at rare separators, which some clients obey."""
    lines = defused(text[: most_bytes + 1]).splitlines()
    return clipped("\n".join(f"> {line}" if line else ">" for line in lines), most_bytes)


def fenced(text: str) -> str:
    """The exact text, inside a fence that nothing in it can close."""
    longest = {mark: max(map(len, re.findall(f"{mark}+", text)), default=0) for mark in "`~"}
    fence = min((mark * max(3, run + 1) for mark, run in longest.items()), key=len)
    return f"{fence}text\n{defused(text)}\n{fence}"


def fitting(blocks: Sequence[str], most_bytes: int) -> list[str]:
    """The leading blocks that fit, with a blank line after each."""
    kept = []
    for block in blocks:
        most_bytes -= size(block) + 2
        if most_bytes < 0:
            break
        kept.append(block)
    return kept


def joined(*blocks: str) -> str:
    return "\n\n".join(block for block in blocks if block)
