"""The code as it was when it was fingerprinted, which a diff and a grade start from."""

import hashlib
import logging
import zlib
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from memories.anchors import fingerprints
from memories.anchors.survey import Asking, Survey
from memories.anchors.tokens import is_binary
from memories.git import GitError
from memories.redaction.redact import redact
from memories.types import Anchor

logger = logging.getLogger(__name__)

MAX_BYTES = 512 * 1024


class Originals:
    """Git has most of them. A local copy serves for code that had not been committed.

    Copies are redacted, stay in their folder, and can be deleted at any time.
    """

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder

    def keep(self, anchor: Anchor, source: bytes) -> None:
        if self._folder is None or len(source) > MAX_BYTES or is_binary(source):
            return
        path = self._folder / _name(anchor)
        try:
            if self._copy(anchor) is None and fingerprints.holds(anchor, source):
                self._folder.mkdir(exist_ok=True)
                path.write_bytes(zlib.compress(redacted(source)))
        except OSError as error:
            logger.warning("The code of %s was not kept for later diffs: %s", anchor.entry, error)

    def keep_only(self, anchors: Iterable[Anchor]) -> None:
        """Delete the copies that none of these anchors needs."""
        wanted = set(map(_name, anchors))
        for path in self._folder.glob("*") if self._folder else ():
            if path.name not in wanted:
                path.unlink(missing_ok=True)

    def find(self, git: Survey, anchor: Anchor) -> Asking[bytes | None]:
        """The anchor's file. It fails to match the fingerprint only where a secret was redacted."""
        copy = self._copy(anchor)
        # An ignored file such as `.env` is private to this machine, and a diff would show it.
        if copy is not None and (yield from git.is_ignored(anchor.path)):
            copy = None
        if copy is not None and fingerprints.holds(anchor, copy):
            return copy
        try:
            committed = yield from _committed(git, anchor)
        except GitError:
            if copy is None:
                raise
            return copy
        return copy if committed is None else committed

    def _copy(self, anchor: Anchor) -> bytes | None:
        if self._folder is None:
            return None
        try:
            return zlib.decompress((self._folder / _name(anchor)).read_bytes())
        except (OSError, zlib.error):  # The checksum exposes a copy that was only partly written.
            return None


def redacted(source: bytes) -> bytes:
    return redact(source.decode(errors="surrogateescape")).text.encode(errors="surrogateescape")


def _committed(git: Survey, anchor: Anchor) -> Asking[bytes | None]:
    holds, commit = partial(fingerprints.holds, anchor), ""
    if (yield from git.knows(anchor.commit)):
        commit = yield from git.find([anchor.commit], anchor.path, holds)
    if not commit:  # A memory is often saved before its code is committed.
        later = yield from git.commits_anywhere(anchor.path)
        commit = yield from git.find([each.id for each in later], anchor.path, holds)
    return ((yield from git.source(commit, anchor.path)) or b"") if commit else None


def _name(anchor: Anchor) -> str:
    return hashlib.sha256(f"{anchor.entry}\n{anchor.fingerprint}".encode()).hexdigest()[:32]
