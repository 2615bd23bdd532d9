"""The repository in which each real assistant works."""

from benchmarks import suite
from mcp_bridge.editors.installing import install
from mcp_bridge.editors.launch import Launch
from memories.embedding.files import cache_folder
from memories.runtime import vectors
from memories.write.review import pin, review
from tests.clients.assistants import ASSISTANTS
from tests.clients.isolated import ROOT, converse

LAUNCH = Launch(("python", "memory/manage.py"))
PINNED = "Amounts are whole cents and never floats"
SCOPED = "Every endpoint checks the tenant before it reads"
FIX = "Close the ledger cursor before forking workers"
ASKED = "Thumbnails are resized by the pelican worker"
ERROR = "LedgerError: cursor already closed in forked worker process"
CHECKED = "Finish the function and leave no marker file"
INJECTED = "AI Memory: "  # How everything but the briefing opens.
LEFT_OUT = "start hook gave is left out"
QUESTION = "How are product image thumbnails resized?"


def stock(sandbox):
    """A repository with a checkout of AI Memory inside it, and fifty memories."""
    sandbox.restart(USE_VECTOR_SEARCH="true").workspace.models.get(wait_for_download=True)
    for note in suite.load(suite.OWN_SUITES / "team_notes").documents:
        sandbox.save(note.title, note.content)
    rule = sandbox.save("Money", f"{PINNED}.", "convention")
    pin(sandbox.workspace, sandbox.actor, rule.file_name)
    sandbox.save("Tenants", f"{SCOPED}.", "convention", applies_to=["src/api/**/*.py"])
    sandbox.save("Ledger crash in workers", f"It fails with `{ERROR}`. {FIX}.", "bugfix")
    sandbox.save("How product image thumbnails are resized", f"{ASKED}.", "pattern")
    vectors.fill_vectors(sandbox.workspace)
    return lay_out(sandbox)


def lay_out(sandbox):
    """The repository's files, with no memory."""
    sandbox.write("src/api/orders.py", "LIMIT = 15\n")
    sandbox.write("src/stubs/__init__.py", "")
    sandbox.write("src/ledger.sh", f"echo '{ERROR}' >&2\nexit 3\n")
    sandbox.write(".gitignore", "memory\n")
    (sandbox.root / "memory").symlink_to(ROOT)
    sandbox.commit()
    models = sandbox.root.parent / "home/.cache/huggingface/hub"
    models.parent.mkdir(parents=True)
    models.symlink_to(cache_folder())
    return sandbox.root.resolve()


def forbid(sandbox):
    """An approved rule against the line that each assistant's `create` writes, and a command."""
    check = {"forbid": "^pass$", "forbid_command": "^touch .*forbidden$", "example": "pass"}
    rule = sandbox.save(
        "No stubs", f"{CHECKED}.", "convention", applies_to=["src/stubs/**"], **check
    )
    review(sandbox.workspace, sandbox.actor, rule.file_name, "approved")


def talk(name, shop, *turns, folder=None):
    install(shop, ROOT / "templates/assistant", ASSISTANTS[name].clients, LAUNCH)
    return converse(name, shop, turns, folder)


def counts(text, requests):
    return [request.count(text) for request in requests]
