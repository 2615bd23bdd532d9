"""What `pip install` gets: an sdist, the wheel built from it, and its `aimemory` command."""

import sys
import tarfile
import zipfile
from contextlib import chdir
from importlib.metadata import Distribution
from pathlib import Path

import anyio
import pytest
from hatchling import build
from mcp import Client, StdioServerParameters

ROOT = Path(__file__).resolve().parents[2]
PACKAGES = {"aimemory_site", "mcp_bridge", "memories", "sync"}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The wheel, unpacked as into site-packages."""
    folder = tmp_path_factory.mktemp("wheel")
    with chdir(ROOT):
        sdist = folder / build.build_sdist(str(folder))
    with tarfile.open(sdist) as archive:
        archive.extractall(folder, filter="data")
    with chdir(folder / sdist.name.removesuffix(".tar.gz")):
        wheel = folder / build.build_wheel(str(folder))
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "site")
    return folder / "site"


def files_in(folder):
    files = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path for path in files if "__pycache__" not in path.parts}


def test_the_wheel_holds_the_four_packages_whole_and_nothing_else(site):
    assert {path.name for path in site.iterdir() if path.suffix != ".dist-info"} == PACKAGES
    assert files_in(site / "aimemory_site/templates") == files_in(ROOT / "templates")
    for package in PACKAGES:
        assert files_in(ROOT / package) <= files_in(site / package)


def test_the_installed_command_serves_a_repository_that_has_its_own_sync(site, sandbox):
    [record] = site.glob("*.dist-info")
    [entry] = Distribution.at(record).entry_points.select(group="console_scripts", name="aimemory")
    script = site.parent / "aimemory"  # As pip writes it.
    script.write_text(f"from {entry.module} import {entry.attr}\n{entry.attr}()", encoding="utf-8")
    sandbox.write("sync/__init__.py", "raise SystemExit('the user has a package of this name')")
    settings = {"PYTHONPATH": str(site), "DJANGO_SETTINGS_MODULE": "the.users.own"}
    server = StdioServerParameters(
        command=sys.executable,
        args=[str(script), "mcp_serve"],
        cwd=sandbox.root,
        env=sandbox.process_environment(**settings),
    )
    installed = files_in(site)

    async def save():
        async with Client(server) as client:
            memory = {"title": "Caché", "content": "Redis.", "type": "decision"}
            await client.call_tool("guardar_en_memoria", memory)
            return (await client.list_tools()).tools

    assert len(anyio.run(save)) == 9
    assert "Caché" in sandbox.tool("listar_memorias")
    assert files_in(site) == installed
