"""Every failure of the REST API as JSON of one shape."""

import re
from functools import partial
from typing import Any

from django.http import HttpRequest, JsonResponse
from ninja import NinjaAPI, errors
from pydantic import BaseModel, Field

from memories.auth import tokens
from memories.errors import Collision, Forbidden, InvalidInput, NotFound, StaleRevision, worded
from memories.redaction.redactor import redact

_MOST_PROBLEMS = 8
_STATUSES = {InvalidInput: 422, NotFound: 404, Forbidden: 403, Collision: 409}
_ADVICE = {
    "title_taken": "To change it, PATCH that fileName. "
    "To keep both, use another title or a topic_key.",
    "lost_symbol": "PATCH its `files`, or send `dropGone` to approve it without that anchor.",
    "no_topic": "revise it with PATCH.",
    "same_files": "set them with PATCH.",
    "blind_cut": "GET gives it whole. "
    "If the cut is meant, repeat with expectedRevision={revision}.",
}
in_rest_terms = partial(worded, advice=_ADVICE)
_CODES = {
    400: "bad_request",
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    408: "timeout",
    409: "conflict",
    413: "too_large",
    422: "invalid",
    429: "too_many_attempts",
    500: "unexpected",
    503: "unavailable",
}


class Problem(BaseModel):
    error: str = Field(description="A stable code, such as `invalid` or `stale_revision`.")
    message: str = Field(description="What went wrong, and what to do.")
    field: str | None = Field(description="The field or parameter at fault, if one is.")
    revision: int | None = Field(None, description="With `stale_revision`: the current one.")


def body(status: int, message: str, field: str = "") -> dict[str, Any]:
    return {"error": _CODES[status], "message": message, "field": field or None}


def response(status: int, message: str, field: str = "") -> JsonResponse:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    return JsonResponse(body(status, message, field), status=status, headers=headers)


def shown(name: str) -> str:
    """A name that the caller made up, fit to be repeated."""
    return re.sub(r"[^\w.\[\]-]", "?", redact(name[:1000]).text)[:80]


def translate_errors(api: NinjaAPI) -> None:
    """What is unavailable, or unforeseen, is left to the site's own handlers."""
    for kind in _STATUSES:
        api.add_exception_handler(kind, _foreseen)
    api.add_exception_handler(errors.ValidationError, _invalid)
    api.add_exception_handler(errors.HttpError, _refused_by_ninja)


def _foreseen(request: HttpRequest, error: Any) -> JsonResponse:
    status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
    message = in_rest_terms(error)
    if error.field not in message:
        message = f"`{error.field}`: {message}"
    if isinstance(error, StaleRevision):
        stale = {"error": "stale_revision", "revision": error.current}
        return JsonResponse(body(status, message, error.field) | stale, status=status)
    return response(status, message, error.field)


def _refused_by_ninja(request: HttpRequest, error: Any) -> JsonResponse:
    if isinstance(error, errors.AuthenticationError):
        return response(401, tokens.REFUSAL)
    return response(400, "The request's `body` is not valid JSON in UTF-8.", "body")


def _invalid(request: HttpRequest, error: Any) -> JsonResponse:
    problems = error.errors[:_MOST_PROBLEMS]
    return response(422, " ".join(map(_explain, problems)), _field(problems[0]))


def _field(problem: dict[str, Any]) -> str:
    source, *path = problem["loc"]
    if source == "body" or path[0] == "params":  # The view's own name for the whole.
        path = path[1:]
    name = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)
    return shown(name[1:]) or str(source)


def _explain(problem: dict[str, Any]) -> str:
    name = _field(problem)
    if problem["type"] == "extra_forbidden":
        return f"Unknown field `{name}`. This route's fields are listed at /api/v1/docs."
    if len(problem["loc"]) <= 2 and name == "body":
        return "The request's `body` must be a JSON object."
    if problem["type"] == "missing":
        return f"`{name}` is required."
    return f"`{name}`: {problem['msg']}."
