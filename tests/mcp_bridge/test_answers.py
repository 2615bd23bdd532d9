"""`Sandbox.tool` holds every answer here to the size limit."""

import datetime as dt
import re

import pytest

from memories.errors import InvalidInput
from memories.rules import revisions
from memories.write.review import review
from memories.write.transaction import transaction
from tests.sandbox import SUMMARY, names_in


def store(sandbox, *many):
    defaults = {"project": "shop", "type": "decision", "content": "cache"}
    with transaction(sandbox.workspace, sandbox.actor) as batch:
        heads = [revisions.first(batch.actor, **(defaults | fields)) for fields in many]
        return [batch.advance(head).file_name for head in heads]


def pages(sandbox, tool, **arguments):
    offset = 0
    while True:
        answer = sandbox.tool(tool, offset=offset, **arguments)
        yield answer
        if not (more := re.search(r"offset=(\d+)\.$", answer)):
            return
        assert int(more[1]) > offset
        offset = int(more[1])


@pytest.mark.parametrize("unit", ["año 😀\n", "`", "```\n~~~\n", "x"])
def test_a_long_memory_is_paged_to_the_letter(sandbox, unit):
    content = f"start{unit * (20_000 // len(unit))}end"
    name = sandbox.save("😀" * 300, content).file_name
    fenced = re.compile(r"^(`{3,}|~{3,})text\n(.*)\n\1$", re.MULTILINE | re.DOTALL)
    read = [fenced.search(page)[2] for page in pages(sandbox, "buscar_en_memoria", query=name)]
    assert "".join(read) == content


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [("listar_memorias", {"limit": 500}), ("buscar_en_memoria", {"query": "cache", "limit": 50})],
)
def test_following_the_offsets_gets_every_memory_once(sandbox, tool, arguments):
    many = [{"title": f"{n} {'ñ' * 200}", "content": "cache é " * 300} for n in range(70)]
    names = store(sandbox, *many)
    seen = [name for page in pages(sandbox, tool, **arguments) for name in names_in(page)]
    assert sorted(seen) == sorted(names)


def test_the_largest_values_still_fit_one_answer(sandbox):
    project = "😀" * 100
    huge = {"content": "😀\n" * 3000 + "cache", "files": [f"{'ñ' * 100}/{n}.py" for n in range(50)]}
    items = [
        huge
        | {"title": f"{n:02} {'word ' * 14}{'😀' * 220}", "type": ("decision", "bugfix")[n % 2]}
        for n in range(25)
    ]
    summary = re.sub(r"(?m)^(## .*)$", r"\1\n" + "😀 " * 2000, SUMMARY)
    answer = sandbox.tool("mem_checkpoint", project=project, summary=summary, durableMemories=items)
    names = names_in(answer)
    assert len(names) == 26
    review(sandbox.workspace, sandbox.actor, names[1], "approved", note="😀" * 2000)
    sandbox.tool("actualizar_memoria", fileName=names[1], content="😀 cache " * 3000)
    assert "offset=" in sandbox.tool("buscar_en_memoria", query=names[1])
    assert "listar_memorias" in sandbox.tool("mem_context", limit=100)
    briefing = sandbox.tool("mem_bootstrap", query="cache", limit=50)
    assert "## Memory Hits" in briefing
    assert "more in memory" in briefing


def test_context_orders_by_date_then_change_and_counts_within_the_filter(sandbox):
    today = revisions.now().date()
    first, old, second, _ = store(
        sandbox,
        {"title": "First", "date": today},
        {"title": "Imported", "date": today - dt.timedelta(days=400), "type": "config"},
        {"title": "Second", "date": today},
        {"title": "Elsewhere", "project": "other"},
    )
    for name in (first, old):
        sandbox.tool("actualizar_memoria", fileName=name, content="Edited")
    answer = sandbox.tool("mem_context", project="shop")
    assert names_in(answer) == [first, second, old]
    assert "Total: 3 (decision: 2, config: 1)" in answer


def test_an_alias_works_as_a_handle_and_an_ambiguous_one_lists_candidates(sandbox):
    one, two = store(
        sandbox,
        {"title": "One", "aliases": ("0001.md", "notes.md")},
        {"title": "Two", "aliases": ("notes.md",)},
    )
    assert names_in(sandbox.tool("actualizar_memoria", fileName="0001.md", content="x"))[0] == one
    with pytest.raises(InvalidInput, match=f"{two}.*{one}|{one}.*{two}"):
        sandbox.tool("actualizar_memoria", fileName="notes.md", content="x")


def test_the_preview_of_a_decision_record_shows_its_outcome(sandbox):
    sandbox.save("Queue", f"## Context\n{'Long story. ' * 99}\n## Decisión\nUsamos Kafka.")
    answer = sandbox.tool("mem_context")
    assert "> […]\n> ## Decisión\n> Usamos Kafka." in answer
    assert "read it whole" in answer


def test_a_guessed_project_is_answered_with_the_real_ones(sandbox):
    sandbox.save("Queue")
    for tool in ("listar_memorias", "mem_context", "mem_bootstrap"):
        assert "use one of: `shop` (1)" in sandbox.tool(tool, project="shopping")
    assert "`shop` (1)" in sandbox.tool("buscar_en_memoria", query="queue", project="shopping")
