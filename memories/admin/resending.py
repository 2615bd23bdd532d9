"""Makes every form safe to send twice: the second time gets the answer of the first."""

import datetime as dt
import logging
import time
from collections.abc import Callable
from contextlib import suppress

from django.contrib import messages
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from memories.models import SentForm

logger = logging.getLogger(__name__)

_KEPT = dt.timedelta(days=14)  # As long as a login.
_PATIENCE_SECONDS = 30


def once(request: HttpRequest, view: Callable[[], HttpResponse]) -> HttpResponse:
    """Django masks the CSRF token anew for each page, so equal fields mean one form sent again."""
    is_scripted = request.headers.get("Sec-Fetch-Dest") == "empty"
    if is_scripted or "csrfmiddlewaretoken" not in request.POST:
        return view()
    sent = repr((request.user.pk, request.path, sorted(request.POST.lists())))
    key = salted_hmac("aimemory.form", sent, algorithm="sha256").hexdigest()
    try:
        earlier = _claim(key)
    except DatabaseError as error:  # A full disk must not stop a review.
        logger.warning("A repeat of this form would not be recognised: %s", error)
        return view()
    if earlier:
        return _repeat(request, earlier)
    try:
        response = view()
        if response.status_code == 302:
            answer_repeats(request, response["Location"], _peek(request))
        return response
    finally:
        with suppress(DatabaseError):
            if answer := vars(request).get("_repeat"):
                SentForm.objects.filter(key=key).update(**answer)
            else:  # A form that was refused has changed nothing, so it may be sent again.
                SentForm.objects.filter(key=key).delete()


def answer_repeats(request: HttpRequest, location: str, notices: list[tuple[int, str]]) -> None:
    """A view that has done its work and does not redirect says here where a repeat goes."""
    vars(request)["_repeat"] = {"location": location, "notices": notices}


def _claim(key: str) -> SentForm | None:
    """The earlier sending, once it is answered. None if this one is to do the work."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    SentForm.objects.filter(time__lt=timezone.now() - _KEPT).delete()
    while True:
        form, is_first = SentForm.objects.get_or_create(key=key, defaults={"time": timezone.now()})
        if is_first:
            return None
        if form.location or time.monotonic() > deadline:
            return form
        time.sleep(0.1)


def _peek(request: HttpRequest) -> list[tuple[int, str]]:
    """Reading the messages uses them up, so they are added again."""
    found = [(message.level, str(message)) for message in messages.get_messages(request)]
    for level, text in found:
        messages.add_message(request, level, text)
    return found


def _repeat(request: HttpRequest, earlier: SentForm) -> HttpResponse:
    unfinished = _(
        "This form was sent twice, and the first is still being handled. "
        "Check the result before you repeat it."
    )
    notices = earlier.notices if earlier.location else [(messages.WARNING, unfinished)]
    waiting = [text for _level, text in _peek(request)]
    for level, text in notices:
        if text not in waiting:
            messages.add_message(request, level, text)
    return HttpResponseRedirect(earlier.location or reverse("admin:index"))
