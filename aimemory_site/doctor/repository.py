"""Checks of the repository, and of the files that it commits."""

from aimemory_site.doctor.findings import Finding, Findings, note, ok, problem
from memories import git
from memories.runtime.workspace import Workspace
from memories.serving import request
from memories.sharing import inspection as memory_files
from sync.files import git_hook, inspection
from sync.reports import sharing


def check_git(workspace: Workspace) -> Findings:
    root = workspace.config.workspace
    try:
        git.verify(root)
    except git.GitError as error:
        fix = "Make `git status` work in this folder. Until then, anchors cannot be checked."
        yield problem(str(error), fix)
    else:
        outside = note("This is not a git checkout, so no memory is marked stale.")
        yield ok("Git can read this checkout.") if git.find_root(root) else outside


def check_sync(workspace: Workspace) -> Findings:
    health = inspection.check_files(workspace.config)
    damaged = [problem(f"{d.file} {d.fault}.", d.advice) for d in health.damaged]
    yield from damaged or [ok(f"Sync files, all whole: {health.files}.")]


def check_sharing(workspace: Workspace) -> Findings:
    if not sharing.applies(workspace, workspace.local_actor()):
        yield ok("This store is not shared through git.")
        return
    for notice in request.refresh(workspace):
        if notice.code in ("not_stored", "without_file"):
            yield problem(notice.problem, notice.values.get("cause", notice.advice))
    yield from _of_files(workspace)
    found = sharing.status(workspace)
    if found.failure:
        yield note("What waits to be shared could not be counted.", found.failure)
        return
    summary = f"Sharing is {found.summary}."
    if found.incoming or (found.outgoing and not found.auto):
        yield note(summary, "Run `aimemory sync --apply`, and commit.")
    else:
        yield note(summary, "Commit them.") if found.outgoing else ok(summary)
    # Ignoring the exports is one way to work alone, unless sharing is asked for.
    is_asked_for = workspace.config.auto_sync or workspace.config.memory_path.exists()
    yield from (_split("problem" if is_asked_for else "note", text) for text in found.obstacles)
    if found.erased:
        yield _split("problem", sharing.erase_advice(found.erased))


def _of_files(workspace: Workspace) -> Findings:
    found = memory_files.inspect(workspace.served)
    for faults, what in ((found.bad, "is left out"), (found.bad_patterns, "has a bad pattern")):
        yield from (problem(f"{p.path}:{p.line} {what}.", p.message) for p in faults)
    yield from (note(f"{p.path} has a slip.", p.message) for p in found.slips)
    if doubt := workspace.served.doubt:
        yield _split("problem", doubt)
    if git_hook.remove(workspace.config.workspace, apply=False):
        yield note("Our old git hook is installed.", "Run `aimemory init`.")


def _split(status: str, text: str) -> Finding:
    message, _, fix = text.rpartition(": ")
    return Finding(status, f"{message}.", fix[:1].upper() + fix[1:])
