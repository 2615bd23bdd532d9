import argparse
import logging
import signal
import socket
from typing import Any

from django.conf import settings
from django.db import connection

from aimemory_site.web import addresses
from memories import runtime
from memories.auth import accounts
from memories.errors import Unavailable
from memories.management.base import Argument, MemoryCommand, flag

_EVERY_INTERFACE = ("0.0.0.0", "::")
_KEEP_ALIVE_SECONDS = 130  # Longer than proxies keep theirs, or one would reuse it as it closes.
_SHUTDOWN_SECONDS = 30


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) <= 65535):
        raise argparse.ArgumentTypeError("must be a number from 0 to 65535")
    return int(text)


class Command(MemoryCommand):
    help = "Serve the admin, the REST API and /mcp on one port."
    reports = False
    arguments = (
        Argument("--host", "Default: 127.0.0.1, this machine only.", default="127.0.0.1"),
        Argument("--port", "Default: 8000. With 0, any free port.", type=_port, default=8000),
        flag("--access-log", "Log each request to standard error, without what it asked for."),
    )

    def handle(self, host: str, port: int, access_log: bool, **options: object) -> None:
        workspace = self.workspace  # Refuses bad settings before anything else.
        host = host.strip("[]") or "127.0.0.1"
        if access_log:
            _start_access_log()
        with _listen(host, port) as listener:
            from aimemory_site.asgi import build_application  # `help` imports every command.

            application = build_application()
            name = socket.gethostname() if host in _EVERY_INTERFACE else addresses.bracketed(host)
            settings.ALLOWED_HOSTS.append(name.lower())
            self._welcome(f"http://{name}:{listener.getsockname()[1]}", host)
            connection.close()
            runtime.host.warm_up(workspace)
            _run(application, listener)

    def _welcome(self, listening: str, host: str) -> None:
        first = accounts.create_first_administrator(self.workspace.database, self.actor)
        url = next(iter(settings.PUBLIC_ORIGINS), listening)
        self.say(f"AI Memory is listening on {listening}. Stop it with Ctrl+C.")
        self.say(f"  Admin: {url}/admin/\n  REST:  {url}/api/v1/docs\n  MCP:   {url}/mcp")
        if first:
            user, password = first
            self.say("Log in as the first administrator. The password is shown only this once:")
            self.say(f"  Username: {user.username}\n  Password: {password}")
            name = accounts.actor_for_login(self.workspace.config, user, "admin", None).name
            self.say(f"What you write and approve with it is signed as {name}.")
            self.say(f"If you lose it, run `aimemory changepassword {user.username}`.")
        if addresses.bracketed(host) not in addresses.LOOPBACK_HOSTS and url.startswith("http:"):
            self.warn(
                "Passwords and tokens will cross the network unencrypted. Put a TLS proxy in "
                "front, and set AIMEMORY_PUBLIC_URL to its https:// address."
            )
        if self.workspace.config.on_s3 and connection.vendor != "postgresql":
            self.warn(
                "Only this machine may write to the store on S3: writers take turns through a "
                "local file. For more machines, give them all one PostgreSQL DATABASE_URL."
            )


def _start_access_log() -> None:
    handler, log = logging.StreamHandler(), logging.getLogger("aimemory.access")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%dT%H:%M:%S%z"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False


def _listen(host: str, port: int) -> socket.socket:
    """Bound before the first administrator is made, whose password a failure would bury."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise Unavailable(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another --port or --host."
        ) from error
    # Accepted sockets inherit it. Without it, each answer would wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _run(application: Any, listener: socket.socket) -> None:
    import uvicorn

    config = uvicorn.Config(
        application,
        log_config=None,
        access_log=False,  # Addresses hold searches and slugs, which are not for logs.
        proxy_headers=bool(settings.PUBLIC_ORIGINS),
        server_header=False,
        ws="none",
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    server = uvicorn.Server(config)
    # Uvicorn raises the signal again when it has stopped, and being asked to stop is no failure.
    before = {s: signal.signal(s, server.handle_exit) for s in (signal.SIGINT, signal.SIGTERM)}
    try:
        server.run(sockets=[listener])
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
