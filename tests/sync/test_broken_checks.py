"""`check_memories --diff`, as CI runs it: on a detached merge commit, with no store."""

import pytest

from tests.sync.team import FOLDER

CHECK = {"forbid": r"\bprint\(", "example": "print(1)", "applies_to": ["src/**"]}


@pytest.fixture
def checked(automatic, ana):
    memory = ana.save("No print: log, 100%", "Log.\n::stop", type="convention", **CHECK)
    ana.review(memory, "approved")
    ana.push()
    ana.git("switch", "-qc", "work")
    return memory


def in_ci(team, ana, *options):
    ana.commit()
    ana.git("push", "-q", "origin", "work")
    ci = team.clone("ci")
    ci.git("switch", "-q", "--detach")
    ci.git("merge", "-q", "--no-ff", "-m", "Merge", "origin/work")
    ci.git("branch", "-qD", "main")
    ci.git("remote", "set-head", "origin", "--delete")
    done = ci.command("check_memories", "--diff", "origin/main", "--json", *options)
    assert not (ci.config.local_folder / "memories.lance").exists()
    return done


def found(done):
    return [(v["path"], v["line"], v["status"]) for v in done.json["violations"]]


def test_people_and_ci_get_the_same_verdict(team, checked, ana):
    ana.write("src/a.py", "x = 1\nprint(x)\n")
    here = ana.command("check_memories", "--diff", "main", "--fail-on", "likely-wrong")
    assert (here.status, "`src/a.py:2`" in here.out) == (3, True)
    done = in_ci(team, ana, "--annotations")
    assert (done.status, found(done)) == (3, [("src/a.py", 2, "approved")])
    assert done.json["violations"][0]["fileName"] == checked.file_name
    title = "No print%3A log%2C 100%25"
    assert f"::error title={title},file=src/a.py,line=2::Log.%0A::stop" in done.err


def test_a_proposed_check_is_listed_and_passes(team, checked, ana):
    ana.save("No eval", type="convention", forbid="eval", example="eval(x)")
    ana.write("src/a.py", "eval(x)\n")
    done = in_ci(team, ana)
    assert (done.status, found(done)) == (0, [("src/a.py", 1, "proposed")])


def reviewed_edit(ana, memory):
    ana.edit(memory, None, forbid="pprint", example="pprint")
    ana.review(memory, "approved")


def without_sharing(ana, memory):
    ana.write(".aimemory.toml", 'project = "shop"\n')


@pytest.mark.parametrize(
    ("weaken", "change"),
    [
        (lambda ana, memory: ana.retype(memory, "src/**", "lib/**"), ["changed"]),
        (lambda ana, memory: ana.retype(memory, ": approved", ": proposed"), ["changed"]),
        (reviewed_edit, ["changed"]),
        (lambda ana, memory: ana.review(memory, "deprecated"), ["removed"]),
        (lambda ana, memory: ana.file_of(memory).unlink(), ["removed"]),
        (without_sharing, []),
    ],
)
def test_a_branch_cannot_let_itself_off(team, checked, ana, weaken, change):
    weaken(ana, checked)
    ana.write("src/a.py", "print(1)\n")
    ana.commit()
    ana.git("push", "-q", "origin", "work")
    ci = team.clone("ci", "--branch", "work")
    done = ci.command("check_memories", "--diff", "main", "--json")
    assert (done.status, found(done)) == (3, [("src/a.py", 1, "approved")])
    assert [item["change"] for item in done.json["changedChecks"]] == change


def test_a_removal_alone_is_named_and_passes(team, checked, ana):
    ana.file_of(checked).unlink()
    done = in_ci(team, ana, "--annotations")
    assert (done.status, "This approved check is removed." in done.err) == (0, True)


def test_a_bad_pattern_is_named_with_its_line_and_its_text_is_served(automatic, ana):
    ana.write(f"{FOLDER}/rule.md", "---\ntype: convention\nforbid: print(\n---\n# A\n\nLog.\n")
    [bad] = ana.ok("check_memories", status=3)["badFiles"]
    assert (bad["line"], bad["message"][:12]) == (3, "Not checked.")
    assert "rule.md:3" in ana.command("doctor").out
    assert ana.served() == {"Log.": "proposed"}


def test_an_approved_check_that_could_not_run_does_not_pass(checked, ana, monkeypatch):
    monkeypatch.setattr("sync.reports.broken_checks._MOST_BYTES", 10)
    ana.write("src/a.py", "x = 1\n" * 10)
    [item] = ana.ok("check_memories", "--diff", "main", status=1)["notChecked"]
    assert item["fileName"] == checked.file_name


def test_only_what_is_staged_holds_a_commit_back(checked, ana):
    ana.write("src/a.py", "print(1)\n")
    assert ana.ok("check_memories", "--staged")["violations"] == []
    ana.git("add", "src")
    assert len(ana.ok("check_memories", "--staged", status=3)["violations"]) == 1


def test_an_includes_check_counts(team, checked, sandbox):
    sandbox.write(".aimemory.toml", f"[[include]]\npath = '{team.folder / 'ana'}'\n")
    sandbox.commit()
    sandbox.write("src/a.py", "print(1)\n")
    done = sandbox.command("check_memories", "--diff", "HEAD", "--json")
    assert (done.status, found(done)) == (3, [("src/a.py", 1, "approved")])
