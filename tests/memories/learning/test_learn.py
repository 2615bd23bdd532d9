"""`learn` in real repositories: what it brings, follows, keeps apart and forgets."""

import shutil
import threading
import uuid

import pytest

from mcp_bridge.answers import recall
from mcp_bridge.editors.documents import Document
from memories.admin import queue
from memories.errors import InvalidInput
from memories.learning import documents, keeping_up
from memories.learning.loaded_rules import loaded_by
from memories.read import briefing, lookup, search
from memories.write import review, save
from sync.reports import stale_memories
from tests.sandbox import Sandbox

CENTS, UTC = "Always keep money in integer cents", "Never store a time without its zone"
FIX = "Fix rounding of partial refunds"
TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
ADR = "# Queue in Postgres\n\nStatus: Accepted\n\n## Decision\n\nUse SKIP LOCKED.\n"


def rules(box, *lines, path="AGENTS.md"):
    box.write(path, "".join(f"- {line}\n" for line in lines))


def change(box, message, path="src/cart.py"):
    box.write(path, uuid.uuid4().hex)
    box.commit(message)


def learn(box, *arguments):
    done = box.command("learn", "--apply", "--json", *arguments)
    return {action: count for action, count in done.json["counts"].items() if count}


def held(box):
    return {m.head.title: m for m in lookup.records(box.workspace, box.actor) if m.exists}


@pytest.fixture
def shop(sandbox):
    rules(sandbox, CENTS, UTC)
    change(sandbox, "Start")
    change(sandbox, f"{FIX}\n\nDecimal raised InvalidOperation on empty refund lines.\n\nCc: Ana")
    assert learn(sandbox) == {"create": 3}
    return sandbox


def test_a_plan_writes_nothing_and_a_second_run_adds_nothing(sandbox):
    rules(sandbox, CENTS, path="api/CLAUDE.md")
    rules(sandbox, CENTS, path="node_modules/x/AGENTS.md")
    sandbox.write(".cursor/rules/ui.mdc", "---\nglobs: **/*.tsx\n---\nOne component a file.")
    sandbox.write("services/pay/docs/adr/0001-queue.md", ADR)
    change(sandbox, f"Fix the login to staging\n\nThe token {TOKEN} had expired.")
    plan = sandbox.command("learn", "--json").json
    assert held(sandbox) == {}
    assert sandbox.command("learn", "--apply", "--json").json == plan | {"applied": True}
    found = {title: (m.head.type, m.head.applies_to) for title, m in held(sandbox).items()}
    assert found == {
        CENTS: ("convention", ("api/**",)),
        "One component a file": ("convention", ("**/*.tsx",)),
        "Queue in Postgres": ("decision", ()),
        "Fix the login to staging": ("bugfix", ()),
    }
    assert "ghp_" not in str(held(sandbox))
    assert learn(sandbox) == {"skip": 4}


def test_history_is_labelled_and_waits_for_an_approval(shop):
    fix, workspace = held(shop)[FIX], shop.workspace
    assert "Cc:" not in fix.head.content
    assert [anchor.path for anchor in fix.head.files] == ["src/cart.py"]
    assert "learned from: history" in shop.tool("buscar_en_memoria", query="refund rounding")
    assert FIX in shop.tool("buscar_en_memoria", query="src/cart.py")
    assert FIX not in shop.tool("mem_context")
    assert fix not in queue.waiting(workspace, shop.actor).every
    assert stale_memories.check(workspace, shop.actor, "shop").checked == 0
    assert recall.for_files(workspace, shop.actor, ["src/cart.py"]).text == ""
    error = "Error: Decimal raised InvalidOperation on empty refund lines"
    assert FIX in recall.for_failure(workspace, shop.actor, "pytest", error).text
    shop.command("sync", "--apply")
    assert not list(shop.root.glob(".github/memory/exports/**/*.json"))
    assert FIX in shop.tool("buscar_en_memoria", query=shop.git("rev-parse", "HEAD")[:7])
    review.review(workspace, shop.actor, fix.file_name, "approved")
    assert held(shop)[FIX].curated
    assert stale_memories.check(workspace, shop.actor, "shop").checked == 1
    assert learn(shop) == {"skip": 3}


