"""A checkout's repository: where HEAD is, and how to run git in it."""

import re
from collections.abc import Collection, Hashable
from pathlib import Path

from memories import files, git

COMMIT = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")


class History:
    def __init__(self, root: Path, *, may_fetch: bool = False) -> None:
        self._root = root
        # A partial clone fetches old versions on demand, and recall must not use the network.
        self._offline = not may_fetch
        self._folders: tuple[Path, Path] | None = None

    def exists(self) -> bool:
        return self._git_folders() is not None

    def head(self) -> str:
        """The current commit, read from git's files where that is possible."""
        if not (folders := self._git_folders()):
            return ""
        own, common = folders
        head = git.read_file(own / "HEAD")
        if head == "ref: refs/heads/.invalid":  # The reftable format.
            head = git.text(self._root, "rev-parse", "--revs-only", "HEAD").strip()
        elif head.startswith("ref: refs/"):
            ref = head.removeprefix("ref: ")
            head = git.read_file(common / ref) or _packed(
                git.read_file(common / "packed-refs"), ref
            )
        return head if COMMIT.fullmatch(head) else ""

    def stamp(self) -> Hashable:
        """A value that changes with each commit, checkout, merge and `git add`."""
        return files.stamp_of([self._folders[0] / "index"])[0] if self._folders else None

    def resolve(self, ref: str) -> str:
        """The commit that a branch, tag or id names. Empty if there is none."""
        arguments = ("--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        found = self.ask("rev-parse", *arguments, no=(1,)).decode().strip()
        return "" if ".." in ref else found  # A range names several.

    def merge_base(self, commit: str) -> str:
        return self.ask("merge-base", commit, "HEAD", no=(1,)).decode().strip()

    def is_shallow(self) -> bool:
        folders = self._git_folders()
        return bool(folders and (folders[1] / "shallow").exists())

    def ask(self, *arguments: str, stdin: bytes = b"", no: Collection[int] = ()) -> bytes:
        return git.ask(self._root, *arguments, stdin=stdin, no=no, offline=self._offline)

    def read(self, names: Collection[str]) -> dict[str, bytes]:
        return git.read_objects(self._root, names, offline=self._offline)

    def _git_folders(self) -> tuple[Path, Path] | None:
        if self._folders is None or not self._folders[0].is_dir():
            top = git.find_root(self._root)
            own, common = (git.git_dir(top), git.common_dir(top)) if top else (None, None)
            self._folders = (own, common) if own and common else None
        return self._folders


def _packed(refs: str, ref: str) -> str:
    end = f"{refs}\n".find(f" {ref}\n")
    return refs[refs.rfind("\n", 0, end) + 1 : end] if end > 0 else ""
