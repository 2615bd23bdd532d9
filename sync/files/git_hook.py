"""Removes the pre-commit hook by which automatic journals entered commits."""

import os
import re
from pathlib import Path

from memories import git

_COMMENT = "# AI Memory: new memories travel in the commit. This never fails it."
_OURS = re.compile(rb"(?m)^" + re.escape(_COMMENT.encode()) + rb"\r?\n.*\n")
_EARLIER = "pre-commit.before-aimemory"
_RUN_EARLIER = (
    f'earlier="$(dirname "$0")/{_EARLIER}"\nif [ -x "$earlier" ]; then exec "$earlier" "$@"; fi\n'
)


def remove(root: Path, *, apply: bool) -> Path | None:
    """Takes our lines out of the hook, and puts back one that was renamed to make room for it.

    Returns the hook's path if it has such lines.
    """
    if not git.git_dir(root):
        return None
    folder = git.ask(root, "rev-parse", "--git-path", "hooks").decode(errors="surrogateescape")
    path = root / folder.rstrip("\r\n") / "pre-commit"
    before = path.read_bytes() if path.is_file() else b""
    if not _OURS.search(before):
        return None
    if not apply:
        return path
    rest, earlier = _OURS.sub(b"", before), path.with_name(_EARLIER)
    is_all_ours = rest.replace(_RUN_EARLIER.encode(), b"").strip() == b"#!/bin/sh"
    if not is_all_ours:
        path.write_bytes(rest)  # In place, so that it keeps its mode.
    elif os.path.lexists(earlier):
        earlier.replace(path)
    else:
        path.unlink()
    return path
