"""Finds a repository's rule files, guides and decision records, and reads them."""

import os
import posixpath
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from memories import git
from memories.errors import InvalidInput
from memories.files import decode, read_bytes
from memories.import_export import adr, folders, markdown, rule_files
from memories.import_export.incoming import digest
from memories.import_export.notes import LeftOut, Reading
from memories.learning import sections
from memories.learning.lesson import RECORD, RULE, Lesson, Lessons, short_title
from memories.markdown.dates import DateOrder
from memories.markdown.vocabulary import key_of
from memories.redaction.redactor import Redactor
from memories.rules import globs, validation

_NOT_THE_TEAMS = re.compile(
    r"(?i)(?:^|/)(?:vendor|third[_-]?party|node_modules|site-packages|\.?venv|dist|testdata"
    r"|_*fixtures_*|templates|plantillas|\.git|\.memoria|worktrees)/"
)
_GUIDE = re.compile(
    r"(?:howto|como|guiade)?contribu(?:ting|te|tion|tions|ir|cion|yendo)(?:guide(?:lines)?)?"
    r"|(?:contributor|developer)s?guide(?:lines)?"
    r"|\w*styleguide(?:lines)?|\w*cod(?:e|ing)(?:style|standards?|conventions|guidelines)"
    r"|conventions|convenciones|guiadeestilos?|estilodecodigo|hacking|develop(?:ing|ment)"
)
_GUIDE_FOLDERS = {"contributing", "styleguide", "styleguides"}
_DOCS_FOLDERS = {".github", "doc", "docs", *_GUIDE_FOLDERS}
_EVERY_FILE = {"*", "**", "**/*", "**/*.*", "*.*"}
_IMPORT = re.compile(r"(?<!\S)@([^\s@]{1,300}\.md)\b")
# Only these assistants load what a file imports. To the others it is a pointer.
_LOADS_IMPORTS = re.compile(r"(?i)(?:.*/)?(?:claude\.md|gemini\.md|\.claude/rules/.+)")
# Below these, a folder such as `templates` is the subject of rules.
_RULES_FOLDER = re.compile(r"(?:\.(?:claude|cursor|windsurf)/rules|\.github/instructions)/.*")
_NO_RULES = re.compile(r"(?i)(?:readme|changelog|changes|todo|.*\.local)\.md")
_DEEPEST = 30


def find(root: Path) -> list[str]:
    """The files to learn from. Those that git ignores are one person's, and are left out."""
    if git.find_root(root):
        listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        paths = git.ask(root, *listing, offline=True).decode("utf-8", "replace").split("\0")
    else:
        paths = list(_walk(root))
    endings = (*folders.SUFFIXES, *folders.OTHER_DOCUMENTS, "rules", "contributing", "hacking")
    named = (path for path in paths if path.lower().endswith(endings))
    teams = {path for path in named if not _NOT_THE_TEAMS.search(_RULES_FOLDER.sub("", path))}
    found = {path for path in teams if _kind(PurePosixPath(path))}
    found |= _importers(root, found).keys() & teams
    return sorted((p for p in found if os.path.lexists(root / p)), key=lambda p: (p.count("/"), p))


def _importers(root: Path, paths: Iterable[str]) -> dict[str, list[str]]:
    """By each document that a rule file brings in with `@path`, the rule files that do."""
    found: dict[str, list[str]] = {}
    root = root.resolve()
    for path in paths:
        if rule_files.is_in_place(PurePosixPath(path)) and _is_inside(root, path):
            with suppress(InvalidInput):  # Reading its rules will tell of the fault.
                for name in _IMPORT.findall(decode(read_bytes(root / path))[0]):
                    target = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
                    if not _NO_RULES.fullmatch(posixpath.basename(target)):
                        found.setdefault(target, []).append(path)
    return found


def _walk(root: Path) -> Iterator[str]:
    for parent, below, names in os.walk(root):
        folder = Path(parent).relative_to(root)
        deeper = len(folder.parts) < _DEEPEST
        below[:] = [name for name in below if deeper and not _NOT_THE_TEAMS.match(f"{name}/")]
        yield from ((folder / name).as_posix() for name in names)


