"""People and programs that call the site, and a real server for them to call."""

import json
import socket
import threading
import time
from contextlib import contextmanager
from dataclasses import replace

import httpx2
import uvicorn
from django.contrib.auth.models import Group, User
from django.test import Client

from aimemory_site.asgi import build_application
from memories.auth import tokens
from memories.rules import revisions
from memories.runtime import default_workspace
from memories.write.transaction import transaction
from sync.operations import resolving


def make_user(name, group=None, **fields):
    user, _ = User.objects.get_or_create(username=name, defaults={"is_staff": True, **fields})
    if group:
        user.groups.add(Group.objects.get(name=group))
    return user


def make_token(scope="review", user="ana", projects=()):
    return tokens.create(
        default_workspace().database,
        default_workspace().local_actor(),
        make_user(user),
        scope,
        projects,
    )[1]


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def make_conflict(sandbox, memory):
    """As an import would leave it when both sides edited the memory. Returns the conflict's id."""
    with transaction(sandbox.workspace, sandbox.actor) as batch:
        theirs = revisions.rewrite(memory, batch.actor, content="Their text.")
        ours = batch.advance(revisions.rewrite(memory, batch.actor, content="Our text."))
        batch.put(replace(ours, conflicting=(theirs,)))
    return next(
        c.id
        for c in resolving.open_conflicts(sandbox.workspace, batch.actor)
        if c.memory.id == memory.id
    )


class Rest:
    """Calls /api/v1/ in this process."""

    def __init__(self, secret=None):
        self.client = Client(enforce_csrf_checks=True, headers=bearer(secret) if secret else {})

    def send(self, method, path, body=None, **headers):
        data = body if isinstance(body, bytes) else "" if body is None else json.dumps(body)
        return self.client.generic(
            method, f"/api/v1/{path}", data, "application/json", headers=headers
        )

    def ok(self, method, path, body=None):
        response = self.send(method, path, body)
        assert response.status_code in (200, 201), response.content
        return response.json()

    def get(self, path):
        return self.ok("GET", path)

    def titles(self, path):
        return [item["title"] for item in self.get(path)["items"]]

    def save(self, title, content="Some content.", type="decision", **more):
        return self.ok(
            "POST", "memories", {"title": title, "content": content, "type": type} | more
        )


@contextmanager
def running_site():
    """The whole application under uvicorn, on a thread. Gives an HTTP client for it."""
    config = uvicorn.Config(build_application(), log_config=None, ws="none")
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            while thread.is_alive() and not server.started:
                time.sleep(0.01)
            with httpx2.Client(base_url=url, trust_env=False, timeout=60) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()