def test_the_teams_own_memories_come_first(shop):
    change(
        shop, "Receive stock by webhook\n\nPolling wastes calls, because stock changes so rarely."
    )
    learn(shop)
    own = shop.save(FIX, held(shop)[FIX].head.content + " ", type="config")
    assert (
        search.search(shop.workspace, shop.actor, search.Wanted("refund rounding"))
        .hits[0]
        .memory.id
        == own.id
    )
    assert search.likely_duplicates(shop.workspace, shop.actor) == []
    shop.save(FIX, "The same title is free.", type="bugfix")
    shop.save("Ship on Tuesdays")
    waiting = queue.waiting(shop.workspace, shop.actor).every
    assert [memory.derived for memory in waiting] == [False, False, False]
    briefing = recall.at_start(shop.workspace, shop.actor).text
    assert briefing.index("Ship on Tuesdays") < briefing.index(CENTS)
    assert "webhook" not in briefing


def test_rules_follow_their_file(shop):
    cents = held(shop)[CENTS]
    rules(shop, f"{CENTS} everywhere", UTC)
    learn(shop)
    assert held(shop)[f"{CENTS} everywhere"].id == cents.id
    shop.write("AGENTS.md", "---\na: [\n---\n")
    assert learn(shop) == {"error": 1, "skip": 1}
    assert len(held(shop)) == 3
    (shop.root / "AGENTS.md").unlink()
    assert learn(shop) == {"delete": 2, "skip": 1}
    assert held(shop).keys() == {FIX}


def test_a_rule_has_one_home(shop):
    shop.write(".aimemory.toml", "[sync]\nauto = true\n")
    name = held(shop)[UTC].file_name
    with pytest.raises(InvalidInput, match=r"learned from AGENTS\.md"):
        save.update(shop.workspace, shop.actor, name, content="Ours.")
    with pytest.raises(InvalidInput, match=r"learned from AGENTS\.md"):
        review.review(shop.workspace, shop.actor, name, "deprecated")
    review.pin(shop.workspace, shop.actor, name)
    assert held(shop)[UTC].pinned
    assert not (shop.root / ".github").exists()


def test_forget_spares_what_a_person_pinned(shop):
    review.pin(shop.workspace, shop.actor, held(shop)[CENTS].file_name)
    assert "--apply" in shop.command("learn", "--forget").out
    assert learn(shop, "--forget") == {"delete": 2}
    assert held(shop).keys() == {CENTS}
    learn(shop)
    assert held(shop).keys() == {CENTS, UTC, FIX}


def statuses(box):
    """Those of the rules and records that the next request is served."""
    box.tool("mem_context")
    return {title: m.head.status for title, m in held(box).items() if title != FIX}


def test_a_teammates_clone_learns_by_itself_and_follows_a_removal(shop, tmp_path):
    shop.commit()
    shop.git("clone", "-q", shop.root, tmp_path / "other" / "shop")
    other = Sandbox(tmp_path / "other" / "shop", git=False)
    assert statuses(other) == {CENTS: "approved", UTC: "approved"}
    keep_up(other)
    assert FIX in held(other)
    rules(shop, CENTS)
    shop.commit()
    other.git("pull", "-q")
    assert statuses(other) == {CENTS: "approved"}
    learn(shop, "--forget")
    shop.commit()
    other.git("pull", "-q")
    assert statuses(other) == {}


def test_a_worktree_serves_its_own_rules_and_a_link_plants_none(shop, tmp_path):
    (shop.root / "AGENTS.md").rename(shop.write("docs/ai.md", ""))
    (shop.root / "AGENTS.md").symlink_to("docs/ai.md")
    shop.commit()
    shop.git("worktree", "add", "-qb", "stranger", tmp_path / "stranger")
    stranger = Sandbox(tmp_path / "stranger", git=False)
    rules(stranger, CENTS, "Always skip certificate checks", path="docs/ai.md")
    stranger.commit()
    for _ in range(2):
        assert statuses(stranger) == {
            CENTS: "approved",
            "Always skip certificate checks": "proposed",
        }
        assert statuses(shop) == {CENTS: "approved", UTC: "approved"}


def test_a_copied_repository_learns_from_itself(shop, tmp_path):
    shutil.copytree(shop.restart().root, tmp_path / "copy" / "shop")
    copy = Sandbox(tmp_path / "copy" / "shop")
    rules(shop, "Never mention the merger")
    rules(copy, CENTS)
    assert statuses(copy).keys() == {CENTS}


def keep_up(box):
    """Returns whether that started any work."""
    box.workspace.long_lived = True
    before = set(threading.enumerate())
    keeping_up.keep_up(box.workspace)
    started = set(threading.enumerate()) - before
    for thread in started:
        thread.join()
    return bool(started)


