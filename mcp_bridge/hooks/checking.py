"""Runs checks at a hook's moments, on what this conversation has done and on nothing else."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from mcp_bridge.answers import checks as answers
from mcp_bridge.answers.quoting import joined
from mcp_bridge.hooks.conversations import Conversation, Count
from memories.checks import changes, engine
from memories.checks.changes import Change
from memories.checks.check import Check
from memories.checks.engine import Finding, Verdict
from memories.config import Config
from memories.git import GitError
from memories.sharing import default_branch

_SECONDS = 2.0
_MOST_BYTES = 2_000_000
_TOLD, _SENT_BACK = "told", "sent back"


class Checking:
    """Each method returns what to say. `count` is told which memories were broken or mended."""

    def __init__(
        self, config: Config, checks: Sequence[Check], state: Conversation, count: Count
    ) -> None:
        self.config, self.state, self.count = config, state, count
        self.root = config.workspace.resolve()
        self.on_files = [check for check in checks if check.forbid or check.requires_change]
        self.quoted: set[str] = set()  # The ids of the rules that an edit was told of.
        self.notice = ""  # For the user: a check that could not run sends nobody back.
        self._on_command = cache(partial(engine.on_command, checks, seconds=_SECONDS))

    def note_what_is_there(self, besides: Iterable[str] = ()) -> None:
        """Uncommitted work that is there now is the user's, and is left alone."""
        with suppress(GitError, OSError):  # The next edit says so, if a check needs git.
            commit, edited = changes.head(self.root), self._inside(besides)
            changed = changes.since(self.root, commit, _MOST_BYTES)
            known = (path for path in changed if not (path in edited or changed[path].too_large))
            marks = (mark for path in known for mark in _marks(path, changed[path]).values())
            self.state.lines_before = " ".join(marks)
            if commit != self.state.commit:  # What was committed has not been mended.
                self.state.commit, self.state.findings = commit, {}

    def refusal(self, command: str) -> str:
        found = [f for f in self._on_command(command).findings if f.check.approved]
        return self._told(answers.REFUSED, found, found)

    def warning(self, command: str) -> str:
        verdict = self._on_command(command)
        new = [f for f in verdict.findings if self._is_news(f"command {f.check.memory_id}")]
        return joined(self._told(answers.WARNED, new, new), self._not_checked(verdict))

    def after_edit(self, files: Sequence[str]) -> str:
        """With no `files`, all that have changed are looked at."""

        def untold(found: dict[str, Finding]) -> dict[str, Finding]:
            here = {key: f for key, f in found.items() if not paths or f.path in paths}
            return {key: finding for key, finding in here.items() if key not in told}

        paths, told = self._inside(files), self.state.findings
        if not self.on_files or (files and not paths):
            return ""
        verdict, found = self._judge(self.on_files, paths)
        if paths and (suspects := dict.fromkeys(f.check for f in untold(found).values())):
            # The other files tell whether a line was only moved, or a required change was made.
            wider, found = self._judge(list(suspects))
            verdict.unchecked |= wider.unchecked
        new = untold(found)
        told |= dict.fromkeys(new, _TOLD)
        self.quoted |= {finding.check.memory_id for finding in new.values()}
        text = self._told(answers.AFTER_EDIT, new.values(), new.values())
        return joined(text, self._not_checked(verdict))

    def at_stop(self, *, may_send_back: bool) -> str:
        if not (self.on_files and self.state.commit):
            return ""
        (verdict, found), told = self._judge(self.on_files), self.state.findings
        # A line that was reworded and still matches is not mended.
        still = {key.rpartition(" ")[0] for key in found}
        unknown = {check.memory_id for check in verdict.unchecked}
        checked = (key for key in told if key.split()[0] not in unknown)
        gone = [key for key in checked if key.rpartition(" ")[0] not in still]
        self.count("mended", [key.split()[0] for key in gone], "")
        for key in gone:
            del told[key]
        due = {k: f for k, f in found.items() if f.check.approved and told.get(k) != _SENT_BACK}
        due = due if may_send_back else {}
        new = [finding for key, finding in due.items() if key not in told]
        told |= dict.fromkeys(due, _SENT_BACK)
        self.notice = "" if due else self._not_checked(verdict)
        return self._told(answers.SENT_BACK, due.values(), new)

    def _judge(
        self, checks: Sequence[Check], paths: Sequence[str] = ()
    ) -> tuple[Verdict, dict[str, Finding]]:
        """The verdict, and by their keys those of its findings that this conversation made."""
        try:
            base = self.state.commit or changes.head(self.root)
            if self.state.commit and not paths:
                base = changes.before_own_commits(self.root, base)
            changed = changes.since(self.root, base, _MOST_BYTES, paths)
        except (GitError, OSError) as error:
            return Verdict(unchecked=dict.fromkeys(checks, str(error))), {}
        verdict = engine.on_changes(checks, changed, self.config.memory_prefix, _SECONDS)
        return verdict, dict(self._own(self._unmet(verdict.findings), changed))

    def _unmet(self, findings: list[Finding]) -> list[Finding]:
        """As in CI, a required change may be in an earlier commit of the branch."""
        wanted = {finding.check.requires_change for finding in findings if not finding.line}
        earlier: list[str] = []
        with suppress(GitError, OSError):
            if wanted and (tips := default_branch.find(self.root).tips):
                earlier = changes.committed_since(self.root, tips)
        met = {globs for globs in wanted if any(engine.is_under(globs, p) for p in earlier)}
        return [f for f in findings if f.line or f.check.requires_change not in met]

    def _own(
        self, findings: Sequence[Finding], changed: dict[str, Change]
    ) -> Iterator[tuple[str, Finding]]:
        before = set(self.state.lines_before.split()) if findings else set()
        marks = {path: _marks(path, changed[path]) for path in {f.path for f in findings}}
        for finding in findings:
            of_file = marks[finding.path]
            key = f"{finding.check.memory_id} {of_file[0]} {of_file[finding.line]}"
            made_of = [of_file[finding.line]] if finding.line else of_file.values()
            if key in self.state.findings or not before.issuperset(made_of):
                yield key, finding

    def _told(self, opening: str, findings: Collection[Finding], new: Iterable[Finding]) -> str:
        text = answers.broken(opening, list(findings))
        self.count("broken", [finding.check.memory_id for finding in new], text)
        return text

    def _not_checked(self, verdict: Verdict) -> str:
        reasons = verdict.unchecked.items()
        return answers.not_checked({c: why for c, why in reasons if self._is_news(c.memory_id)})

    def _is_news(self, subject: str) -> bool:
        is_news = subject not in self.state.warned
        if is_news:
            self.state.warned.append(subject)
        return is_news

    def _inside(self, files: Iterable[str]) -> list[str]:
        paths = (Path(file).resolve() for file in files)
        return [p.relative_to(self.root).as_posix() for p in paths if self.root in p.parents]


def _marks(path: str, change: Change) -> dict[int, str]:
    """A digest of each added line by its number, and under 0 of the file. Numbers may shift."""
    marks, seen = {}, Counter[str]()
    for number, line in ((0, "\n"), *change.added):
        seen[line] += 1
        marks[number] = hashlib.sha256(f"{path} {seen[line]} {line}".encode()).hexdigest()[:10]
    return marks
