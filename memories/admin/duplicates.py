"""Pairs of memories that say nearly the same. A person decides; nothing is merged by guesswork."""

from typing import Final

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from memories.admin import access, pages
from memories.admin.cards import Card
from memories.read import search
from memories.runtime.workspace import workspace_of

_MOST_PAIRS: Final = 30


def view(request: HttpRequest) -> HttpResponse:
    found = search.likely_duplicates(
        workspace_of(request), access.reader(request), limit=_MOST_PAIRS + 1
    )
    models = workspace_of(request).models
    context = {
        "title": _("Likely duplicates"),
        "pairs": [
            (
                score,
                [
                    (Card(workspace_of(request), one), Card(workspace_of(request), other)),
                    (Card(workspace_of(request), other), Card(workspace_of(request), one)),
                ],
            )
            for one, other, score in found[:_MOST_PAIRS]
        ],
        "more": len(found) > _MOST_PAIRS,
        "no_model": "" if models.ready() else models.notice,
    }
    return pages.render(request, "admin/duplicates.html", context)
