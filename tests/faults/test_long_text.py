"""Outside text that a pattern could backtrack over. A quadratic one would not end on these."""

import pytest

from mcp_bridge.hooks.events import Event
from memories.anchors import claims, symbols, syntax
from memories.import_export import adr
from memories.learning import commits, sections, worth
from memories.redaction.redactor import redact

MANY = 500_000


def test_a_prompt_of_opening_tags_is_kept():
    prompt = "<hook_context>" * MANY
    assert Event("gemini", {"prompt": prompt}).prompt == prompt


def test_a_command_continued_over_many_windows_lines_loses_only_its_password():
    command = "7z a ^\r\n" + " x ^\r\n" * 30
    text = f"{command}\r\n{command} -pVerano2024!"
    assert redact(text).text == f"{command}\r\n{command} -p[REDACTED]"


def test_a_line_of_links_that_ends_in_words_is_no_trailer():
    line = "See" + " http://#1" * 28 + " for why"
    assert commits.parse(f"Fix the pool\n\n{line}").body == line


def test_a_subject_of_punctuation_is_noise():
    assert worth.is_noise(commits.Message('"' * MANY, ""), "Ana")


def test_a_memory_of_backticks_claims_nothing():
    assert claims.Claim("`" * MANY).phrases == ()


def test_a_symbol_with_unclosed_brackets_keeps_its_names():
    assert len(symbols.names_in("a<" * (MANY // 5))) == MANY // 5


def test_code_with_an_unclosed_string_is_read():
    source = b'"' + b'\\"' * (MANY // 2)
    assert len(syntax.read("a.sh", source).tokens) == len(source)


def test_a_field_is_found_below_a_line_of_dashes():
    found = {}
    adr.add_fields("-" * MANY + "x\nStatus: Accepted", found)
    assert found["status"] == "Accepted"


def test_a_rule_is_found_below_a_heading_of_digits():
    body = f"# {'1' * MANY}\n\n# Errors\n\n- Never swallow an exception in a view.\n"
    assert "Never swallow" in str(list(sections.rules_in(body))[-1])


@pytest.mark.parametrize("filler", ["<a", " ", "[a]("])
def test_a_rule_is_found_below_an_endless_heading(filler):
    body = f"# a{filler * MANY}b\n\n# Errors\n\n- Never swallow an exception in a view.\n"
    assert "Never swallow" in str(list(sections.rules_in(body))[-1])
