"""Checks of what AI Memory runs on."""

import importlib
import platform
import shutil
import sqlite3
import sys
from importlib import metadata

from aimemory_site.doctor.findings import NOTE, OK, PROBLEM, Finding
from memories.config import REPOSITORY_FILE
from memories.runtime.workspace import Workspace

# Imported for real: a package can be installed and still lack a system library that it needs.
_LIBRARIES = (
    *("lancedb", "pyarrow", "numpy", "sentencepiece", "Stemmer", "huggingface_hub"),
    *("mcp", "ninja", "uvicorn", "whitenoise", "yaml", "tomlkit", "markdown_it", "tree_sitter"),
    "memories.embedding.encoder",  # Imports onnxruntime, with its telemetry off.
)
_OLDEST_SQLITE = (3, 31)  # Django's floor.


def check_python() -> list[Finding]:
    found = f"Python {platform.python_version()} with SQLite {sqlite3.sqlite_version}"
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        return [Finding(PROBLEM, f"{found}.", "Install a Python with SQLite 3.31 or newer.")]
    return [Finding(OK, f"{found}, at {sys.executable}.")]


def check_dependencies() -> list[Finding]:
    findings = []
    for name in _LIBRARIES:
        try:
            importlib.import_module(name)
        except Exception as error:  # A broken package can raise anything.
            fix = "Reinstall AI Memory. In a checkout, delete .venv and run manage.py again."
            findings.append(Finding(PROBLEM, f"{name} cannot be loaded ({error}).", fix))
    if not findings:
        versions = [f"{name} {metadata.version(name)}" for name in ("django", "lancedb", "mcp")]
        findings.append(Finding(OK, f"All load, among them {', '.join(versions)}."))
    if not shutil.which("git"):
        message = "git is not on PATH, so authors, project names and anchors fall back."
        findings.append(Finding(NOTE, message, "Install git."))
    return findings


def check_settings(workspace: Workspace) -> list[Finding]:
    config = workspace.config
    exempt = len(config.allowed_secrets)
    message = f"Project {config.project}, in {config.workspace}."
    found = [Finding(OK, f"{message} Exempt from redaction: {exempt}." if exempt else message)]
    if unknown := ", ".join(config.settings.model_extra or ()):
        message = f"{REPOSITORY_FILE} has keys that this version ignores: {unknown}."
        found.append(Finding(NOTE, message, "Check their spelling, or upgrade."))
    return found
