"""The fixes and decisions in the default branch's commits."""

import datetime as dt
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from memories.anchors import entries
from memories.import_export.notes import digest
from memories.learning import commits, worth
from memories.learning.commits import Commit, Message
from memories.learning.lesson import COMMIT, Lesson, short_title
from memories.markdown.vocabulary import fold
from memories.redaction.redactor import Redactor
from memories.types import Anchor, Progress

REVERTED = "[Reverted] "
_BODY_CHARACTERS = 4000
_MOST_FILES = 12
_SHORT_ID = 7


class History:
    """Reads commits from newest to oldest, so that a revert is met before what it undoes."""

    def __init__(self, root: Path, project: str, redactor: Redactor) -> None:
        self._root, self._project, self._redactor = root, project, redactor
        self._lessons: dict[str, Lesson] = {}
        self._merged: dict[str, str] = {}  # The lessons of merges, by subject.
        # By the start of a commit's id, or by its subject: the revert, or None if that was undone.
        self._reverts: dict[str, Commit | None] = {}
        self._said: set[str] = set()  # The subjects of the kept commits that have no body.
        self._usable: dict[str, bool] = {}  # Whether each path can be an anchor.

    def lessons(self, ids: list[str], known: Mapping[str, str], progress: Progress) -> list[Lesson]:
        """`known` gives the titles of the commits learned before, which these may revert."""
        done = 0
        for some in commits.read(self._root, ids):
            self._take(some)
            done += len(some)
            progress(done, len(ids))
        seen = set(ids)
        while older := [
            commit
            for commit, title in known.items()
            if commit not in seen
            and (commit[:_SHORT_ID] in self._reverts or commits.bare(title) in self._reverts)
        ]:
            seen.update(older)
            for some in commits.read(self._root, older):
                self._take(some)
        return list(self._lessons.values())

    def _take(self, some: Iterable[Commit]) -> None:
        candidates = {}
        for commit in some:
            message = commits.parse(commit.message)
            revert = self._reverts.pop(commit.id[:_SHORT_ID], None)
            revert = self._reverts.pop(commits.bare(message.subject), None) or revert
            targets = [name[:_SHORT_ID] for name in message.reverted_ids]
            for target in filter(None, targets or [message.reverted_subject]):
                self._reverts.setdefault(target, None if revert else commit)
            if not worth.is_noise(message, commit.author):
                candidates[commit] = message, revert
        touched = commits.files(self._root, candidates)
        self._meet({path for files in touched.values() for path in _most_telling(files)})
        for commit, (message, revert) in candidates.items():
            files = touched.get(commit.id, [])
            if memory_type := worth.type_of(message, commit.message, files):
                lesson = self._lesson(commit, message, memory_type, files)
                self._keep(_reverted(lesson, revert) if revert else lesson, commit, message)

    def _keep(self, lesson: Lesson, commit: Commit, message: Message) -> None:
        """A merge often repeats the subject of its one commit, and then the fuller text stays."""
        if not message.body:
            said = fold(commits.bare(message.subject))
            if said in self._said and lesson.type == "decision":
                return
            self._said.add(said)
        if merge := self._lessons.get(self._merged.pop(message.subject, "")):
            if len(merge.content) > len(lesson.content):
                return
            del self._lessons[merge.id]
        if commit.parents > 1:
            self._merged[message.subject] = lesson.id
        self._lessons.setdefault(lesson.id, lesson)

    def _lesson(self, commit: Commit, message: Message, type_: str, files: list[str]) -> Lesson:
        redacted = self._redactor.text
        subject, body = redacted(message.subject), message.body
        title = short_title(subject)
        if title != subject:
            body = f"{subject}\n\n{body}".strip()
        if len(body) > _BODY_CHARACTERS:
            body = f"{redacted(body)[:_BODY_CHARACTERS]}…"
        label = f"From git history: commit {commit.id[:10]}, {commit.time.date()}."
        content = redacted(f"{body}\n\n{label}".lstrip())
        return Lesson(
            kind=COMMIT,
            # The commit's id is left out, so that a rebased or cherry-picked copy is the same.
            id=digest(self._project, COMMIT, title, content.removesuffix(label), sorted(files)),
            places=(commit.id,),
            type=type_,
            title=title,
            content=content,
            date=commit.time.date(),
            time=commit.time.astimezone(dt.UTC),
            files=tuple(Anchor(path) for path in _most_telling(files) if self._usable[path]),
            aliases=(commit.id[:_SHORT_ID], commit.id[:10], commit.id),
        )

    def _meet(self, paths: set[str]) -> None:
        """Anchors get no fingerprint: they tell what a commit touched, not how the code is now."""
        new = sorted(paths - self._usable.keys())
        redacted = set(self._redactor.text("\n".join(new)).split("\n"))
        for path in new:
            self._usable[path] = path in redacted and entries.is_valid(Anchor(path))


def _most_telling(files: list[str]) -> list[str]:
    return sorted(files, key=worth.is_test)[:_MOST_FILES]


def _reverted(lesson: Lesson, revert: Commit) -> Lesson:
    warning = f"This was reverted on {revert.time.date()}, by commit {revert.id[:10]}."
    return replace(lesson, title=REVERTED + lesson.title, content=f"{warning}\n\n{lesson.content}")
