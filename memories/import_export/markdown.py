"""One Markdown text as a note: our own form, an ADR, another tool's memory file, or plain text."""

import html
import re
import unicodedata
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from memories import limits
from memories.import_export import adr, markup, rule_files
from memories.import_export.notes import NAMES, Note
from memories.import_export.outline import Outline
from memories.markdown.dates import DateOrder, read_date, read_time
from memories.markdown.frontmatter import GLOB_KEYS, Frontmatter, known_as, split_frontmatter
from memories.markdown.memory_file import stated_guidance
from memories.markdown.vocabulary import fold, names_successor, read_flag, read_status, read_type
from memories.rules import validation
from memories.types import DEPRECATED, PROPOSED, SESSION_TYPES, TYPES

# These keys describe the subject but have no field here, so their values join the content.
_LABELS = """Description, Summary, Tags, Author, Authors, Deciders, Decision makers, Consulted,
    Informed"""
_KEPT_AS_TEXT = {known_as(label): label.strip() for label in _LABELS.split(",")}
_READ = """title name type project topickey files filename status supersededby date created
    createdat personal scope metadata appliesto pinned usewhen forbid forbidcommand requireschange
    example"""
# These keys are other tools' bookkeeping, and are dropped.
_BOOKKEEPING = "permalink modified schema nodetype originsessionid parent navorder alwaysapply"
_KNOWN = {*_KEPT_AS_TEXT, *_READ.split(), *_BOOKKEEPING.split()}


def read_markdown(text: str, path: PurePath, key: str, order: DateOrder | None = None) -> Note:
    """Read a note. Raises InvalidInput if the text cannot be read without guessing."""
    front, body = split(text, path)
    if isinstance(nested := front.values.get("metadata"), dict):  # Claude Code's newer shape.
        front.values = nested | front.values
    outline, is_ours = Outline(body), _is_our_export(front)
    stated, is_rules = adr.stated(outline), rule_files.is_rule_file(path)
    has_status = "status" in stated or "status" in front.values
    named = front.text("title") or outline.title or front.text("name")
    is_adr = not is_rules and adr.is_adr(path, named, outline, has_status)
    untitled = path.stem
    if is_adr:
        stated = stated if has_status else adr.outlying(outline) | stated
        stated_title = stated.get("title", "").partition("\n")[0]
        untitled = stated_title or outline.subtitle or adr.title_from_name(path)
    title, content = _title_and_content(front, outline, untitled)
    notices = list(front.notices)
    type_ = _type(front, is_rules, is_adr, notices)
    is_decision = (is_adr or type_ == "decision") and not is_ours
    if not is_decision:
        stated = {"date": stated.get("date", "")}  # "Status: rejected" may be a log's line.
    elif "status" not in front.values:
        stated.setdefault("status", adr.unlabelled_status(outline.preamble, title, path))
    status = _status(front, stated, path, notices)
    in_front = front.text("date") or front.text("created") or front.text("createdat")
    in_body = next(filter(None, map(stated.get, adr.DATES)), "").partition("\n")[0]
    date, doubts = read_date(in_front or in_body, order)
    if is_decision and not (date or doubts):
        date, doubts = adr.unlabelled_date(stated.get("status", ""), outline, path, order)
    scope, lost_globs = rule_files.scope(front, path) if is_rules else ((), ())
    notices += (*doubts, *lost_globs)
    unread = sorted(front.values.keys() - _KNOWN - set(GLOB_KEYS if is_rules else ()))
    if unread and not is_ours:
        notices.append(f"This frontmatter was not imported: {', '.join(unread[:20])}.")
    note = Note(
        label=path.as_posix(),
        key=key,
        title=title,
        content=content,
        type=type_,
        project=front.text("project"),
        date=date,
        status=status,
        topic_key=front.text("topickey"),
        files=front.items("files"),
        applies_to=front.items("appliesto", split=False) or scope,
        guidance=stated_guidance(front),
        pinned=read_flag("pinned", front.text("pinned")) if front.text("pinned") else None,
        file_name=front.text("filename"),
        aliases=(unicodedata.normalize("NFC", path.name),),
        personal=type_ in SESSION_TYPES or _is_personal(front, path),
        notices=tuple(notices),
    )
    if not is_ours:
        return note
    identity: dict[str, Any] = {name: front.text(name) for name in ("id", *NAMES)}
    aliases = (*front.items("aliases"), *note.aliases)
    return replace(note, aliases=aliases, changed=read_time(front.text("updated")), **identity)


