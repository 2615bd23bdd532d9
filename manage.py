#!/usr/bin/env python3
"""Runs AI Memory from a checkout: `python manage.py help`. It installs what it needs by itself."""

import os
import sys

from aimemory_site import client


def main() -> None:
    sys.argv = client.without_version_flag(sys.argv)
    is_hook = client.is_hook(sys.argv)
    if is_hook:
        client.begin_hook(sys.argv)
        os.environ["AIMEMORY_NO_INSTALL"] = "1"  # A hook cannot wait for pip.
    client.hand_over(sys.argv, may_start=False)  # A running resident has the dependencies.

    from pathlib import Path

    from aimemory_site.bootstrap import ensure_dependencies

    root, testing = Path(__file__).resolve().parent, sys.argv[1:2] == ["test"]
    try:
        ensure_dependencies(root / ("requirements-dev.txt" if testing else "requirements.txt"))
    except KeyboardInterrupt:
        sys.exit("aimemory: interrupted. The next run finishes the install.")
    except SystemExit as stop:
        sys.exit(0 if is_hook else stop.code)
    if testing:
        if not Path.cwd().resolve().is_relative_to(root):
            os.chdir(root)
        run_tests()
    else:
        from aimemory_site import cli

        cli.main()


def run_tests() -> None:
    """`test [-m critical] [pytest's arguments]`, on several cores unless given `-n 0`."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "aimemory_site.settings"
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The workers already fill the cores.
    import pytest

    sys.exit(pytest.main(["--numprocesses=auto", "--maxprocesses=4", *sys.argv[2:]]))


if __name__ == "__main__":
    main()