def _kind(path: PurePosixPath) -> str:
    readable = path.suffix.lower() in (*folders.SUFFIXES, ".txt", "")
    if rule_files.is_in_place(path):
        return RULE if readable and not path.name.lower().endswith(".local.md") else ""
    is_named = readable and path.suffix != ".txt" and re.match(r"(?i)adr[-_ ]?\d", path.name)
    if is_named or any(map(adr.is_folder, path.parts[-4:-1])):
        return RECORD
    is_guide = (
        _GUIDE.fullmatch(key_of(path.stem))
        or path.stem == "STYLE"  # In lower case, it is often a page of a library's manual.
        or key_of(path.parent.name) in _GUIDE_FOLDERS
    )
    return RULE if is_guide and readable else ""


def read(
    root: Path, paths: list[str], project: str, redactor: Redactor, order: DateOrder | None
) -> Lessons:
    root, result = root.resolve(), Lessons()
    rules: dict[object, Lesson] = {}
    importers = _importers(root, paths)
    for path in paths:
        try:
            if _kind(PurePosixPath(path)) == RECORD:
                result.found += _record(root, path, project, redactor, order)
            elif _is_inside(root, path):
                text, notices = decode(read_bytes(root / path))
                importer = importers.get(path, [path])[0]
                for rule in _rules(path, importer, redactor.text(text), project, notices):
                    # Teams keep copies of one file for several assistants.
                    first = rules.setdefault((rule.title, rule.content, rule.applies_to), rule)
                    rules[rule.title, rule.content, rule.applies_to] = _also_in(first, path)
        except InvalidInput as error:
            result.failed.append(LeftOut(path, redactor.text(str(error))))
    for rule in rules.values():
        sourced = replace(rule, content=f"{rule.content}\n\nSource: {rule.places[0]}")
        for path in (path for place in rule.places for path in importers.get(place, ())):
            sourced = _also_in(sourced, path) if _LOADS_IMPORTS.fullmatch(path) else sourced
        result.found.append(sourced)
    return result


def _is_inside(root: Path, path: str) -> bool:
    target = Path(os.path.realpath(root / path))
    return target.is_relative_to(root) and target.is_file()


def _also_in(rule: Lesson, path: str) -> Lesson:
    return rule if path in rule.places else replace(rule, places=(*rule.places, path))


def _rules(
    path: str, importer: str, text: str, project: str, notices: tuple[str, ...]
) -> Iterator[Lesson]:
    file = PurePosixPath(path)
    front, body = markdown.split(text, file)
    scope, unused = rule_files.scope(front, file)
    if not _kind(file):  # It is read only because it is imported, so it applies where that does.
        scope = rule_files.scope(front, PurePosixPath(importer))[0]
    elif not rule_files.is_in_place(file):
        scope = _guide_scope(file)
    description = " ".join(front.items("description", split=False))
    for rule in sections.rules_in(body, description if len(description) < 60 else ""):
        title = short_title(rule.title)
        yield Lesson(
            kind=RULE,
            id=digest(project, RULE, unicodedata.normalize("NFC", path), title),
            places=(path,),
            type="convention",
            title=validation.title(title),
            content=validation.content(rule.text),
            applies_to=() if _EVERY_FILE & set(scope) else scope,
            notices=(*notices, *unused),
        )


def _guide_scope(file: PurePosixPath) -> tuple[str, ...]:
    """A package's own guide applies to that package. One among the docs applies everywhere."""
    glob = f"{file.parent}/**"
    is_nested = len(file.parts) > 1 and not _DOCS_FOLDERS & {part.lower() for part in file.parts}
    return (glob,) if is_nested and globs.is_valid(glob) else ()


def _record(
    root: Path, path: str, project: str, redactor: Redactor, order: DateOrder | None
) -> Iterator[Lesson]:
    file, reading = root / path, Reading()
    if file.suffix.lower() not in folders.SUFFIXES:
        if re.match(r"(?i)adr|\d", file.name):
            raise InvalidInput("It cannot be read. Convert it to Markdown.")
    elif not folders.why_not_a_note(file, root):
        folders.read_file(file, root, order, reading, named=False)
    if reading.failed:
        raise InvalidInput(reading.failed[0].reason)
    for note in reading.notes:
        if note.type == "decision" and not note.personal:
            content = redactor.text(validation.content(note.content))
            yield Lesson(
                kind=RECORD,
                id=digest(project, note.key, note.type),  # As `import_markdown` derives it.
                places=(path,),
                type=note.type,
                title=validation.title(short_title(redactor.text(note.title))),
                content=content,
                status=note.status,
                date=note.date,
                applies_to=globs.checked([redactor.text(glob) for glob in note.applies_to]),
                aliases=tuple(map(redactor.text, note.aliases)),
                notices=tuple(map(redactor.text, note.notices)),
            )
