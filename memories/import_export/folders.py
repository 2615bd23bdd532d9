"""Finding the Markdown notes under the paths that a user names, and reading each on its own."""

import hashlib
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path, PurePath

from memories.errors import InvalidInput
from memories.files import decode, read_bytes
from memories.import_export import adr, markup, rule_files
from memories.import_export.markdown import read_markdown
from memories.import_export.notes import LeftOut, Note, Reading
from memories.markdown.dates import DateOrder
from memories.markdown.vocabulary import fold

SUFFIXES = (".md", ".markdown", ".mdown", ".mdx", ".mdc", *markup.RST, *markup.ASCIIDOC)
OTHER_DOCUMENTS = (".txt", ".org", ".html", ".htm", ".pdf", ".doc", ".docx", ".odt", ".rtf", ".tex")
_FORMATS = "Markdown, reStructuredText or AsciiDoc"
_NOT_NOTES = {"exports", "templates", "plantillas", "issue_template", "node_modules", "venv"}
_HIDDEN_NOTES = {".github", ".claude", ".cursor"}
_ASSISTANT_FILES = {"agents", "commands", "hooks", "prompts", "skills", "worktrees"}
# "adr-template" and "0000-template", but not "0007-use-one-email-template".
_TEMPLATE = re.compile(
    r"(?:(?:.*\b)?(?:adr|madr|0+|x{3,}|n{3,}|pull request) |decision (?:record )?)?"
    r"(?:template|plantilla)(?: (?:adr|bare|minimal|short|long))*"
)
_INDEX_LINE = re.compile(r"\s*(?:#.*|<!--.*-->|(?:[-*+]|\d+\.)? ?\[[^\]]*\]\([^)]*\.md\).*)?")


def read_paths(paths: Iterable[Path], root: Path, order: DateOrder | None = None) -> Reading:
    """Notes in the given files and folders. `root` is the checkout that keys are relative to."""
    reading, seen = Reading(), set()
    root = root.resolve()
    for given in paths:
        path = given.resolve()
        files = walk(path, root, reading) if path.is_dir() else [path]
        for file in files:
            if file not in seen:
                seen.add(file)
                read_file(file, root, order, reading, named=file == path)
    return reading


def walk(folder: Path, root: Path, reading: Reading) -> Iterator[Path]:
    """Markdown files under `folder`, in a stable order. What is passed over joins `reading`."""

    pending, others, any_notes = [folder], list[Path](), False
    while pending:  # Before Python 3.12, os.walk recurses, and fails in a very deep tree.
        parent = pending.pop()
        folders, names = _listing(parent, root, reading)
        pending += filter(may_hold_notes, (parent / name for name in reversed(folders)))
        for file in (parent / name for name in names):
            hidden = file.name.startswith((".", "~$"))
            if hidden and not rule_files.is_in_place(PurePath(file.name)):
                continue
            if not hidden and file.suffix.lower() not in SUFFIXES:
                others.append(file)
            elif reason := why_not_a_note(file, folder):
                reading.ignored.append(LeftOut(_shown(file, root).as_posix(), reason))
            else:
                any_notes = True
                yield file
    if others and not any_notes:
        kinds = ", ".join(sorted({file.suffix.lower() or file.name for file in others})[:10])
        reason = f"None of its files can be read ({kinds}). Convert them to {_FORMATS}."
        reading.failed.append(LeftOut(_shown(folder, root).as_posix(), reason))
    else:
        reading.ignored += (
            LeftOut(_shown(file, root).as_posix(), f"It is not {_FORMATS}.")
            for file in others
            if file.suffix.lower() in OTHER_DOCUMENTS
        )


def _listing(folder: Path, root: Path, reading: Reading) -> tuple[list[str], list[str]]:
    """The names of its folders, without links to one, and of its files."""

    def failed(error: OSError) -> None:
        label = _shown(folder, root).as_posix()
        reading.failed.append(LeftOut(label, f"It cannot be read: {error.strerror}."))

    _, folders, names = next(os.walk(folder, onerror=failed), ("", list[str](), list[str]()))
    return sorted(n for n in folders if not os.path.islink(folder / n)), sorted(names)  # noqa: PTH114


def may_hold_notes(folder: Path) -> bool:
    name = folder.name.lower()
    if folder.parent.name in _HIDDEN_NOTES and name in _ASSISTANT_FILES:
        return False
    return name not in _NOT_NOTES and (not name.startswith(".") or name in _HIDDEN_NOTES)


def why_not_a_note(file: Path, folder: Path) -> str:
    if _TEMPLATE.fullmatch(fold(file.stem)):
        return "A template. Name the file to import it."
    if file.stem.lower() in ("readme", "leeme") and not adr.is_in_own_folder(file):
        return "A README. Name the file to import it."
    if not Path(os.path.realpath(file)).is_relative_to(folder):
        return "A link that leaves the folder. Name the file to import it."
    return "" if file.is_file() else "Not a regular file."


def read_file(
    file: Path, root: Path, order: DateOrder | None, reading: Reading, named: bool
) -> None:
    shown = _shown(file, root)
    label = shown.as_posix()
    try:
        if named and file.suffix.lower() not in (*SUFFIXES, ".txt", "") and file.exists():
            raise InvalidInput(
                f"It is not a Markdown file. Name a folder, or a file in {_FORMATS}."
            )
        text, notices = decode(read_bytes(file))
        if not text.strip():
            reading.ignored.append(LeftOut(label, "An empty file."))
        elif not named and _is_index(file, text):
            reading.ignored.append(LeftOut(label, "An index that only links to other notes."))
        else:
            note = read_markdown(text, shown, _key(shown), order)
            reading.notes.append(_placed(note, file, notices))
    except InvalidInput as error:
        reading.failed.append(LeftOut(label, str(error)))


def _placed(note: Note, file: Path, notices: tuple[str, ...]) -> Note:
    """Claude Code's instructions in the home folder are one person's, not a team's."""
    home = Path(os.path.realpath(os.path.expanduser("~/.claude")))  # noqa: PTH111 (never raises)
    private = file.parent == home or file.is_relative_to(home / "rules")
    return replace(note, personal=note.personal or private, notices=(*notices, *note.notices))


def _is_index(file: Path, text: str) -> bool:
    return file.stem.lower() in ("memory", "index", "toc") and all(
        _INDEX_LINE.fullmatch(line) for line in text.split("\n")
    )


def _shown(file: Path, root: Path) -> PurePath:
    path = file.relative_to(root) if file.is_relative_to(root) else file
    return PurePath(os.fsencode(path).decode("utf-8", "replace"))  # A name may not be UTF-8.


def _key(shown: PurePath) -> str:
    """Keys travel with sync, so a path outside the workspace is only kept as a hash."""
    key = unicodedata.normalize("NFC", shown.as_posix())  # macOS decomposes accents in names.
    if shown.is_absolute():
        return f"outside:{hashlib.sha256(key.encode()).hexdigest()[:16]}"
    return f"file:{key}"
