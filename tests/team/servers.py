"""`serve` in a process of its own, and a PostgreSQL and S3 pair for several of them."""

import os
import re
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import httpx2

MANAGE = Path(__file__).resolve().parents[2] / "manage.py"
_START_SECONDS = 120
_KEYS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION")


class Server:
    def __init__(
        self, folder: Path, environment: Mapping[str, str], *options: str, manage: Path = MANAGE
    ) -> None:
        descriptor, name = tempfile.mkstemp(".log")
        self._log = Path(name)
        self.process = subprocess.Popen(
            [sys.executable, manage, "serve", "--port", "0", *options],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=descriptor,
            stderr=descriptor,
        )
        os.close(descriptor)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.process.kill()
        self.process.wait()
        self._log.unlink()

    @property
    def output(self) -> str:
        return self._log.read_text(encoding="utf-8")

    def _printed(self, pattern: str) -> str:
        deadline = time.monotonic() + _START_SECONDS
        while not (found := re.search(pattern, self.output)):
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The server did not start:\n{self.output}")
            time.sleep(0.05)
        return found[1]

    @property
    def url(self) -> str:
        """Waits until the server listens."""
        return self._printed(r"listening on (\S+)\. ")

    @property
    def password(self) -> str:
        return self._printed(r"Password: (\S+)\s")

    def log_in(self, browser: httpx2.Client, password: str, name: str = "admin") -> httpx2.Response:
        address = f"{self.url}/admin/login/"
        browser.get(address)
        form = {"username": name, "password": password}
        return browser.post(
            address, data=form, headers={"X-CSRFToken": browser.cookies["csrftoken"]}
        )

    def stop(self) -> int:
        self.process.terminate()
        return self.process.wait(60)


@contextmanager
def shared_storage(services: Mapping[str, str]) -> Iterator[dict[str, str]]:
    """Settings for a new database and a new store, on the services that `.ci/services` started."""
    import psycopg

    name = f"aimemory_{secrets.token_hex(6)}"
    url = services["AIMEMORY_TEST_DATABASE_URL"]
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    try:
        yield {
            "DATABASE_URL": f"{url.rpartition('/')[0]}/{name}",
            "LANCEDB_STORAGE_PATH": f"s3://{services['AIMEMORY_TEST_S3_BUCKET']}/{name}",
            "AWS_ENDPOINT_URL": services["AIMEMORY_TEST_S3_ENDPOINT"],
            "AWS_EC2_METADATA_DISABLED": "true",
            **{key: services[key] for key in _KEYS},
        }
    finally:
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


def _ask(url: str, what: str) -> int:
    import psycopg

    others = "FROM pg_stat_activity WHERE datname = current_database() AND pid != pg_backend_pid()"
    with psycopg.connect(url) as connection:
        return len(connection.execute(f"SELECT {what} {others} AND usename IS NOT NULL").fetchall())


def connections_to(url: str) -> int:
    return _ask(url, "pid")


def end_connections(url: str) -> None:
    """What a restart of PostgreSQL does, to this one database."""
    _ask(url, "pg_terminate_backend(pid)")
    _ask(url, "pg_terminate_backend(pid, 1000)")  # Waits for those that are still ending.
