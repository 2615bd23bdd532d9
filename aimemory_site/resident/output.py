"""Sends what a caller's work prints to that caller, and everything else to a small log."""

import io
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar

_LOG_BYTES = 256 * 1024

to_caller: ContextVar[Callable[[str, str], None] | None] = ContextVar("to_caller", default=None)
"""Takes `out` or `err`, and the text."""


class _Stream(io.TextIOBase):
    def __init__(self, kind: str) -> None:
        self._kind = kind

    def write(self, text: str, /) -> int:
        if send := to_caller.get():
            send(self._kind, text)
        elif text.strip():
            log(text)
        return len(text)


def divert() -> None:
    sys.stdout, sys.stderr = _Stream("out"), _Stream("err")


def log(text: str) -> None:
    """The log is this process's standard error, which also takes a crash's last words."""
    line = f"{time.strftime('%Y-%m-%d %H:%M:%S')} {text.rstrip()}\n"
    with suppress(OSError):
        if os.fstat(2).st_size > _LOG_BYTES:
            os.ftruncate(2, 0)
        os.lseek(2, 0, os.SEEK_END)
        os.write(2, line.encode("utf-8", "backslashreplace"))
