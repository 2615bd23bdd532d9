"""What `init` does to the files that a repository already has."""

import codecs
import json
import shutil
import sys
import tomllib
from pathlib import Path

import pytest

from aimemory_site.doctor.setup import registrations
from mcp_bridge.editors import jsonc, launch, shells
from mcp_bridge.editors.clients import CLIENTS
from mcp_bridge.editors.installing import (
    PROMPT_FILE,
    clients_set_up,
    default_clients,
    install,
    sealed,
)
from mcp_bridge.editors.launch import Launch, find_launch, parse_launch
from mcp_bridge.editors.repository import point_to_memories, record_settings

TEMPLATES = Path(__file__).parents[3] / "templates" / "assistant"
SHARED = Launch(("aimemory",))
LOCAL = Launch((sys.executable,))
AGENT = ".github/agents/memory-archivist.agent.md"


def states(root, clients=("vscode",), command=SHARED, templates=TEMPLATES, **options):
    return {o.path: o.state for o in install(root, templates, clients, command, **options)}


def write(root, name, data):
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    (root / name).write_bytes(data.encode() if isinstance(data, str) else data)


def text(root, name):
    return (root / name).read_text(encoding="utf-8-sig")


def snapshot(root):
    return {p: (p.read_bytes(), p.stat().st_mtime_ns) for p in root.rglob("*") if p.is_file()}


def test_a_second_run_touches_nothing(tmp_path):
    assert set(states(tmp_path, CLIENTS).values()) == {"created"}
    before = snapshot(tmp_path)
    assert set(states(tmp_path, CLIENTS).values()) == {"unchanged"}
    assert snapshot(tmp_path) == before


def test_other_servers_comments_line_ends_and_bom_survive(tmp_path):
    ours = '{\r\n  // añadido\r\n  "mcpServers": {\r\n    "db": {"command": "db"},\r\n'
    write(tmp_path, ".mcp.json", codecs.BOM_UTF8 + f"{ours}  }}\r\n}}\r\n".encode())
    states(tmp_path)
    data = (tmp_path / ".mcp.json").read_bytes()
    assert data.startswith(codecs.BOM_UTF8 + ours.encode())
    assert data.count(b"\n") == data.count(b"\r\n")
    assert list(jsonc.loads(text(tmp_path, ".mcp.json"))["mcpServers"]) == ["db", "aimemory"]


@pytest.mark.parametrize(
    "theirs",
    [
        '# mine\nmodel = "x"\n\n[mcp_servers.db]\ncommand = "db" # why\n\n[tui]\na = 1\n',
        '# mine\nmcp_servers = { db = { command = "db" } } # why\n',
        '# mine\n[mcp_servers.db]\ncommand = "db" # why\n[tui]\n[mcp_servers.b]\ncommand = "b"',
    ],
)
def test_toml_keeps_its_comments_and_its_meaning(tmp_path, theirs):
    write(tmp_path, ".codex/config.toml", theirs)
    assert states(tmp_path, ["codex"])[".codex/config.toml"] == "updated"
    changed = text(tmp_path, ".codex/config.toml")
    settings = tomllib.loads(changed)
    assert settings["mcp_servers"].pop("aimemory")["args"] == ["mcp_serve"]
    assert settings == tomllib.loads(theirs)
    assert "# mine\n" in changed
    assert " # why" in changed


@pytest.mark.parametrize(
    ("client", "name", "data", "parse"),
    [
        ("vscode", ".mcp.json", b'{"servers": {', json.loads),
        ("vscode", ".mcp.json", "{}".encode("utf-16"), json.loads),
        ("claude", ".claude/settings.json", b'{"hooks": {"SessionStart": 3}}', json.loads),
        ("codex", ".codex/config.toml", b"[mcp_servers\n", tomllib.loads),
        ("codex", ".codex/config.toml", b"mcp_servers = 3\n", tomllib.loads),
        ("codex", ".codex/config.toml", b'mcp_servers.db.command = "db"\na = 1\n', tomllib.loads),
    ],
)
def test_a_file_that_cannot_be_read_is_left_alone(tmp_path, client, name, data, parse):
    write(tmp_path, name, data)
    [failure] = [o for o in install(tmp_path, TEMPLATES, [client], SHARED) if o.state != "created"]
    assert (failure.path, failure.state) == (name, "failed")
    assert "aimemory" in str(parse(failure.entry))
    assert (tmp_path / name).read_bytes() == data


