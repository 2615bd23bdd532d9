"""Runs the checks in order, and mends what each one finds when asked to."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from aimemory_site.doctor import installation, repository, resident, search, storage
from aimemory_site.doctor.findings import PROBLEM, SKIPPED, Finding
from memories.errors import AIMemoryError
from memories.runtime.workspace import Workspace
from memories.types import Progress

Opener = Callable[[], Workspace]
"""Raises if the settings are bad, which is a finding like any other."""


@dataclass(frozen=True)
class Check:
    name: str
    run: Callable[..., list[Finding]]
    needs: tuple[str, ...] = ()  # Earlier checks, without which this one can say nothing.


CHECKS = (
    Check("python", installation.check_python),
    Check("dependencies", installation.check_dependencies),
    Check("resident", resident.check_resident),
    Check("settings", installation.check_settings),
    Check("folder", storage.check_folder, ("settings",)),
    Check("store", storage.check_store, ("settings", "dependencies")),
    Check("database", storage.check_database, ("folder", "dependencies")),
    Check("mirror", storage.check_mirror, ("store", "database")),
    Check("model", search.check_model, ("settings", "dependencies")),
    Check("text_index", search.check_text_index, ("store",)),
    Check("vectors", search.check_vectors, ("store", "model")),
    Check("git", repository.check_git, ("settings",)),
    Check("project", storage.check_project, ("store",)),
    Check("other_stores", storage.check_other_stores, ("store",)),
    Check("editors", repository.check_editors, ("settings",)),
    Check("sync", repository.check_sync, ("settings",)),
    Check("sharing", repository.check_sharing, ("store", "git", "sync")),
)


@dataclass
class Examination:
    findings: dict[str, list[Finding]] = field(default_factory=dict)
    repairs: list[str] = field(default_factory=list)

    @property
    def problems(self) -> int:
        return sum(f.status == PROBLEM for found in self.findings.values() for f in found)

    def passed(self, name: str) -> bool:
        return all(finding.status not in (PROBLEM, SKIPPED) for finding in self.findings[name])


def examine(workspace: Opener, progress: Progress, *, repair: bool) -> Examination:
    result = Examination()
    for done, check in enumerate(CHECKS):
        progress(done, len(CHECKS))
        if failed := [name for name in check.needs if not result.passed(name)]:
            findings = [Finding(SKIPPED, f"It needs the {failed[0]} check to pass.")]
        else:
            findings = _run(workspace, check)
        if repair and any(finding.mend for finding in findings):
            findings = _mend(workspace, check, findings, result.repairs, progress)
        result.findings[check.name] = findings
    return result


def _run(workspace: Opener, check: Check) -> list[Finding]:
    try:
        return check.run(workspace()) if check.needs or check.name == "settings" else check.run()
    except AIMemoryError as error:
        return [
            Finding(PROBLEM, error.problem, error.advice or "Correct that, and run this again.")
        ]


def _mend(
    workspace: Opener, check: Check, findings: list[Finding], repairs: list[str], progress: Progress
) -> list[Finding]:
    for finding in findings:
        try:
            repairs += finding.mend(progress) if finding.mend else []
        except AIMemoryError as error:
            return [replace(finding, fix=f"The repair failed. {error}")]
    return _run(workspace, check)
