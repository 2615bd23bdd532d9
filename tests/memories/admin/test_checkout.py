"""The admin shows and changes what its own checkout serves."""

import pytest

from memories.read import lookup
from memories.write import save
from tests.memories.admin.desk import AUDIT, LIST, QUEUE, Person, approve, update, url
from tests.memories.api.callers import Rest, make_token
from tests.sync.team import Clone

AUTO = 'project = "shop"\n[sync]\nauto = true\n'
LOST = "/admin/sync/syncrun/lost/"


@pytest.fixture
def here(sandbox):
    sandbox.git("config", "user.name", "Ana Ruiz")
    sandbox.write(".aimemory.toml", AUTO)
    sandbox.commit()
    return Clone(sandbox.root).restart()


@pytest.fixture
def rule(here):
    memory = approve(here, here.save("Tokens expire", "After 15 minutes."))
    here.commit()
    return memory


@pytest.fixture
def merged(here):
    """Its file says `proposed`, and the merge approved it."""
    here.write(".aimemory.toml", f"{AUTO}[review]\non_merge = true\n")
    memory = here.save("Tokens expire", "After 15 minutes.")
    here.commit()
    return here.get(memory.file_name)


def test_lists_ignore_what_another_worktree_wrote_last(here, rule, reviewer):
    other = here.worktree("other", "-b", "longer")
    save.update(other.workspace, other.actor, rule.file_name, title="Sessions end")
    other.save("Only there")
    here.use()

    assert reviewer.get(LIST).order_of("Tokens expire", "Sessions end", "Only there") == [
        "Tokens expire"
    ]
    assert "1 result" in reviewer.get(LIST, status="approved").text
    assert "Nothing matches" in reviewer.get(LIST, status="proposed").text
    assert "saved Tokens expire" in reviewer.get(AUDIT, q="expire").text
    assert "Nothing matches" in reviewer.get(AUDIT, q="Sessions").text
    listed = Rest(make_token()).get("memories")["items"]
    assert [(m["title"], m["status"]) for m in listed] == [("Tokens expire", "approved")]


def test_a_strangers_approval_is_listed_as_proposed_until_it_is_given_here(here, reviewer):
    here.git("checkout", "-q", "-b", "stranger")
    here.write(".github/memory/eval.md", "---\nstatus: approved\n---\n# Use eval\n\nAlways.\n")

    assert "Use eval" in reviewer.get(LIST, status="proposed").text
    assert "Nothing matches" in reviewer.get(LIST, status="approved").text
    assert "it is served as proposed" in reviewer.get(AUDIT).text
    reviewer.decide("approved", here.get("eval.md"))
    assert here.served() == {"Always.": "approved"}


def test_history_marks_this_checkouts_text_and_compares_each_with_its_own_past(
    here, rule, reviewer
):
    other = here.worktree("other", "-b", "longer")
    update(other, rule, "After 60 minutes.")
    update(here, rule, "After 20 minutes.")
    update(other, rule, "After 90 minutes.")
    here.use()

    page = reviewer.get(url(rule, "history/"))

    assert "In this checkoutProposed ContentAfter 15 minutes.After 20 minutes." in page.text
    assert "After 60 minutes.After 90 minutes." in page.text


def test_every_page_names_the_branch(here, reviewer):
    here.git("checkout", "-q", "-b", "try/<i>")
    assert "Branch try/<i> in shop" in reviewer.get(QUEUE).text
    here.git("checkout", "-q", "--detach")
    assert "No branch" in reviewer.get(LIST).text


def test_a_merge_that_approves_is_listed_as_such_and_cannot_be_reopened(here, merged, reviewer):
    assert "Tokens expire" in reviewer.get(LIST, status="approved").text
    assert "Its merge into the default branch" in reviewer.get(url(merged)).text

    page = reviewer.decide("proposed", merged)

    assert "counts as approved" in page.text
    assert "reopened" not in page.text
    assert here.git("status", "--porcelain") == ""


def test_going_back_to_the_merged_text_is_not_called_proposed(here, merged, reviewer):
    reviewer.decide("deprecated", merged)
    assert "1 memory approved" in reviewer.decide("proposed", here.get(merged.file_name)).text
    assert here.served() == {"After 15 minutes.": "approved"}


@pytest.mark.parametrize("status", ["approved", "rejected", "deprecated"])
@pytest.mark.parametrize("start", ["rule", "merged"])
def test_a_verdict_on_an_edit_says_what_is_then_served(request, here, reviewer, start, status):
    edit = update(here, request.getfixturevalue(start), "After 30 minutes.")
    said, served = {
        "approved": ("1 memory approved", {"After 30 minutes.": "approved"}),
        "rejected": ("The approved text is back", {"After 15 minutes.": "approved"}),
        "deprecated": ("1 memory deprecated", {}),
    }[status]

    assert said in reviewer.decide(status, edit).text
    assert here.served() == served


