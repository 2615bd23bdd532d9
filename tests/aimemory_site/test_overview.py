import re
import subprocess
import sys

import pytest
from django.core.management import get_commands

from tests.aimemory_site import command_reference
from tests.sandbox import MANAGE

OURS = ("aimemory_site", "mcp_bridge", "memories", "sync")


@pytest.mark.parametrize("word", ["--help", "help"])
def test_help_lists_each_of_our_commands_and_none_of_djangos(tmp_path, word):
    said = subprocess.check_output([sys.executable, MANAGE, word], cwd=tmp_path, encoding="utf-8")

    listed = re.findall(r"(?m)^  (\w+) ", said)
    assert sorted(listed) == sorted(name for name, app in get_commands().items() if app in OURS)


def test_help_waits_for_no_heavy_library(tmp_path):
    command = [sys.executable, "-X", "importtime", MANAGE, "--help"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)

    imported = set(re.findall(rb"\| +(\w+)", done.stderr))
    assert imported & {b"django", b"lancedb", b"mcp"} == {b"django"}


def test_the_reference_is_what_the_commands_say():
    written = command_reference.PAGE.read_text(encoding="utf-8")
    assert written == command_reference.page(), f"Run `{command_reference.REGENERATE}`."
