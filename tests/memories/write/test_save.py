from dataclasses import replace

import pytest

from memories.errors import Collision, InvalidInput, NotFound, StaleRevision
from memories.read import lookup
from memories.runtime import default_workspace
from memories.types import Anchor
from memories.write import drafts, review, save
from tests.sandbox import names_in


def texts(memory):
    return [past.revision.content for past in lookup.history(default_workspace(), memory)]


def test_text_comes_back_as_given_but_for_line_ends_and_outer_space(sandbox):
    saved = sandbox.save("  ¿Usar JWT en la API?  ", "\r\nUno\r\n\r\n  dos\t'\"\\ \n")
    head = sandbox.restart().get(saved.file_name).head
    assert (head.title, head.content) == ("¿Usar JWT en la API?", "Uno\n\n  dos\t'\"\\")
    assert head.file_name == f"usar-jwt-en-la-api-{saved.id[:6]}.md"
    assert (head.project, head.status, head.author) == ("shop", "proposed", "Test Author")


def test_similar_text_is_never_refused_merged_or_retired(sandbox):
    sandbox.save("Staging pool", "staging pool size is 10")
    sandbox.save("Production pool", "production pool size is 100")
    sandbox.save("Billing database", "Billing uses PostgreSQL")
    sandbox.save("Billing locks", "Billing uses Redis for locks")
    assert lookup.context(sandbox.workspace, sandbox.actor).total == 4


def test_a_topic_gets_revisions_within_its_project_and_type(sandbox):
    first = sandbox.save("Search", "BM25", topic_key="arch/search")
    second = sandbox.save("Hybrid", "BM25 and vectors", topic_key="Arch/Search", project=" SHOP ")
    assert (second.file_name, second.number) == (first.file_name, 2)
    assert second.head.parents == (first.head.id,)
    assert texts(second) == ["BM25", "BM25 and vectors"]
    assert sandbox.save("Search", topic_key="arch/search", type="pattern").id != first.id
    assert sandbox.save("Search", topic_key="arch/search", project="other").id != first.id


def test_a_duplicate_writes_nothing_and_names_the_memory(sandbox):
    first = sandbox.save("Queue", "Kafka")
    answer = sandbox.tool("guardar_en_memoria", title="Queue", content="Kafka\n", type="decision")
    assert names_in(answer) == [first.file_name]
    assert "nothing written" in answer
    assert texts(first) == ["Kafka"]


def test_a_taken_title_names_the_memory_and_both_ways_on(sandbox):
    first = sandbox.save("Queue", "Kafka")
    with pytest.raises(Collision, match=f"{first.file_name}.*update.*topic_key"):
        sandbox.save("Queue", "RabbitMQ")
    other = sandbox.save("Broker", "RabbitMQ")
    with pytest.raises(Collision, match=first.file_name):
        save.update(sandbox.workspace, sandbox.actor, other.file_name, title="Queue")


def test_the_second_of_two_edits_of_one_revision_is_told_the_current_one(sandbox):
    name = sandbox.save("Queue", "Kafka").file_name
    sandbox.tool("actualizar_memoria", fileName=name, content="Pulsar", expectedRevision=1)
    with pytest.raises(StaleRevision, match="expectedRevision=2"):
        sandbox.tool("actualizar_memoria", fileName=name, content="NATS", expectedRevision=1)
    assert sandbox.get(name).head.content == "Pulsar"


def test_cutting_a_long_memory_to_under_half_needs_the_revision(sandbox):
    name = sandbox.save("Runbook", "step " * 4000).file_name
    with pytest.raises(InvalidInput, match="expectedRevision=1"):
        sandbox.tool("actualizar_memoria", fileName=name, content="step " * 1000)
    sandbox.tool("actualizar_memoria", fileName=name, content="step", expectedRevision=1)
    assert sandbox.get(name).head.content == "step"


@pytest.mark.parametrize("fate", ["rejected", "deprecated", "deleted"])
def test_new_text_proposes_a_topic_again(sandbox, fate):
    name = sandbox.save("Queue", "Kafka", topic_key="queue").file_name
    if fate == "deleted":
        review.delete(sandbox.workspace, sandbox.actor, name)
    else:
        review.review(sandbox.workspace, sandbox.actor, name, fate)
    assert not names_in(sandbox.tool("buscar_en_memoria", query="kafka"))
    assert not names_in(sandbox.tool("mem_context") + sandbox.tool("mem_bootstrap"))
    assert fate in sandbox.tool("buscar_en_memoria", query=name)
    again = sandbox.save("Queue", "Kafka with keys", topic_key="queue")
    assert (again.file_name, again.head.status, again.served) == (name, "proposed", True)


def test_rejecting_edits_of_an_approved_memory_restores_the_approved_text(sandbox):
    name = sandbox.save("Queue", "Kafka").file_name
    review.review(sandbox.workspace, sandbox.actor, name, "approved")
    for content in ("Pulsar", "Use NATS"):
        sandbox.tool("actualizar_memoria", fileName=name, content=content, title="Broker")
    sandbox.restart()
    assert "replaces approved text" in sandbox.tool("buscar_en_memoria", query="nats")
    whole = sandbox.tool("buscar_en_memoria", query=name)
    assert whole.index("Use NATS") < whole.index("Kafka")

    back = review.review(sandbox.workspace, sandbox.actor, name, "rejected").memory
    assert (back.head.title, back.head.content, back.head.status) == ("Queue", "Kafka", "approved")
    assert back.approved is None
    assert texts(back) == ["Kafka", "Kafka", "Pulsar", "Use NATS", "Kafka"]
    assert names_in(sandbox.tool("buscar_en_memoria", query="kafka")) == [name]


