"""Declares routes, so that none can lack a scope or overlook a misspelt parameter."""

from collections.abc import Callable, Collection
from functools import wraps
from typing import Any, TypeVar, get_type_hints

from django.http import HttpRequest
from ninja import Router
from pydantic import BaseModel

from memories.api import access
from memories.api.problems import Problem, shown
from memories.errors import InvalidInput
from memories.models import READ

View = TypeVar("View", bound=Callable[..., Any])

_ALWAYS_POSSIBLE = (401, 403, 422, 503)


class Routes:
    """A view takes its query parameters as one model, named `params`."""

    def __init__(self, tag: str) -> None:
        self._tag = tag
        self._operations: list[dict[str, Any]] = []

    def mount(self, router: Router) -> None:
        """All share one router: of two with the same path, ninja would only ask the first."""
        for operation in self._operations:
            router.add_api_operation(**operation, tags=[self._tag], by_alias=True)

    def add(
        self,
        method: str,
        path: str,
        answer: type[BaseModel],
        *,
        scope: str = READ,
        statuses: Collection[int] = (200,),
        failures: Collection[int] = (),
    ) -> Callable[[View], View]:
        possible = {*_ALWAYS_POSSIBLE, *failures}
        if "{" in path:
            possible.add(404)
        if method != "GET":
            possible |= {400, 409, 413}
        answers = dict.fromkeys(statuses, answer) | dict.fromkeys(sorted(possible), Problem)

        def register(view: View) -> View:
            summary, _, description = (view.__doc__ or "").strip().partition("\n")
            operation = {
                "path": path,
                "methods": [method],
                "view_func": _refusing_unknown_parameters(view),
                "auth": access.needing(scope),
                "response": answers,
                "operation_id": view.__name__,
                "summary": summary.removesuffix("."),
                "description": " ".join([*description.split(), f"Scope: `{scope}`."]),
            }
            self._operations.append(operation)
            return view

        return register


def _refusing_unknown_parameters(view: Callable[..., Any]) -> Callable[..., Any]:
    """A misspelt filter would otherwise answer with everything, as if it had matched."""
    model = get_type_hints(view).get("params")
    known = [field.alias or name for name, field in model.model_fields.items()] if model else []
    advice = f"Use only: {', '.join(known)}." if known else "This route takes none."

    @wraps(view)
    def checked(request: HttpRequest, **arguments: Any) -> Any:
        for name, values in request.GET.lists():
            if name not in known:
                raise InvalidInput(
                    f"Unknown query parameter `{shown(name)}`. {advice}", shown(name)
                )
            if len(values) > 1:
                raise InvalidInput(f"`{name}` is given more than once. Give one value.", name)
        return view(request, **arguments)

    return checked
