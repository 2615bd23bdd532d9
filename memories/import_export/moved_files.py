"""Tells which new files are old ones that were moved, and perhaps edited too."""

import logging
from collections.abc import Collection, Mapping
from pathlib import Path, PurePosixPath

from memories import git
from memories.types import Memory

logger = logging.getLogger(__name__)

_LISTING = ("--find-renames", "--diff-filter=R", "--name-status", "--relative", "-z")


def pair(root: Path, gone: Mapping[str, Memory], new: Mapping[str, str]) -> dict[str, Memory]:
    """By its new path, each moved file's memory. `gone` is by old path, and `new` gives titles."""
    found = _renamed(root, gone, new)
    # Git knows nothing of a move that is not staged yet, but the name and the title tell of it.
    left = {(PurePosixPath(p).stem, gone[p].head.title): p for p in gone if p not in found.values()}
    for path, title in new.items():
        if path not in found and (old := left.pop((PurePosixPath(path).stem, title), None)):
            found[path] = old
    return {path: gone[old] for path, old in found.items()}


def _renamed(root: Path, gone: Collection[str], new: Collection[str]) -> dict[str, str]:
    if not (gone and new and git.find_root(root)):
        return {}
    kinds = sorted({f"*{PurePosixPath(path).suffix}" for path in (*gone, *new)})
    log = ("log", "--reverse", "--format=", "--no-show-signature", "--max-count=500")
    now = {path: path for path in gone}
    try:
        for command in (log, ("diff", "HEAD")):
            listed = git.ask(root, *command, *_LISTING, "--", *kinds, offline=True)
            fields = listed.decode("utf-8", "replace").split("\0")
            for before, after in zip(fields[1::3], fields[2::3], strict=False):
                if before in now:
                    now[after] = now.pop(before)
    except git.GitError as error:
        logger.warning("Moved files are known by their names and titles alone. %s", error)
    return {path: old for path, old in now.items() if path in new}
