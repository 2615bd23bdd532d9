"""`uninstall` leaves a repository as `init` found it."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aimemory_site.client import control
from aimemory_site.client.address import Address
from mcp_bridge.editors import jsonc
from mcp_bridge.editors.clients import CLIENTS
from tests.mcp_bridge.editors.test_installing import AGENT, text, write

NOT_THERE = ("--command", "no-such-aimemory")  # `init` writes its files, and starts nothing.
GROUP = {"matcher": "Bash", "hooks": [{"type": "command", "command": "make lint"}]}
SERVERS = {"db": {"command": "db"}}
SETTINGS = {
    ".vscode/mcp.json": {"servers": SERVERS},
    ".mcp.json": {"mcpServers": SERVERS},
    ".claude/settings.json": {"hooks": {"PostToolUse": [GROUP], "Stop": []}, "model": "opus"},
    ".claude/settings.local.json": {},
    ".cursor/mcp.json": {"mcpServers": {}},
    ".cursor/hooks.json": {"version": 1, "hooks": {"stop": [{"command": "make lint"}]}},
    ".codex/hooks.json": {"hooks": {"Stop": [GROUP]}},
    ".gemini/settings.json": {"ui": {"theme": "Año"}},
    "opencode.jsonc": {"mcp": SERVERS},
}
TEXTS = {
    "AGENTS.md": "# Reglas\n\n- Añade tests.\n",
    ".claude/.gitignore": "notes\n",
    ".codex/config.toml": '# mine\nmodel = "x"\n\n[mcp_servers.db]\ncommand = "db" # why\n',
    ".github/agents/mine.agent.md": "Mine.\n",
}
STYLES = {
    "plain": lambda text: text,
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 1),
    "no last line end": str.rstrip,
}


def tree(root):
    found = (path for path in root.rglob("*") if {".git", ".memoria"}.isdisjoint(path.parts))
    return {str(path.relative_to(root)): path.is_file() and path.read_bytes() for path in found}


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize("style", [*STYLES, "no files"])
def test_init_then_uninstall_leaves_every_byte(sandbox, client, style):
    files = TEXTS | {name: json.dumps(data, indent=4) + "\n" for name, data in SETTINGS.items()}
    for name, content in files.items() if style in STYLES else ():
        sandbox.write(name, STYLES[style](content))
    before = tree(sandbox.root)
    sandbox.command("init", "--client", client, "--approve-on-merge", *NOT_THERE)
    assert "aimemory:start" in text(sandbox.root, "AGENTS.md")
    assert sandbox.command("uninstall", "--apply").status == 0
    assert tree(sandbox.root) == before


@pytest.mark.parametrize(
    "theirs",
    ["# mine\n", "a = 1\n\n[tui]\nb = 2\n\n", '[mcp_servers.db]\ncommand = "db"\n\n[tui]\nb = 2\n'],
)
def test_a_toml_file_comes_back_whatever_its_layout(sandbox, theirs):
    sandbox.write(".codex/config.toml", theirs)
    sandbox.command("init", "--client", "codex", *NOT_THERE)
    sandbox.command("uninstall", "--apply")
    assert text(sandbox.root, ".codex/config.toml") == theirs


_GAPS = st.sampled_from(["", " ", "\n", "\n\t", " // a, b\n", " /* } */ ", "\n\n"])


@given(st.lists(_GAPS, min_size=6, max_size=6), st.sampled_from(["", '"x": 1', '"x": [],']))
def test_removing_undoes_putting_in_any_layout(gaps, members):
    a, b, c, d, e, f = gaps
    theirs = f'{a}{{{b}"servers": {{{c}{members}{d}}}{e}}}{f}'
    for path in (("servers", "ours"), ("hooks", "Stop", 0)):
        assert jsonc.remove(jsonc.put(theirs, path, {"a": 1}), path) == theirs


def test_the_plan_changes_nothing_and_says_where_the_memories_are(sandbox):
    sandbox.command("init", *NOT_THERE)
    before, done = tree(sandbox.root), sandbox.command("uninstall")
    assert tree(sandbox.root) == before
    for said in ("removed    .mcp.json", str(sandbox.config.local_folder), "--apply"):
        assert said in done.out


def test_what_was_added_since_init_stays(sandbox):
    root, name = sandbox.root, ".claude/settings.json"
    sandbox.command("init", "--client", "claude", "--client", "vscode", *NOT_THERE)
    theirs = GROUP["hooks"][0]
    write(root, name, jsonc.put(text(root, name), ("hooks", "Stop", 0, "hooks", 1), theirs))
    for edited in (AGENT, "AGENTS.md"):
        write(root, edited, text(root, edited) + "\nMine.\n")
    write(root, ".aimemory.toml", text(root, ".aimemory.toml") + "[hooks]\nstop = false\n")
    sandbox.command("uninstall", "--apply")
    assert json.loads(text(root, name)) == {"hooks": {"Stop": [{"hooks": [theirs]}]}}
    assert (text(root, "AGENTS.md"), "Mine." in text(root, AGENT)) == ("Mine.\n", True)
    assert sandbox.config.hooks_off == {"stop"}


def test_the_choice_that_learn_recorded_goes_too(sandbox):
    sandbox.commit()
    sandbox.command("init", *NOT_THERE)
    assert sandbox.command("learn", "--apply").status == 0
    assert sandbox.config.settings.learn.auto
    sandbox.command("uninstall", "--apply")
    assert not (sandbox.root / ".aimemory.toml").exists()


def test_a_broken_file_is_named_and_the_rest_is_done(sandbox):
    sandbox.command("init", *NOT_THERE)
    sandbox.write(".mcp.json", '{"mcpServers": {"aimemory"')
    done = sandbox.command("uninstall", "--apply")
    assert (done.status, ".mcp.json" in done.err, list(tree(sandbox.root))) == (
        1,
        True,
        [".mcp.json"],
    )


def test_memories_stay_unless_their_deletion_is_asked_for(sandbox):
    saved = sandbox.save("Kept")
    sandbox.command("uninstall", "--apply")
    sandbox.command("uninstall", "--delete-data")
    assert sandbox.restart().get(saved.file_name).head.title == "Kept"
    sandbox.restart().run("uninstall", "--apply", "--delete-data")
    assert not sandbox.config.local_folder.exists()
    assert not sandbox.config.spare_folder.exists()


def test_a_store_that_others_may_share_is_not_deleted(sandbox, tmp_path):
    sandbox.restart(LANCEDB_STORAGE_PATH=str(tmp_path / "shared")).save("Kept")
    done = sandbox.command("uninstall", "--apply", "--delete-data")
    assert (done.status, (tmp_path / "shared").exists()) == (1, True)


def test_the_resident_is_stopped(sandbox, resident):
    sandbox.run("hook", "start")
    assert control.is_running(Address())
    sandbox.command("uninstall", "--apply")
    assert not control.is_running(Address())


OUR_LINES = (
    "# AI Memory: new memories travel in the commit. This never fails it.\n"
    "if [ -f .aimemory.toml ]; then aimemory sync_stage || true; fi\n"
)
RUN_EARLIER = (
    'earlier="$(dirname "$0")/pre-commit.before-aimemory"\n'
    'if [ -x "$earlier" ]; then exec "$earlier" "$@"; fi\n'
)


@pytest.mark.parametrize(
    ("hook", "renamed", "left"),
    [
        (f"#!/bin/sh\n{OUR_LINES}", None, []),
        (f"#!/bin/bash\n{OUR_LINES}make lint\n", None, ["#!/bin/bash\nmake lint\n"]),
        (f"#!/bin/sh\n{OUR_LINES}{RUN_EARLIER}", "#!/bin/python\n", ["#!/bin/python\n"]),
    ],
)
def test_the_git_hook_is_taken_out_and_the_teams_put_back(sandbox, hook, renamed, left):
    path = sandbox.write(".git/hooks/pre-commit", hook)
    if renamed:
        sandbox.write(".git/hooks/pre-commit.before-aimemory", renamed)
    sandbox.command("uninstall")
    assert path.read_text(encoding="utf-8") == hook
    sandbox.command("uninstall", "--apply")
    hooks = [file.name for file in path.parent.iterdir() if file.suffix != ".sample"]
    assert [text(path.parent, name) for name in hooks] == left


def test_an_unreadable_file_with_nothing_of_ours_is_no_failure(sandbox):
    (sandbox.root / "AGENTS.md").write_bytes("Año".encode("cp1252"))
    done = sandbox.command("uninstall", "--apply")
    assert (done.status, "AGENTS.md" in done.out) == (0, False)
