"""What `aimemory --help` prints: our commands by purpose. Django's own still run, unlisted."""

import textwrap

from django.core.management import BaseCommand, get_commands, load_command_class

PURPOSES = {
    "Set up": ("init", "learn", "mcp_check", "status", "stop", "uninstall"),
    "Read": ("search", "show", "briefing", "usage"),
    "Review": ("serve", "review", "pin", "check_memories", "move_project"),
    "Share through git": ("recover", "sync", "resolve_conflict"),
    "Import and export": ("import_markdown", "import_engram", "export_markdown"),
    "Repair and back up": ("doctor", "reindex", "backup", "restore"),
    "Destroy": ("erase_memory", "purge_project"),
    "Accounts": ("createsuperuser", "changepassword", "create_token"),
    "Snapshots and journals": (
        "export_curated_sync", "import_curated_sync", "export_curated_journal",
        "import_curated_journal", "preview_curated_journal", "sync_curated_latest",
        "sync_compact", "sync_cleanup",
    ),
    "Run by editors and git": ("mcp_serve", "hook", "sync_stage"),
    "Develop": ("test",),
}  # fmt: skip
COMMANDS = tuple(name for names in PURPOSES.values() for name in names)


def command(name: str) -> BaseCommand:
    return load_command_class(get_commands()[name], name)


def overview() -> str:
    lines = ["usage: aimemory COMMAND [options]"]
    for purpose, names in PURPOSES.items():
        lines += ["", f"{purpose}:"]
        column = max(16, *map(len, names)) + 4
        for name in names:
            summary = command(name).help.partition(". ")[0].rstrip(".")
            start, margin = f"  {name}".ljust(column), " " * column
            lines += textwrap.wrap(summary, 80, initial_indent=start, subsequent_indent=margin)
    return "\n".join([*lines, "", "`aimemory COMMAND --help` explains a command's options.\n"])
