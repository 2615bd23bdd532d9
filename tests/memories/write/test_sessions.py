import datetime as dt

import pytest

from memories.errors import InvalidInput
from memories.read import lookup
from memories.rules import revisions
from memories.write.review import review
from tests.sandbox import SUMMARY, names_in

pytestmark = pytest.mark.critical

HEADINGS = ["Active Goal", "Open Next Steps", "Key Decisions", "Relevant Files", "Memory Hits"]
DECISION = {"title": "Sessions in Redis", "content": "They expire by TTL.", "type": "decision"}


def sections(briefing):
    parts = [part.partition("\n") for part in briefing.split("\n## ")[1:]]
    assert [heading for heading, _, _ in parts] == HEADINGS
    return {heading: body for heading, _, body in parts}


def test_a_summary_error_lists_every_missing_section(sandbox):
    content = "## Goal\nx\n```\n## Next Steps\n```\nAccomplished\n## Discoveries"
    with pytest.raises(InvalidInput, match="## Accomplished, ## Next Steps, ## Relevant Files"):
        sandbox.tool("mem_session_summary", content=content)


def test_spanish_headings_in_any_case_pass_and_are_resumed(sandbox):
    content = (
        "## OBJETIVO\nMigrar\n## descubrimientos\n-\n## Logros:\n-\n"
        "## **Próximos pasos**\nProbar\n## Archivos Relevantes\na.py"
    )
    sandbox.tool("mem_session_summary", content=content)
    found = sections(sandbox.tool("mem_bootstrap"))
    assert "> Migrar" in found["Active Goal"]
    assert found["Open Next Steps"].strip() == "> Probar"
    assert found["Relevant Files"].strip() == "> a.py"


@pytest.mark.parametrize(
    ("tool", "text"), [("mem_session_summary", SUMMARY), ("mem_save_prompt", "Fix the bug " * 9)]
)
def test_summaries_and_prompts_never_collide_within_one_second(sandbox, monkeypatch, tool, text):
    instant = dt.datetime(2026, 4, 20, 12, tzinfo=dt.UTC)
    monkeypatch.setattr(revisions, "now", lambda: instant)
    contents = [text + "a", text + "b", text + "b"]
    names = [names_in(sandbox.tool(tool, content=content))[0] for content in contents]
    assert len(set(names)) == 3
    assert [sandbox.get(name).head.content for name in names] == contents
    assert all(sandbox.get(name).head.personal for name in names)


def test_a_checkpoint_is_one_commit_and_repeating_it_adds_nothing(sandbox):
    sandbox.save("Earlier")
    store = sandbox.workspace.store.table
    before = store.version
    parts = {
        "summary": SUMMARY,
        "prompt": "Move the sessions to Redis",
        "durableMemories": [DECISION, {**DECISION, "title": "TTL", "topic_key": "ttl"}],
    }
    first = sandbox.tool("mem_checkpoint", **parts)
    assert len(set(names_in(first))) == len(names_in(first)) == 4
    assert names_in(sandbox.tool("mem_checkpoint", **parts)) == names_in(first)
    assert store.version == before + 1


@pytest.mark.parametrize(
    ("bad", "named"),
    [
        ({"summary": "## Goal\nonly"}, "In summary"),
        ({"prompt": "ok"}, "In prompt"),
        ({"durableMemories": [DECISION, {**DECISION, "type": "prompt"}]}, r"durableMemories\[1\]"),
        ({"durableMemories": [DECISION, {**DECISION, "content": "No"}]}, r"durableMemories\[1\]"),
        ({"durableMemories": [DECISION, {"title": "x"}]}, r"durableMemories\[1\].content"),
        (
            {"durableMemories": [{**DECISION, "topic_key": "k", "content": c} for c in "ab"]},
            r"durableMemories\[1\].*topic_key",
        ),
        ({"durableMemories": [DECISION] * 26}, "limit is 25"),
    ],
)
def test_one_bad_part_saves_none_and_is_named(sandbox, bad, named):
    good = {"summary": SUMMARY, "prompt": "Move the sessions", "durableMemories": [DECISION]}
    with pytest.raises(InvalidInput, match=named):
        sandbox.tool("mem_checkpoint", **(good | bad))
    assert lookup.records(sandbox.workspace, sandbox.actor) == []


