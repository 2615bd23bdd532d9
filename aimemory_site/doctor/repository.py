"""Checks of the repository, and of the files that it commits."""

from aimemory_site.doctor import hooks
from aimemory_site.doctor.findings import NOTE, OK, PROBLEM, Finding
from mcp_bridge.editors.registration import registrations
from memories import git
from memories.runtime.workspace import Workspace
from sync.files import inspection
from sync.operations import following
from sync.reports import sharing


def check_git(workspace: Workspace) -> list[Finding]:
    root = workspace.config.workspace
    if not git.find_root(root):
        return [Finding(NOTE, "This is not a git checkout, so no memory is marked stale.")]
    try:
        git.verify(root)
    except git.GitError as error:
        fix = "Make `git status` work in this folder. Until then, anchors cannot be checked."
        return [Finding(PROBLEM, str(error), fix)]
    return [Finding(OK, "Git can read this checkout.")]


def check_editors(workspace: Workspace) -> list[Finding]:
    findings = [
        Finding(PROBLEM, f"{entry.path}: {entry.problem}", entry.fix)
        if entry.problem
        else Finding(OK, f"Registered in {entry.path}.")
        for entry in registrations(workspace.config.workspace)
    ]
    # No problem in itself: it may be in the user's own settings, or this may be a team server.
    absent = Finding(NOTE, "No editor is set up in this repository.", "Run `aimemory init`.")
    return (findings or [absent]) + hooks.findings(workspace.config)


def check_sync(workspace: Workspace) -> list[Finding]:
    health = inspection.check_files(workspace.config)
    findings = [Finding(PROBLEM, f"{d.file} {d.fault}.", d.advice) for d in health.damaged]
    return findings or [Finding(OK, f"Sync files, all whole: {health.files}.")]


def check_sharing(workspace: Workspace) -> list[Finding]:
    if not sharing.applies(workspace, workspace.local_actor()):
        return [Finding(OK, "This store is not shared through git.")]
    if failure := following.catch_up(workspace).failure:
        return [Finding(PROBLEM, "The default branch could not be followed.", failure)]
    found = sharing.status(workspace)
    if found.failure:
        return [Finding(NOTE, "What waits to be shared could not be counted.", found.failure)]
    waits = bool(found.outgoing or found.incoming) and not found.auto
    fix = "Run `aimemory sync --apply`, and commit." if waits else ""
    findings = [Finding(NOTE if waits else OK, f"Sharing is {found.summary}.", fix)]
    for obstacle in found.obstacles:
        problem, _, fix = obstacle.rpartition(": ")
        # Ignoring the exports is one way to work alone, unless sharing is asked for.
        status = PROBLEM if found.auto or workspace.config.memory_path.exists() else NOTE
        findings.append(Finding(status, f"{problem}.", fix[:1].upper() + fix[1:]))
    return findings
