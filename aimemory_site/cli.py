"""The `aimemory` command, and what manage.py runs."""

import io
import os
import sys

from aimemory_site import client

INTERRUPTED = 130
# Django's own commands take it for granted that the database exists.
_NEED_THE_DATABASE = {
    "clearsessions", "dbshell", "dumpdata", "flush", "loaddata", "migrate", "runserver", "shell",
    "showmigrations",
}  # fmt: skip


def main(argv: list[str] | None = None) -> None:
    argv = client.without_version_flag(sys.argv if argv is None else argv)
    if client.is_hook(argv):
        client.begin_hook(argv)
    client.hand_over(argv, may_start=True)
    run_here(argv)


def run_here(argv: list[str]) -> None:
    from aimemory_site import tuning  # Imported here, so that the thin client stays thin.
    from memories.errors import AIMemoryError
    from memories.version import VERSION

    # Assigned outright: the user's own Django project may have set it.
    os.environ["DJANGO_SETTINGS_MODULE"] = "aimemory_site.settings"
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if argv[1:] in (["--version"], ["version"]):
        sys.stdout.write(f"{VERSION}\n")
        return
    tuning.tune_process()
    if argv[1:2] == ["mcp_serve"]:
        tuning.tune_stdio_server()

    import django
    from django.core.management import execute_from_command_line

    from aimemory_site.overview import overview

    django.setup()
    _refuse_unknown_command(argv)
    try:
        if argv[1:] in ([], ["help"], ["--help"], ["-h"]):
            sys.stdout.write(overview())
            return
        if _NEED_THE_DATABASE & set(argv[1:2]) and not {"-h", "--help"} & set(argv):
            from memories import runtime

            runtime.default_workspace().database.ensure()
        execute_from_command_line(argv)
    except AIMemoryError as error:  # Our own commands have explained theirs already.
        sys.exit(f"CommandError: {error}")
    except KeyboardInterrupt:
        sys.stderr.write("Interrupted. What was already saved is kept.\n")
        sys.exit(INTERRUPTED)
    except BrokenPipeError:  # As under `| head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    finally:
        if client.is_hook(argv):  # An orderly exit could wait for whatever the hook gave up on.
            sys.stdout.flush()
            _log_usage_briefly()
            os._exit(0)
        if loaded := sys.modules.get("memories.runtime"):
            loaded.close_all()


def _log_usage_briefly() -> None:
    import threading

    if loaded := sys.modules.get("memories.runtime"):
        for store in list(loaded.host.stores.values()):
            flush = threading.Thread(target=store.usage_log.flush, daemon=True)
            flush.start()
            flush.join(1)


def _refuse_unknown_command(argv: list[str]) -> None:
    """Django would exit 1, and our usage errors exit 2."""
    import difflib

    from django.core.management import get_commands

    from aimemory_site.overview import COMMANDS

    name = argv[1] if len(argv) > 1 else "help"
    if name != "help" and not name.startswith("-") and name not in get_commands():
        close = difflib.get_close_matches(name, COMMANDS, 1)
        hint = f"Did you mean `{close[0]}`?" if close else "Run `help` for the list."
        sys.stderr.write(f"Unknown command `{name}`. {hint}\n")
        sys.exit(2)
