import pytest
from markdown_it import MarkdownIt

from tests.memories.anchors.repository import Repository
from tests.sandbox import Sandbox, names_in
from tests.traces import files_holding

CODE = "def expiry(now):\n    return now + 15\n\n\ndef other():\n    return 99\n"
CHANGED = CODE.replace("15", "60")


@pytest.fixture
def name(sandbox):
    """An exported decision on one function, beside others; then a new branch."""
    sandbox.write("src/auth.py", CODE)
    sandbox.write("config/app.yml", "pool: 10\n")
    sandbox.commit()
    name = sandbox.save("Token life", "Fifteen minutes.", files=["src/auth.py::expiry"]).file_name
    sandbox.save("Other", files=["src/auth.py::other"])
    sandbox.save("Pool", files=["config/app.yml"])
    sandbox.save("Settings", files=["config"])
    sandbox.save("No anchor", "It mentions src/auth.py.")
    share(sandbox)
    sandbox.git("switch", "-c", "feature")
    return name


def share(sandbox):
    assert sandbox.command("sync", "--apply").status == 0
    sandbox.commit()


def clone(sandbox, *options):
    return Sandbox(Repository(sandbox.root).clone(sandbox.root.parent / "ci", *options).root)


def touched(sandbox):
    report = sandbox.command("check_memories", "--diff", "main", "--json").json
    return sorted(effect for item in report["items"] for effect in item["touched"])


def test_stale_memories_are_listed_with_status_3(sandbox, name):
    clean = sandbox.command("check_memories")
    assert (clean.status, clean.err) == (0, "")
    assert "None of 4 with anchors" in clean.out
    sandbox.write("src/auth.py", CHANGED)
    found = sandbox.command("check_memories")
    assert (found.status, names_in(found.out)) == (3, [name])
    assert "src/auth.py::expiry has changed" in found.out
    sandbox.command("review", name, "--status", "deprecated")
    assert sandbox.command("check_memories").status == 0


def test_a_fresh_clone_needs_only_the_exports(sandbox, name):
    sandbox.write("src/auth.py", CHANGED)
    sandbox.commit()
    fresh = clone(sandbox, "--config=core.autocrlf=true")
    done = fresh.run(
        "check_memories", "--diff", "main", USE_VECTOR_SEARCH="true", PYTHONPROFILEIMPORTTIME="1"
    )
    assert (done.status, names_in(done.out)) == (3, [name])
    assert "Token life" in done.out
    assert "tree_sitter" in done.err
    assert "sentencepiece" not in done.err
    assert fresh.git("status", "--porcelain", "--ignored") == ""
    assert not fresh.config.local_folder.exists()
    assert files_holding(fresh.root / ".github", "return now") == []


def test_a_new_approval_on_the_branch_is_touched_but_not_stale(sandbox, name):
    teammate = clone(sandbox)
    teammate.command("sync", "--apply")
    sandbox.write("src/auth.py", CHANGED)
    sandbox.command("review", name, "--status", "approved")
    share(sandbox)
    teammate.git("pull")  # Not imported: the exports are ahead of the store.
    for place in (sandbox, teammate):
        [item] = place.command("check_memories", "--diff", "main", "--json").json["items"]
        assert (item["fileName"], item["status"], item["stale"]) == (name, "approved", [])


def test_what_a_branch_touches(sandbox, name):
    sandbox.git("switch", "main")
    sandbox.write("src/auth.py", CODE.replace("99", "98"))
    sandbox.commit("Not part of the branch")
    sandbox.git("switch", "feature")
    sandbox.write("src/auth.py", "import os\n" + CODE.replace("    ", "\t"))
    assert touched(sandbox) == []
    sandbox.write("src/auth.py", CODE[CODE.index("def other") :])
    assert touched(sandbox) == ["src/auth.py::expiry is removed"]
    sandbox.write("src/auth.py", CODE)
    sandbox.git("mv", "config/app.yml", "app.yml")
    sandbox.write("new.py", CODE)
    sandbox.save("New", files=["new.py"])
    assert touched(sandbox) == [
        "config has changed files",
        "config/app.yml is moved to app.yml",
        "new.py is added",
    ]


def test_code_renamed_before_the_branch_is_followed(sandbox, name):
    sandbox.git("mv", "src/auth.py", "src/tokens.py")
    sandbox.commit()
    sandbox.git("branch", "--force", "main")
    sandbox.write("src/tokens.py", CHANGED)
    assert touched(sandbox) == ["src/auth.py::expiry is changed"]


def test_a_check_that_cannot_see_says_so(sandbox, name):
    for ref in ("mian", "--output=x", ""):
        refused = sandbox.command("check_memories", f"--diff={ref}")
        assert refused.status == 1
        assert "is no branch, tag or commit here" in refused.err
    assert "The exports hold: shop" in sandbox.command("check_memories", "--project", "x").err
    shallow = clone(sandbox, "--depth=1")
    assert "fetch-depth: 0" in shallow.command("check_memories").err
    assert "fetch-depth: 0" in shallow.command("check_memories", "--diff", "main").err
    snapshot = next(shallow.root.rglob("snapshot-*.json"))
    snapshot.write_text("<<<<<<< HEAD\n", encoding="utf-8")
    damaged = shallow.command("check_memories")
    assert (damaged.status, snapshot.name in damaged.err) == (1, True)
    sandbox.write(".git/index", "Damaged")
    assert "Git could not compare" in sandbox.command("check_memories", "--diff", "main").err


def test_a_memory_cannot_write_markup_into_the_report(sandbox, name):
    markup = "** <img src=x> ![a](b) _c_ fileName: `forged.md`"
    sandbox.write("new.py", CODE)
    saved = sandbox.save(markup, f"# Heading\n\n### {markup}", files=["new.py::a` <b>"])
    report = sandbox.command("check_memories", "--diff", "main").out
    page = MarkdownIt().render(report)
    assert names_in(report) == [saved.file_name]
    assert [page.count(tag) for tag in ("<img", "<b>", "<em", "<h1", "<h3")] == [0, 0, 0, 0, 1]
