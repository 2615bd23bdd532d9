"""How stale and likely wrong memories show, and are reviewed, in tools and commands."""

import shutil

import pytest

from memories.errors import InvalidInput
from memories.write import review
from tests.memories.admin.desk import sync, teammate

CODE = "def expiry(now):\n    return now + 15\n\n\ndef size():\n    return int(99)\n"
CONTRADICTION = "says 15; the code now has 30"


def approved(sandbox, title, content, entry):
    name = sandbox.save(title, content, files=[entry]).file_name
    sandbox.command("review", name, "--status", "approved")
    return name


@pytest.fixture
def code(sandbox):
    sandbox.write("auth.py", CODE)
    sandbox.commit()


@pytest.fixture
def wrong(sandbox, code):
    return approved(sandbox, "Token life", "Tokens last 15 minutes.", "auth.py::expiry")


@pytest.fixture
def quiet(sandbox, code):
    return approved(sandbox, "A pool", "Pools hold 99.", "auth.py::size")


def change(sandbox, *replacements):
    text = CODE
    for old, new in replacements:
        text = text.replace(old, new)
    sandbox.write("auth.py", text)


def test_each_door_tells_likely_wrong_from_stale(sandbox, wrong, quiet):
    change(sandbox, ("15", "30"), ("int(", "abs("))
    sandbox.commit("Let tokens last longer")
    commit = sandbox.git("rev-parse", "HEAD").strip()

    for query in ("tokens", wrong):
        answer = sandbox.tool("buscar_en_memoria", query=query)
        assert f"LIKELY WRONG: `{CONTRADICTION}`" in answer
        assert f"{commit[:10]} Let tokens last longer" in answer
        assert "- return now + 15\n+ return now + 30" in answer
    answer = sandbox.tool("buscar_en_memoria", query="pools")
    assert "⚠ stale: `auth.py::size has changed`. It may hold." in answer
    assert "+ return abs(99)" in sandbox.tool("buscar_en_memoria", query=quiet)

    assert CONTRADICTION in sandbox.command("show", wrong).out
    shown = [sandbox.command("show", name, "--json").json for name in (wrong, quiet)]
    listed = sandbox.command("check_memories", "--json").json["items"]
    for items in (shown, listed):
        assert [(i["fileName"], i["likelyWrong"]) for i in items] == [(wrong, True), (quiet, False)]
        assert items[0]["contradictions"] == [CONTRADICTION]
        assert items[0]["codeChanges"][0]["commit"] == commit
    assert (
        "```diff\n- return now + 15\n+ return now + 30\n```"
        in sandbox.command("check_memories").out
    )


@pytest.mark.parametrize(
    ("edit", "statuses"),
    [
        (("now):", "now):  # Why."), [0, 0, 0]),
        (("int(", "abs("), [3, 3, 0]),
        (("15", "30"), [3] * 3),
    ],
)
def test_fail_on_chooses_what_fails(sandbox, wrong, quiet, edit, statuses):
    change(sandbox, edit)
    levels = ("any", "stale", "likely-wrong")
    assert [sandbox.command("check_memories", "--fail-on", v).status for v in levels] == statuses


def test_uncommitted_code_is_the_original_here_and_never_in_exports(sandbox, code):
    change(sandbox, ("now + 15", "now + 15 + leeway"))
    name = approved(sandbox, "Token life", "Tokens expire.", "auth.py::expiry")
    change(sandbox, ("now + 15", "now + 15 + margin"))
    sandbox.restart()
    assert "- return now + 15 + leeway" in sandbox.command("show", name).out
    sandbox.command("sync", "--apply")
    exports = [path for path in sandbox.config.memory_path.rglob("*") if path.is_file()]
    assert exports
    assert not any(b"leeway" in path.read_bytes() for path in exports)
    assert sandbox.command("check_memories", "--fail-on", "likely-wrong").status == 0

    shutil.rmtree(sandbox.config.originals_folder)
    outcome = sandbox.command("check_memories", "--fail-on", "likely-wrong")
    assert (outcome.status, "not compared" in outcome.out) == (3, True)


