"""Programs that import a release's modules, and call them as that release took its arguments."""

import json
import subprocess
import sys
import tomllib
from importlib import import_module

import pytest

from memories import moved
from memories.types import APPROVED, Memory
from tests.compatibility import interface
from tests.compatibility.names import public_names

pytestmark = pytest.mark.filterwarnings("ignore:.* has moved to :DeprecationWarning")


def resolves(module, name):
    owner, _, member = name.partition(".")
    if not hasattr(module, owner):
        return False
    found = getattr(module, owner)
    if not member or hasattr(found, member):
        return True
    if found is moved.Runtime:
        return hasattr(module.current(), member)
    if not isinstance(found, type):  # A function stands in for the class, and makes its object.
        return hasattr(found(), member)
    fields = {*getattr(found, "declared_fields", ()), *getattr(found, "model_fields", ())}
    fields.update(*(vars(base).get("__annotations__", ()) for base in found.__mro__))
    return member in fields or (member == "Meta" and hasattr(found, "_meta"))


@pytest.mark.parametrize(
    "path", sorted(interface.RELEASES.glob("*/names.json")), ids=lambda p: p.parent.name
)
def test_every_public_name_of_a_release_resolves(sandbox, path):
    released = json.loads(path.read_text(encoding="utf-8"))

    # Names that are still in place are not imported, since one module loads PyTorch.
    today = {module: names.split() for module, names in public_names(interface.ROOT).items()}

    missing = [
        f"{module}:{name}"
        for module, names in released.items()
        if module not in today or not set(names.split()) <= set(today[module])
        for loaded in [import_module(module)]
        for name in names.split()
        if not resolves(loaded, name)
    ]

    assert not missing, f"Give each a row in memories/moved.py: {missing}"


def old(*names):
    return [import_module(f"memories.{name}") for name in names]


def test_a_memory_is_saved_reviewed_and_found_as_in_1_0_0(sandbox):
    writing, reading, reviewing, recall = old("writing", "reading", "reviewing", "recall")
    actor = reading.local_actor()

    saved = writing.save(actor, writing.Draft(title="Pool", content="Is 50.", type="config")).memory
    approved = reviewing.review(actor, saved.file_name, APPROVED, note="Checked.")

    assert (type(approved), approved.head.status) == (Memory, APPROVED)
    assert (approved.rivals, approved.twins) == ((), ())
    assert recall.named_exactly(actor, f"`{saved.file_name}`") == approved
    assert [hit.memory for hit in recall.search(actor=actor, query="pool").hits] == [approved]
    assert reviewing.delete(actor, saved.file_name).head.deleted


def test_the_runtime_of_1_0_0_reaches_the_store_and_the_mirror(sandbox):
    runtime, mirror, models, damaged = old("runtime", "mirror", "models", "recovery.damaged_store")
    memory, here = sandbox.save("Pool"), runtime.current()
    models.MemoryRecord.objects.all().delete()

    mirror.rebuild(here)

    with here.catalog() as catalog:
        assert catalog.records() == [memory]
    assert models.MemoryRecord.objects.get().id == memory.id
    assert {row.memory_id for row in here.store.all_rows()} == {memory.id}
    assert damaged.damage(here) == ""


def test_what_did_not_move_still_takes_its_old_arguments(sandbox, tmp_path):
    backup, transaction = old("recovery.backup", "transaction")
    tools = import_module("mcp_bridge.tools.registry").TOOLS
    sandbox.write(".aimemory.toml", '[redaction]\nallow = ["hT7x92kQ"]')
    memory = sandbox.save("Pool")

    assert memory.file_name in tools["listar_memorias"].call(sandbox.actor, {})
    assert backup.back_up(sandbox.actor, tmp_path / "all.zip").memories == 1
    assert import_module("sync.folder").ExportFolder("shop").path.is_relative_to(sandbox.root)
    assert transaction.Redactor().text("DB_PASSWORD=hT7x92kQ") == "DB_PASSWORD=hT7x92kQ"


def test_an_old_path_warns_once_where_it_is_imported():
    program = "from mcp_bridge.kit import jsonc\nimport mcp_bridge.kit.jsonc\njsonc.loads('{}')"
    command = [sys.executable, "-W", "always", "-c", program]

    done = subprocess.run(command, cwd=interface.ROOT, capture_output=True, check=True)

    assert done.stderr.count(b"mcp_bridge.kit.jsonc has moved to mcp_bridge.editors.jsonc") == 1


def test_an_adapted_module_loads_before_django_is_configured(monkeypatch):
    monkeypatch.delenv("DJANGO_SETTINGS_MODULE", raising=False)

    subprocess.run(
        [sys.executable, "-c", "import memories.runtime"], cwd=interface.ROOT, check=True
    )


def test_our_own_code_may_not_import_an_old_path():
    settings = tomllib.loads((interface.ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    banned = settings["tool"]["ruff"]["lint"]["flake8-tidy-imports"]["banned-api"]

    assert [m for m in moved.MODULES if not {m, m.rpartition(".")[0]} & banned.keys()] == []
