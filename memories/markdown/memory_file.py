"""What a memory's file says, as people and AI Memory write it. It needs no store."""

import datetime as dt
import difflib
import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

from memories import limits
from memories.anchors import entries
from memories.errors import InvalidInput
from memories.files import decode
from memories.markdown import vocabulary
from memories.markdown.dates import read_date
from memories.markdown.frontmatter import GLOB_KEYS, Frontmatter, known_as, split_frontmatter
from memories.redaction.redactor import Redactor
from memories.rules import guidance, validation
from memories.rules.revisions import WORDING, watched, wording
from memories.types import APPROVED, DURABLE_TYPES, PROPOSED, STATUSES, Anchor, Memory

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

DEFAULT_TYPE = "convention"
_CONFLICT = re.compile(r"^(?:<{7}|>{7})(?: |$)", re.MULTILINE)
_HEADING = re.compile(r"\s*+(?:#[ \t\xa0](.*+)|(\S.*+)\n=++ *+$)", re.MULTILINE)
_KEY = re.compile(r"^([^\s:#-][^:\n]{0,40}):", re.MULTILINE)
_FINGERPRINT = re.compile(r"([\w:-]{1,200})(?: at ([0-9a-f]{7,64}))? of (.+)")


@dataclass(frozen=True, kw_only=True)
class MemoryFile:
    title: str
    content: str
    type: str = DEFAULT_TYPE
    date: dt.date | None = None
    status: str = PROPOSED  # An approval that was given to other text does not count.
    author: str = ""
    reviewer: str = ""
    note: str = ""
    pinned: bool = False
    topic_key: str = ""
    supersedes: str = ""  # A handle.
    aliases: tuple[str, ...] = ()
    files: tuple[Anchor, ...] = ()
    applies_to: tuple[str, ...] = ()
    use_when: tuple[str, ...] = ()
    forbid: str = ""
    forbid_command: str = ""
    requires_change: tuple[str, ...] = ()
    example: str = ""
    approved_text: str = field(default="", compare=False)  # The digest that the file states.
    notices: tuple[str, ...] = field(default=(), compare=False)

    @classmethod
    def of(cls, memory: Memory, supersedes: str = "") -> "MemoryFile":
        head = memory.head
        same = ("type", "date", "status", "reviewer", "topic_key", "aliases", "files", *WORDING)
        return cls(
            author=head.written_by,
            note=head.note if head.action == "review" else "",
            pinned=memory.pinned,
            supersedes=supersedes,
            **{name: getattr(head, name) for name in same},
        )

    @cached_property
    def digest(self) -> str:
        """Of what an approval is given to. A formatter's rewrite does not change it."""
        rest = [sorted(v) if isinstance(v, frozenset) else v for v in wording(self)[2:]]
        said = [*_without_layout(f"# {self.title} #\n\n{self.content}"), *rest]
        return hashlib.sha256(json.dumps(said).encode()).hexdigest()[:8]

    def says_the_same(self, stored: "MemoryFile") -> bool:
        """But for its layout, and for the date and the author where it leaves them out."""
        ours = replace(
            self,
            title=stored.title,
            content=stored.content,
            date=self.date or stored.date,
            author=self.author or stored.author,
            files=stored.files,
        )
        same_code = watched(self.files) == watched(stored.files)
        return ours == stored and same_code and self.digest == stored.digest

    def redacted(self, redactor: Redactor) -> "MemoryFile":
        names = ("title", "content", "author", "reviewer", "note", "topic_key", "aliases")
        return redactor.fields(self, (*names, *guidance.FIELDS))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # A link's definition would leave no token, so text could hide in one.
    return MarkdownIt("commonmark").enable("table").disable("reference")


def _without_layout(text: str) -> Iterator[str]:
    for block in _parser().parse(text):
        if block.children:
            yield " ".join("".join(map(_inline, block.children)).split())
        elif block.content:
            yield " ".join(block.content.split())
        elif not block.type.startswith("paragraph"):
            yield block.type


def _inline(token: Any) -> str:
    if token.type == "text":
        return str(token.content)
    if token.type.endswith("break"):
        return f" {token.content} "
    return f"<{token.type} {token.content} {token.attrs}>"


def read(data: bytes, name: str) -> MemoryFile:
    """Raises InvalidInput with the `line` at fault. `name` gives the title of a file with none."""
    text, notices = decode(data)
    if conflict := _CONFLICT.search(text):
        line = text.count("\n", 0, conflict.start()) + 1
        raise InvalidInput("It has git's conflict markers. Keep one side.", line=line)
    try:
        front, body = split_frontmatter(text)
        found = _with_keys(*_title_and_content(front, body, name), front)
    except InvalidInput as error:
        error.values.setdefault("line", line_of(text, error.field))
        raise
    found = replace(found, notices=(*notices, *front.notices, *found.notices, *_misspelt(front)))
    if found.status == APPROVED and found.approved_text not in ("", found.digest):
        return replace(found, status=PROPOSED, reviewer="", note="")
    return found


