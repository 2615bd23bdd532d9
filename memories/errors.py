"""Foreseen failures and notices, as data. Each door adds advice in its own terms, by `code`."""

import logging
from collections.abc import Mapping
from typing import Any, Self

from memories.types import Actor


class Notice(str):
    """Something that the caller should know. As a string, it is the problem and its advice."""

    problem: str
    advice: str
    code: str
    values: dict[str, Any]

    def __new__(cls, problem: str, advice: str = "", code: str = "", **values: Any) -> Self:
        notice = super().__new__(cls, f"{problem} {advice}".strip())
        notice.problem, notice.advice, notice.code, notice.values = problem, advice, code, values
        return notice


class AIMemoryError(Exception):
    """A failure whose text is meant for the user. `field` is the argument at fault, if one is."""

    def __init__(
        self, message: str, field: str = "", *, advice: str = "", code: str = "", **values: Any
    ) -> None:
        super().__init__(f"{message} {advice}".strip())
        self.problem, self.advice, self.code, self.values = message, advice, code, values
        self.field = field


def worded(told: AIMemoryError | str, advice: Mapping[str, str]) -> str:
    """The text of an error or a notice, with a door's own advice if it has any for that code."""
    if isinstance(told, AIMemoryError | Notice) and told.code in advice:
        return f"{told.problem} {advice[told.code].format(**told.values)}"
    return str(told)


class InvalidInput(AIMemoryError):
    """A value was refused."""


class NotFound(AIMemoryError):
    """No such thing, or none that the caller may see."""


class Forbidden(AIMemoryError):
    """The caller may not do this."""


class Collision(AIMemoryError):
    """The write clashes with what is stored."""


class StaleRevision(Collision):
    """The memory changed after the caller read it."""

    def __init__(self, message: str, current: int) -> None:
        super().__init__(message, "expectedRevision", code="stale_revision")
        self.current = current


class Misconfigured(AIMemoryError):
    """A setting cannot be used."""


class Unavailable(AIMemoryError):
    """The store, the database or the model cannot be used right now."""


def fit_for(actor: Actor, error: AIMemoryError) -> AIMemoryError:
    """The server's own failures name its folders and hosts, so others' go to its log instead."""
    if actor.sees_all or not isinstance(error, Unavailable | Misconfigured):
        return error
    logging.getLogger(__name__).warning("%s", error)
    return Unavailable(
        "The memory is unavailable, and the server's log has the cause.",
        advice="Try again in a moment. Check whether a write was saved before repeating it.",
    )
