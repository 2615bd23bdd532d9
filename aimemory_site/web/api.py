"""The REST API, its OpenAPI document and its docs page."""

from collections.abc import Callable
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from ninja import NinjaAPI
from ninja.errors import AuthenticationError
from ninja.openapi.docs import DocsBase

import mcp_bridge.api
import sync.api
from aimemory_site.web.middleware import CONTENT_SECURITY_POLICY
from memories.api import problems, reads, reports, routing, writes
from memories.errors import Forbidden
from memories.models import READ


class LocalDocs(DocsBase):
    """Ninja's own page would come from a CDN, since ninja is not an installed app."""

    def render_page(self, request: HttpRequest, api: NinjaAPI, **kwargs: Any) -> HttpResponse:
        options = {"url": self.get_openapi_url(api, kwargs), "validatorUrl": None}
        page = render(request, "api_docs.html", {"options": options})
        # Swagger UI's style sheet holds its icons as data: addresses.
        page["Content-Security-Policy"] = CONTENT_SECURITY_POLICY.replace(
            "img-src 'self'", "img-src 'self' data:"
        )
        return page


def for_readers(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    def guarded(request: HttpRequest) -> HttpResponse:
        try:
            if any(check(request) for check in routing.needing(READ)):
                return view(request)
        except (AuthenticationError, Forbidden) as error:
            return api.on_exception(request, error)
        if "text/html" in request.headers.get("Accept", ""):  # A person, at a browser.
            return redirect_to_login(request.path)
        return api.on_exception(request, AuthenticationError())

    return guarded


api = NinjaAPI(
    title="AI Memory",
    version="1",
    description="A team's technical memory. Send `Authorization: Bearer TOKEN`, or log in.",
    urls_namespace="api",
    docs=LocalDocs(),
    docs_decorator=for_readers,
)
problems.translate_errors(api)
for module in (reads, mcp_bridge.api, writes, reports, sync.api):
    module.routes.mount(api.default_router)