def test_a_link_out_of_the_repository_is_not_written_through(tmp_path):
    write(tmp_path, "elsewhere.json", "{}")
    (tmp_path / "repo").mkdir()
    try:
        (tmp_path / "repo/.mcp.json").symlink_to(tmp_path / "elsewhere.json")
    except OSError:
        pytest.skip("This account cannot make symbolic links.")
    assert states(tmp_path / "repo")[".mcp.json"] == "failed"
    assert text(tmp_path, "elsewhere.json") == "{}"


def test_opencodes_commented_file_is_used_when_it_is_there(tmp_path):
    write(tmp_path, "opencode.jsonc", "{} // mine")
    states(tmp_path, ["opencode"])
    entry = jsonc.loads(text(tmp_path, "opencode.jsonc"))["mcp"]["aimemory"]
    assert entry["command"] == ["aimemory", "mcp_serve"]
    assert not (tmp_path / "opencode.json").exists()


def test_the_users_hooks_stay_beside_ours(tmp_path):
    theirs = {"hooks": [{"type": "command", "command": "make context"}]}
    write(tmp_path, ".claude/settings.json", json.dumps({"hooks": {"SessionStart": [theirs]}}))
    states(tmp_path, ["claude"], LOCAL)
    states(tmp_path, ["claude"], SHARED, replace=True)
    first, ours = json.loads(text(tmp_path, ".claude/settings.json"))["hooks"]["SessionStart"]
    assert first == theirs
    assert [shells.call_in(hook["command"]) for hook in ours["hooks"]] == [
        "aimemory hook start --client claude"
    ]


def commands_in(root, name):
    return {
        event: [
            shells.call_in(h["command"]) for group in groups for h in group.get("hooks", [group])
        ]
        for event, groups in json.loads(text(root, name))["hooks"].items()
    }


def test_a_setup_of_1_0_0_is_upgraded_with_the_command_that_it_names(tmp_path):
    start = {"type": "command", "command": "uvx aimemory briefing --hook codex", "timeout": 20}
    theirs = {"hooks": [{"type": "command", "command": "make lint"}]}
    hooks = {"SessionStart": [{"hooks": [start]}], "Stop": [theirs]}
    write(tmp_path, ".codex/hooks.json", json.dumps({"hooks": hooks}))
    entry = 'command = "uvx"\nargs = ["aimemory", "mcp_serve"]\nenv_vars = ["MINE"]\n'
    write(tmp_path, ".codex/config.toml", f"[mcp_servers.aimemory]\n{entry}")
    write(tmp_path, "opencode.json", '{"mcp": {"aimemory": {"command": ["am", "mcp_serve"]}}}')

    assert clients_set_up(tmp_path) == ["codex", "opencode"]
    states(tmp_path, clients_set_up(tmp_path), LOCAL)

    assert commands_in(tmp_path, ".codex/hooks.json") == {
        "SessionStart": ["uvx aimemory hook start --client codex"],
        "UserPromptSubmit": ["uvx aimemory hook prompt --client codex"],
        "PreToolUse": ["uvx aimemory hook command --client codex"],
        "PostToolUse": ["uvx aimemory hook tool --client codex"],
        "Stop": ["make lint", "uvx aimemory hook stop --client codex"],
    }
    passed = tomllib.loads(text(tmp_path, ".codex/config.toml"))["mcp_servers"]["aimemory"]
    assert {"MINE", "AIMEMORY_HOME"} < set(passed["env_vars"])
    assert '= ["am"]' in text(tmp_path, ".opencode/plugins/aimemory.js")


def test_lines_with_the_version_flag_lose_it_and_gain_a_matcher(tmp_path):
    old = {"command": '"/a b/am" --needs-1.1 hook tool --client vscode', "timeout": 99}
    write(tmp_path, ".github/hooks/aimemory.json", json.dumps({"hooks": {"PostToolUse": [old]}}))
    states(tmp_path, command=Launch(("/a b/am",)))
    [new] = json.loads(text(tmp_path, ".github/hooks/aimemory.json"))["hooks"]["PostToolUse"]
    assert shells.call_in(new["command"]) == '"/a b/am" hook tool --client vscode'
    assert new["powershell"].startswith("& '/a b/am' hook tool")
    assert (new["timeout"], "runTests" in new["matcher"]) == (99, True)


def test_a_line_in_the_users_own_shell_syntax_keeps_it_and_exits_0(tmp_path):
    old = {"command": "A=1 $HOME/am hook stop --client cursor"}
    write(tmp_path, ".cursor/hooks.json", json.dumps({"hooks": {"stop": [old]}}))
    for _ in range(2):
        states(tmp_path, ["cursor"])
    [new] = json.loads(text(tmp_path, ".cursor/hooks.json"))["hooks"]["stop"]
    assert new["command"] == f"{old['command']}; exit 0"


