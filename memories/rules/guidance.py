"""The fields beside a memory's text: where it applies, when it comes up, and its checks."""

from collections.abc import Sequence
from typing import Any

from memories import limits
from memories.errors import InvalidInput
from memories.rules import globs, validation

FIELDS = ("applies_to", "use_when", "forbid", "forbid_command", "requires_change", "example")


def checked(**given: Any) -> dict[str, Any]:
    """The given fields as they are stored. Those that are None are left out."""
    return {name: _checked(name, value) for name, value in given.items() if value is not None}


def _checked(name: str, value: Any) -> str | tuple[str, ...]:
    if name in ("applies_to", "requires_change"):
        return globs.checked(value, name)
    if name == "use_when":
        return _phrases(value)
    # A space at either end is part of a pattern, and may be what an example shows. One that is
    # too long is kept, and named when it would run, so that its file's text is still served.
    text, typed = validation.text(value, name), str(value).strip("\r\n")
    return typed if text and typed.strip(" \t") == text else text


def _phrases(given: Sequence[str]) -> tuple[str, ...]:
    lines = (validation.line(phrase, "use_when", limits.USE_WHEN_CHARACTERS) for phrase in given)
    phrases = tuple(dict.fromkeys(filter(None, lines)))
    if len(phrases) > limits.USE_WHEN_PHRASES:
        raise InvalidInput(
            f"`use_when` has {len(phrases)} phrases; the limit is {limits.USE_WHEN_PHRASES}. "
            "Keep those that differ most.",
            "use_when",
        )
    return phrases
