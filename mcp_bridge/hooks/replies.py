"""A hook's output, in the form that each client takes. It is ASCII, so no console garbles it."""

import json
from typing import Any


def context_reply(client: str, event: str, text: str) -> str:
    """Adds the text to what the model sees."""
    nested = {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}
    shapes: dict[str, dict[str, Any]] = {
        "vscode": nested | {"additionalContext": text},  # Copilot reads the top-level key.
        "cursor": {"additional_context": text},
    }
    return json.dumps(shapes.get(client, nested))


def stop_reply(client: str, text: str) -> str:
    """Gives the assistant one more turn, with the text as its reason."""
    block = {"decision": "block", "reason": text}
    shapes: dict[str, dict[str, Any]] = {
        "vscode": block | {"hookSpecificOutput": {"hookEventName": "Stop"} | block},
        "cursor": {"followup_message": text},
    }
    return json.dumps(shapes.get(client, block))
