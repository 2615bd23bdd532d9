"""Where a checkout stands in its history. It is read from git's files, since every save asks."""

import re
from collections.abc import Hashable
from pathlib import Path

from memories import files, git

_COMMIT = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")


def exists(root: Path) -> bool:
    return _git_folders(root) is not None


def head(root: Path) -> str:
    """The current commit. Empty before the first one, and outside git."""
    if not (folders := _git_folders(root)):
        return ""
    own, common = folders
    found = git.read_file(own / "HEAD")
    if found == "ref: refs/heads/.invalid":  # The reftable format.
        found = git.text(root, "rev-parse", "--revs-only", "HEAD").strip()
    elif found.startswith("ref: refs/"):
        ref = found.removeprefix("ref: ")
        found = git.read_file(common / ref) or _packed(git.read_file(common / "packed-refs"), ref)
    return found if _COMMIT.fullmatch(found) else ""


def stamp(root: Path) -> Hashable:
    """A value that changes with each commit, checkout, merge and `git add`."""
    folders = _git_folders(root)
    return files.stamp_of([folders[0] / "index"])[0] if folders else None


def is_shallow(root: Path) -> bool:
    folders = _git_folders(root)
    return bool(folders and (folders[1] / "shallow").exists())


def _git_folders(root: Path) -> tuple[Path, Path] | None:
    top = git.find_root(root)
    own, common = (git.git_dir(top), git.common_dir(top)) if top else (None, None)
    return (own, common) if own and common else None


def _packed(refs: str, ref: str) -> str:
    end = f"{refs}\n".find(f" {ref}\n")
    return refs[refs.rfind("\n", 0, end) + 1 : end] if end > 0 else ""
