from hypothesis import given
from hypothesis import strategies as st

from memories.index.document import WINDOW, chunks


def texts(content):
    return [content[chunk.start : chunk.end] for chunk in chunks(content)]


def test_only_second_level_headings_cut():
    content = "Intro\n\n## One\na\n### Deeper\nb\n##not a heading\n\n## Two\nc"
    assert texts(content) == ["Intro", "## One\na\n### Deeper\nb\n##not a heading", "## Two\nc"]


def test_a_heading_in_a_fence_does_not_cut():
    fenced = "## Run\n````md\n```\n## inside\n```\n````\n~~~\n## too\n~~~\n```inline``` code"
    assert texts(f"{fenced}\n## After\nx") == [fenced, "## After\nx"]


def test_later_windows_of_a_section_carry_its_heading_and_overlap():
    first, *rest = chunks("## Rollout\n" + "One more sentence of the plan. " * 150)
    assert first.heading == ""
    assert {chunk.heading for chunk in rest} == {"Rollout"}
    assert rest[0].start < first.end


def test_a_mebibyte_of_tiny_sections_makes_a_bounded_number_of_chunks():
    assert len(chunks("## a\n" * 200_000)) < 2000


def test_empty_content_has_one_chunk_for_its_title():
    assert texts(" \n") == [""]


_PIECES = ["## H\n", "\n", "\n\n", "```\n", "word ", "Frase. ", "x" * 700, " " * 700, "ñ" * 90]


@given(st.lists(st.sampled_from(_PIECES), max_size=60).map("".join))
def test_chunks_are_short_and_leave_no_text_out(content):
    left_out = list(content)
    for chunk in chunks(content):
        assert chunk.end - chunk.start <= WINDOW
        left_out[chunk.start : chunk.end] = " " * (chunk.end - chunk.start)
    assert not "".join(left_out).strip()
