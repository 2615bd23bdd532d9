"""One run of `learn`. A plan stages the same changes, and commits none."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

from memories import git
from memories.files import stamp_of
from memories.import_export.importer import ERROR, Item
from memories.import_export.staging import DELETE, SKIP, UNCHANGED, Step
from memories.index.catalog import Records
from memories.learning import bookmarks, commits, documents, matching, merged, staging
from memories.learning.bookmarks import DEFAULT_COMMITS, Bookmark, Options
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
from memories.runtime import vectors
from memories.runtime.workspace import Workspace
from memories.sharing import passages
from memories.sharing.passages import Passage, Passages
from memories.sql import audit
from memories.types import APPROVED, LEARN, PROPOSED, Actor, Memory, Progress
from memories.write.batch import Batch
from memories.write.transaction import transaction

_PER_COMMIT = 1000  # Editors' saves get their turn between commits.
_NO_GIT = "This is not a git repository, so there is no history to learn from."
_NO_COMMITS = "This repository has no commits yet, so there is no history to learn from."
_NO_DEFAULT = "Git does not say which branch is the default, so this one's history was read."
_SHALLOW = (
    "This clone is shallow, so only part of its history was read. "
    "Run `git fetch --unshallow`, and then `learn` again."
)


@dataclass
class Report:
    applied: bool
    items: list[tuple[str, Item]] = field(default_factory=list)  # Each with its lesson's kind.
    notices: list[str] = field(default_factory=list)
    commits_read: int = 0
    redacted: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)  # The files that are learned from.


_Change = Callable[[Batch], tuple[str, Item] | None]


def learn(
    workspace: Workspace, options: Options, *, apply: bool, progress: Progress | None = None
) -> Report:
    run, root = _Run(workspace, apply, progress), workspace.config.workspace
    in_git = git.find_root(root) is not None
    tips = run.tips or (commits.head(root) if in_git else [])
    if not tips:
        run.report.notices.append(_NO_COMMITS if in_git else _NO_GIT)
    elif commits.is_shallow(root):
        run.report.notices.append(_SHALLOW)
    elif not run.tips:
        run.report.notices.append(_NO_DEFAULT)
    run.files(options, always=True)
    run.history(tips, [], options)
    if apply and run.has_written:
        count = sum(item.action not in (SKIP, ERROR) for _, item in run.report.items)
        actor, detail = workspace.local_actor(), f"{count} memories, by learn"
        audit.record(workspace.database, actor, "import", project=run.project, detail=detail)
    return run.report


def follow_files(workspace: Workspace) -> Report:
    run = _Run(workspace, True, None, unattended=True)
    run.files(bookmarks.options(workspace.config), always=False)
    return run.report


def follow_history(workspace: Workspace) -> None:
    """Learn the default branch's commits that are new since the bookmark."""
    last, options = bookmarks.load(workspace.config), bookmarks.options(workspace.config)
    run = _Run(workspace, True, None, unattended=True)
    if run.tips and not (last and last.tips == run.tips):
        known = last.tips if last and last.options == options else []
        run.history(run.tips, known, options)


