"""Who a request comes from, and what their group lets them do."""

from dataclasses import dataclass

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest

from memories.auth import accounts
from memories.errors import NotFound
from memories.models.access import REVIEW, WRITE
from memories.read import lookup
from memories.runtime.workspace import workspace_of
from memories.types import Actor, Memory


@dataclass(frozen=True)
class Access:
    user: User
    actor: Actor
    scope: str

    @property
    def write(self) -> bool:
        return accounts.includes(self.scope, WRITE)

    @property
    def review(self) -> bool:
        return accounts.includes(self.scope, REVIEW)


def of(request: HttpRequest) -> Access:
    """Worked out once for a request, since it costs queries."""
    if "_access" not in vars(request):
        user = request.user
        scope = accounts.scope_of(user)
        if scope is None or not isinstance(user, User):
            raise PermissionDenied
        actor = accounts.actor_for_login(workspace_of(request).config, user, "admin", scope)
        vars(request)["_access"] = Access(user, actor, scope)
        vars(request)["auth"] = actor  # As for REST, so that a failure knows who is told of it.
    found: Access = vars(request)["_access"]
    return found


def reader(request: HttpRequest) -> Actor:
    return of(request).actor


def writer(request: HttpRequest) -> Actor:
    if not of(request).write:
        raise PermissionDenied
    return reader(request)


def reviewer(request: HttpRequest) -> Actor:
    if not of(request).review:
        raise PermissionDenied
    return reader(request)


def memory(request: HttpRequest, memory_id: str) -> Memory:
    """One that is hidden from this user is not found, just as one that never was."""
    found = lookup.by_ids(workspace_of(request), reader(request), [memory_id]).get(memory_id)
    if found is None or found.head.erased:
        raise NotFound("No such memory.")
    return found
