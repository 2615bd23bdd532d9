"""Finds a repository's rule files, guides, runbooks and decision records, and reads them."""

import os
import posixpath
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from memories import git, limits
from memories.errors import InvalidInput
from memories.files import decode, read_bytes
from memories.import_export import adr, folders, markdown, rule_files
from memories.import_export.notes import Note, digest
from memories.import_export.runs import Reading
from memories.learning import blocks, sections
from memories.learning.lesson import RECORD, RULE, Lesson, short_title
from memories.markdown import marks
from memories.markdown.dates import DateOrder
from memories.markdown.frontmatter import Frontmatter
from memories.markdown.vocabulary import fold, key_of
from memories.redaction.redactor import Redactor
from memories.rules import globs, validation

_NOT_THE_TEAMS = re.compile(
    r"(?i)(?:^|/)(?:vendor|third[_-]?party|node_modules|site-packages|\.?venv|dist|testdata"
    r"|_*fixtures_*|templates|plantillas|\.git|\.memoria|worktrees|__(?:mocks|snapshots)__|test[_-]data|\.\w+/skills)/"
    # Rules on how to write the examples are the team's. Those inside an example are not.
    r"|(?:^|/)(?<!com/)(?<!org/)_?(?:examples?|samples?|demos?|ejemplos?)/(?!(?:agents|claude)\.md$|$)"
)
_GUIDE = re.compile(
    r"(?:howto|como|guiade)?contribu(?:ting|te|tion|tions|ir|cion|yendo)(?:guide(?:lines)?)?"
    r"|(?:contributor|developer)s?guide(?:lines)?"
    r"|\w*styleguide(?:lines)?|\w*cod(?:e|ing)(?:style|standards?|conventions|guidelines)"
    r"|conventions|convenciones|guiadeestilos?|estilodecodigo|hacking|develop(?:ing|ment)"
)
_IN_TESTS = re.compile(r"(?i)(?:^|/)(?:tests?|e2e)/(?:.+/)?(?:data|cases|inputs?|projects?|docs?)/")
_RUNBOOK = re.compile(
    r"(?i)(?:.*/)?(?:(?:run|play)books?/.+|[^/]*runbook[^/]*|releas(?:e|ing)(?:.process)?\.\w+)"
    r"|(?:\.github/|docs?/)?(?:deploy(?:ing|ment)?|despliegue|operations|on.?call|rollback)\.\w+"
)
_RELEASE_NOTES = re.compile(r"(?im)^#+ \W*(?:release |version |v)?\d+\.\d+\.\d")
_FOR_OUTSIDERS = re.compile(
    r"\b(?:(?:your|a) fork|fork (?:the|this|our) (?:repo\w*|project)|cla"
    r"|contributor license|good first issue|help wanted"
    r"|discord|bounty|(?:assigned|associated|linked) issues?|assigned to (?:the|an) issue"
    r"|(?:first time|new|outside|external) contribut\w+|(?:a|the|not a) maintainers?|mantenedor\w*"
    r"|(?:report\w*|fil(?:e|ing)|open\w*|submit\w*) (?:an? |new )*(?:bugs?|issues?)|bug reports?"
    r"|feature requests?|getting help|ways to contribute|report\w+ (?:un )?(?:error|fallo)\w*)\b"
)
_HEADS_PROCESS = re.compile(
    r"\b(?:issues?|triage|contributions?|contribute|community|before you start|questions"
    r"|gets? (?:rejected|accepted|closed)|contribuciones|comunidad|incidencias)\b"
)
_HEADS_CODE = re.compile(r"\b(?:style|conventions|standards|tests?|testing|estilo|convenciones)\b")
_OUR_BLOCK = re.compile(rf"(?ms)^{marks.MARKDOWN[0]}.*?^{marks.MARKDOWN[1]}")
_GUIDE_FOLDERS = {"contributing", "styleguide", "styleguides"}
_DOCS_FOLDERS = {"doc", "docs", *_GUIDE_FOLDERS}
_EVERY_FILE = {"*", "**", "**/*", "**/*.*", "*.*"}
_IMPORT = re.compile(r"(?<!\S)@([^\s@]{1,300}\.md)\b")
# Only these assistants load what a file imports. To the others it is a pointer.
_LOADS_IMPORTS = re.compile(r"(?i)(?:.*/)?(?:claude\.md|gemini\.md|\.claude/rules/.+)")
# Below these, a folder such as `templates` is the subject of rules.
_RULES_FOLDER = re.compile(r"(?:\.[\w-]+/(?:rules|steering)|\.ruler|\.github/instructions)/.*")
_NO_RULES = re.compile(r"(?i)(?:readme|changelog|changes|todo|.*\.local)\.md")
_STATEMENT = 140  # The characters of a title that follow its headings.
_MOST_HOPS = 5  # As far as Claude Code follows imports.


