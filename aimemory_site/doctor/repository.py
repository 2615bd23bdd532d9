"""Checks of the repository, and of the files that it commits."""

from aimemory_site.doctor import hooks
from aimemory_site.doctor.findings import NOTE, OK, PROBLEM, Finding
from mcp_bridge.editors.registration import registrations
from memories import git
from memories.runtime.workspace import Workspace
from memories.serving import request
from memories.sharing import inspection as memory_files
from sync.files import git_hook, inspection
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
    findings = [
        Finding(PROBLEM, notice.problem, notice.values.get("cause", notice.advice))
        for notice in request.refresh(workspace)
        if notice.code in ("not_stored", "without_file")
    ]
    findings += _of_files(workspace)
    found = sharing.status(workspace)
    if found.failure:
        uncounted = "What waits to be shared could not be counted."
        return [*findings, Finding(NOTE, uncounted, found.failure)]
    if found.incoming or (found.outgoing and not found.auto):
        fix = "Run `aimemory sync --apply`, and commit."
    else:
        fix = "Commit them." if found.outgoing else ""
    findings.append(Finding(NOTE if fix else OK, f"Sharing is {found.summary}.", fix))
    # Ignoring the exports is one way to work alone, unless sharing is asked for.
    is_asked_for = workspace.config.auto_sync or workspace.config.memory_path.exists()
    findings += [_split(PROBLEM if is_asked_for else NOTE, text) for text in found.obstacles]
    if found.erased:
        findings.append(_split(PROBLEM, sharing.erase_advice(found.erased)))
    return findings


def _of_files(workspace: Workspace) -> list[Finding]:
    found = memory_files.inspect(workspace.served)
    findings = [Finding(PROBLEM, f"{p.path}:{p.line} is left out.", p.message) for p in found.bad]
    findings += [
        Finding(PROBLEM, f"{p.path}:{p.line} has a bad pattern.", p.message)
        for p in found.bad_patterns
    ]
    findings += [Finding(NOTE, f"{p.path} has a slip.", p.message) for p in found.slips]
    if doubt := workspace.served.doubt:
        findings.append(_split(PROBLEM, doubt))
    if git_hook.remove(workspace.config.workspace, apply=False):
        findings.append(Finding(NOTE, "Our old git hook is installed.", "Run `aimemory init`."))
    return findings


def _split(status: str, text: str) -> Finding:
    problem, _, fix = text.rpartition(": ")
    return Finding(status, f"{problem}.", fix[:1].upper() + fix[1:])
