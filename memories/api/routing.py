"""Declares routes, so that none can lack a scope or overlook a misspelt parameter."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, TypeVar, get_type_hints

from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpRequest
from ninja import Router
from ninja.errors import AuthenticationError
from ninja.security.base import AuthBase
from ninja.utils import check_csrf
from pydantic import BaseModel

from memories.api.problems import Problem, shown
from memories.auth import accounts, tokens
from memories.errors import Forbidden, InvalidInput
from memories.models import READ
from memories.runtime.workspace import Workspace, workspace_of
from memories.types import Actor

DOOR = "rest"
Answer = type[BaseModel]
View = TypeVar("View", bound=Callable[..., Any])

_ALWAYS_POSSIBLE = (200, 401, 403, 422, 503)


class Request(HttpRequest):
    """A request that got past authentication."""

    auth: Actor
    workspace: Workspace


class _Scoped(AuthBase):
    def __init__(self, needed: str) -> None:
        super().__init__()
        self._needed = needed


class Bearer(_Scoped):
    openapi_type = "http"
    openapi_scheme = "bearer"

    def __call__(self, request: HttpRequest) -> Actor | None:
        header = request.headers.get("Authorization", "")
        # Another scheme may be a proxy's own login, and then the cookie says who this is.
        if not header.lower().startswith("bearer"):
            return None
        token = tokens.from_header(workspace_of(request).database, header)
        if token is None:
            raise AuthenticationError
        if not accounts.includes(token.scope, self._needed):
            raise Forbidden(
                f"This needs the `{self._needed}` scope, and the token has `{token.scope}`. "
                "Use a token with a wider scope."
            )
        return tokens.actor_for(token, DOOR)


class Login(_Scoped):
    openapi_type = "apiKey"
    openapi_in = "cookie"
    openapi_name = settings.SESSION_COOKIE_NAME
    openapi_description = "The admin's login. A write also needs the `X-CSRFToken` header."

    def __call__(self, request: HttpRequest) -> Actor | None:
        user = request.user
        if not (isinstance(user, User) and user.is_staff):  # As for the admin itself.
            return None
        if check_csrf(request):
            raise Forbidden(
                "The CSRF check failed. With a login, send the `csrftoken` cookie's value in the "
                "`X-CSRFToken` header, from this site's own pages. A token needs neither."
            )
        scope = accounts.scope_of(user)
        if not accounts.includes(scope, self._needed):
            raise Forbidden(
                f"This needs the `{self._needed}` scope. "
                "Ask an administrator to add you to a group that has it."
            )
        return accounts.actor_for_login(workspace_of(request).config, user, DOOR, scope)


def needing(scope: str) -> list[AuthBase]:
    return [Bearer(scope), Login(scope)]


def has_scope(request: HttpRequest, scope: str) -> bool:
    try:
        return any(way(request) for way in needing(scope))
    except Forbidden:
        return False


class Routes:
    """A view takes its query parameters as one model, named `params`."""

    def __init__(self, tag: str) -> None:
        self._tag = tag
        self._operations: list[dict[str, Any]] = []

    def mount(self, router: Router) -> None:
        """All share one router: of two with the same path, ninja would only ask the first."""
        for operation in self._operations:
            router.add_api_operation(**operation, tags=[self._tag], by_alias=True)

    def add(
        self, method: str, path: str, answer: Answer, *, scope: str = READ, also: Sequence[int] = ()
    ) -> Callable[[View], View]:
        """`also` has the statuses that its method and its path do not imply."""
        possible = {*_ALWAYS_POSSIBLE, *also}
        if "{" in path:
            possible.add(404)
        if method != "GET":
            possible |= {400, 409, 413}
        answers = {status: answer if status < 400 else Problem for status in sorted(possible)}

        def register(view: View) -> View:
            summary, _, description = (view.__doc__ or "").strip().partition("\n")
            operation = {
                "path": path,
                "methods": [method],
                "view_func": _refusing_unknown_parameters(view),
                "auth": needing(scope),
                "response": answers,
                "operation_id": view.__name__,
                "summary": summary.removesuffix("."),
                "description": " ".join([*description.split(), f"Scope: `{scope}`."]),
            }
            self._operations.append(operation)
            return view

        return register


def _refusing_unknown_parameters(view: Callable[..., Any]) -> Callable[..., Any]:
    """A misspelt filter would otherwise answer with everything, as if it had matched."""
    model = get_type_hints(view).get("params")
    known = [field.alias or name for name, field in model.model_fields.items()] if model else []
    advice = f"Use only: {', '.join(known)}." if known else "This route takes none."

    @wraps(view)
    def checked(request: HttpRequest, **arguments: Any) -> Any:
        for name, values in request.GET.lists():
            if name not in known:
                field = shown(name)
                raise InvalidInput(f"Unknown query parameter `{field}`. {advice}", field)
            if len(values) > 1:
                raise InvalidInput(f"`{name}` is given more than once. Give one value.", name)
        return view(request, **arguments)

    return checked
