"""Runs the checks in order, and mends what each one finds when asked to."""

from collections.abc import Callable

from aimemory_site.doctor import setup, storage
from aimemory_site.doctor.findings import Finding, Findings, problem, skipped
from memories.errors import AIMemoryError
from memories.runtime.workspace import Workspace
from memories.types import Progress

# Each check, and the earlier ones without which it can say nothing.
CHECKS: dict[str, tuple[Callable[..., Findings], list[str]]] = {
    "python": (setup.check_python, []),
    "dependencies": (setup.check_dependencies, []),
    "resident": (setup.check_resident, []),
    "settings": (setup.check_settings, []),
    "folder": (storage.check_folder, ["settings"]),
    "store": (storage.check_store, ["settings", "dependencies"]),
    "database": (storage.check_database, ["folder", "dependencies"]),
    "mirror": (storage.check_mirror, ["store", "database"]),
    "model": (storage.check_model, ["settings", "dependencies"]),
    "text_index": (storage.check_text_index, ["store"]),
    "vectors": (storage.check_vectors, ["store", "model"]),
    "git": (setup.check_git, ["settings"]),
    "project": (storage.check_project, ["store"]),
    "other_stores": (storage.check_other_stores, ["store"]),
    "editors": (setup.check_editors, ["settings"]),
    "sync": (setup.check_sync, ["settings"]),
    "sharing": (setup.check_sharing, ["store", "git", "sync"]),
}


def examine(
    workspace: Callable[[], Workspace], progress: Progress, *, repair: bool
) -> tuple[dict[str, list[Finding]], list[str]]:
    """Each check's findings, and what was repaired. Bad settings are a finding like any other."""

    def run(name: str) -> list[Finding]:
        check, needs = CHECKS[name]
        try:
            return list(check(workspace()) if needs or name == "settings" else check())
        except AIMemoryError as error:
            return [problem(error.problem, error.advice or "Correct that, and run this again.")]

    def mend(name: str) -> list[Finding]:
        for finding in found[name]:
            try:
                repairs.extend(finding.mend(progress) if finding.mend else [])
            except AIMemoryError as error:
                return [finding._replace(fix=f"The repair failed. {error}")]
        return run(name)

    found: dict[str, list[Finding]] = {}
    repairs: list[str] = []
    passed: set[str] = set()
    for done, (name, (_, needs)) in enumerate(CHECKS.items()):
        progress(done, len(CHECKS))
        if failed := [earlier for earlier in needs if earlier not in passed]:
            found[name] = [skipped(f"It needs the {failed[0]} check to pass.")]
        else:
            found[name] = run(name)
        if repair and any(finding.mend for finding in found[name]):
            found[name] = mend(name)
        if all(finding.status in ("ok", "note") for finding in found[name]):
            passed.add(name)
    return found, repairs