def test_a_start_hook_that_the_user_extended_is_neither_changed_nor_doubled(tmp_path):
    line = "aimemory briefing --project blog --hook cursor"
    write(
        tmp_path, ".cursor/hooks.json", json.dumps({"hooks": {"sessionStart": [{"command": line}]}})
    )
    states(tmp_path, ["cursor"])
    found = commands_in(tmp_path, ".cursor/hooks.json")
    assert (found["sessionStart"], found["stop"]) == (
        [line],
        ["aimemory hook stop --client cursor"],
    )


def test_claude_codes_personal_file_gets_the_same_lines_and_stays_out_of_git(sandbox):
    root, personal = sandbox.root, ".claude/settings.local.json"
    write(root, personal, '{"permissions": {"allow": ["Bash(make)"]}}')
    write(root, ".claude/.gitignore", "notes")
    states(root, ["claude"], LOCAL)
    states(root, ["claude"], SHARED, replace=True)
    assert commands_in(root, personal) == commands_in(root, ".claude/settings.json")
    assert json.loads(text(root, personal))["permissions"] == {"allow": ["Bash(make)"]}
    assert sandbox.git("check-ignore", personal, ".claude/notes").split() == [
        personal,
        ".claude/notes",
    ]


def test_a_file_whose_entry_stays_and_whose_hooks_change_is_reported_as_updated(tmp_path):
    entry = {"command": "aimemory", "args": ["mcp_serve"]}
    write(tmp_path, ".gemini/settings.json", json.dumps({"mcpServers": {"aimemory": entry}}))
    assert states(tmp_path, ["gemini"], LOCAL)[".gemini/settings.json"] == "updated"


def test_the_plugin_is_kept_once_its_first_line_is_deleted(tmp_path):
    name = ".opencode/plugins/aimemory.js"
    states(tmp_path, ["opencode"])
    write(tmp_path, name, text(tmp_path, name).partition("\n")[2])
    assert states(tmp_path, ["opencode"])[name] == "kept"


def test_one_machines_path_does_not_replace_the_teams_command(tmp_path):
    states(tmp_path, command=Launch(("not-installed-here",)))
    before = snapshot(tmp_path)
    assert states(tmp_path, command=LOCAL)[".mcp.json"] == "kept"
    assert snapshot(tmp_path) == before


def test_a_dead_path_is_mended_and_the_entrys_settings_stay(tmp_path):
    entry = {"command": str(tmp_path / "gone"), "args": ["mcp_serve"], "env": {"A": "1"}}
    write(tmp_path, ".mcp.json", json.dumps({"mcpServers": {"aimemory": entry}}))
    assert "not found" in next(registrations(tmp_path)).message
    states(tmp_path, command=LOCAL)
    mended = json.loads(text(tmp_path, ".mcp.json"))["mcpServers"]["aimemory"]
    assert mended == entry | {"command": sys.executable, "alwaysLoad": True}
    assert [found[:2] for found in registrations(tmp_path)] == [("ok", "Registered in .mcp.json.")]


def test_a_kit_file_is_upgraded_until_someone_edits_it(tmp_path):
    root, newer = tmp_path / "repo", tmp_path / "newer"
    root.mkdir()
    states(root)
    write(root, AGENT, text(root, AGENT).replace("\n", "\r\n"))  # As git checks it out on Windows.
    shutil.copytree(TEMPLATES, newer)
    write(newer, "agents/memory-archivist.agent.md", "Newer.\n")
    assert states(root, templates=newer)[AGENT] == "updated"
    edited = text(root, AGENT).replace("Newer.", "Ours.")
    write(root, AGENT, edited)
    assert states(root)[AGENT] == "kept"
    assert text(root, AGENT) == edited


def test_this_repositorys_hooks_are_what_init_writes(tmp_path):
    name = ".github/hooks/aimemory.json"
    states(tmp_path, command=Launch(("python", "manage.py")))
    ours, fresh = (json.loads(text(root, name)) for root in (TEMPLATES.parents[1], tmp_path))
    assert ours == fresh, "Run manage.py init."


def test_a_client_gets_only_the_files_that_it_reads(tmp_path):
    assert {name.split("/")[0] for name in states(tmp_path, ["claude"])} == {".mcp.json", ".claude"}


def test_with_no_client_named_init_follows_the_repository(tmp_path):
    assert default_clients(tmp_path) == ["vscode"]
    write(tmp_path, ".cursor/rules/style.mdc", "")
    assert default_clients(tmp_path) == ["cursor"]
    states(tmp_path, ["claude"])
    assert default_clients(tmp_path) == ["claude"]


