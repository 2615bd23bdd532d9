"""What has changed in a checkout, line by line, as git sees it."""

import ast
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from pathlib import Path

from memories import git

_BINARY_TEST_BYTES = 8000  # Git looks for a zero byte in as many.
_BYTES_TO_OPEN = 500  # So that the limit on bytes bounds the number of files too.
_OWN_COMMIT = re.compile(r"commit(?: \((?:amend|initial)\))?: ")
_PATCH = (
    *("-c", "core.quotePath=true", "--literal-pathspecs", "diff-index", "--patch", "--unified=0"),
    *("--no-renames", "--no-prefix", "--relative", "--ignore-submodules=dirty"),
)


@dataclass
class Change:
    """One file's. A binary file has no lines."""

    added: list[tuple[int, str]] = field(default_factory=list)  # With their numbers.
    removed: list[str] = field(default_factory=list)
    too_large: bool = False  # It lies past the limit, so its lines are not known.


def since(
    root: Path, base: str, most_bytes: int, paths: Sequence[str] = (), *, staged: bool = False
) -> dict[str, Change]:
    """By path, what differs from the commit `base`, new files included. Raises GitError."""
    patches, found = _patches(root, base, paths, staged), {}
    for path, patch in sorted(patches.items(), key=lambda item: len(item[1])):
        most_bytes -= len(patch)
        found[path] = _parsed(patch) if most_bytes >= 0 else Change(too_large=True)
    if not (staged or (paths and patches.keys() >= set(paths))):
        for path in _crowded_last(git.list_files(root, "--others", "--", *paths)):
            found[path], size = whole(root / path, most_bytes)
            most_bytes -= size
    if (own := git.git_dir(root)) and (own / "MERGE_HEAD").exists():
        # While a merge is under way, only what neither side has is new.
        beside_theirs = _patches(root, "MERGE_HEAD", paths, staged)
        for path in patches:
            if path in beside_theirs:
                ours = set(_parsed(beside_theirs[path]).added)
                found[path].added = [line for line in found[path].added if line in ours]
            else:
                del found[path]
    return dict(sorted(found.items()))


def committed_since(root: Path, tips: Sequence[str]) -> list[str]:
    """The files of the commits that this branch has and none of `tips` has."""
    log = ("log", "--format=", "--name-only", "--no-show-signature", "--relative", "-z", "HEAD")
    return git.text(root, *log, "--not", *tips, "--").split("\0")[:-1]


def whole(file: Path, most_bytes: int) -> tuple[Change, int]:
    """A file as if all of it were new, and how much of the limit that took."""
    if most_bytes <= 0:
        return Change(too_large=True), 0
    data = b""
    with suppress(FileNotFoundError):
        if file.is_file() and not file.is_symlink():
            with file.open("rb") as opened:
                data = opened.read(_BINARY_TEST_BYTES)
                data = b"" if b"\0" in data else data + opened.read(most_bytes)
    if len(data) > most_bytes:
        return Change(too_large=True), _BYTES_TO_OPEN
    lines = data.removesuffix(b"\n").split(b"\n") if data else []
    return Change(list(enumerate(map(_decoded, lines), 1))), len(data) + _BYTES_TO_OPEN


def head(root: Path) -> str:
    """The commit that is checked out, or the empty tree before the first."""
    commit = git.text(root, "rev-parse", "--quiet", "--verify", "HEAD", no=(1,))
    return (commit or git.text(root, "hash-object", "-t", "tree", "--stdin")).strip()


def before_own_commits(root: Path, start: str) -> str:
    """`start`, unless a pull or a switch of branch has since brought in other people's work."""
    log = ("log", "--walk-reflogs", "-n100", "--no-show-signature", "--format=%H %gs", "HEAD", "--")
    entries = git.text(root, *log, no=(128,)).splitlines()  # It fails before the first commit.
    for entry, older in pairwise([*entries, ""]):
        commit, _, reason = entry.partition(" ")
        # A stash or a new branch is logged too, and moves nothing.
        if commit == start or not (_OWN_COMMIT.match(reason) or older.startswith(commit)):
            return commit
    return start if entries else head(root)


def _crowded_last(paths: list[str]) -> list[str]:
    """So that a folder of dependencies which git does not ignore leaves some of the limit."""
    folders = {path: list(accumulate(path.split("/")[:-1])) for path in paths}
    files_in = Counter(folder for above in folders.values() for folder in above)
    return sorted(paths, key=lambda path: [files_in[folder] for folder in folders[path]])


def _patches(root: Path, base: str, paths: Sequence[str], staged: bool) -> dict[str, bytes]:
    # A commit under way names its own index to its hooks.
    index = git.environment.get().get("GIT_INDEX_FILE") if staged else None
    options = ["--cached", base] if staged else [base]
    output = git.ask(root, *_PATCH, *options, "--", *paths, index=root / index if index else None)
    found = {}
    for section in (b"\n" + output).split(b"\ndiff --git ")[1:]:
        names, _, patch = section.partition(b"\n")
        name = names[: len(names) // 2].decode()  # It is there twice.
        path = ast.literal_eval(f"b{name}") if name.startswith('"') else name.encode()
        found[path.decode("utf-8", "replace")] = patch
    return found


def _parsed(patch: bytes) -> Change:
    change = Change()
    for hunk in patch.split(b"\n@@ ")[1:]:
        header, *lines = hunk.split(b"\n")
        number = int(header.split()[1].partition(b",")[0])
        for line in lines:
            if line.startswith(b"+"):
                change.added.append((number, _decoded(line[1:])))
            elif line.startswith(b"-"):
                change.removed.append(_decoded(line[1:]))
            number += not line.startswith((b"-", b"\\"))
    return change


def _decoded(line: bytes) -> str:
    try:
        return line.decode("utf-8").removeprefix("\ufeff").removesuffix("\r")
    except UnicodeDecodeError:
        return line.decode("cp1252", "replace").removesuffix("\r")
