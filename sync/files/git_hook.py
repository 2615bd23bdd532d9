"""The pre-commit hook: finding it, and installing it beside whatever is there."""

import os
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from memories import git
from memories.config import REPOSITORY_FILE
from memories.files import atomic_write

COMMAND = "sync_stage"

_COMMENT = "# AI Memory: new memories travel in the commit. This never fails it."
_OURS = re.compile(rb"(?m)^" + re.escape(_COMMENT.encode()) + rb"\r?\n.*\n")
_SHELL = re.compile(rb"#![^\n]*\b(?:ba|da|k|z)?sh\b[^\n]*\n")
_EARLIER = "pre-commit.before-aimemory"
_RUN_EARLIER = (
    f'earlier="$(dirname "$0")/{_EARLIER}"\nif [ -x "$earlier" ]; then exec "$earlier" "$@"; fi\n'
)
_LEFTHOOK = "pre-commit:\n  commands:\n    aimemory:\n      run: {line} || true"
_PRE_COMMIT = """\
- repo: local
  hooks:
    - id: aimemory
      name: Share memories
      entry: sh -c "{line} || true"
      language: system
      always_run: true
      pass_filenames: false"""
# These tools write the hook themselves, so ours goes in their settings.
_MANAGERS = {
    ".husky/pre-commit": "{line} || true",
    ".pre-commit-config.yaml": _PRE_COMMIT,
    **{f"{dot}lefthook.{end}": _LEFTHOOK for dot in ("", ".") for end in ("yml", "yaml")},
}


class Installed(NamedTuple):
    path: Path
    state: Literal["created", "updated", "unchanged", "kept"]
    to_add: str = ""  # When it is kept: what a person must put in that file.


def _hook_path(root: Path) -> Path:
    folder = git.ask(root, "rev-parse", "--git-path", "hooks").decode(errors="surrogateescape")
    return root / folder.rstrip("\r\n") / "pre-commit"


def managed_in(root: Path) -> str:
    """The settings file of the tool that writes this repository's hooks, if it has one."""
    return next(
        (name for name in _MANAGERS if (root / name.removesuffix("/pre-commit")).exists()), ""
    )


def _calls_us(path: Path) -> bool:
    return bool(re.search(rf"(?m)^[^#\n]* {COMMAND}\b", git.read_file(path)))


def _has_moved(hook: Path) -> bool:
    """Whether our line names a program that is no longer there. `init` writes it anew."""
    ours = re.search(rf"{re.escape(_COMMENT)}\n.*; then (.*) {COMMAND} ", git.read_file(hook))
    with suppress(ValueError):  # Somebody has edited its quotes.
        paths = map(Path, shlex.split(ours[1]) if ours else ())
        return any(path.is_absolute() and not path.exists() for path in paths)
    return False


def is_installed(root: Path) -> bool:
    hook, managed = _hook_path(root), managed_in(root)
    if _has_moved(hook):
        return False
    return _calls_us(hook) or bool(managed and hook.exists() and _calls_us(root / managed))


def install(root: Path, launch: Sequence[str]) -> Installed:
    """`launch` holds the words that start AI Memory, such as `aimemory`."""
    if managed := managed_in(root):
        if _calls_us(root / managed):
            return Installed(root / managed, "unchanged")
        line = shlex.join([*launch, COMMAND])
        return Installed(root / managed, "kept", _MANAGERS[managed].format(line=line))
    path = _hook_path(root)
    if not path.resolve().is_relative_to(root) or path.is_relative_to(root / ".git"):
        # This hook is not committed, and may also run in other worktrees and repositories.
        launch = [(root / w).as_posix() if w.endswith(".py") else w for w in launch]
    line = f"if [ -f {REPOSITORY_FILE} ]; then {shlex.join([*launch, COMMAND])} || true; fi"
    ours = f"{_COMMENT}\n{line}\n".encode(errors="surrogateescape")
    existed = path.exists()
    before = path.read_bytes() if existed else b""
    runs = existed and not path.is_symlink() and os.access(path, os.X_OK)
    if _OURS.search(before):
        after = _OURS.sub(lambda _: ours, before)
    elif _calls_us(path):
        after = before
    elif runs and (first_line := _SHELL.match(before)):
        # Ours goes first, since the rest may end with `exit` or `exec`.
        after = first_line[0] + ours + before[first_line.end() :]
    elif existed and path.with_name(_EARLIER).exists():
        return Installed(path, "kept", line)
    else:
        after = b"#!/bin/sh\n" + ours + _RUN_EARLIER.encode() * existed
        if existed:
            path.rename(path.with_name(_EARLIER))
    if after == before:
        return Installed(path, "unchanged")
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path, 0o777) as file:
        file.write(after)
    return Installed(path, "updated" if existed else "created")


def remove(root: Path, *, apply: bool) -> Path | None:
    """Takes our lines out of the hook, and puts back one that was renamed to make room for it.

    Returns the hook's path if it has such lines.
    """
    if not git.git_dir(root):
        return None
    path = _hook_path(root)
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