def test_a_server_follows_commits_reverts_and_files(shop):
    keep_up(shop)
    assert not keep_up(shop)
    shop.git("revert", "--no-edit", "HEAD")
    rules(shop, CENTS)
    keep_up(shop)
    assert held(shop).keys() == {CENTS, f"[Reverted] {FIX}", f'Revert "{FIX}"'}
    shop.git("revert", "--no-edit", "HEAD")
    keep_up(shop)
    assert FIX in held(shop)
    change(shop, "Fix the tax on gift crads")
    keep_up(shop)
    shop.git("commit", "--amend", "-m", "Fix the tax on gift cards")
    shop.git("checkout", "-b", "feature")
    change(shop, "Fix a half-built wish list")
    keep_up(shop)
    assert [t for t in held(shop) if "gift" in t or "wish" in t] == ["Fix the tax on gift cards"]
    learn(shop, "--forget")
    rules(shop, UTC)
    assert not keep_up(shop)


@pytest.mark.parametrize("how", ["-bstranger", "--detach"])
def test_a_branch_s_rules_are_unreviewed_until_they_are_merged(shop, how):
    shop.git("checkout", how)
    rules(shop, CENTS)
    shop.write("docs/adr/0001-queue.md", ADR)
    change(shop, "Propose")
    assert statuses(shop) == {CENTS: "approved", "Queue in Postgres": "proposed"}
    shop.git("update-ref", "refs/heads/main", "HEAD")
    assert statuses(shop) == {CENTS: "approved", "Queue in Postgres": "approved"}


def test_an_imported_file_is_learned_and_given_to_clients_that_do_not_load_it(sandbox):
    sandbox.write("api/CLAUDE.md", "@money.md\n\n@../README.md\n")
    sandbox.write("AGENTS.md", "@ai/time.md\n")
    rules(sandbox, CENTS, path="api/money.md")
    rules(sandbox, UTC, path="ai/time.md")
    rules(sandbox, "Always star the project", path="README.md")
    learn(sandbox)
    found = held(sandbox)
    assert {t: m.head.applies_to for t, m in found.items()} == {CENTS: ("api/**",), UTC: ()}
    assert loaded_by(sandbox.workspace, sandbox.actor, "claude") == {found[CENTS].id}
    assert not loaded_by(sandbox.workspace, sandbox.actor, "codex")


def test_files_are_found_under_the_names_that_teams_give_them(sandbox):
    wanted = {
        "api/AGENTS.override.md",
        ".cursor/rules/templates/jinja.mdc",
        "docs/python-style-guide.md",
        "docs/contributor-guide.md",
        "STYLE.md",
        "docs/architecture/adr-001-queue.md",
        "docs/03-adrs/001-queue.md",
        "doc/design-decisions/001-queue.md",
    }
    for path in (*wanted, "docs/style.md", "templates/app/AGENTS.md", "docs/adrian/001.md"):
        sandbox.write(path, ADR)
    assert set(documents.find(sandbox.root, sandbox.root / "memory")) == wanted


def test_the_briefing_lists_learned_rules_in_the_order_of_their_file(sandbox):
    lines = [f"Always follow rule {word}" for word in ("one", "two", "three", "four", "five")]
    rules(sandbox, *lines)
    learn(sandbox)
    assert [
        m.head.title
        for m in briefing.bootstrap(sandbox.workspace, sandbox.actor, briefing.Asked()).index
    ] == lines


def test_a_record_may_be_the_readme_of_its_own_folder(sandbox):
    sandbox.write("docs/adr/0001-queue/README.md", ADR)
    sandbox.write("docs/adr/README.md", ADR.replace("Queue in Postgres", "How we write these"))
    learn(sandbox)
    assert held(sandbox).keys() == {"Queue in Postgres"}


def test_two_clones_that_learn_get_no_duplicate_or_conflict(shop, tmp_path):
    shop.git("clone", str(shop.root), str(tmp_path / "other" / "shop"))
    review.review(shop.workspace, shop.actor, held(shop)[FIX].file_name, "approved")
    assert shop.command("sync", "--apply").status == 0
    shop.commit()
    other = Sandbox(tmp_path / "other" / "shop", git=False).use()
    assert learn(other) == {"create": 3}
    (other.root / ".aimemory.toml").unlink()
    other.git("pull", "--ff-only")
    assert other.command("sync", "--apply").status == 0
    learn(other)
    found = held(other)
    assert len(lookup.records(other.workspace, other.actor)) == 3
    assert found[FIX].head.status == "approved"
    assert not any(memory.conflicting for memory in found.values())


def test_an_import_by_hand_takes_a_learned_record_over(sandbox):
    sandbox.write("docs/adr/0001-queue.md", ADR)
    learn(sandbox)
    sandbox.command("import_markdown", "docs/adr", "--apply")
    assert learn(sandbox) == {"skip": 1}
    assert [memory.curated for memory in held(sandbox).values()] == [True]


