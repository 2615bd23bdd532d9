"""Checks of what AI Memory runs on."""

import importlib
import os
import platform
import shutil
import sqlite3
import sys
from importlib import metadata

from aimemory_site import client
from aimemory_site.client import control
from aimemory_site.client.address import Address, NoResident
from aimemory_site.doctor.findings import Findings, note, ok, problem
from memories.config import REPOSITORY_FILE
from memories.runtime.workspace import Workspace

# Imported for real: a package can be installed and still lack a system library that it needs.
_LIBRARIES = (
    *("lancedb", "pyarrow", "numpy", "sentencepiece", "Stemmer", "huggingface_hub"),
    *("mcp", "ninja", "uvicorn", "whitenoise", "yaml", "tomlkit", "markdown_it", "tree_sitter"),
    "memories.embedding.encoder",  # Imports onnxruntime, with its telemetry off.
)
_OLDEST_SQLITE = (3, 31)  # Django's floor.
_RESIDENT_FIX = (
    "Run `aimemory stop`, or set AIMEMORY_HOME to a folder of your own that you can write."
)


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
        yield problem(f"The resident process cannot be used: {reason}.", _RESIDENT_FIX)


def _resident() -> str:
    if not client.is_wanted():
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