def test_an_approval_is_of_the_revision_that_the_reviewer_saw(sandbox):
    name = sandbox.save("Queue", "Kafka").file_name
    save.update(sandbox.workspace, sandbox.actor, name, content="Pulsar")
    with pytest.raises(StaleRevision):
        review.review(sandbox.workspace, sandbox.actor, name, "approved", expected_revision=1)


def test_deletion_and_edits_can_be_undone(sandbox):
    first = sandbox.save("Queue", "Kafka")
    name, actor = first.file_name, sandbox.actor
    save.update(sandbox.workspace, actor, name, content="Pulsar")
    review.delete(sandbox.workspace, actor, name)
    assert sandbox.tool("listar_memorias") == "Total: 0"
    assert review.undelete(sandbox.workspace, actor, name).memory.head.content == "Pulsar"
    assert names_in(sandbox.tool("buscar_en_memoria", query="pulsar")) == [name]
    assert (
        review.restore(sandbox.workspace, actor, name, first.head.id).memory.head.content == "Kafka"
    )
    with pytest.raises(NotFound):
        review.restore(sandbox.workspace, actor, name, "no-such-revision")


def test_adding_an_anchor_where_the_code_is_not_seen_keeps_the_other_fingerprints(sandbox):
    sandbox.write("a.py", "x = 1\n")
    before = sandbox.save("Queue", files=["a.py"])
    remote = replace(sandbox.actor, remote=True)
    after = save.update(sandbox.workspace, remote, before.file_name, files=["a.py", "b.py"]).memory
    assert before.head.files[0].fingerprint
    assert after.head.files == (before.head.files[0], Anchor("b.py"))


def test_a_duplicate_says_what_it_left_unapplied_and_a_keyed_namesake_names_it(sandbox):
    note = {"title": "Cache TTL", "type": "config", "topic_key": "ttl", "files": ["a.py"]}
    first = sandbox.save("Cache TTL", "60 s", type="config").file_name
    answer = sandbox.tool("guardar_en_memoria", content="60 s", **note)
    assert "does not have that topic_key" in answer
    assert "files are unchanged" in answer
    assert names_in(sandbox.tool("guardar_en_memoria", content="Five minutes", **note))[1] == first


def test_an_upsert_that_cuts_a_long_topic_says_so(sandbox):
    sandbox.save("Runbook", "step " * 4000, topic_key="run")
    note = {"title": "Runbook", "content": "step", "type": "decision", "topic_key": "run"}
    assert "replaced 19,999 characters with 4" in sandbox.tool("guardar_en_memoria", **note)


def test_rejecting_a_successor_brings_back_what_it_retired(sandbox):
    old = sandbox.save("Kafka").file_name
    new = sandbox.save("Pulsar", supersedes=old).file_name
    assert names_in(sandbox.tool("buscar_en_memoria", query=old)) == [old, new]
    review.review(sandbox.workspace, sandbox.actor, new, "rejected")
    assert names_in(sandbox.tool("mem_context")) == [old]


@pytest.mark.parametrize("successor", [{"project": "other"}, {"type": "prompt"}])
def test_only_a_shared_memory_of_the_same_project_supersedes(sandbox, successor):
    old = sandbox.save("Kafka").file_name
    with pytest.raises(InvalidInput, match="supersede"):
        sandbox.save("Pulsar", supersedes=old, **successor)
    assert sandbox.get(old).served


def test_a_repeated_save_does_not_retire_what_a_person_approved_again(sandbox):
    old = sandbox.save("Mongo").file_name
    new = sandbox.save("Postgres", supersedes=old).file_name
    for name in (new, old):
        review.review(sandbox.workspace, sandbox.actor, name, "approved")
    sandbox.save("Postgres", supersedes=old)
    assert sandbox.get(old).head.status == "approved"


def test_a_retired_memory_gets_its_status_back_however_its_successor_goes(sandbox):
    actor = sandbox.actor
    old = sandbox.save("Mongo").file_name
    topic = sandbox.save("Store", "Files", topic_key="store").file_name
    review.review(sandbox.workspace, actor, topic, "approved")
    sandbox.save("Store", "Postgres", topic_key="store", supersedes=old)
    review.review(sandbox.workspace, actor, topic, "rejected")
    assert sandbox.get(old).head.status == "proposed"

    new = sandbox.save("Postgres", supersedes=topic).file_name
    review.review(sandbox.workspace, actor, new, "approved")
    review.delete(sandbox.workspace, actor, new)
    assert sandbox.get(topic).head.status == "approved"
    review.undelete(sandbox.workspace, actor, new)
    assert sandbox.get(topic).head.status == "deprecated"


def test_this_checkout_is_not_taken_for_a_remote_branch_or_another_project(sandbox):
    sandbox.write("a.py", "x = 1\n")
    account = replace(sandbox.actor, owner="lead")
    name = sandbox.save("Queue", files=["a.py"]).file_name
    edited = save.update(sandbox.workspace, replace(account, remote=True), name, content="x is 2")
    assert edited.memory.head.files == (Anchor("a.py"),)
    assert "Watched for changes once a person approves it: `a.py`." in edited.notices
    assert (
        review.review(sandbox.workspace, account, name, "approved").memory.head.files[0].fingerprint
    )

    draft = drafts.Draft(title="B", content="b", type="config", project="blog", files=["a.py"])
    foreign = save.save(sandbox.workspace, account, draft).memory.file_name
    assert review.review(sandbox.workspace, account, foreign, "approved").memory.head.files == (
        Anchor("a.py"),
    )