def forget(workspace: Workspace, *, apply: bool, progress: Progress | None = None) -> Report:
    """Delete what was learned and nobody has touched, and stop keeping up."""
    if apply:
        with workspace.store.write_lock.held():
            bookmarks.path(workspace.config).unlink(missing_ok=True)
    run = _Run(workspace, apply, progress)
    ours = (m for m in run.stored.records() if m.head.project == run.project and origin_of(m)[0])
    run.write([partial(_remove, m.id, is_untouched) for m in ours if is_untouched(m)])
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
        self.has_written = False
        self.tips = list(workspace.served.default_branch.now().tips)
        # Without git, nothing tells one checkout from another, and the store alone decides.
        self.by_checkout = bool(workspace.config.memory_prefix)

    @cached_property
    def stored(self) -> Records:
        return self.workspace.snapshot()

    @cached_property
    def learned(self) -> list[Memory]:
        ours = (m for m in self.stored.records() if m.exists and m.head.project == self.project)
        return [memory for memory in ours if origin_of(memory)[0]]

    def files(self, options: Options, *, always: bool) -> None:
        """Unless `always`, they are read only if one of them, or the default branch, has moved."""
        config, last = self.workspace.config, passages.load(self.workspace.config)
        paths = self.report.paths = documents.find(config.workspace, config.memory_path)
        stamps = {path: str(stamp_of([config.workspace / path])) for path in paths}
        with self.workspace.store.catalog() as stored:
            is_whole = all(stored.version(i, held.version) for i, held in last.by_id.items())
        is_same = not always and is_whole and stamps == last.stamps
        if is_same and (self.tips == last.tips or not self._differ_between(last.tips, paths)):
            if paths:
                passages.store(config, replace(last, tips=self.tips))
            return
        read = documents.read(
            config.workspace, paths, self.project, self.redactor, options.date_order
        )
        self.report.notices += read.notices
        errors = (Item(action=ERROR, source=f.source, reason=f.reason) for f in read.failed)
        self.report.items += (("", item) for item in errors)
        lessons = matching.with_own_ids(self.stored, read.found)
        # An unreadable file is not a removed one.
        failed = {left.source for left in read.failed}
        kept = {m.id for m in self.learned if not failed.isdisjoint(origin_of(m)[1])}
        self.write(self._changes_of_files(lessons, kept))
        if self.report.applied and not self._is_called_off():
            found = {i: held for i, held in last.by_id.items() if i in kept}
            found |= self._passages(lessons, paths, options) if self.by_checkout else {}
            passages.store(config, Passages(found, stamps, self.tips))
            vectors.fill_vectors_soon(self.workspace)

    def _differ_between(self, tips: list[str], paths: list[str]) -> bool:
        """Whether the default branch has changed one of the files since it was at these commits."""
        root = self.workspace.config.workspace

        def texts(commits: list[str]) -> set[tuple[str, bytes]]:
            names = (f"{commit}:{path}" for commit in commits for path in paths)
            held = git.read_objects(root, names, follow_links=True)
            return {(name.partition(":")[2], data) for name, data in held.items()}

        return texts(tips) != texts(self.tips)

    def _changes_of_files(self, lessons: list[Lesson], kept: set[str]) -> list[_Change]:
        held = {lesson.id: self.stored.follow(lesson.id) for lesson in lessons}
        found = {memory.id for memory in held.values() if memory} | kept
        lost = [m for m in self.learned if m.id not in found and origin_of(m)[0] in (RULE, RECORD)]
        new = [lesson for lesson in lessons if not held[lesson.id]]
        was = matching.earlier(self.workspace.config.workspace, new, lost)
        return [
            *(partial(self._stage, lesson, was.get(lesson.id, "")) for lesson in lessons),
            *(partial(_lose, m.id) for m in lost if m.id not in was.values()),
        ]

    def _passages(
        self, lessons: list[Lesson], paths: list[str], options: Options
    ) -> dict[str, Passage]:
        def read(root: Path, found: list[str]) -> list[Lesson]:
            redactor = self.workspace.redactor()
            return documents.read(root, found, self.project, redactor, options.date_order).found

        on_default = merged.among(self.workspace.config, self.tips, paths, lessons, read)
        found = {}
        with self.workspace.store.catalog() as stored:
            for lesson, is_merged in zip(lessons, on_default, strict=True):
                memory = stored.follow(lesson.id)
                if memory and memory.derived and stored.version(memory.id, lesson.version):
                    found[memory.id] = Passage(
                        lesson.version, _status(lesson, is_merged), is_merged
                    )
        return found

    def history(self, tips: list[str], known: Sequence[str], options: Options) -> None:
        config = self.workspace.config
        # What is new since the bookmark is all read, however few the first run was limited to.
        most = options.max_commits and max(options.max_commits, DEFAULT_COMMITS)
        limits = options._replace(max_commits=most) if known else options
        changes = self._from_history(config.workspace, tips, known, limits) if tips else []
        # A server embeds after each commit, and that would take the processor from the next one.
        embedding = self.workspace.store.embedding_lock
        postponed = embedding.acquire(blocking=False)
        try:
            self.write(changes)
        finally:
            if postponed:
                embedding.release()
        if self.report.applied:
            with self.workspace.store.write_lock.held():
                if not self._is_called_off():
                    bookmarks.store(config, Bookmark(tips, options))
            vectors.fill_vectors_soon(self.workspace)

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
        workspace, report = self.workspace, self.report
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
            self.has_written |= bool(batch.rows)
            report.notices += (text for text in batch.notices if text not in report.notices)
            self.progress(start + len(some), len(changes))

    def _is_called_off(self) -> bool:
        """A server stops when it closes, or when `learn --forget` has run meanwhile."""
        return self.unattended and (
            self.workspace.store.background.closing
            or not bookmarks.is_learning(self.workspace.config)
        )


def _status(lesson: Lesson, is_merged: bool) -> str:
    """A rule's review was the pull request that merged it. A record states its own status."""
    if is_merged:
        return APPROVED if lesson.kind == RULE else lesson.status
    return PROPOSED if lesson.status == APPROVED else lesson.status


def _lose(memory_id: str, batch: Batch) -> tuple[str, Item] | None:
    """Its passage is not in this checkout. Another may have it, so the store is left as it is."""
    memory = batch.catalog.get(memory_id)
    if memory and memory.is_passage:
        kind, places = origin_of(memory)
        return kind, _item(Step(DELETE, memory), places[0])
    return _remove(memory_id, lambda m: not (is_edited(m) or m.conflicting or m.file), batch)


def _remove(memory_id: str, may: Callable[[Memory], bool], batch: Batch) -> tuple[str, Item] | None:
    memory = batch.catalog.get(memory_id)  # Somebody may have changed it since it was chosen.
    if memory is None or memory.head.deleted or memory.merged_into or not may(memory):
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