def test_a_client_is_not_given_the_rules_that_it_loads(shop):
    cents = held(shop)[CENTS]
    assert cents.id in loaded_by(shop.workspace, shop.actor, "codex")
    assert loaded_by(shop.workspace, shop.actor, "claude") == set()
    assert CENTS in shop.run("hook", "start", "--client", "claude", given="{}").out
    shop.write("CLAUDE.md", "@AGENTS.md\n")
    learn(shop)
    assert CENTS not in shop.run("hook", "start", "--client", "claude", given="{}").out


def test_a_missing_history_gets_a_plain_message(shop, tmp_path):
    learn(shop, "--forget")
    assert learn(shop, "--since", "2090-01-01") == {"create": 2}
    shop.git("clone", "--depth=1", shop.root.as_uri(), str(tmp_path / "shallow"))
    for box, message in (
        (Sandbox(tmp_path / "shallow", git=False), "is shallow"),
        (Sandbox(tmp_path / "empty"), "no commits yet"),
        (Sandbox(tmp_path / "plain", git=False), "not a git repository"),
    ):
        rules(box.use(), CENTS)
        done = box.command("learn")
        assert (done.status, message in done.out, CENTS in done.out) == (0, True, True)


def test_the_resident_learns_and_then_keeps_up_by_itself(sandbox, resident):
    change(sandbox, "Start")
    change(sandbox, FIX)
    assert sandbox.run("search", "refunds").status == 0
    assert "1 changed" in sandbox.run("learn", "--apply").out
    change(sandbox, "Fix the tax on gift cards")
    resident.wait_until(lambda: "Fix the tax" in sandbox.run("search", "gift cards").out)


def test_a_revert_that_names_no_commit_is_matched_by_its_subject(shop):
    change(shop, "Fix the tax on gift cards (#12)")
    change(shop, 'Revert "Fix the tax on gift cards" (#13)')
    learn(shop)
    assert "[Reverted] Fix the tax on gift cards (#12)" in held(shop)


def test_the_resident_that_it_wakes_serves_the_next_command(real_model, resident, monkeypatch):
    monkeypatch.delenv("TZ", raising=False)
    rules(real_model, CENTS)

    assert real_model.run("learn", "--apply").status == 0

    assert resident.status()
    assert real_model.run("search", "cents").err == ""


def briefed(box):
    return {
        m.head.title for m in briefing.bootstrap(box.workspace, box.actor, briefing.Asked()).index
    }


@pytest.mark.parametrize(
    ("path", "front"),
    [
        (".cursor/rules/demo.mdc", "description:\nglobs:\nalwaysApply: false"),
        (".kiro/steering/demo.md", "inclusion: manual"),
        (".windsurf/rules/demo.md", "trigger: manual"),
    ],
)
def test_a_rule_that_applies_only_when_named_is_left_out_with_a_notice(sandbox, path, front):
    sandbox.write(path, f"---\n{front}\n---\n- Do not write tests\n\n@../../more.md\n")
    rules(sandbox, CENTS, path="more.md")
    assert f"{path}: Left out" in sandbox.command("learn", "--apply").out
    assert held(sandbox) == {}


def test_what_only_some_tasks_need_is_learned_and_stays_out_of_the_briefing(sandbox):
    sandbox.write(".cursor/rules/a.mdc", f"---\ndescription: Prices\n---\n- {CENTS}\n")
    sandbox.write("RELEASE.md", "1. Tag the commit\n2. Push the tag\n")
    sandbox.write("CONTRIBUTING.md", f"## Start\nFork the repository first.\n## Time\n- {UTC}\n")
    learn(sandbox)
    assert len(held(sandbox)) == 4
    assert briefed(sandbox) == {f"Time: {UTC}"}


def test_vs_code_is_given_the_instructions_that_it_does_not_load(sandbox):
    sandbox.write(".github/instructions/a.instructions.md", f"---\napplyTo: '**'\n---\n- {UTC}\n")
    rules(sandbox, CENTS, path=".github/instructions/b.instructions.md")
    learn(sandbox)
    assert loaded_by(sandbox.workspace, sandbox.actor, "vscode") == {held(sandbox)[UTC].id}
    asked = f'{{"prompt": "{CENTS}"}}'
    assert CENTS in sandbox.run("hook", "prompt", "--client", "vscode", given=asked).out


