"""The addresses at which the server answers."""

from contextlib import suppress
from urllib.parse import urlsplit

from memories.errors import Misconfigured

LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "[::1]")
_DEFAULT_PORTS = {"http": 80, "https": 443}


def public_origins(setting: str) -> list[str]:
    """AIMEMORY_PUBLIC_URL's addresses, spelled as a browser's Origin header spells them."""
    origins = [_origin(url.strip()) for url in setting.split(",") if url.strip()]
    if len({urlsplit(origin).scheme for origin in origins}) > 1:
        raise Misconfigured("AIMEMORY_PUBLIC_URL mixes http:// and https://. Use one of them.")
    return origins


def host_of(origin: str) -> str:
    return bracketed(urlsplit(origin).hostname or "")


def bracketed(host: str) -> str:
    """A host as it is written in a URL."""
    return f"[{host}]" if ":" in host else host


def _origin(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        host, port = bracketed((parts.hostname or "").encode("idna").decode()), parts.port
        extras = parts.path.strip("/") or parts.query or parts.fragment or parts.username
        if parts.scheme in _DEFAULT_PORTS and host and "*" not in host and not extras:
            suffix = "" if port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{port}"
            return f"{parts.scheme}://{host}{suffix}"
    raise Misconfigured(
        "AIMEMORY_PUBLIC_URL must be an address with no path, such as "
        "https://memory.example.com, or several with commas between them."
    )
