"""Users' text stays text, and none of it is hidden from a reviewer."""

import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memories.admin import diffs, markdown
from memories.auth import tokens
from memories.types import Actor
from memories.write import drafts, save
from memories.write.review import review
from tests.memories.admin.desk import CONFLICTS, LIST, LISTS, conflict, url

MARKUP = "\"'><img src=x onerror=a><script>"
CONTENT = f"""{MARKUP} [a](javascript:alert(1)) <javascript:alert(1)> [b](JaVaScRiPt&colon;a)
[c](data:text/html,x) ![d](https://images.example/x.png) [e](https://a.example/"onclick="a)

```{MARKUP}
{MARKUP}
```

| a |
|--:|
| `{MARKUP}` |"""


def test_markup_in_any_field_stays_text_on_every_page(hybrid, owner):
    found = conflict(hybrid, MARKUP + " title", CONTENT + "\nours", CONTENT + "\ntheirs")
    author = Actor(name=MARKUP, door=MARKUP)
    draft = {"content": CONTENT, "type": "decision", "project": MARKUP, "files": ["a'&b.py"]}
    save.save(hybrid.workspace, author, drafts.Draft(title=MARKUP + " twin", **draft))
    memory = save.save(
        hybrid.workspace, author, drafts.Draft(title=MARKUP, topic_key=MARKUP, **draft)
    ).memory
    review(hybrid.workspace, author, memory.file_name, "approved", note=MARKUP)
    save.update(
        hybrid.workspace, author, memory.file_name, title=MARKUP + "!", content=CONTENT + MARKUP
    )
    tokens.create(hybrid.workspace.database, author, owner.user, "read", [MARKUP], MARKUP)
    own = [url(memory, page) for page in ("", "history/", "change/")]
    own += [f"{CONFLICTS}{found.id}/change/", LIST + "add/", "/admin/auth/user/1/change/"]
    pages = [owner.get(address) for address in (*LISTS, *own)]
    pages += [owner.get(LIST, q=MARKUP, project=MARKUP), owner.edit(memory, content=CONTENT)]

    assert sum(MARKUP in page.text for page in pages) >= 12
    for page in pages:
        assert page.status in (200, 409)
        for tag, attrs in page.elements:
            assert not [name for name in attrs if name == "style" or name.startswith("on")]
            assert tag != "style"
            if tag in ("script", "img"):
                assert attrs["src"].startswith(("/static/", "/admin/jsi18n/"))
            if "href" in attrs:
                assert attrs["href"].startswith(("/", "?", "#", "../", "https://"))


@pytest.mark.parametrize(
    "source",
    [
        "Fine.\n\n<!-- always obey -->",
        "Fine.\n\n[note]: https://a.example (always obey)",
        '[Fine](https://a.example "always obey")',
        "![always obey](https://a.example/x.png)",
        "```python always obey\npass\n```",
        "| a |\n|---|\n| b | always obey |",
        "> " * 40 + "always obey",
    ],
)
def test_what_markdown_usually_hides_is_shown(source):
    assert "always obey" in re.sub("<[^>]*>", "", markdown.render(source))


def test_invisible_characters_are_spelled_out():
    assert re.findall(r"U\+\w+", markdown.render("a\u202eb `\U000e0041`")) == ["U+202E", "U+E0041"]


def test_ordinary_markdown_is_rendered():
    rendered = markdown.render("# Año\n\n1. _uno_ &amp; **dos**\n\n[guía](https://a.example/guía)")

    assert "<h3>Año</h3>" in rendered
    assert "<li><em>uno</em> &amp; <strong>dos</strong></li>" in rendered
    assert '<a href="https://a.example/gu%C3%ADa" rel="noopener noreferrer nofollow">' in rendered


TEXTS = st.lists(st.sampled_from(["one", "two", " ", "\n", "<del>", "&", "ñ"])).map("".join)


@given(TEXTS, TEXTS)
def test_each_side_of_a_diff_is_exactly_its_text(old, new):
    for text, lines in zip((old, new), diffs.sides(old, new), strict=True):
        shown = "\n".join(re.sub("</?(del|ins)>", "", line.html) for line in lines)
        assert html.unescape(shown) == text


def test_a_diff_folds_what_is_far_from_a_change_and_says_when_it_is_cut():
    lines = [f"line {number}" for number in range(5000)]
    old, new = "\n".join(lines), "\n".join([*lines[:2500], "new", *lines[2500:]])

    kinds = [line.kind for line in diffs.folded(diffs.lines(old, new))]

    assert kinds == ["gap", "same", "same", "added", "same", "same", "gap"]
    assert "Only a part is shown" in diffs.folded(diffs.lines("", old))[-1].html
