"""The MCP server with no redaction and no related-memory hints: a baseline to measure against."""

import os
from unittest.mock import patch

import django

from aimemory_site import cli
from memories.redaction.redactor import Redacted

if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "aimemory_site.settings"
    django.setup()
    with (
        patch("memories.redaction.redactor.redact", lambda text, *_: Redacted(text, ())),
        patch("memories.read.search.related", lambda *args, **kwargs: []),
    ):
        cli.main(["aimemory", "mcp_serve"])
