"""Serves MCP over streamable HTTP, to the holders of API tokens."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace
from typing import TypeVar, cast
from urllib.parse import unquote

from django.conf import settings
from django.db import close_old_connections
from django.http.request import split_domain_port, validate_host
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from mcp_bridge.editors.remote import PROJECT_HEADER
from mcp_bridge.server import Context, build_server, client_door
from memories.auth import tokens
from memories.errors import InvalidInput, Unavailable
from memories.rules import validation
from memories.runtime.workspace import Workspace
from memories.sql.database import Database
from memories.types import Actor

logger = logging.getLogger(__name__)
T = TypeVar("T")

_ACTOR = "aimemory.actor"
_SERVER_ERROR = -32000


class _Refused(Exception):
    def __init__(self, status: int, message: str, headers: dict[str, str] | None = None) -> None:
        body = {"jsonrpc": "2.0", "id": None, "error": {"code": _SERVER_ERROR, "message": message}}
        self.response = JSONResponse(body, status, headers)


class Endpoint:
    """An ASGI application. It keeps no sessions, so any server can answer any request."""

    def __init__(
        self, workspace: Workspace, *, readers: Executor, writers: Executor, checkers: Executor
    ) -> None:
        """`checkers` look up tokens, so that a write does not queue behind the reads for that."""
        self._database = workspace.database
        self._readers, self._writers, self._checkers = readers, writers, checkers
        self._transport = build_server(workspace, _caller, self._on_thread).streamable_http_app(
            stateless_http=True,
            json_response=True,
            max_request_body_size=settings.DATA_UPLOAD_MAX_MEMORY_SIZE,
            # Checked below instead, against the same names as the rest of the site.
            transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            headers = Headers(scope=scope)
            try:
                _check_host_and_origin(headers)
                actor = await _run(self._checkers, lambda: _authenticate(self._database, headers))
            except _Refused as refusal:
                await refusal.response(scope, receive, send)
                return
            scope = {**scope, "path": "/mcp", _ACTOR: actor}
        await self._transport(scope, receive, send)

    async def _on_thread(self, work: Callable[[], T], writes: bool) -> T:
        return await _run(self._writers if writes else self._readers, work)


async def _run(threads: Executor, work: Callable[[], T]) -> T:
    def as_a_request() -> T:
        close_old_connections()  # Has Django test this thread's connection before using it.
        try:
            return work()
        finally:
            close_old_connections()

    return await asyncio.get_running_loop().run_in_executor(threads, as_a_request)


def _is_ours(address: str) -> bool:
    return validate_host(split_domain_port(address)[0], settings.ALLOWED_HOSTS)


def _check_host_and_origin(headers: Headers) -> None:
    if not _is_ours(headers.get("host", "")):
        raise _Refused(
            421,
            "This server does not answer to that Host. "
            "Start it with AIMEMORY_PUBLIC_URL set to the address that people use.",
        )
    for origin in headers.getlist("origin"):
        if not _is_ours(origin.partition("://")[2]):
            raise _Refused(403, "Pages of that Origin may not call this server.")


def _authenticate(database: Database, headers: Headers) -> Actor:
    try:
        with database.selected():
            token = tokens.from_header(database, headers.get("authorization", ""))
            if token is None:
                raise _Refused(401, tokens.REFUSAL, {"WWW-Authenticate": "Bearer"})
            actor = tokens.actor_for(token, "mcp")
    except Unavailable as error:
        logger.warning("%s", error)
        message = "The server's database is unavailable. Nothing was done. Try again in a moment."
        raise _Refused(503, message, {"Retry-After": "5"}) from error
    return replace(actor, remote=True, project=_named_project(headers))


def _named_project(headers: Headers) -> str:
    sent = headers.get(PROJECT_HEADER, "").encode("latin-1")
    try:
        name = unquote(sent.decode("utf-8"), errors="strict")
        return validation.project(name) if name else ""
    except (InvalidInput, UnicodeError):
        message = f"{PROJECT_HEADER} must be a project's name, as percent-encoded UTF-8."
        raise _Refused(400, message) from None


def _caller(context: Context) -> Actor:
    request = cast(Request, context.request)
    door = client_door(context)
    # Before protocol 2026-07-28 a client names itself only in its handshake, which is not kept.
    if not context.session.client_params and (agent := request.headers.get("user-agent")):
        door = "mcp:" + "".join(filter(str.isprintable, agent.partition("/")[0][:80]))
    return replace(cast(Actor, request.scope[_ACTOR]), door=door)
