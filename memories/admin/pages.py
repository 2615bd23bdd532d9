"""What every view needs: the admin's frame round a page, a way back, and notices after a write."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import BadRequest
from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import ngettext

from memories.admin import labels


def render(
    request: HttpRequest, template: str, context: dict[str, Any], status: int = 200
) -> TemplateResponse:
    context = admin.site.each_context(request) | context
    return TemplateResponse(request, template, context, status=status)


def page_of(request: HttpRequest, items: Sequence[Any], size: int) -> "Page[Any]":
    return Paginator(items, size).get_page(request.GET.get("page"))


def memory_url(memory_id: str, page: str = "detail") -> str:
    return reverse(f"admin:memory_{page}", args=[memory_id])


def back(request: HttpRequest, otherwise: str) -> HttpResponseRedirect:
    return HttpResponseRedirect(way_back(request, otherwise))


def way_back(request: HttpRequest, otherwise: str) -> str:
    """The page of this site that the form, or the address, names in `next`."""
    target = request.POST.get("next") or request.GET.get("next", "")
    ours = target.startswith("/") and url_has_allowed_host_and_scheme(target, allowed_hosts=None)
    return target if ours and target.isprintable() else otherwise


def revision_seen(value: str) -> int:
    """No change is made blind: a form that does not say which revision it showed is refused."""
    if not (value.isascii() and value.isdigit() and len(value) < 10):
        raise BadRequest("The revision is missing.")
    return int(value)


def warnings(redacted: Sequence[str], notices: Iterable[str]) -> list[str]:
    kinds = ", ".join(kind if n == 1 else f"{kind} ×{n}" for kind, n in Counter(redacted).items())
    secrets = ngettext(
        "%(count)d secret was replaced with [REDACTED] and never stored: %(kinds)s.",
        "%(count)d secrets were replaced with [REDACTED] and never stored: %(kinds)s.",
        len(redacted),
    ) % {"count": len(redacted), "kinds": kinds}
    return [*([secrets] if redacted else []), *map(labels.told, notices)]


def warn(request: HttpRequest, texts: Iterable[str]) -> None:
    """A message outlives its request, so it never holds a title: erasing would miss it."""
    for text in texts:
        messages.warning(request, text)