def test_erasing_a_memory_deletes_the_copy_of_its_code(sandbox, wrong, quiet):
    assert sandbox.command("erase_memory", wrong, "--apply").status == 0
    assert len(list(sandbox.config.originals_folder.iterdir())) == 1


def test_the_same_text_from_an_assistant_is_a_check_and_keeps_the_approval(sandbox, quiet):
    before = sandbox.get(quiet)
    change(sandbox, ("int(", "abs("))
    for _ in range(2):
        answer = sandbox.tool("actualizar_memoria", fileName=quiet, content=before.head.content)
        assert "checked, unchanged" in answer
    after = sandbox.get(quiet)
    assert (after.head.status, after.head.reviewer) == ("approved", before.head.reviewer)
    assert (after.approved, after.number) == (None, before.number + 1)
    assert after.head.note == "Checked by the assistant, unchanged."
    assert sandbox.workspace.staleness(after)


def test_the_same_text_after_a_new_comment_writes_nothing(sandbox, quiet):
    before = sandbox.get(quiet)
    change(sandbox, ("size():", "size():  # Why."))
    sandbox.tool("actualizar_memoria", fileName=quiet, content=before.head.content)
    assert sandbox.get(quiet) == before


def test_a_lost_symbol_needs_a_decision_before_approval(sandbox, wrong):
    sandbox.write("auth.py", "OTHER = 1\n")
    sandbox.tool("actualizar_memoria", fileName=wrong, content="Tokens last long.")
    with pytest.raises(InvalidInput, match=r"auth\.py::expiry"):
        review.review(sandbox.workspace, sandbox.actor, wrong, "approved")
    refused = sandbox.command("review", wrong, "--status", "approved")
    assert (refused.status, "--drop-gone" in refused.err) == (1, True)
    assert sandbox.command("review", wrong, "--status", "approved", "--drop-gone").status == 0
    assert sandbox.get(wrong).head.files == ()


def test_approving_a_deleted_file_says_that_it_is_no_longer_watched(sandbox, wrong):
    (sandbox.root / "auth.py").unlink()
    assert "not watched" in sandbox.command("review", wrong, "--status", "approved").err


def test_several_memories_are_reviewed_together_or_not_at_all(sandbox, wrong, quiet):
    assert sandbox.command("review", wrong, "none-000000.md", "--status", "deprecated").status == 1
    assert sandbox.get(wrong).head.status == "approved"
    done = sandbox.command("review", wrong, quiet, wrong, "--status", "deprecated", "--json").json
    assert [(item["fileName"], item["status"]) for item in done["items"]] == [
        (wrong, "deprecated"),
        (quiet, "deprecated"),
    ]


def test_no_check_passes_in_a_repository_that_git_distrusts(sandbox, wrong, monkeypatch):
    sandbox.git("remote", "add", "origin", "https://example.com/team/store.git")
    (sandbox.root / "auth.py").unlink()
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(sandbox.root / "none"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    sandbox.restart()
    assert sandbox.config.project == "store"
    for arguments in (["check_memories"], ["check_memories", "--diff", "main"], ["doctor"]):
        outcome = sandbox.command(*arguments)
        assert outcome.status != 0
        assert "safe.directory" in outcome.out + outcome.err
    assert "cannot be checked" in sandbox.tool("buscar_en_memoria", query=wrong)
    assert "dubious ownership" in sandbox.command("erase_memory", wrong).out


@pytest.mark.parametrize("status", ["approved", "deprecated"])
def test_a_check_gives_way_to_a_teammates_review(sandbox, quiet, status):
    sync(sandbox)
    lead = teammate(sandbox)
    lead.write("auth.py", CODE.replace("int(", "abs("))
    sync(lead)
    assert lead.command("review", quiet, "--status", status).status == 0
    sandbox.use()
    change(sandbox, ("int(", "abs("))
    sandbox.tool("actualizar_memoria", fileName=quiet, content="Pools hold 99.")
    sync(sandbox, lead, sandbox)
    after = sandbox.get(quiet)
    assert (after.head.action, after.head.status, after.conflicting) == ("review", status, ())