def find(root: Path, memory_path: Path) -> list[str]:
    """The files to learn from. Those that git ignores are one person's, and are left out."""
    if git.find_root(root):
        paths = git.list_files(root, "--cached", "--others")
    else:
        files = folders.walk(root, lambda folder: not _NOT_THE_TEAMS.match(f"{folder.name}/"))
        paths = [file.relative_to(root).as_posix() for file in files]
    endings = (*folders.SUFFIXES, *folders.OTHER_DOCUMENTS, "rules", "contributing", "hacking")
    named = (path for path in paths if path.lower().endswith(endings))
    teams = {p for p in named if _is_the_teams(p) and not (root / p).is_relative_to(memory_path)}
    found = {path for path in teams if _kind(PurePosixPath(path))}
    found |= _importers(root, found).keys() & teams
    return sorted((p for p in found if os.path.lexists(root / p)), key=lambda p: (p.count("/"), p))


def _is_the_teams(path: str) -> bool:
    place = _RULES_FOLDER.sub("rules", path)
    return not (_NOT_THE_TEAMS.search(place) or _IN_TESTS.search(place))


def _importers(root: Path, paths: Iterable[str]) -> dict[str, list[str]]:
    """By each document that rule files bring in with `@path`, at any remove, those rule files."""
    found: dict[str, list[str]] = {}
    root = root.resolve()
    for path in sorted(paths, key=lambda path: (path.count("/"), path)):
        reached = [path] if rule_files.is_in_place(PurePosixPath(path)) else []
        for _ in range(_MOST_HOPS):
            targets = {target for source in reached for target in _imports(root, source)}
            reached = [target for target in targets if path not in found.get(target, ())]
            for target in reached:
                found.setdefault(target, []).append(path)
    return found


def _imports(root: Path, path: str) -> Iterator[str]:
    with suppress(InvalidInput):  # Reading its rules will tell of the fault.
        text = decode(read_bytes(root / path))[0] if _is_inside(root, path) else ""
        for name in _IMPORT.findall(blocks.without_code(_OUR_BLOCK.sub("", text))):
            if not _NO_RULES.fullmatch(posixpath.basename(name)):
                yield posixpath.normpath(posixpath.join(posixpath.dirname(path), name))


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
    # Generators copy rules to `.opencode/memories` and the like, without their scope.
    if readable and path.parent.name != "memories" and (is_guide or _RUNBOOK.fullmatch(str(path))):
        return RULE if is_guide or path.suffix != ".txt" else ""
    return RECORD if adr.is_design(path) and path.suffix.lower() in folders.SUFFIXES else ""


def read(
    root: Path, paths: list[str], project: str, redactor: Redactor, order: DateOrder | None
) -> Reading[Lesson]:
    root, reading = root.resolve(), Reading[Lesson]()
    rules: dict[object, Lesson] = {}
    importers = _importers(root, paths)
    for path in paths:
        with reading.attempt(path):
            if _kind(PurePosixPath(path)) == RECORD:
                reading.notes += _record(root, path, project, redactor, order)
            elif _is_inside(root, path):
                front, body, notices = _opened(root, path, redactor)
                # An imported file applies where and when the file that imports it does.
                is_own = rule_files.is_in_place(PurePosixPath(path))
                ruling = path if is_own else importers.get(path, [path])[0]
                front = front if ruling == path else _opened(root, ruling, redactor)[0]
                if rule_files.when_used(front, PurePosixPath(ruling)) == rule_files.WHEN_NAMED:
                    reading.ignore(path, "Left out, since it applies only when named.")
                    continue
                for rule in _rules(path, PurePosixPath(ruling), front, body, project):
                    # Teams keep copies of one file for several assistants.
                    said = rule.title, rule.content, rule.applies_to
                    first = rules.get(said) or replace(rule, notices=(*notices, *rule.notices))
                    rules[said] = _also_in(first, [path])
    for rule in rules.values():
        importing = (path for place in rule.places for path in importers.get(place, ()))
        sourced = replace(rule, content=f"{rule.content}\n\nSource: {rule.places[0]}")
        reading.notes.append(_also_in(sourced, filter(_LOADS_IMPORTS.fullmatch, importing)))
    return reading


