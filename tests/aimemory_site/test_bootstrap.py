"""manage.py's own install, on a checkout whose only dependency is a tiny local wheel."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from importlib import metadata
from pathlib import Path

import pytest

from aimemory_site import bootstrap

ROOT = Path(__file__).resolve().parents[2]
COMMAND_LINE = """
import json, sys

def main():
    import tiny
    print(json.dumps([tiny.VERSION, sys.prefix, sys.argv[1:], sys.stdin.read()]))
    sys.exit(3)
"""


def write_wheel(folder, version):
    record = f"tiny-{version}.dist-info"
    with zipfile.ZipFile(folder / f"tiny-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny.py", f"VERSION = {version!r}")
        wheel.writestr(
            f"{record}/METADATA", f"Metadata-Version: 2.1\nName: tiny\nVersion: {version}"
        )
        wheel.writestr(f"{record}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr(f"{record}/RECORD", "")


def make_checkout(folder):
    checkout = folder / "mi año"
    (checkout / "aimemory_site").mkdir(parents=True)
    for name in ("__init__.py", "bootstrap.py"):
        shutil.copy(ROOT / "aimemory_site" / name, checkout / "aimemory_site")
    shutil.copytree(ROOT / "aimemory_site/client", checkout / "aimemory_site/client")
    shutil.copy(ROOT / "manage.py", checkout)
    (checkout / "aimemory_site/cli.py").write_text(COMMAND_LINE, encoding="utf-8")
    pin(checkout, "tiny==1.0\nelsewhere==1.0 ; sys_platform == 'none'")
    for version in ("1.0", "2.0"):
        write_wheel(checkout, version)
    return checkout


def pin(checkout, requirements):
    (checkout / "requirements.txt").write_text(requirements, encoding="utf-8")


def start(checkout, **variables):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("PIP_", "AIMEMORY_NO"))}
    offline = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": checkout.as_uri(), "PYTHONUTF8": "1"}
    return subprocess.Popen(
        [sys.executable, checkout / "manage.py", "search", "two words"],
        cwd=checkout.parent,
        env=inherited | offline | variables,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    )


def finish(process):
    stdout, stderr = process.communicate("request", timeout=120)
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def run(checkout, **variables):
    return finish(start(checkout, **variables))


def assert_served(result, checkout, version="1.0"):
    """The command ran in .venv with its arguments, its input and its exit status intact."""
    assert result.returncode == 3, result.stderr
    expected = [version, str(checkout / ".venv"), ["search", "two words"], "request"]
    assert json.loads(result.stdout) == expected


@pytest.fixture(scope="module")
def first_runs(tmp_path_factory):
    """Three editor windows open a fresh clone at once."""
    checkout = make_checkout(tmp_path_factory.mktemp("first"))
    elsewhere = str(checkout.parent / "elsewhere")
    processes = [start(checkout, PIP_TARGET=elsewhere) for _ in range(3)]
    return checkout, [finish(process) for process in processes]


@pytest.fixture
def installed_checkout(first_runs, tmp_path):
    return shutil.copytree(first_runs[0], tmp_path / "copy", symlinks=True)


def test_simultaneous_first_runs_install_once_and_only_into_the_venv(first_runs):
    checkout, results = first_runs

    for result in results:
        assert_served(result, checkout)
    assert sum("installing requirements.txt" in result.stderr for result in results) == 1
    assert not (checkout.parent / "elsewhere").exists()
    with pytest.raises(metadata.PackageNotFoundError):
        metadata.version("tiny")


def test_a_first_run_shows_a_few_lines_and_keeps_pips_output_in_a_log(first_runs):
    checkout, results = first_runs
    [shown] = [result.stderr for result in results if "installing requirements" in result.stderr]

    assert [line.partition(":")[0] for line in shown.splitlines()] == ["aimemory"] * 3
    assert str(checkout / ".venv.log") in shown
    assert b"Successfully installed tiny-1.0" in (checkout / ".venv.log").read_bytes()


def test_a_later_run_is_silent_even_when_installing_is_forbidden(first_runs):
    result = run(first_runs[0], AIMEMORY_NO_INSTALL="1")

    assert_served(result, first_runs[0])
    assert result.stderr == ""


def test_an_interrupted_install_is_finished(installed_checkout):
    [packages] = bootstrap.site_packages(installed_checkout / ".venv")
    (packages / "tiny-1.0.dist-info/INSTALLER").unlink()
    (packages / "tiny.py").write_text("VERSION = '", encoding="utf-8")

    assert_served(run(installed_checkout), installed_checkout)


def test_a_failed_install_says_what_to_do_and_the_next_pin_is_installed(installed_checkout):
    pin(installed_checkout, "".join(f"x{n} ; os_name == ''\n" for n in range(40)) + "tiny==9.0")
    failed = run(installed_checkout)
    log = (installed_checkout / ".venv.log").read_text(encoding="utf-8", errors="replace")
    pin(installed_checkout, "tiny==2.0")

    assert (failed.returncode, failed.stdout) == (1, "")
    assert "run the command again" in failed.stderr
    assert "No matching distribution found for tiny==9.0" in failed.stderr
    assert len(failed.stderr.splitlines()) <= 20 < len(log.splitlines())
    assert "Successfully installed" not in log
    assert "Traceback" not in failed.stderr
    assert_served(run(installed_checkout), installed_checkout, "2.0")


def test_nothing_is_installed_when_that_is_forbidden(tmp_path):
    checkout = make_checkout(tmp_path)

    result = run(checkout, AIMEMORY_NO_INSTALL="1")

    assert (result.returncode, result.stdout) == (1, "")
    assert "(tiny)" in result.stderr
    assert "pip install -r" in result.stderr
    assert not list(checkout.glob(".venv*"))


def test_an_environment_that_has_the_pins_is_used_as_it_is(tmp_path, capsys):
    pin(tmp_path, f"Django=={metadata.version('django')}")

    bootstrap.ensure_dependencies(tmp_path / "requirements.txt")

    assert not list(tmp_path.glob(".venv*"))
    assert capsys.readouterr() == ("", "")


def test_other_versions_are_used_and_named_when_installing_is_forbidden(
    tmp_path, monkeypatch, capsys
):
    pin(tmp_path, "django==0.1")
    monkeypatch.setenv("AIMEMORY_NO_INSTALL", "1")

    bootstrap.ensure_dependencies(tmp_path / "requirements.txt")

    assert "does not pin: django" in capsys.readouterr().err


def test_another_kind_of_environment_named_venv_is_left_alone(tmp_path):
    checkout = make_checkout(tmp_path)
    python = checkout / ".venv" / ("Scripts/python.exe" if bootstrap.WINDOWS else "bin/python")
    python.parent.mkdir(parents=True)
    python.touch()

    result = run(checkout)

    assert result.returncode == 1
    assert "Move it away" in result.stderr
    assert [path for path in (checkout / ".venv").rglob("*") if path.is_file()] == [python]