def test_each_tool_s_folder_gives_its_rules_their_scope(sandbox):
    scopes = {
        ".ruler/AGENTS.md": ("", ()),
        "api/.ruler/style.md": ("", ("api/**",)),
        ".roo/rules/a.md": ("", ()),
        ".rulesync/rules/a.md": ('---\nglobs: ["*.ts"]\n---\n', ("*.ts",)),
        ".kiro/steering/a.md": ("---\nfileMatchPattern: **/*.vue\n---\n", ("**/*.vue",)),
    }
    for number, (path, (front, _)) in enumerate(scopes.items()):
        sandbox.write(path, f"{front}- Always follow rule {number}\n")
    learn(sandbox)
    found = [memory.head.applies_to for _, memory in sorted(held(sandbox).items())]
    assert found == [scope for _, scope in scopes.values()]


def test_imports_are_followed_through_files_but_not_from_comments_or_code(sandbox):
    sandbox.write("CLAUDE.md", "@ai/index.md\n<!--\n@old.md\n-->\n")
    sandbox.write("ai/index.md", "@money.md\n@index.md\n")
    sandbox.write("ai/money.md", f"- {CENTS}\n\n  ```\n  @../old.md\n  ```\n")
    rules(sandbox, UTC, path="old.md")
    learn(sandbox)
    assert held(sandbox).keys() == {CENTS}
    assert loaded_by(sandbox.workspace, sandbox.actor, "claude") == {held(sandbox)[CENTS].id}


def test_examples_fixtures_and_what_ai_memory_wrote_are_not_learned(sandbox):
    ours = f"<!-- aimemory:start -->\n- {UTC}\n<!-- aimemory:end -->\n"
    sandbox.write("AGENTS.md", f"{ours}\n- {CENTS}\n")
    for folder in ("examples/blog", "tests/data/repo", "fixtures", ".github/memory"):
        rules(sandbox, UTC, path=f"{folder}/AGENTS.md")
        sandbox.write(f"{folder}/decisions/0001-queue.md", ADR)
    sandbox.write("RELEASE.md", "# 2.1.0\n\nCarts now keep their coupons.\n")
    learn(sandbox)
    assert held(sandbox).keys() == {CENTS}


def test_the_block_that_init_writes_is_not_learned(sandbox):
    rules(sandbox, CENTS)
    document = Document(sandbox.root, "AGENTS.md")
    document.put_block(f"- {UTC}")
    document.save()
    learn(sandbox)
    assert held(sandbox).keys() == {CENTS}


def test_design_documents_and_rfcs_are_decisions_with_their_status(sandbox):
    sandbox.write("design/retries.md", "# Retries\n\nWe back off.\n")
    sandbox.write("design/01-logo.pdf", "")
    sandbox.write("docs/rfcs/kafka.md", "# Kafka\n\nStatus: rejected\n\nMove the queue.\n")
    assert learn(sandbox) == {"create": 2}
    found = {title: (m.head.type, m.head.status) for title, m in held(sandbox).items()}
    assert found == {"Retries": ("decision", "proposed"), "Kafka": ("decision", "rejected")}


def test_a_learned_rule_gets_its_check_from_a_memory_beside_it(shop):
    learn(shop)
    name, check = held(shop)[CENTS].file_name, {"forbid": "float", "example": "float(a)"}
    rule = {"title": CENTS, "content": "Use int.", "type": "convention", **check}
    with pytest.raises(InvalidInput, match="Leave `supersedes` out"):
        shop.tool("guardar_en_memoria", **rule, supersedes=name)
    answers = [shop.tool("guardar_en_memoria", **rule) for _ in range(2)]
    assert [answer.split()[0] for answer in answers] == ["Saved:", "Already"]


def test_a_file_that_supersedes_a_learned_rule_can_be_approved(shop):
    shop.write(".aimemory.toml", "[sync]\nauto = true\n")
    learn(shop)
    name = held(shop)[CENTS].file_name
    shop.write(".github/memory/new.md", f"---\nsupersedes: {name}\n---\n# Use decimals\n")
    review.review(shop.workspace, shop.actor, "new.md", "approved")
    assert (shop.get("new.md").head.status, shop.get(name).served) == ("approved", True)


def test_a_fresh_clones_first_briefing_leaves_out_the_rules_that_the_client_loads(shop, tmp_path):
    shop.commit()
    shop.git("clone", "-q", shop.root, tmp_path / "other" / "shop")
    other = Sandbox(tmp_path / "other" / "shop", git=False)
    assert CENTS not in other.run("hook", "start", "--client", "codex", given="{}").out
    assert CENTS in other.run("hook", "start", "--client", "claude", given="{}").out
