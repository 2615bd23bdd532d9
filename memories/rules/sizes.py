"""Refuses a huge request before it is validated, since each bad item would become an error."""

from typing import Any

from memories.errors import InvalidInput

_MOST_ITEMS = 100  # Twice the longest list that anything takes, which then gives its exact limit.


def refuse_huge(fields: dict[str, Any], known: set[str]) -> None:
    if len(fields) > _MOST_ITEMS:
        raise InvalidInput(f"It has {len(fields):,} fields. Use only: {', '.join(sorted(known))}.")
    for name in known:
        if isinstance(value := fields.get(name), list) and len(value) > _MOST_ITEMS:
            raise InvalidInput(
                f"`{name}` has {len(value):,} entries, far past its limit. Send fewer.", name
            )
