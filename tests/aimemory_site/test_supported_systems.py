"""A system that the dependencies have no wheels for is told so before any installer runs."""

import platform
import sys
import sysconfig
import tomllib

import pytest

from aimemory_site import bootstrap
from tests.sandbox import MANAGE


@pytest.mark.parametrize(
    ("version", "built_for", "advice"),
    [
        ((3, 15, 1), "win-amd64", "--python 3.14"),
        ((3, 10, 0), "linux-x86_64", "--python 3.14"),
        ((3, 13, 0), "win-arm64", "--python cpython-3.14-windows-x86_64"),
        ((3, 13, 0), "darwin", "Intel Macs"),
    ],
)
def test_one_line_gives_the_way_out(monkeypatch, capsys, version, built_for, advice):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "version_info", version)
        patch.setattr(sys, "platform", built_for)
        patch.setattr(sysconfig, "get_platform", lambda: built_for)
        patch.setattr(platform, "machine", lambda: "x86_64")
        with pytest.raises(SystemExit):
            bootstrap.refuse_unsupported_system()
    [line] = capsys.readouterr().err.splitlines()
    assert advice in line


def test_the_package_accepts_the_pythons_that_a_checkout_does():
    project = tomllib.loads(MANAGE.with_name("pyproject.toml").read_text(encoding="utf-8"))
    oldest, newest = bootstrap.OLDEST_PYTHON[1], bootstrap.NEWEST_PYTHON[1]
    assert project["project"]["requires-python"] == f">=3.{oldest},<3.{newest + 1}"
