"""Runs the checks in order, and mends what each one finds when asked to."""

from collections.abc import Callable
from typing import NamedTuple

from aimemory_site.doctor import setup, storage
from aimemory_site.doctor.findings import Finding, Findings, problem, skipped
from memories.errors import AIMemoryError
from memories.runtime.workspace import Workspace
from memories.types import Progress


class Check(NamedTuple):
    name: str
    run: Callable[..., Findings]
    needs: tuple[str, ...] = ()  # Earlier checks, without which this one can say nothing.


CHECKS = (
    Check("python", setup.check_python),
    Check("dependencies", setup.check_dependencies),
    Check("resident", setup.check_resident),
    Check("settings", setup.check_settings),
    Check("folder", storage.check_folder, ("settings",)),
    Check("store", storage.check_store, ("settings", "dependencies")),
    Check("database", storage.check_database, ("folder", "dependencies")),
    Check("mirror", storage.check_mirror, ("store", "database")),
    Check("model", storage.check_model, ("settings", "dependencies")),
    Check("text_index", storage.check_text_index, ("store",)),
    Check("vectors", storage.check_vectors, ("store", "model")),
    Check("git", setup.check_git, ("settings",)),
    Check("project", storage.check_project, ("store",)),
    Check("other_stores", storage.check_other_stores, ("store",)),
    Check("editors", setup.check_editors, ("settings",)),
    Check("sync", setup.check_sync, ("settings",)),
    Check("sharing", setup.check_sharing, ("store", "git", "sync")),
)


def examine(
    workspace: Callable[[], Workspace], progress: Progress, *, repair: bool
) -> tuple[dict[str, list[Finding]], list[str]]:
    """Each check's findings, and what was repaired. Bad settings are a finding like any other."""

    def run(check: Check) -> list[Finding]:
        takes_workspace = check.needs or check.name == "settings"
        try:
            return list(check.run(workspace()) if takes_workspace else check.run())
        except AIMemoryError as error:
            return [problem(error.problem, error.advice or "Correct that, and run this again.")]

    def mend(check: Check) -> list[Finding]:
        for finding in found[check.name]:
            try:
                repairs.extend(finding.mend(progress) if finding.mend else [])
            except AIMemoryError as error:
                return [finding._replace(fix=f"The repair failed. {error}")]
        return run(check)

    found: dict[str, list[Finding]] = {}
    repairs: list[str] = []
    passed: set[str] = set()
    for done, check in enumerate(CHECKS):
        progress(done, len(CHECKS))
        if failed := [name for name in check.needs if name not in passed]:
            found[check.name] = [skipped(f"It needs the {failed[0]} check to pass.")]
        else:
            found[check.name] = run(check)
        if repair and any(finding.mend for finding in found[check.name]):
            found[check.name] = mend(check)
        if all(finding.status in ("ok", "note") for finding in found[check.name]):
            passed.add(check.name)
    return found, repairs
