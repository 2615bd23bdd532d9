"""The machine lets us down: its disk, a process that hangs, a download that stopped."""

import shutil
import subprocess
import sys

import pytest
from huggingface_hub import constants

from memories.embedding import files
from memories.embedding.base import DEFAULT_MODEL
from memories.errors import Unavailable
from memories.store import locking
from tests.faults import stores
from tests.sandbox import MANAGE

# A mount that only one process sees. Permissions would not stop root, and CI runs as root.
PRIVATE_MOUNTS = ["unshare", "--map-root-user", "--mount"]
HANG = (
    "import filelock, sys; lock = filelock.FileLock(sys.argv[1]); lock.acquire(); print(); input()"
)


def can_mount(folder):
    probe = [*PRIVATE_MOUNTS, "mount", "-t", "tmpfs", "tmpfs", folder]
    return shutil.which("unshare") and not subprocess.call(probe, stderr=subprocess.DEVNULL)


def test_a_full_disk_and_a_read_only_one(tmp_path):
    if not can_mount(tmp_path):
        pytest.skip("It needs Linux's mount namespaces.")

    done = subprocess.run(
        [*PRIVATE_MOUNTS, sys.executable, "-m", "tests.faults.small_disk", tmp_path],
        cwd=MANAGE.parent,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
        check=False,
    )

    assert done.returncode == 0, done.stderr


def test_a_hanging_lock_holder_stops_writes_with_a_message_and_no_reads(sandbox, monkeypatch):
    sandbox.save("Caching", "Redis holds the sessions.")
    monkeypatch.setattr(locking, "TIMEOUT_SECONDS", 0.1)
    command = [sys.executable, "-uc", HANG, sandbox.config.local_folder / "write.lock"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()

        with pytest.raises(Unavailable, match=r"Nothing was written.*stop that process"):
            sandbox.save("Blocked")
        assert "Redis" in sandbox.restart().tool("buscar_en_memoria", query="redis")
        found = stores.problems(sandbox.command("doctor", "--json"))
        assert "write lock" in found["folder"]["message"]
        holder.kill()

    sandbox.save("Free again")
    assert "Total: 2" in sandbox.tool("listar_memorias")


@pytest.mark.parametrize("weights", [None, 100_000], ids=["absent", "cut short"])
def test_a_half_downloaded_model_costs_no_save(real_model, tmp_path, monkeypatch, weights):
    whole = files.folder_of(DEFAULT_MODEL)
    with monkeypatch.context() as offline:
        offline.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
        offline.setattr(constants, "HF_HUB_OFFLINE", True)
        half = files.folder_of(DEFAULT_MODEL)
        half.mkdir(parents=True)
        shutil.copy(whole / files.VOCABULARY, half)
        if weights:
            with (whole / files.WEIGHTS).open("rb") as file:
                (half / files.WEIGHTS).write_bytes(file.read(weights))
        sandbox = real_model.restart()

        saved = sandbox.tool(
            "guardar_en_memoria",
            title="Pagos",
            content="Reintentar los pagos fallidos.",
            type="pattern",
        )
        answer = sandbox.tool("buscar_en_memoria", query="pagos")
        examined = sandbox.command("doctor", "--repair", "--json")

    assert "without vectors" in saved
    assert "Reintentar" in answer
    assert "model" in answer
    assert "The repair failed" in stores.problems(examined)["model"]["fix"]
    assert sandbox.restart().command("doctor", "--repair").status == 0
    assert "Reintentar" in sandbox.tool("buscar_en_memoria", query="retry failed payments")
