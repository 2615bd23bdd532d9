"""What all our commands share: --json, exit statuses, one-line errors and progress."""

import datetime as dt
import json
import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, get_args

from django.core.management.base import BaseCommand, CommandError, CommandParser

from memories import runtime
from memories.errors import AIMemoryError
from memories.markdown.dates import DateOrder
from memories.rules import names, validation
from memories.runtime import vectors
from memories.runtime.workspace import View, Workspace
from memories.serving import request, stores
from memories.types import SCOPES, Actor, Progress
from memories.write.receipts import Receipt

_FINDINGS = 3  # The exit status for conflicts or findings.
_TERMINAL_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Argument:
    """One of a command's arguments, in the terms of `argparse`."""

    def __init__(self, name: str, meaning: str | None = None, **how: Any) -> None:
        self.name, self.how = name, {"help": meaning, **how}


def flag(name: str, meaning: str) -> Argument:
    return Argument(name, meaning, action="store_true")


APPLY = flag("--apply", "Write. Default: show the plan.")
FILE_NAME = Argument("file_name", metavar="FILENAME")
PROJECT = Argument("--project", "Default: this workspace's project.")
DATE_ORDER = Argument(
    "--date-order", "How to read a date like 03/04/2026.", choices=get_args(DateOrder)
)


class MemoryCommand(BaseCommand):
    arguments: Sequence[Argument] = ()  # `handle` gets them by name.
    requires_system_checks: list[str] = []  # They would import the whole web site.
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }
    reports = True  # Whether it takes --json.
    has_scope = False  # Whether it takes --scope, to act on the user's own store.
    door = "command"
    as_json = False

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        # An abbreviation that works today would break when a later release adds a flag.
        parser = super().create_parser(prog_name, subcommand, allow_abbrev=False, **kwargs)
        if self.reports:
            parser.add_argument("--json", action="store_true", help="Print the result as JSON.")
        if self.has_scope:
            told = "`user`: your own memory, in place of this repository's."
            parser.add_argument("--scope", choices=SCOPES, help=told)
        return parser

    def add_arguments(self, parser: CommandParser) -> None:
        for argument in self.arguments:
            parser.add_argument(argument.name, **argument.how)

    def execute(self, *args: Any, **options: Any) -> str | None:
        self.as_json = bool(options.get("json"))
        try:
            if scope := options.get("scope") if self.has_scope else None:
                self.workspace = stores.for_scope(self.workspace, self.actor, scope)
            if "file_name" in options:
                options["file_name"] = self.handle_of(options["file_name"])
            return super().execute(*args, **options)
        except AIMemoryError as error:
            raise CommandError(str(error)) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            raise CommandError(
                f"{where}{error.strerror or error}. Check the path, permissions and free space."
            ) from error

    # The resident process replaces these three with its caller's.

    @cached_property
    def stdin(self) -> BinaryIO:
        return sys.stdin.buffer

    @cached_property
    def folder(self) -> Path:
        return Path.cwd()

    @cached_property
    def workspace(self) -> Workspace:
        return runtime.default_workspace()

    @property
    def actor(self) -> Actor:
        return self.workspace.local_actor(self.door)

    def project(self, named: str | None) -> str:
        return validation.project(named) if named else self.workspace.config.project

    def resolve(self) -> View:
        """What is recalled here, with the user's own store and the includes."""
        view, left_out = request.resolve(self.workspace, self.actor)
        self.warn(*self.workspace.store.take_notices(self.actor), *left_out)
        return view

    def handle_of(self, name: str) -> str:
        """A shell completes a path, and a file that a person named has another handle."""
        if names.HANDLE.fullmatch(name):
            return name
        config = self.workspace.config
        paths = {os.path.realpath(base / name) for base in (self.folder, config.memory_path)}
        with self.workspace.catalog() as catalog:
            for memory in catalog.records():
                if memory.file and str(config.workspace / memory.file.path) in paths:
                    return name if memory.is_passage else memory.file_name
        return name

    def go_to_store_of(self, file_name: str) -> None:
        self.workspace = request.holder(self.workspace, self.actor, file_name)

    def say(self, text: str = "") -> None:
        """Print text, showing control characters rather than letting the terminal obey them."""
        self.stdout.write(_TERMINAL_CONTROLS.sub(lambda c: f"\\x{ord(c[0]):02x}", text))
        self.stdout.flush()

    def warn(self, *notices: str) -> None:
        for text in filter(None, notices):
            self.stderr.write(_TERMINAL_CONTROLS.sub("?", text), style_func=self.style.WARNING)

    def warn_of(self, receipt: Receipt) -> None:
        if receipt.redacted:
            self.warn(f"Redacted before saving: {tally(receipt.redacted)}.")
        self.warn(*receipt.notices)

    def report(self, data: object, *lines: str) -> None:
        """Print the result in the form that was asked for."""
        if self.as_json:
            self.stdout.write(json.dumps(data, indent=2, default=_as_text))
        else:
            self.say("\n".join(lines))

    def exit_with_findings(self) -> None:
        sys.exit(_FINDINGS)

    @contextmanager
    def progress(self, label: str) -> Iterator[Progress]:
        """A bar on standard error, when that is a terminal."""
        if not sys.stderr.isatty():
            yield lambda done, total: None
            return
        from rich.console import Console
        from rich.progress import Progress as Bar

        with Bar(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(label, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)

    def embed(self, done: str) -> None:
        """Make the vectors that new memories lack. `done` says how they came, as in "Imported"."""
        with self.progress("Embedding (Ctrl+C is safe: the server finishes it)") as progress:
            notice = vectors.fill_vectors(self.workspace, progress)
        if notice:
            self.warn(f"{done} without vectors for now; text search finds it all. {notice}")


class MigratedCommand(BaseCommand):
    """Lets Django's own account commands run on a workspace that has no database yet."""

    requires_system_checks: list[str] = []
    requires_migrations_checks = False

    def execute(self, *args: Any, **options: Any) -> str | None:
        with runtime.default_workspace().database.use():
            return super().execute(*args, **options)


def _as_text(value: object) -> str:
    return value.isoformat() if isinstance(value, dt.datetime) else str(value)


def tally(kinds: Iterable[str]) -> str:
    return ", ".join(f"{count} {kind}" for kind, count in Counter(kinds).items())


def some(items: Sequence[str], most: int = 3) -> str:
    rest = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest
