"""The public interface as it is now, in the form that is kept for each release."""

import json
from pathlib import Path

import anyio
from django.core.management import BaseCommand, get_commands, load_command_class
from mcp import Client

from aimemory_site.web.api import api
from mcp_bridge.server import build_server
from memories.runtime import default_workspace

ROOT = Path(__file__).resolve().parents[2]
RELEASES = Path(__file__).parent / "interfaces"


def tools():
    async def listed():
        async with Client(build_server(default_workspace())) as client:
            return (await client.list_tools()).tools

    return [tool.model_dump(by_alias=True, exclude_none=True) for tool in anyio.run(listed)]


def openapi():
    return api.get_openapi_schema(path_prefix="/api/v1/")


def commands():
    """Each command's arguments, without their help and without those that Django adds to all."""
    common = {action.dest for action in BaseCommand().create_parser("", "")._actions}
    return {
        name: [
            _argument(action)
            for action in load_command_class(app, name).create_parser("", name)._actions
            if action.dest not in common
        ]
        for name, app in sorted(get_commands().items())
        if not app.startswith("django.")
    }


def _argument(action):
    facts = {"nargs": action.nargs, "choices": action.choices, "default": action.default}
    words = [*action.option_strings] or ["positional"]
    words += ["required"] if action.option_strings and action.required else []
    words += [f"{name}={json.dumps(value, default=list)}" for name, value in facts.items() if value]
    return " ".join([*words, "switch"] if action.nargs == 0 else words)


PARTS = {"tools": tools, "openapi": openapi, "commands": commands}


def describe(part):
    return json.dumps(PARTS[part](), indent=1, ensure_ascii=False) + "\n"
