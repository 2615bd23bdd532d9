"""Writes docs/commands.md from the commands' own help."""

import os
import re
from pathlib import Path

import django

from aimemory_site import overview

PAGE = Path(__file__).resolve().parents[2] / "docs" / "commands.md"
REGENERATE = "python -m tests.aimemory_site.command_reference"
INTRODUCTION = f"""<!-- Generated from each command's --help by `{REGENERATE}`. -->
# Commands

Run a command as `aimemory NAME`, or as `python manage.py NAME` in a clone of AI Memory. It acts \
on the repository of the working folder. `aimemory NAME --help` explains each option.

A command that takes `--apply` only prints a plan without it. `--project` defaults to the \
repository's project.

| Exit status | Meaning |
|---|---|
| 0 | Done |
| 1 | An error, with one message on standard error |
| 2 | Wrong usage |
| 3 | Conflicts or findings |
"""
_DJANGO_OPTIONS = re.compile(
    r" \[(?:-h|-v|--(?:version|settings|pythonpath|traceback|no-color|force-color|database))"
    r"(?: [^\]]*)?\]"
)


def page():
    lines = [INTRODUCTION]
    for purpose, names in overview.PURPOSES.items():
        lines += [f"## {purpose}", "", *map(_entry, names), ""]
    return "\n".join(lines)


def _entry(name):
    command = overview.command(name)
    usage = " ".join(command.create_parser("aimemory", name).format_usage().split()[2:])
    return f"- `{_DJANGO_OPTIONS.sub('', usage)}`\\\n  {command.help}"


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "aimemory_site.settings"
    django.setup()
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
