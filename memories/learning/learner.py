"""One run of `learn`. A plan stages the same changes, and commits none."""

import datetime as dt
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from memories import git
from memories.import_export.importer import ERROR, Item
from memories.import_export.staging import SKIP, UNCHANGED, Step
from memories.index.catalog import Records
from memories.learning import bookmarks, commits, documents, matching, staging
from memories.learning.bookmarks import Bookmark
from memories.learning.history import REVERTED, History
from memories.learning.lesson import (
    COMMIT,
    RECORD,
    RULE,
    Lesson,
    is_edited,
    is_untouched,
    origin_of,
)
from memories.markdown.dates import DateOrder
from memories.runtime import vectors
from memories.runtime.workspace import Workspace
from memories.sql import audit
from memories.types import LEARN, Actor, Memory, Progress
from memories.write.batch import Batch
from memories.write.transaction import transaction

DEFAULT_COMMITS = 2000
_PER_COMMIT = 1000  # Editors' saves get their turn between commits.
_NO_GIT = "This is not a git repository, so there is no history to learn from."
_NO_COMMITS = "This repository has no commits yet, so there is no history to learn from."
_SHALLOW = (
    "This clone is shallow, so only part of its history was read. "
    "Run `git fetch --unshallow`, and then `learn` again."
)


class Options(NamedTuple):
    since: dt.date | None = None
    max_commits: int = DEFAULT_COMMITS
    date_order: DateOrder | None = None


@dataclass
class Report:
    applied: bool
    items: list[tuple[str, Item]] = field(default_factory=list)  # Each with its lesson's kind.
    notices: list[str] = field(default_factory=list)
    commits_read: int = 0
    redacted: list[str] = field(default_factory=list)


_Change = Callable[[Batch], tuple[str, Item] | None]


def learn(
    workspace: Workspace, options: Options, *, apply: bool, progress: Progress | None = None
) -> Report:
    return _Run(workspace, apply, progress).learn(workspace.config.workspace, options)


def catch_up(workspace: Workspace, bookmark: Bookmark) -> Report:
    """Learn the commits that are new since the bookmark, and follow the files."""
    since = dt.date.fromisoformat(bookmark.since) if bookmark.since else None
    most = bookmark.max_commits and max(bookmark.max_commits, DEFAULT_COMMITS)
    options = Options(since, most, bookmark.date_order)
    run = _Run(workspace, True, None, unattended=True)
    return run.learn(Path(bookmark.checkout), options, bookmark.tips)


def forget(workspace: Workspace, *, apply: bool, progress: Progress | None = None) -> Report:
    """Delete what was learned and nobody has touched, and stop keeping up."""
    if apply:
        with workspace.store.write_lock.held():
            bookmarks.path(workspace.config).unlink(missing_ok=True)
    run = _Run(workspace, apply, progress)
    run.write([partial(_remove, m.id, is_untouched) for m in run.learned if is_untouched(m)])
    return run.report


class _Run:
    def __init__(
        self, workspace: Workspace, apply: bool, progress: Progress | None, unattended: bool = False
    ) -> None:
        self.workspace, self.project = workspace, workspace.config.project
        self.actor = Actor(name=LEARN, door=LEARN)
        self.redactor = workspace.redactor()
        self.progress = progress or (lambda done, total: None)
        self.unattended = unattended
        self.report = Report(apply, redacted=self.redactor.kinds)
        self.stored: Records = workspace.snapshot()
        ours = (m for m in self.stored.records() if m.exists and m.head.project == self.project)
        self.learned = [memory for memory in ours if origin_of(memory)[0]]

    def learn(self, root: Path, options: Options, known: Sequence[str] = ()) -> Report:
        paths = documents.find(root, self.workspace.config.memory_path)
        tips = commits.default_tips(root) if git.find_root(root) else []
        if not tips or commits.is_shallow(root):
            why = _SHALLOW if tips else _NO_COMMITS if git.find_root(root) else _NO_GIT
            self.report.notices.append(why)
        # Looking at a stranger's pull request must not plant its rules, nor remove the team's.
        held = (place for memory in self.learned for place in origin_of(memory)[1])
        is_aside = self.unattended and commits.differs_from(root, tips, {*paths, *held})
        changes = [] if is_aside else self._from_files(root, paths, options.date_order)
        if tips != known:
            changes += self._from_history(root, tips, known, options)
        # A server embeds after each commit, and that would take the processor from the next one.
        embedding = self.workspace.store.embedding_lock
        postponed = embedding.acquire(blocking=False)
        try:
            self.write(changes)
        finally:
            if postponed:
                embedding.release()
        if self.report.applied:
            since = str(options.since or "")
            mark = Bookmark(str(root), tips, paths, since, options.max_commits, options.date_order)
            with self.workspace.store.write_lock.held():
                if not self._is_called_off() and mark != bookmarks.load(self.workspace.config):
                    bookmarks.store(self.workspace.config, mark)
            vectors.fill_vectors_soon(self.workspace)
        return self.report

    def _from_files(self, root: Path, paths: list[str], order: DateOrder | None) -> list[_Change]:
        read = documents.read(root, paths, self.project, self.redactor, order)
        self.report.notices += read.notices
        failed = {left.source for left in read.failed}
        errors = (Item(action=ERROR, source=f.source, reason=f.reason) for f in read.failed)
        self.report.items += (("", item) for item in errors)
        lessons = matching.with_own_ids(self.stored, read.found)
        held = {lesson.id: self.stored.follow(lesson.id) for lesson in lessons}
        found = {memory.id for memory in held.values() if memory}
        lost = [
            memory
            for memory in self.learned
            if memory.id not in found
            and origin_of(memory)[0] in (RULE, RECORD)
            and failed.isdisjoint(origin_of(memory)[1])  # An unreadable file is not a removed one.
        ]
        was = matching.earlier(root, [new for new in lessons if not held[new.id]], lost)
        return [
            *(partial(self._stage, lesson, was.get(lesson.id, "")) for lesson in lessons),
            *(partial(_remove, m.id, _follows_file) for m in lost if m.id not in was.values()),
        ]

    def _from_history(
        self, root: Path, tips: list[str], known: Sequence[str], options: Options
    ) -> list[_Change]:
        held = {origin_of(m)[1][0]: m for m in self.learned if origin_of(m)[0] == COMMIT}
        titles = {name: memory.head.title.removeprefix(REVERTED) for name, memory in held.items()}
        ids = commits.listed(root, tips, known, options.max_commits, options.since)
        self.report.commits_read = len(ids)
        lessons = History(root, self.project, self.redactor).lessons(ids, titles, self.progress)
        # Commits that were amended or dropped since the last run are no longer history.
        last = bookmarks.load(self.workspace.config)
        dropped = commits.listed(root, last.tips, tips, DEFAULT_COMMITS) if last and tips else []
        kept = {lesson.id for lesson in lessons}
        gone = (held[name].id for name in dropped if name in held and held[name].id not in kept)
        return [
            *(partial(self._stage, lesson, "") for lesson in lessons),
            *(partial(_remove, memory_id, is_untouched) for memory_id in gone),
        ]

    def _stage(self, lesson: Lesson, was: str, batch: Batch) -> tuple[str, Item]:
        step = staging.stage(batch, self.project, lesson, was)
        item = _item(step, lesson.places[0])
        return lesson.kind, replace(item, notices=lesson.notices if step.action != SKIP else ())

    def write(self, changes: Sequence[_Change]) -> None:
        workspace, report, written = self.workspace, self.report, False
        for start in range(0, len(changes), _PER_COMMIT):
            some = changes[start : start + _PER_COMMIT]
            with (
                transaction(workspace, self.actor, redactor=self.redactor)
                if report.applied
                else nullcontext(Batch(workspace, self.actor, self.stored, self.redactor))
            ) as batch:
                if self._is_called_off():
                    return
                report.items += filter(None, (change(batch) for change in some))
            written = written or bool(batch.rows)
            report.notices += (text for text in batch.notices if text not in report.notices)
            self.progress(start + len(some), len(changes))
        if report.applied and written and not self.unattended:
            count = sum(item.action not in (SKIP, ERROR) for _, item in report.items)
            actor, detail = workspace.local_actor(), f"{count} memories, by learn"
            audit.record(workspace.database, actor, "import", project=self.project, detail=detail)

    def _is_called_off(self) -> bool:
        """A server stops when it closes, or when `learn --forget` has run meanwhile."""
        return self.unattended and (
            self.workspace.store.background.closing
            or not bookmarks.path(self.workspace.config).exists()
        )


def _follows_file(memory: Memory) -> bool:
    return not (is_edited(memory) or memory.conflicting)


def _remove(memory_id: str, may: Callable[[Memory], bool], batch: Batch) -> tuple[str, Item] | None:
    memory = batch.catalog.get(memory_id)  # Somebody may have changed it since it was chosen.
    if not (memory and memory.exists and may(memory)):
        return None
    kind, places = origin_of(memory)
    return kind, _item(staging.remove(batch, memory), places[0])


def _item(step: Step, source: str) -> Item:
    item = Item(action=step.action, source=source, reason=step.reason)
    if step.memory is None or step.reason == UNCHANGED:
        return item
    head = step.memory.head
    return replace(
        item,
        file_name=head.file_name,
        title=head.title,
        type=head.type,
        project=head.project,
        status=head.status,
        date=head.date.isoformat(),
    )