def _is_inside(root: Path, path: str) -> bool:
    target = Path(os.path.realpath(root / path))
    return target.is_relative_to(root) and target.is_file()


def _also_in(rule: Lesson, paths: Iterable[str]) -> Lesson:
    return replace(rule, places=tuple(dict.fromkeys((*rule.places, *paths))))


def _opened(root: Path, path: str, redactor: Redactor) -> tuple[Frontmatter, str, tuple[str, ...]]:
    text, notices = decode(read_bytes(root / path))
    return *markdown.split(redactor.text(_OUR_BLOCK.sub("", text)), PurePosixPath(path)), notices


def _rules(
    path: str, ruling: PurePosixPath, front: Frontmatter, body: str, project: str
) -> Iterator[Lesson]:
    """`ruling` is the file that says where and when they apply, and `front` is its frontmatter."""
    scope, unused = rule_files.scope(front, ruling)
    is_guide = not rule_files.is_in_place(ruling)
    is_runbook = is_guide and _RUNBOOK.fullmatch(path)
    if is_runbook and _RELEASE_NOTES.search(body):
        return
    if is_guide:
        scope = () if is_runbook else _guide_scope(ruling)
    description = " ".join(front.items("description", split=False))
    is_standing = rule_files.when_used(front, ruling) == rule_files.ALWAYS
    name = fold(PurePosixPath(path).stem).capitalize()
    subject = name if sections.is_ban(name) else description
    for rule in sections.rules_in(body, subject, f"{project} {rule_files.folder_of(ruling)}"):
        # Only conventions are listed in the briefing. The others wait for a task that needs them.
        type_, text = "convention", rule.text
        if is_runbook or (is_guide and _is_for_outsiders(rule)):
            type_ = "general"
        elif not is_standing:
            type_, text = "pattern", f"Applies to: {description}\n\n{text}" if description else text
        room = min(len(rule.title) - len(rule.statement) + _STATEMENT, limits.TITLE_CHARACTERS)
        title = short_title(rule.title, room)
        key = RULE if type_ == "convention" else type_  # A memory never changes its type.
        yield Lesson(
            kind=RULE,
            id=digest(project, key, unicodedata.normalize("NFC", path), title),
            places=(path,),
            type=type_,
            title=validation.title(title),
            content=validation.content(text),
            applies_to=() if _EVERY_FILE & set(scope) else scope,
            notices=unused,
        )


def _is_for_outsiders(rule: sections.Rule) -> bool:
    """How to report a bug or get a pull request in tells the team's assistant nothing."""
    context = fold(" ".join(rule.context))
    is_process = _HEADS_PROCESS.search(context) and not _HEADS_CODE.search(context)
    return bool(is_process or _FOR_OUTSIDERS.search(f"{context} {fold(rule.text)}"))


def _guide_scope(file: PurePosixPath) -> tuple[str, ...]:
    """A package's own guide applies to that package. One among the docs applies everywhere."""
    glob = f"{file.parent}/**"
    in_docs = glob.startswith(".") or _DOCS_FOLDERS & {part.lower() for part in file.parts}
    return (glob,) if not in_docs and globs.is_valid(glob) else ()


def _record(
    root: Path, path: str, project: str, redactor: Redactor, order: DateOrder | None
) -> Iterator[Lesson]:
    file = root / path
    if file.suffix.lower() not in folders.SUFFIXES:
        if re.match(r"(?i)adr|\d", file.name):
            raise InvalidInput("It cannot be read. Convert it to Markdown.")
        return
    note = folders.why_not_a_note(file, root) or folders.read_file(file, root, order)
    if not isinstance(note, Note) or note.personal:
        return
    if note.type == "decision" or (note.type == "general" and adr.is_design(PurePosixPath(path))):
        note = replace(note, content=validation.content(note.content))
        note = redactor.fields(note, ("content", "title", "applies_to", "aliases", "notices"))
        yield Lesson(
            kind=RECORD,
            id=digest(project, note.key, note.type),  # As `import_markdown` derives it.
            places=(path,),
            type="decision",
            title=validation.title(short_title(note.title)),
            content=note.content,
            status=note.status,
            date=note.date,
            applies_to=globs.checked(note.applies_to),
            aliases=note.aliases,
            notices=note.notices,
        )