def test_a_checkpoint_leaves_out_what_it_is_told_to(sandbox):
    sandbox.tool("mem_checkpoint", summary=SUMMARY, prompt="ok", savePrompt=False)
    sandbox.tool("mem_checkpoint", summary="?", prompt="A real request", saveSummary="false")
    assert lookup.context(sandbox.workspace, sandbox.actor).counts == {
        "session_summary": 1,
        "prompt": 1,
    }
    with pytest.raises(InvalidInput, match="nothing to save"):
        sandbox.tool("mem_checkpoint", summary=SUMMARY, saveSummary=False)


def test_an_empty_store_gets_every_section_and_advice(sandbox):
    briefing = sandbox.tool("mem_bootstrap", query="anything")
    assert list(sections(briefing)) == HEADINGS
    assert "guardar_en_memoria" in briefing


def test_the_current_branch_summary_is_preferred(sandbox):
    sandbox.commit()
    sandbox.tool("mem_session_summary", content=SUMMARY)
    sandbox.git("switch", "-c", "feature/pay")
    sandbox.tool("mem_session_summary", content=SUMMARY.replace("Move sessions", "Add payments"))
    sandbox.git("switch", "main")
    assert "Move sessions" in sections(sandbox.tool("mem_bootstrap"))["Active Goal"]
    sandbox.git("switch", "-c", "unknown")
    assert "Add payments" in sections(sandbox.tool("mem_bootstrap"))["Active Goal"]


def test_matches_come_before_the_index_and_nothing_is_printed_twice(sandbox):
    approved = sandbox.save("Tabs", "Indent with tabs", type="convention").file_name
    review(sandbox.workspace, sandbox.actor, approved, "approved")
    proposed = sandbox.save("Redis", "Sessions live in Redis").file_name
    fix = sandbox.save("Pool leak", "Close Redis connections", type="bugfix").file_name
    [summary] = names_in(sandbox.tool("mem_session_summary", content=SUMMARY))
    briefing = sandbox.tool("mem_bootstrap", query="redis")
    assert names_in(briefing) == [summary, proposed, fix]
    assert "Approved conventions:\n> Tabs\n" in briefing
    assert "Proposed decisions" not in briefing
    assert names_in(sections(briefing)["Memory Hits"]) == [fix]


def test_a_late_repeat_of_a_checkpoint_undoes_no_edit(sandbox):
    topic = {**DECISION, "title": "Pool", "topic_key": "pool"}
    parts = {"summary": SUMMARY, "durableMemories": [DECISION, topic]}
    names = names_in(sandbox.tool("mem_checkpoint", **parts))
    for name in names[1:]:
        sandbox.tool("actualizar_memoria", fileName=name, content="Edited since")
    assert names_in(sandbox.tool("mem_checkpoint", **parts)) == names
    assert {sandbox.get(name).head.content for name in names[1:]} == {"Edited since"}
    sandbox.tool("mem_checkpoint", summary=SUMMARY, durableMemories=[topic | {"content": "New"}])
    assert sandbox.get(names[2]).head.content == "New"


def test_a_checkpoint_warns_of_anchors_that_are_not_watched(sandbox):
    durable = [DECISION | {"files": ["src/nope.py"]}]
    answer = sandbox.tool("mem_checkpoint", summary=SUMMARY, durableMemories=durable)
    assert "not watched for changes: `src/nope.py`" in answer


def test_old_prompts_do_not_push_knowledge_out(sandbox):
    fix = sandbox.save("Double charge", "Retrying Stripe charged twice. " + "x y " * 40).file_name
    for number in range(7):
        sandbox.tool("mem_save_prompt", content=f"Stripe Stripe work {number}")
    assert fix in names_in(sandbox.tool("buscar_en_memoria", query="stripe"))[:2]
    assert names_in(sandbox.tool("mem_bootstrap", query="stripe")) == [fix]
    assert len(names_in(sandbox.tool("buscar_en_memoria", query="stripe", type="prompt"))) == 5


def test_the_workspace_project_is_resumed_and_natural_headings_pass(sandbox):
    steps = "\n".join(f"- Step {number} {'of many ' * 9}" for number in range(40))
    own = SUMMARY.replace("## Goal\n", "## Objetivo de la sesión: ")
    own = own.replace("## Next Steps", f"## Próximos pasos (mañana)\n{steps}")
    sandbox.tool("mem_session_summary", content=own)
    sandbox.tool("mem_session_summary", content=SUMMARY.replace("Move", "Blog"), project="blog")
    found = sections(sandbox.tool("mem_bootstrap"))
    assert "> Move sessions to Redis" in found["Active Goal"]
    assert "Load-test the adapter" in found["Open Next Steps"]
