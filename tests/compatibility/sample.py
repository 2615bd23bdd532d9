"""Makes a fixture: two teammates use every feature that leaves a mark in a file."""

import json
import shutil
import zipfile

from django.contrib.auth.models import Group, User

from memories.auth import tokens
from memories.runtime import default_workspace, vectors
from memories.write import review
from memories.write.erase import erase
from tests.compatibility import holdings
from tests.sandbox import SUMMARY, Sandbox

ADR = "# 7. Use queues\n\nDate: 2026-03-02\n\n## Status\n\nAccepted\n\n## Decision\n\nUse queues.\n"
RULE = {
    "title": "Log, never print",
    "content": "Standard output carries the protocol.",
    "type": "convention",
    "applies_to": ["src/**/*.py"],
    "use_when": ["add a debug message"],
    "forbid": r"\bprint\(",
    "forbid_command": "ruff .*--ignore T201",
    "requires_change": ["tests/**"],
    "example": "print(total)",
}


def make(scratch, fixture):
    ours = _clone(scratch / "ours")
    topic = _write_alone(ours)
    _write_with_a_teammate(ours, _clone(scratch / "theirs"), topic)
    _write_rules(ours)
    user = User.objects.create(username="reviewer")
    user.groups.add(Group.objects.get(name="reviewers"))
    tokens.create(ours.workspace.database, ours.actor, user, "review", ["shop"])
    ours.restart(USE_VECTOR_SEARCH="true")
    assert vectors.fill_vectors(default_workspace()) == ""

    fixture.mkdir(parents=True)
    _run(ours, "backup", fixture / "backup.zip")
    expected = holdings.everything(ours)
    _pack(ours, ours.config.local_folder, fixture / "store.zip")
    shutil.copytree(_exports(ours), fixture / "exports")
    newcomer = _clone(scratch / "newcomer")
    _pull(newcomer, ours)
    expected = {"store": expected, "exports": holdings.heads(newcomer)}
    checkout = _clone(scratch / "checkout")
    _write_files(checkout)
    expected["checkout"] = holdings.everything(checkout)
    _pack(checkout, checkout.root, fixture / "checkout.zip")
    text = json.dumps(expected, indent=1, ensure_ascii=False, sort_keys=True)
    (fixture / "expected.json").write_bytes(f"{text}\n".encode())


def _clone(root):
    sandbox = Sandbox(root, AIMEMORY_PROJECT="shop")
    sandbox.git("config", "user.name", root.name)
    sandbox.git("config", "user.email", f"{root.name}@example.com")
    return sandbox


def _run(sandbox, *arguments):
    done = sandbox.command(*arguments)
    assert done.status in (0, 3), done.err


def _exports(sandbox):
    return sandbox.config.memory_path / "exports"


def _pull(sandbox, teammate):
    shutil.copytree(_exports(teammate), _exports(sandbox), dirs_exist_ok=True)
    _run(sandbox, "sync", "--apply")


def _write_alone(ours):
    actor = ours.actor
    ours.write("src/cache.py", "def get(key):\n    return key\n")
    ours.write("docs/adr/0007-use-queues.md", ADR)
    ours.commit()
    topic = ours.save("Caché", "Redis guarda las sesiones. ✅", topic_key="cache")
    anchored = ours.save("Keys", "Keys are strings.", "convention", files=["src/cache.py::get"])
    review.review(default_workspace(), actor, anchored.file_name, "approved", note="Agreed")
    old = ours.save("Pool size", "The pool holds 10.", "config")
    gone = ours.save("Old fix", "Restart it.", "bugfix")
    leaked = ours.save("To erase", "Soon erased.", "pattern")
    ours.save("Elsewhere", "A note of another project.", "general", project="other")
    ours.tool("mem_checkpoint", summary=SUMMARY, prompt="Move the sessions to Redis")
    _run(ours, "import_markdown", "docs/adr", "--apply")
    erase(default_workspace(), actor, leaked.file_name)
    _run(ours, "export_curated_sync")
    ours.save("Larger pool", "The pool holds 100.", "config", supersedes=old.file_name)
    ours.tool("actualizar_memoria", fileName=anchored.file_name, content="Keys are bytes.")
    review.delete(default_workspace(), actor, gone.file_name)
    _run(ours, "export_curated_journal")
    return topic


def _write_with_a_teammate(ours, theirs, topic):
    """It leaves one open conflict, and one memory that both saved under different ids."""
    _pull(theirs, ours)
    for sandbox, store in ((ours, "Valkey"), (theirs, "PostgreSQL")):
        sandbox.tool("actualizar_memoria", fileName=topic.file_name, content=f"{store} las guarda.")
        sandbox.save("Retries", "Retry three times.", "pattern")
    _run(theirs, "export_curated_journal")
    _pull(ours, theirs)


def _write_rules(ours):
    ours.tool("guardar_en_memoria", **RULE)
    _run(ours, "pin", ours.command("search", RULE["title"], "--json").json["items"][0]["fileName"])
    _run(ours, "export_curated_journal")


def _write_files(sandbox):
    """Memory files of each kind, learned memories, and a text that only another branch has."""
    sandbox.write(".aimemory.toml", 'project = "shop"\n\n[sync]\nauto = true\n')
    sandbox.write("AGENTS.md", "# Rules\n\n- Store money as integer cents, never as floats.\n")
    sandbox.write("src/pool.py", "def size():\n    return 100\n")
    sandbox.write(".github/memory/team/by-hand.md", "# Short commits\n\nOne change in each.\n")
    sandbox.commit("Fix the pool leak under load\n\nA failed query kept its connection.")
    _run(sandbox, "learn", "--apply")
    sandbox.tool("guardar_en_memoria", **RULE)
    pool = sandbox.save("Pool size", "The pool holds 100.", "config", files=["src/pool.py::size"])
    _run(sandbox, "review", pool.file_name, "--status", "approved")
    _run(sandbox, "pin", pool.file_name)
    leaked = sandbox.save("To erase", "Soon erased.", "pattern")
    sandbox.commit()
    _run(sandbox, "erase_memory", leaked.file_name, "--apply")
    sandbox.commit()
    sandbox.git("switch", "-q", "-c", "experiment")
    sandbox.save("Try Pulsar", "Only on this branch.")
    sandbox.commit()
    sandbox.git("switch", "-q", "main")
    shutil.rmtree(sandbox.root / ".git/hooks", ignore_errors=True)
    _run(sandbox, "status")


def _pack(sandbox, folder, path):
    sandbox.workspace.database.scrub()
    sandbox.restart()
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted(folder.rglob("*")):
            if file.is_file() and file.suffix != ".lock":
                assert str(sandbox.root.parent).encode() not in file.read_bytes(), file
                archive.write(file, file.relative_to(folder))
