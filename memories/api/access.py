"""Who is calling the REST API, and whether their scope is enough."""

from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpRequest
from ninja.errors import AuthenticationError
from ninja.security.base import AuthBase
from ninja.utils import check_csrf

from memories.auth import accounts, tokens
from memories.errors import Forbidden
from memories.runtime.workspace import Workspace, workspace_of
from memories.types import Actor

DOOR = "rest"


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
