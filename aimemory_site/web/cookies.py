"""What the browser's cookies say: which server's login is meant, and the viewer's time zone."""

from collections.abc import Callable
from functools import cache
from zoneinfo import available_timezones

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac

Handler = Callable[[HttpRequest], HttpResponse]
ZONE_COOKIE = "aimemory_zone"


def own_cookies(get_response: Handler) -> Handler:
    """Cookies ignore ports, so two servers on one machine would overwrite each other's.

    Each also keeps a copy under a name of its own, and prefers it. Programs know the plain names.
    Servers that share a database share the signing key, and so the name.
    """

    def middleware(request: HttpRequest) -> HttpResponse:
        mark = salted_hmac("aimemory.cookies", "", algorithm="sha256").hexdigest()[:8]
        names = (settings.SESSION_COOKIE_NAME, settings.CSRF_COOKIE_NAME)
        copies = {name: f"{name}_{mark}" for name in names}
        echoed = request.headers.get("X-CSRFToken")  # A program sends the plain cookie's value.
        for name, copy in copies.items():
            if copy in request.COOKIES and not (echoed and echoed == request.COOKIES.get(name)):
                request.COOKIES[name] = request.COOKIES[copy]
        response = get_response(request)
        for name, copy in copies.items():
            if (cookie := response.cookies.get(name)) is not None:
                response.cookies[copy] = cookie.value
                response.cookies[copy].update(dict(cookie))
        return response

    return middleware


def viewers_zone(get_response: Handler) -> Handler:
    """The admin's script sets the cookie. Without it, pages use the server's zone."""

    def middleware(request: HttpRequest) -> HttpResponse:
        zone = request.COOKIES.get(ZONE_COOKIE) if request.path.startswith("/admin/") else None
        with timezone.override(zone if zone and zone in _zones() else None):
            return get_response(request)

    return middleware


_zones = cache(available_timezones)
