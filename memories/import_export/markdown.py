"""One Markdown text as a note: our own form, an ADR, another tool's memory file, or plain text."""

import datetime as dt
import html
import re
import unicodedata
from dataclasses import replace
from pathlib import PurePath

from memories import limits
from memories.import_export import adr
from memories.import_export.dates import DateOrder, read_date, read_time
from memories.import_export.frontmatter import Frontmatter, split_frontmatter
from memories.import_export.notes import Note
from memories.import_export.outline import Outline
from memories.import_export.vocabulary import fold, read_flag, read_type
from memories.rules import validation
from memories.types import SESSION_TYPES, TYPES

# These keys describe the subject but have no field here, so their values join the content.
_KEPT_AS_TEXT = {
    "description": "Description",
    "summary": "Summary",
    "tags": "Tags",
    "author": "Author",
    "authors": "Authors",
    "deciders": "Deciders",
    "decisionmakers": "Decision makers",
    "consulted": "Consulted",
    "informed": "Informed",
}
_READ = {
    *_KEPT_AS_TEXT,
    *(
        "title",
        "name",
        "type",
        "project",
        "topickey",
        "files",
        "filename",
        "status",
        "supersededby",
    ),
    *("date", "created", "createdat", "personal", "scope", "metadata", "appliesto", "pinned"),
}
# These keys are other tools' bookkeeping, and are dropped.
_BOOKKEEPING = {
    "permalink",
    "modified",
    "schema",
    "nodetype",
    "originsessionid",
    "parent",
    "navorder",
}
_MEMORY_ID = re.compile(r"[0-9a-f]{32}")


def read_markdown(text: str, path: PurePath, key: str, order: DateOrder | None = None) -> Note:
    """Read a note. Raises InvalidInput if the text cannot be read without guessing."""
    front, body = split_frontmatter(_unfenced(text))
    if len(body) > 2 * limits.CONTENT_BYTES:
        validation.content(body)  # Refuse it now, because parsing it could take minutes.
    if isinstance(nested := front.values.get("metadata"), dict):  # Claude Code's newer shape.
        front.values = nested | front.values
    outline = Outline(body)
    stated = outline.fields()
    title, content = _title_and_content(front, outline, body, path)
    has_status = "status" in stated or "status" in front.values
    is_adr = adr.is_adr(path, title, outline.sections, has_status)
    type_, type_notices = _type(front, path, is_adr)
    if not (is_adr or type_ == "decision"):
        stated = {"date": stated.get("date", "")}  # "Status: rejected" may be a log's line.
    status, status_notices = _status(front, stated)
    date, date_notices = _date(front, stated.get("date", ""), order)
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
        applies_to=front.items("appliesto", split=False),
        pinned=read_flag("pinned", front.text("pinned")) if front.text("pinned") else None,
        file_name=front.text("filename"),
        aliases=(unicodedata.normalize("NFC", path.name),),
        personal=type_ in SESSION_TYPES or _is_personal(front, path),
        notices=(*front.notices, *type_notices, *status_notices, *date_notices, *_unread(front)),
    )
    return _with_identity(note, front) if _is_our_export(front) else note


def _unread(front: Frontmatter) -> tuple[str, ...]:
    keys = [] if _is_our_export(front) else sorted(front.values.keys() - _READ - _BOOKKEEPING)
    return (f"This frontmatter was not imported: {', '.join(keys[:20])}.",) if keys else ()


def _unfenced(text: str) -> str:
    """Remove a code fence around the whole note, as one copied from a chat often has."""
    first, _, rest = text.strip().partition("\n")
    inside, _, last = rest.rpartition("\n")
    fence = re.fullmatch(r"(`{3,})(?:markdown|md)", first)
    return f"{inside}\n" if fence and last == fence[1] else text


def _is_our_export(front: Frontmatter) -> bool:
    """Whether `id` is one of ours. Site generators use that key too, for names such as `intro`."""
    return bool(_MEMORY_ID.fullmatch(str(front.values.get("id", ""))))


def _with_identity(note: Note, front: Frontmatter) -> Note:
    return replace(
        note,
        id=front.text("id"),
        aliases=(*front.items("aliases"), *note.aliases),
        changed=read_time(front.text("updated")),
        author=front.text("author"),
        owner=front.text("owner"),
        supersedes=front.text("supersedes"),
        reviewer=front.text("reviewer"),
        branch=front.text("branch"),
    )


def _title_and_content(
    front: Frontmatter, outline: Outline, body: str, path: PurePath
) -> tuple[str, str]:
    if _is_our_export(front) and (first := re.match(r"\s*# (.*)\n?", body)):
        # The title is taken literally: Markdown would drop the end of "Ported to C #".
        return first[1].strip(), body[first.end() :].strip()
    named = _unescaped(front.text("title"))
    heading = _unescaped(outline.title)
    title = named or heading or front.text("name") or path.stem
    content = outline.text_under_title() if title == heading else body
    details = [
        f"- {label}: {', '.join(items)}"
        for key, label in _KEPT_AS_TEXT.items()
        if (items := _detail(front, key))
    ]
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


def _type(front: Frontmatter, path: PurePath, is_adr: bool) -> tuple[str, tuple[str, ...]]:
    stated = front.text("type")
    known = read_type(stated)
    if known and not (is_adr and known == "general" and fold(stated) != "general"):
        return known, ()
    if is_adr:
        return "decision", ()
    if stated:
        return "general", (
            f"The type {stated!r} is unknown, and was read as general. Ours: {', '.join(TYPES)}.",
        )
    is_instructions = path.name.lower() in ("claude.md", "claude.local.md", "agents.md")
    is_rule = "/.claude/rules/" in f"/{path.as_posix()}"
    return ("convention" if is_instructions or is_rule else "general"), ()


def _status(front: Frontmatter, stated: dict[str, str]) -> tuple[str, tuple[str, ...]]:
    if _is_our_export(front):
        stated = {}
    successor = " ".join(front.items("supersededby")) or stated.get("successor", "")
    return adr.status_of("\n".join(front.items("status")) or stated.get("status", ""), successor)


def _date(
    front: Frontmatter, in_body: str, order: DateOrder | None
) -> tuple[dt.date | None, tuple[str, ...]]:
    in_front = front.text("date") or front.text("created") or front.text("createdat")
    return read_date(in_front or in_body.partition("\n")[0], order)


def _is_personal(front: Frontmatter, path: PurePath) -> bool:
    return (
        read_flag("personal", front.text("personal"))
        or fold(front.text("type")) == "user"
        or front.items("scope") == ("personal",)
        or path.name.lower().endswith(".local.md")
    )
