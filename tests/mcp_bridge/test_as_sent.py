"""Tool calls as assistants really send them."""

import tracemalloc
from dataclasses import replace

import pytest

from mcp_bridge.tools.registry import TOOLS
from memories.errors import Forbidden, InvalidInput
from memories.rules import summaries
from tests.memories.api.callers import Rest, make_token
from tests.sandbox import SUMMARY, names_in


def saved(sandbox, title="Stock", content="Held for ten minutes.", **more):
    answer = sandbox.tool("guardar_en_memoria", title=title, content=content, type="config", **more)
    return sandbox.get(names_in(answer)[0]).head, answer


@pytest.mark.parametrize("nothing", ["null", "None", " undefined ", ""])
def test_a_word_for_nothing_leaves_an_optional_argument_out(sandbox, nothing):
    absent = dict.fromkeys(("topic_key", "project", "files", "supersedes"), nothing)

    heads = [saved(sandbox, title, **absent)[0] for title in ("Stock", "Orders")]

    assert [(head.project, head.topic_key, head.files) for head in heads] == [("shop", "", ())] * 2
    assert len(names_in(sandbox.tool("buscar_en_memoria", query="minutes", project=nothing))) == 2
    assert saved(sandbox, "null", "None")[0].content == "None"  # These two are required.


def test_other_spellings_and_single_values_are_read_and_typos_are_not(sandbox):
    head, _ = saved(sandbox, topicKey="stock/hold", files="src/[id].tsx", wait_for_previous=True)
    assert (head.topic_key, [anchor.path for anchor in head.files]) == (
        "stock/hold",
        ["src/[id].tsx"],
    )
    assert "Updated" in sandbox.tool("actualizar_memoria", file_name=head.file_name, content="New.")
    one = {"title": "One", "content": "Alone.", "type": "config", "topicKey": "one"}
    assert sandbox.get(
        names_in(sandbox.tool("mem_checkpoint", durable_memories=one))[0]
    ).head.topic_key

    for wrong in ({"topic": "a"}, {"topic_key": "a", "topicKey": "b"}, {"files": '["a.py", "b'}):
        with pytest.raises(InvalidInput, match=r"Unknown argument|valid list"):
            saved(sandbox, "Refused", **wrong)


@pytest.mark.parametrize(
    "tail",
    [
        '</content>\n<parameter name="topic_key">stock',
        "</parameter>\n</invoke>",
        '\n<parameter name="project">shop',
        "</arg_value><arg_key>files</arg_key>",
        "</content>",
    ],
)
def test_leaked_call_markup_is_refused(sandbox, tail):
    with pytest.raises(InvalidInput, match="markup of a tool call"):
        saved(sandbox, content=f"Held for ten minutes.{tail}")


@pytest.mark.parametrize(
    "text",
    [
        "An Atom entry ends with <content type='html'>Hi</content>",
        "Models leak `</content>`",
        'Configure it so:\n```xml\n<parameter name="project">\n</invoke>\n```',
        'Split on "\\n\\n", and end rows with `\\n- `.',
        "Logs are in C:\\new\\notes and D:\\nightly.",
    ],
)
def test_text_that_only_looks_garbled_is_kept_without_a_word(sandbox, text):
    head, answer = saved(sandbox, content=text)
    assert (head.content, "backslash" in answer) == (text, False)


def test_escaped_line_ends_are_repaired_when_plain_and_noted_when_not(sandbox):
    head, answer = saved(sandbox, content="## Steps\\n\\n- Tag it\\n- End rows with `\\n`")
    assert (head.content, "now has real" in answer) == (
        "## Steps\n\n- Tag it\n- End rows with `\\n`",
        True,
    )
    head, answer = saved(sandbox, "Doubtful", "Tag it.\\nThen ship it.")
    assert (head.content, "was kept so" in answer) == ("Tag it.\\nThen ship it.", True)


@pytest.mark.parametrize("mark", ["#", "###", "####"])
def test_a_summary_may_use_another_level_of_heading(mark):
    text = SUMMARY.replace("##", mark).replace("Wrote", f"{mark}# Details\nWrote")

    found = summaries.sections(text)

    assert set(found) == set(summaries.REQUIRED)
    assert found["Accomplished"] == f"{mark}# Details\nWrote the adapter"


@pytest.mark.parametrize(
    "flood",
    [{"files": [0] * 300_000}, dict.fromkeys(map(str, range(50_000)), 0)],
    ids=["list", "fields"],
)
def test_a_flood_is_refused_by_right_first_and_by_size_next(sandbox, flood):
    given, tool = (
        {"title": "T", "content": "C", "type": "config", **flood},
        TOOLS["guardar_en_memoria"],
    )
    workspace, rest = sandbox.workspace, Rest(make_token())
    rest.get("memories")
    with pytest.raises(Forbidden):
        tool.call(workspace, replace(sandbox.actor, can_write=False), given)

    tracemalloc.start()
    try:
        with pytest.raises(InvalidInput, match=r"has [\d,]+ (entries|fields)"):
            tool.call(workspace, sandbox.actor, given)
        assert rest.send("POST", "memories", given).status_code == 422
        assert tracemalloc.get_traced_memory()[1] < 20 << 20
    finally:
        tracemalloc.stop()
