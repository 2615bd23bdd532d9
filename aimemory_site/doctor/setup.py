"""Checks of how AI Memory is set up: on this machine, in the repository and in its editors."""

import datetime as dt
import importlib
import os
import platform
import shutil
import sqlite3
import sys
from importlib import metadata
from pathlib import Path

from aimemory_site.client import control, is_wanted
from aimemory_site.client.address import Address, NoResident
from aimemory_site.doctor.findings import Finding, Findings, note, ok, problem
from mcp_bridge.editors.clients import CLIENTS, SETTINGS, ServerFile
from mcp_bridge.editors.documents import Document
from mcp_bridge.editors.hooks import check_hook, installed_hooks
from mcp_bridge.editors.installing import clients_set_up
from mcp_bridge.editors.jsonc import Unreadable
from mcp_bridge.editors.launch import can_start, find_launch
from mcp_bridge.editors.registration import command_of, entry_variables, url_of
from mcp_bridge.editors.remote import TOKEN_VARIABLE
from mcp_bridge.hooks.conversations import last_run
from memories import git
from memories.config import REPOSITORY_FILE, Config
from memories.errors import Unavailable
from memories.runtime.workspace import Workspace
from memories.serving import request
from memories.sharing import inspection as memory_files
from sync.files import inspection
from sync.operations.upgrading import remove_git_hook
from sync.reports import sharing

# Imported for real: a package can be installed and still lack a system library that it needs.
_LIBRARIES = (
    *("lancedb", "pyarrow", "numpy", "sentencepiece", "Stemmer", "huggingface_hub"),
    *("mcp", "ninja", "uvicorn", "whitenoise", "yaml", "tomlkit", "markdown_it", "tree_sitter"),
    "memories.embedding.encoder",  # Imports onnxruntime, with its telemetry off.
)
_OLDEST_SQLITE = (3, 31)  # Django's floor.


def check_python() -> Findings:
    found = f"Python {platform.python_version()} with SQLite {sqlite3.sqlite_version}"
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        yield problem(f"{found}.", "Install a Python with SQLite 3.31 or newer.")
    else:
        yield ok(f"{found}, at {sys.executable}.")


def check_dependencies() -> Findings:
    broken = []
    for name in _LIBRARIES:
        try:
            importlib.import_module(name)
        except Exception as error:  # A broken package can raise anything.
            fix = "Reinstall AI Memory. In a checkout, delete .venv and run manage.py again."
            broken.append(problem(f"{name} cannot be loaded ({error}).", fix))
    versions = (f"{name} {metadata.version(name)}" for name in ("django", "lancedb", "mcp"))
    yield from broken or [ok(f"All load, among them {', '.join(versions)}.")]
    if not shutil.which("git"):
        message = "git is not on PATH, so authors, project names and anchors fall back."
        yield note(message, "Install git.")


def check_resident() -> Findings:
    """It starts none."""
    try:
        yield ok(_resident())
    except (NoResident, OSError) as reason:
        fix = "Run `aimemory stop`, or set AIMEMORY_HOME to a writable folder of your own."
        yield problem(f"The resident process cannot be used: {reason}.", fix)


def _resident() -> str:
    if not is_wanted():
        why = "AIMEMORY_RESIDENT, DATABASE_URL or a store on S3"
        return f"Not used, because of {why}: each process works by itself."
    address = Address()
    if found := control.status(address):
        facts = f"Clients: {found['clients']}. Open stores: {found['stores']}."
        return f"Process {found['pid']} answers. {facts} Log: {found['log']}"
    address.prepare()
    if not os.access(address.folder, os.W_OK):
        raise NoResident(f"{address.folder} cannot be written")
    if control.is_running(address):
        raise NoResident("it is running, but its socket is gone")
    return f"None is running. One starts at first need, in {address.folder}."


