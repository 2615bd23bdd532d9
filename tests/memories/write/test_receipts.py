"""Every write says what it redacted and what fell back, and each door adds its own advice."""

import pytest

from mcp_bridge.answers.writes import for_assistants
from memories.admin.forms import TextForm
from memories.errors import Collision, Unavailable
from memories.index.catalog import Overlay
from memories.read import lookup
from memories.write import review
from memories.write.transaction import transaction
from tests.memories.api.callers import Rest, make_token


def test_the_review_command_says_that_it_redacted_a_note(sandbox):
    name, note = sandbox.save("Keys").file_name, "Rotated AKIA" + "Q7RZ3MXT5LWB2HCD"

    done = sandbox.command("review", name, "--status", "approved", "--note", note)

    assert "Redacted before saving: 1" in done.err
    assert sandbox.get(name).head.note == "Rotated [REDACTED]"


def test_reviews_deletions_and_restores_say_that_the_lists_are_behind(sandbox, monkeypatch):
    first = sandbox.save("Pool", "Ten.")
    sandbox.tool("actualizar_memoria", fileName=first.file_name, content="Twenty.")
    given = (sandbox.workspace, sandbox.actor, first.file_name)

    def fail():
        raise Unavailable("SQL is away.")

    monkeypatch.setattr(sandbox.workspace.store.mirror, "follow", fail)
    receipts = [
        review.review(*given, "approved"),
        review.delete(*given),
        review.undelete(*given),
        review.restore(*given, first.head.id),
    ]

    assert [[notice.code for notice in r.notices] for r in receipts] == [["mirror_behind"]] * 4
    assert "lists are behind" in sandbox.command("review", first.file_name, "--status=rejected").err


def test_the_core_names_no_tool_and_each_door_names_its_own(sandbox):
    sandbox.save("Pool", "Ten.")
    with pytest.raises(Collision) as refusal:
        sandbox.save("Pool", "Twenty.")
    body = {"title": "Pool", "content": "Twenty.", "type": "decision"}

    assert "actualizar_memoria" not in str(refusal.value)
    assert "call actualizar_memoria" in for_assistants(refusal.value)
    assert "PATCH" in Rest(make_token()).send("POST", "memories", body).json()["message"]


@pytest.mark.parametrize(
    ("code", "field", "words"),
    [("title_taken", "title", "has that title"), ("outdated_conflict", "__all__", "Outdated.")],
)
def test_a_form_words_a_collision_by_its_code(sandbox, code, field, words):
    form = TextForm({"title": "Pool", "content": "Ten."})
    assert form.is_valid()

    form.refuse(Collision("Outdated.", code=code, memory_id="abc"), sandbox.actor)

    assert words in form.errors[field][0]


def test_a_batch_offers_no_list_that_would_miss_the_stored_memories(sandbox):
    stored = sandbox.save("Stored")
    with transaction(sandbox.workspace, sandbox.actor) as batch:
        assert batch.catalog.records() == [stored]
        assert lookup.resolve(batch.catalog, batch.actor, stored.file_name) == stored
    assert not {"newest", "counts", "counts_since"} & set(dir(Overlay))
