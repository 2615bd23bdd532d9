"""What git makes of the export files: whether it ignores them, and staging them for a commit."""

import os
from collections.abc import Sequence
from pathlib import Path

from memories import git
from sync.files.folder import ExportFolder, shown


def why_untracked(folder: ExportFolder) -> str:
    """Why new files there would never reach a commit. Empty if they would."""
    config = folder.config
    if not (git.git_dir(config.workspace) and folder.path.is_relative_to(config.workspace)):
        return ""
    samples = (folder.journal_path / "journal-0.json", folder.manifests[0])
    try:
        found = git.ask(
            config.workspace,
            *("check-ignore", "--no-index", "--stdin", "-vz"),
            stdin=_names(folder, samples),
            no=(1,),
        )
    except git.GitError as error:
        return f"Whether git ignores the exports could not be checked: {error.reason}"
    fields = found.decode(errors="replace").split("\0")
    for source, line, pattern in zip(fields[::4], fields[1::4], fields[2::4], strict=False):
        if not pattern.startswith("!"):
            return (
                f"Git ignores {shown(config, folder.path)}, so nothing reaches the team: "
                f"change line {line} of {source}."
            )
    return ""


def _names(folder: ExportFolder, paths: Sequence[Path]) -> bytes:
    return b"".join(os.fsencode(shown(folder.config, path)) + b"\0" for path in paths)


def head_commit(folder: ExportFolder) -> str:
    """Empty before the first commit."""
    found = git.ask(folder.config.workspace, "rev-parse", "-q", "--verify", "HEAD", no=(1,))
    return found.decode().strip()


def was_committed(folder: ExportFolder, path: Path, after: str) -> bool:
    """On any branch, even a deleted one: a squash brings its files here before their commit."""
    commits = ("--ignore-missing", "--all", "--reflog", *([f"^{after}"] if after else []))
    listing = ("--literal-pathspecs", "rev-list", "-1", *commits, "--", shown(folder.config, path))
    return bool(git.ask(folder.config.workspace, *listing, offline=True))


def stage(folder: ExportFolder, paths: Sequence[Path]) -> None:
    """Make the commit under way hold these files as they are, or lack those that are gone."""
    for index in _indexes(folder.config.workspace) if paths else ():
        git.ask(
            folder.config.workspace,
            *("update-index", "--add", "--remove", "-z", "--stdin"),
            stdin=_names(folder, paths),
            index=index,
        )


def _indexes(root: Path) -> list[Path | None]:
    """Git tells its hook which index it will commit.

    For `commit PATH` that is a temporary one, and the one that stays is locked meanwhile. A file
    that is missing from the second would be deleted by the next commit.
    """
    named = git.environment.get().get("GIT_INDEX_FILE")
    if not named:
        return [None]
    index = root / named
    lasting = index.with_name("index.lock")
    return (
        [index, lasting] if index.name.startswith("next-index-") and lasting.exists() else [index]
    )
