"""The figures, charts and short lists of the first page."""

from typing import Final

from django.http import HttpResponse
from django.utils.translation import gettext as _

from memories.admin import audit, cards, pages, queue
from memories.admin.access import Request
from memories.read import statistics
from memories.sql import visibility

_LINES_SHOWN: Final = 8


def view(request: Request) -> HttpResponse:
    workspace, actor = request.workspace, request.auth
    figures, waiting = statistics.of(workspace, actor), queue.waiting(workspace, actor)
    context = {
        "title": _("Home"),
        "figures": figures,
        "queue": waiting,
        "first_waiting": cards.of(request, waiting.every[:_LINES_SHOWN]),
        "activity": audit.events(request, list(visibility.audit_entries(actor)[:_LINES_SHOWN])),
        "by_type": figures.by_type,
        "by_week": {period.start: period.count for period in figures.by_week},
    }
    return pages.render(request, "admin/home.html", context)