def split(text: str, path: PurePath) -> tuple[Frontmatter, str]:
    """A file's frontmatter, and the rest as Markdown."""
    front, body = split_frontmatter(_unfenced(text))
    if len(body) > 2 * limits.CONTENT_BYTES:
        validation.content(body)  # Refuse it now, because parsing it could take minutes.
    return front, markup.as_markdown(body, path)


def _unfenced(text: str) -> str:
    """Remove a code fence around the whole note, as one copied from a chat often has."""
    first, _, rest = text.strip().partition("\n")
    inside, _, last = rest.rpartition("\n")
    fence = re.fullmatch(r"(`{3,})(?:markdown|md)", first)
    return f"{inside}\n" if fence and last == fence[1] else text


def _is_our_export(front: Frontmatter) -> bool:
    """Whether `id` is one of ours. Site generators use that key too, for names such as `intro`."""
    return bool(re.fullmatch(r"[0-9a-f]{32}", str(front.values.get("id", ""))))


def _title_and_content(front: Frontmatter, outline: Outline, untitled: str) -> tuple[str, str]:
    if _is_our_export(front) and (first := re.match(r"\s*# (.*)\n?", outline.body)):
        # The title is taken literally: Markdown would drop the end of "Ported to C #".
        return first[1].strip(), outline.body[first.end() :].strip()
    heading = _unescaped(outline.title)
    title = _unescaped(front.text("title")) or heading or front.text("name") or untitled
    content = outline.content if title == heading else outline.body
    kept = {label: _detail(front, key) for key, label in _KEPT_AS_TEXT.items()}
    details = [f"- {label}: {', '.join(items)}" for label, items in kept.items() if items]
    content = "\n\n".join(filter(None, (content.strip(), "\n".join(details))))
    return " ".join(filter(None, title.splitlines())), content or title


def _unescaped(title: str) -> str:
    """Decode whole entities only: `html.unescape` alone would turn "R&notes" into "R¬es"."""
    return re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), title)


def _detail(front: Frontmatter, key: str) -> tuple[str, ...]:
    value = front.values.get(key)
    if isinstance(value, str) and key != "tags":
        return (value.strip(),) if value.strip() else ()
    return front.items(key)


def _type(front: Frontmatter, is_rules: bool, is_adr: bool, notices: list[str]) -> str:
    stated = front.text("type")
    known = read_type(stated)
    if known and not (is_adr and known == "general" and fold(stated) != "general"):
        return known
    if is_adr or is_rules:
        return "decision" if is_adr else "convention"
    if stated:
        ours = ", ".join(TYPES)
        notices.append(f"The type {stated!r} is unknown, and was read as general. Ours: {ours}.")
    return "general"


def _status(front: Frontmatter, stated: dict[str, str], path: PurePath, notices: list[str]) -> str:
    if names_successor(" ".join(front.items("supersededby")) or stated.get("successor", "")):
        return DEPRECATED
    said = "\n".join(front.items("status")) or stated.get("status", "")
    status = read_status(said)
    is_progress = said.startswith("|") and adr.is_design(path)  # A table of its parts or phases.
    if said and not (status or is_progress):
        notices.append(f"The status {said.splitlines()[0]!r} is unknown, and was read as proposed.")
    return status or PROPOSED


def _is_personal(front: Frontmatter, path: PurePath) -> bool:
    return (
        read_flag("personal", front.text("personal"))
        or fold(front.text("type")) == "user"
        or front.items("scope") == ("personal",)
        or path.name.lower().endswith(".local.md")
    )
