"""One project's sync files as a commit has them, whatever is checked out."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from memories import git, limits
from memories.config import Config
from sync.files.folder import TOO_LARGE, ExportFolder, File, shown
from sync.files.formats import Damaged

_PLAIN_FILE = "100"  # How the modes of files start, unlike those of links and submodules.


class _Blob(NamedTuple):
    mode: str
    kind: str
    id: str
    size: str


class CommittedFolder(ExportFolder):
    """For reading only. Nothing is fetched, so a partial clone may raise `GitError`."""

    def __init__(self, config: Config, project: str, commit: str) -> None:
        super().__init__(config, project)
        self._blobs: dict[Path, _Blob] = {}
        if not self.path.is_relative_to(config.workspace):
            return
        listing = ("ls-tree", "-rlz", commit, "--", shown(config, self.path))
        for entry in git.text(config.workspace, *listing).split("\0")[:-1]:
            facts, _, name = entry.partition("\t")
            self._blobs[config.workspace / name] = _Blob(*facts.split())

    def _listed(self, folder: Path) -> list[Path]:
        return sorted(path for path in self._blobs if path.parent == folder)

    def _exists(self, path: Path) -> bool:
        return path in self._blobs

    def _refuse_if_sparse(self) -> None:
        """A commit has all its files."""

    def _contents(self, paths: list[Path]) -> Iterator[bytes]:
        wanted = {shown(self.config, path): self._blobs[path] for path in paths}
        for name, blob in wanted.items():
            if not blob.mode.startswith(_PLAIN_FILE):
                raise Damaged(name, "is a link")
            if blob.size.isdigit() and int(blob.size) > limits.IMPORT_FILE_BYTES:
                raise Damaged(name, TOO_LARGE)
        found = git.read_objects(self.config.workspace, (blob.id for blob in wanted.values()))
        for name, blob in wanted.items():
            if blob.id not in found:
                raise git.GitError(f"{name} has not been fetched.")
            yield found[blob.id]


def files_of(folders: list[CommittedFolder]) -> list[File]:
    """The chains of several commits, with each file once."""
    distinct = {frozenset(folder._blobs.values()): folder for folder in folders}
    files = (file for folder in distinct.values() for file in folder.chain().files)
    return list({file.document.checksum: file for file in files}.values())