@pytest.mark.parametrize(("more", "stays"), [({}, False), ({"env": {"A": "1"}}, True)])
def test_vs_codes_second_entry_goes_unless_it_has_settings_of_its_own(tmp_path, more, stays):
    states(tmp_path)
    entry = {"type": "stdio", "command": "aimemory", "args": ["mcp_serve"]} | more
    write(
        tmp_path, ".vscode/mcp.json", json.dumps({"servers": {"aimemory": entry}}, indent=2) + "\n"
    )
    states(tmp_path)
    assert (tmp_path / ".vscode").exists() == stays


def test_the_prompt_file_goes_unless_it_was_edited(tmp_path):
    write(tmp_path, PROMPT_FILE, sealed("Start.\n").replace("Start", "Mine"))
    assert PROMPT_FILE not in states(tmp_path)
    write(tmp_path, PROMPT_FILE, sealed("Start.\n"))
    assert states(tmp_path)[PROMPT_FILE] == "removed"


def test_agents_md_names_the_memories_only_while_they_are_files(sandbox):
    sandbox.restart(MEMORY_PATH="docs/memoria").write("AGENTS.md", "# Rules\n")
    sandbox.write(".aimemory.toml", "[sync]\nauto = true\n")
    assert [len(point_to_memories(sandbox.config)) for _ in range(2)] == [1, 0]
    added = text(sandbox.root, "AGENTS.md").removeprefix("# Rules\n\n").splitlines()
    assert (added[0], added[-1]) == ("<!-- aimemory:start -->", "<!-- aimemory:end -->")
    assert "`docs/memoria/`" in " ".join(added)
    sandbox.write(".aimemory.toml", "[sync]\nauto = false\n")
    point_to_memories(sandbox.config)
    assert text(sandbox.root, "AGENTS.md") == "# Rules\n"


def test_a_block_that_has_lost_a_mark_is_left_alone(sandbox):
    sandbox.write("AGENTS.md", "<!-- aimemory:start -->\nMy own rule.\n")
    sandbox.write(".aimemory.toml", "[sync]\nauto = true\n")
    [outcome] = point_to_memories(sandbox.config)
    assert (outcome.state, "aimemory:end" in outcome.detail) == ("kept", True)


def test_the_project_is_recorded_above_any_table(tmp_path):
    write(tmp_path, ".aimemory.toml", '# ours\n[redaction]\nallow = ["x"] # a sample\n')
    record_settings(tmp_path, "tienda", replace=False)
    assert record_settings(tmp_path, "other", replace=False).state == "unchanged"
    recorded = text(tmp_path, ".aimemory.toml")
    assert tomllib.loads(recorded) == {
        "project": "tienda",
        "requires": "2.0",
        "redaction": {"allow": ["x"]},
    }
    assert "# ours" in recorded
    assert "# a sample" in recorded


def test_a_checkout_inside_the_repository_is_started_by_a_relative_path(tmp_path, monkeypatch):
    for name in ("manage.py", "pyproject.toml"):
        write(tmp_path, f"tools/memory/{name}", "")
    monkeypatch.setattr(launch, "_MANAGE_PY", tmp_path.resolve() / "tools/memory/manage.py")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent))
    assert find_launch(tmp_path).words == ("python", "tools/memory/manage.py")
    monkeypatch.setenv("PATH", "")
    assert not find_launch(tmp_path / "elsewhere").portable


def test_an_installed_script_is_named_by_path_only_when_it_is_not_on_the_path(
    tmp_path, monkeypatch
):
    name = "aimemory.exe" if sys.platform == "win32" else "aimemory"
    for folder, program in (("own", "ours"), ("linked", "ours"), ("other", "theirs")):
        write(tmp_path, f"{folder}/{name}", program)
        (tmp_path / folder / name).chmod(0o755)
    monkeypatch.setattr(launch, "_MANAGE_PY", tmp_path / "no-checkout" / "manage.py")
    monkeypatch.setattr(launch, "_own_script", lambda: tmp_path / "own" / name)
    monkeypatch.setenv("PATH", str(tmp_path / "linked"))
    assert find_launch(tmp_path) == SHARED
    monkeypatch.setenv("PATH", str(tmp_path / "other"))
    assert find_launch(tmp_path).words == ((tmp_path / "own" / name).as_posix(),)
    assert "do not commit" in next(find_launch(tmp_path).notices())


def test_a_given_command_keeps_its_backslashes_and_spaces():
    assert parse_launch(r'"C:\My Tools\aimemory.exe" mcp_serve').words == (
        r"C:\My Tools\aimemory.exe",
    )