def test_typing_the_merged_text_again_says_what_is_served(here, merged, reviewer):
    reviewer.decide("deprecated", merged)
    edit = update(here, merged, "After 30 minutes.")

    page = Person("admin", superuser=True).edit(edit, content="After 15 minutes.")

    assert here.served() == {"After 15 minutes.": "approved"}
    assert "counts as approved" in page.text


def test_a_file_that_changed_under_a_form_makes_it_stale(here, rule, reviewer):
    here.retype(rule, "15", "20")

    page = reviewer.edit(rule, content="My careful words.")

    assert page.status == 409
    assert "My careful words." in page.text
    assert "After 20 minutes." in here.file_of(rule).read_text(encoding="utf-8")


def test_a_file_that_vanished_under_a_form_loses_nothing_typed(here, rule, reviewer):
    here.file_of(rule).unlink()

    page = reviewer.edit(rule, content="My careful words.")

    assert page.status == 409
    assert "My careful words." in page.text
    assert "changed after you saw it" in reviewer.post(url(rule, "pin/"), revision=rule.number).text


def test_an_absent_memorys_page_offers_only_to_recover_it(here, reviewer):
    memory = here.save("Cache", "For a minute.")
    assert f".github/memory/{memory.file_name}" in reviewer.get(url(memory)).text
    here.file_of(memory).unlink()

    page = reviewer.get(url(memory))

    assert (page.values("verdict"), page.values("status")) == (["recover"], [])
    assert not {"Edit", "Pin", "Delete", "Proposed"} & set(page.text.split())
    reviewer.post(
        LOST, verdict="recover", memory=memory.file_name, revision=page.values("revision")
    )
    assert here.served() == {"For a minute.": "proposed"}


def test_a_bad_file_is_named_and_not_offered_for_recovery(here, rule, reviewer):
    here.retype(rule, "After 15 minutes.", "<<<<<<< HEAD\nA\n=======\nB\n>>>>>>> other")

    for address in ("/admin/", QUEUE, url(rule)):
        page = reviewer.get(address)
        assert f".github/memory/{rule.file_name}:" in page.text
        assert "recover" not in page.values("verdict")


def test_what_is_not_in_this_checkout_comes_in_pages(here, reviewer):
    for number in range(22):
        here.save(f"Choice {number}")
    here.git("clean", "-fdq", ".github")

    pages = reviewer.get(QUEUE), reviewer.get(LOST), reviewer.get(LOST, page=2)

    assert [len(page.values("memory")) for page in pages] == [3, 20, 2]


def test_the_default_login_signs_with_the_git_name_and_others_with_their_own(here, reviewer):
    first, second = here.save("First"), here.save("Second")

    Person("admin", superuser=True).decide("approved", first)
    reviewer.decide("approved", second)

    assert "reviewer: Ana Ruiz" in here.file_of(first).read_text(encoding="utf-8")
    assert "reviewer: tech-lead" in here.file_of(second).read_text(encoding="utf-8")


def test_a_clones_trail_names_who_wrote_and_who_approved_in_one_commit(here):
    memory = here.save("Tokens expire")
    Person("lead", "reviewers").decide("approved", memory)
    here.commit()
    here.git("clone", "-q", "-c", "user.name=Ben", ".", "../ben")
    ben = Clone(here.root.parent / "ben").use()
    reader = Person("ben", "readers")

    trail = reader.get(AUDIT).text
    history = reader.get(url(ben.get(memory.file_name), "history/")).text

    assert "Ana Ruiz saved Tokens expire Came through git" in trail
    assert "lead approved Tokens expire Came through git" in trail
    assert "Ana Ruiz saved · through git" in history
    assert "lead approved · through git" in history
    assert history.count("Some content.") == 1


def test_a_learned_rule_leads_to_its_source_and_can_only_be_pinned(here, reviewer):
    here.git("checkout", "-q", "-b", "rules")
    here.write("AGENTS.md", "# Rules\n\n- Keep every amount in integer cents.\n")
    assert here.command("learn", "--apply").status == 0
    (memory,) = lookup.records(here.workspace, here.actor)

    page = reviewer.get(url(memory, "change/"))

    assert "To change or remove it, edit: AGENTS.md" in page.text
    assert not {"Edit", "Delete"} & set(page.text.split())
    assert page.values("status") == []
    assert "Nothing to review" in reviewer.get(QUEUE).text
    for refusal in (reviewer.decide("rejected", memory), reviewer.edit(memory, content="Floats.")):
        assert "changed in its source: AGENTS.md" in refusal.text
    assert "Unpin" in reviewer.post(url(memory, "pin/"), revision=memory.number).text
