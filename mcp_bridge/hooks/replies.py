"""A hook's output, in the form that each client takes. It is ASCII, so no console garbles it."""

import json
from typing import Any

from mcp_bridge.editors.clients import CLIENTS
from mcp_bridge.hooks.events import Event

PLAIN_TEXT = "text"  # In place of a client that has no form of its own.


def context_reply(moment: str, event: Event, text: str) -> str:
    """Adds the text to what the model sees."""
    if event.client == PLAIN_TEXT:
        return text
    file = CLIENTS[event.client].hook
    usual = (hook.event for hook in (file.hooks if file else ()) if hook.moment == moment)
    name = event.name or next(usual, "")
    nested = {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}
    shapes: dict[str, dict[str, Any]] = {
        "vscode": nested | {"additionalContext": text},  # Copilot reads the top-level key.
        "cursor": {"additional_context": text},
    }
    return json.dumps(shapes.get(event.client, nested))


def notice_reply(client: str, text: str) -> str:
    """Shows the text to the user. Cursor and Copilot can only pass it to the model."""
    shapes = {
        "vscode": {"systemMessage": text, "additionalContext": text},
        "cursor": {"additional_context": text},
    }
    return json.dumps(shapes.get(client, {"systemMessage": text}))


def refusal_reply(client: str, text: str) -> str:
    """Keeps a command from running, with the text as its reason."""
    deny = {"permissionDecision": "deny", "permissionDecisionReason": text}
    nested = {"hookSpecificOutput": {"hookEventName": "PreToolUse"} | deny}
    shapes: dict[str, dict[str, Any]] = {
        "vscode": nested | deny,
        "gemini": {"decision": "deny", "reason": text},
        "cursor": {"permission": "deny", "agent_message": text, "user_message": text},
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