def _misspelt(front: Frontmatter) -> Iterator[str]:
    """Unknown keys are allowed, so a slip in one of these would switch it off in silence."""
    keys = {known_as(key): key for key in (*guidance.FIELDS, "supersedes")}
    for key in sorted(front.values.keys() - keys.keys() - set(GLOB_KEYS)):
        for meant in difflib.get_close_matches(key, keys, n=1, cutoff=0.8):
            yield f"One of its keys is not known. Did you mean `{keys[meant]}`?"


def line_of(text: str, key: str) -> int:
    found = (match for match in _KEY.finditer(text) if known_as(match[1]) == known_as(key))
    return text.count("\n", 0, next((match.start() for match in found), 0)) + 1


def _title_and_content(front: Frontmatter, body: str, name: str) -> tuple[str, str]:
    title = front.text("title")
    if heading := _HEADING.match(body):
        # It is taken literally: Markdown would drop the end of "Ported to C #".
        written = (heading[1] or heading[2] or "").strip()
        if title in ("", written):
            title, body = written, body[heading.end() :]
    if not (title or body.strip()):
        raise InvalidInput("It has no text. Write the memory in it, or delete it.")
    title = validation.title(title or re.sub("[-_]", " ", name.rpartition(".")[0]))
    return title, validation.content(body.strip() or title)


def _with_keys(title: str, content: str, front: Frontmatter) -> MemoryFile:
    def line(key: str, most: int = limits.NAME_CHARACTERS) -> str:
        return validation.line(", ".join(front.items(known_as(key), split=False)), key, most)

    scope = next((key for key in ("appliesto", *GLOB_KEYS) if key in front.values), "")
    given = guidance.checked(applies_to=front.items(scope, split=False), **stated_guidance(front))
    aliases, older = front.items("aliases"), line("supersedes")
    found = MemoryFile(
        title=title,
        content=content,
        author=line("author"),
        reviewer=line("reviewer"),
        approved_text=line("approved_text"),
        note=validation.note(_one(front, "note")),
        pinned=vocabulary.read_flag("pinned", line("pinned")),
        topic_key=line("topic_key", limits.TOPIC_KEY_CHARACTERS),
        supersedes=older if "." in older or not older else f"{older}.md",
        aliases=tuple(validation.file_name(alias, "aliases") for alias in aliases),
        files=_anchors(front),
        **given,
    )
    return _with_labels(found, line("type"), line("status"), line("date"))


def stated_guidance(front: Frontmatter) -> dict[str, Any]:
    """The `use_when` and the checks that a frontmatter states."""
    found: dict[str, Any] = {}
    for key in ("use_when", "requires_change", "forbid", "forbid_command", "example"):
        items = front.items(known_as(key), split=False)
        if key in ("use_when", "requires_change"):
            found[key] = items
        elif isinstance(front.values.get(known_as(key)), list):
            # As several lines, it is named as a faulty pattern, and the text is still served.
            found[key] = "\n".join(items)
        else:
            found[key] = _one(front, key)
    return {key: value for key, value in found.items() if value}


def _one(front: Frontmatter, key: str) -> str:
    if not isinstance(value := front.values.get(known_as(key), ""), str):
        raise InvalidInput(f"`{key}` must be one value. Put it in single quotes.", key)
    return value


def _with_labels(found: MemoryFile, type_: str, status: str, date: str) -> MemoryFile:
    """A slip in one of these is named, and does not keep a rule from being served."""
    notices = []
    if (known_type := vocabulary.read_type(type_)) in DURABLE_TYPES:
        found = replace(found, type=known_type or "")
    elif type_:
        notices.append(f"Its `type` was read as {DEFAULT_TYPE}. Use: {', '.join(DURABLE_TYPES)}.")
    if known_status := status if status in STATUSES else vocabulary.read_status(status):
        found = replace(found, status=known_status)
    elif status:
        notices.append(f"Its `status` was read as {PROPOSED}. Use: {', '.join(STATUSES)}.")
    try:
        day, doubts = read_date(date, None)
    except InvalidInput:
        day, doubts = None, ("",)
    if doubts:
        notices.append("Its `date` is not clear. Write it as YYYY-MM-DD.")
    return replace(found, date=day, notices=tuple(notices))


def _anchors(front: Frontmatter) -> tuple[Anchor, ...]:
    listed = front.items("files")
    if len(listed) > limits.ANCHORS:
        raise InvalidInput(f"`files` takes at most {limits.ANCHORS} entries.", "files")
    lines = map(_FINGERPRINT.fullmatch, front.items("fingerprints", split=False))
    seen = {m[3]: {"fingerprint": m[1], "commit": m[2] or ""} for m in lines if m}
    anchors = dict.fromkeys(map(entries.parse_entry, listed))
    return tuple(replace(anchor, **seen.get(anchor.entry, {})) for anchor in anchors)
