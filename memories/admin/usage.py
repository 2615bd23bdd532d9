"""The page that shows whether the memory is used, and what is missing from it."""

from typing import Final

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.utils.translation import gettext as _

from memories.admin import access, pages
from memories.admin.access import Request
from memories.read import questions, statistics, usage

_LINES: Final = 10


def view(request: Request) -> HttpResponse:
    workspace, asker = request.workspace, access.of(request)
    projects = statistics.of(workspace, asker.actor).by_project
    project = request.GET["project"] if request.GET.get("project") in projects else None
    report = usage.report(workspace, asker.actor, project)
    context = {
        "title": _("Usage"),
        "projects": list(projects),
        "project": project,
        "usage": report.counts,
        "checks": report.checks,
        "by_week": {week["start"]: week["recalls"] for week in report.counts["byWeek"]},
        "most_recalled": report.most_recalled[:_LINES],
        "page": Paginator(report.never_recalled, _LINES).get_page(request.GET.get("page")),
        "unanswered": questions.unanswered(workspace, asker.actor, project, reviewer=asker.review),
    }
    return pages.render(request, "admin/usage.html", context)
