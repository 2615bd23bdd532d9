"""Start-up leans on libraries' internals. These fail if a new version makes that useless."""

import gc
import subprocess
import sys

from memories.errors import Unavailable
from memories.runtime.host import Host
from tests.sandbox import MANAGE

_LANCEDB = """
import sys
import memories.store.connection

client = sys.modules["lance_namespace_urllib3_client"]
assert "ApiClient" not in vars(client), "LanceDB now loads its REST client anyway"
assert "lance_namespace_urllib3_client.api_client" not in sys.modules
assert client.ApiClient.__name__ == "ApiClient"
"""
_OVERRIDES = """
from memories.store.connection import lancedb

assert lancedb.db.override.__module__.startswith("typing"), "LanceDB checks its overrides again"
"""
_PYDANTIC = """
from aimemory_site import tuning

tuning.tune_stdio_server()
from mcp.types import Tool

assert not Tool.__pydantic_complete__, "the SDK's models are built on import"
assert Tool.model_validate({"name": "a", "inputSchema": {"type": "object"}}).name == "a"
"""


def failure_of(program):
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=MANAGE.parent, capture_output=True, check=False
    )
    return done.stderr.decode() if done.returncode else ""


def test_lancedb_loads_its_rest_client_only_when_asked():
    assert failure_of(_LANCEDB) == ""


def test_lancedb_only_marks_its_overrides():
    assert failure_of(_OVERRIDES) == ""


def test_a_server_whose_store_fails_to_load_still_collects_garbage(sandbox, monkeypatch):
    def refuse():
        raise Unavailable("The store is not answering.")

    workspace, thresholds = sandbox.workspace, []
    monkeypatch.setattr(workspace, "catalog", refuse)
    monkeypatch.setattr(gc, "freeze", lambda: None)
    monkeypatch.setattr(gc, "set_threshold", thresholds.append)
    Host().warm_up(workspace, check_mirror=False)
    workspace.store.background.close()
    assert thresholds == [5_000]


def test_pydantic_builds_a_model_at_its_first_use():
    assert failure_of(_PYDANTIC) == ""