def check_settings(workspace: Workspace) -> Findings:
    config = workspace.config
    exempt = len(config.allowed_secrets)
    message = f"Project {config.project}, in {config.workspace}."
    yield ok(f"{message} Exempt from redaction: {exempt}." if exempt else message)
    if unknown := ", ".join(config.settings.model_extra or ()):
        message = f"{REPOSITORY_FILE} has keys that this version ignores: {unknown}."
        yield note(message, "Check their spelling, or upgrade.")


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
    count, damaged = inspection.check_files(workspace.config)
    problems = [problem(f"{error.file} {error.fault}.", error.advice) for error in damaged]
    yield from problems or [ok(f"Sync files, all whole: {count}.")]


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
    if remove_git_hook(workspace.config.workspace, apply=False):
        yield note("Our old git hook is installed.", "Run `aimemory init`.")


def _split(status: str, text: str) -> Finding:
    message, _, fix = text.rpartition(": ")
    return Finding(status, f"{message}.", fix[:1].upper() + fix[1:])


def check_editors(workspace: Workspace) -> Findings:
    config, root = workspace.config, workspace.config.workspace
    # No problem in itself: it may be in the user's own settings, or this may be a team server.
    absent = note("No editor is set up in this repository.", "Run `aimemory init`.")
    yield from list(registrations(root)) or [absent]
    clients = clients_set_up(root)
    for client in clients:
        yield from _hooks_of(config, client)
    try:
        if tried := next((n for n in clients if check_hook(root, n, find_launch(root))), ""):
            yield ok(f"A hook of {tried} works in this system's shell.")
        elif any(CLIENTS[name].hook for name in clients):
            yield note("No hook was tried, since they name another command.")
    except Unavailable as error:
        yield problem(str(error), "Install it there, or run `init` with --command.")
    if off := ", ".join(sorted(config.hooks_off)):
        yield ok(f"Hooks switched off in {REPOSITORY_FILE}: {off}.")


def registrations(root: Path) -> Findings:
    """One for each settings file that names the server, or cannot be read. No command is run."""
    files: dict[str, tuple[ServerFile, str]] = {}
    for client, described in CLIENTS.items():
        for file in described.servers:
            files.setdefault(file.name_in(root), (file, f"run `aimemory init --client {client}`"))
    for name, (file, again) in files.items():
        try:
            entry = Document(root, name).get(file.place)
        except Unreadable as error:
            yield problem(f"{name}: It cannot be read: {error}.", f"Fix it and {again}.")
            continue
        if entry is None:
            continue
        url, command = url_of(entry, file), command_of(entry)
        if url and TOKEN_VARIABLE in str(entry) and not os.environ.get(TOKEN_VARIABLE):
            told = f"It names a team server, and {TOKEN_VARIABLE} is not set here."
            fix = "Set it where the editor starts, to a token from the server's `create_token`."
            yield problem(f"{name}: {told}", fix)
        elif url or can_start(command, root):
            yield ok(f"Registered in {name}.")
        else:
            told = f"Its command, `{' '.join(command)}`, is not found on this machine."
            fix = f"Put that program on the PATH, or {again} with --command."
            yield problem(f"{name}: {told}", fix)


def _hooks_of(config: Config, name: str) -> Findings:
    root, file = config.workspace, CLIENTS[name].hook
    wanted = {hook.event for hook in file.hooks} if file else set()
    present = installed_hooks(root, file.name) if file else {}
    fix = f"Run `aimemory init --client {name}`."
    if any("exit 0" not in entry["command"] for entry in present.values()):
        yield note(f"A hook of {name} fails wherever its command is missing.", fix)
    if file and file.personal and not installed_hooks(root, file.personal):
        yield note(f"In this clone, {name} has no hooks when it starts in a subfolder.", fix)
    if missing := ", ".join(sorted(wanted - set(present))):
        yield note(f"{name} lacks some hooks: {missing}.", fix)
    elif ran_at := last_run(config, name):
        when = dt.datetime.fromtimestamp(ran_at, dt.UTC).astimezone()
        yield ok(f"A hook of {name} last ran at {when:%Y-%m-%d %H:%M}.")
    else:
        yield note(f"No hook of {name} has run here yet.", CLIENTS[name].next_step)
    if hidden := ", ".join(sorted(set(entry_variables(root, name)) & set(SETTINGS))):
        fix = "Set the same where the editor starts, or the hooks may read another store."
        yield note(f"The server's entry for {name} sets {hidden}, which its hooks do not see.", fix)
