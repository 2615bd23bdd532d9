"""Why a download failed. The hub and the proxy are one port on loopback, which hangs up."""

import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import huggingface_hub
import pytest

from memories.embedding import files
from memories.embedding.base import DEFAULT_MODEL
from memories.errors import Unavailable
from tests.sandbox import MANAGE

_FETCH = """
from memories.embedding import files
from memories.errors import Unavailable
try:
    files.fetch(files.DEFAULT_MODEL, light=True, afresh=False, progress=False)
except Unavailable as error:
    print(error)
"""


def fetch_through(proxy, port, cache):
    environment = {k: v for k, v in os.environ.items() if "PROXY" not in k.upper()}
    environment |= {
        "ALL_PROXY": proxy,
        "HF_ENDPOINT": f"http://127.0.0.1:{port}",
        "HF_HUB_CACHE": str(cache),
        "HF_HUB_OFFLINE": "0",
    }
    command = [sys.executable, "-c", _FETCH]
    return subprocess.check_output(
        command, cwd=MANAGE.parent, env=environment, encoding="utf-8", timeout=120
    )


def test_a_socks_proxy_is_used_and_is_named_without_its_password(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor(1) as pool:
        port = server.getsockname()[1]
        message = pool.submit(fetch_through, f"socks5://ana:p@ss9@127.0.0.1:{port}", port, tmp_path)
        server.settimeout(0.05)
        versions = set()
        while not message.done():
            try:
                with server.accept()[0] as caller:
                    versions.add(caller.recv(64)[:1])
            except TimeoutError:
                continue
    assert versions == {b"\x05"}
    assert f"ALL_PROXY names the proxy socks5://127.0.0.1:{port}" in message.result()
    assert "ss9" not in message.result()


def test_a_kind_of_proxy_that_cannot_be_used_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        message = fetch_through(f"socks4://127.0.0.1:{port}", port, tmp_path)
    assert f"socks4://127.0.0.1:{port}, which must start with one of http://" in message


def test_a_cache_that_cannot_be_written_is_named(tmp_path, monkeypatch):
    def full_disk(*arguments, **options):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", full_disk)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(Unavailable, match="cannot be written: No space left"):
        files.fetch(DEFAULT_MODEL, light=True, afresh=False, progress=False)


def test_a_cache_named_by_an_unexpanded_variable_is_not_made(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", None)
    monkeypatch.setenv("HF_HUB_CACHE", f"{tmp_path}/${{userHome}}/models")
    with pytest.raises(Unavailable, match=r"holds \$\{userHome\}"):
        files.fetch(DEFAULT_MODEL, light=True, afresh=False, progress=False)
    assert list(tmp_path.iterdir()) == []
