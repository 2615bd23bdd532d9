"""Each language's symbols, and plain files, through each thing that happens to code."""

import re
from dataclasses import dataclass

import pytest

from memories.anchors.checkout import Checkout
from tests.memories.anchors.repository import Repository, diff_in, refreshed_in, stale_in


@dataclass
class Sample:
    path: str
    symbol: str
    target: str  # Holds 15.
    other: str  # Holds 99.
    frame: str = "§"

    def text(self, *parts):
        return self.frame.replace("§", "\n".join(parts or (self.target, self.other)))

    @property
    def entry(self):
        return f"{self.path}::{self.symbol}" if self.symbol else self.path


JS_OTHER = "export const other = () => {\n    return 99;\n};\n"
SYMBOLS = [
    Sample(
        "src/auth.py",
        "Tokens.expiry",
        "    @cached\n    def expiry(self, now):\n        if now:\n            return now + 15\n",
        "    def other(self):\n        return 99\n",
        "import time\n\nclass Tokens:\n§",
    ),
    Sample("src/auth.js", "expiry", "function expiry(now) {\n    return now + 15;\n}\n", JS_OTHER),
    Sample(
        "src/auth.ts",
        "Tokens.expiry",
        "    @Cached()\n    expiry(now: number): number {\n        return now + 15;\n    }\n",
        "    other() {\n        return 99;\n    }\n",
        "export class Tokens {\n§}\n",
    ),
    Sample(
        "src/auth.tsx",
        "expiry",
        "export const expiry = (now: number) => {\n    return <b>{now + 15}</b>;\n};\n",
        JS_OTHER,
    ),
    Sample(
        "src/auth.go",
        "Tokens.expiry",
        "func (t *Tokens) expiry(now int) int {\n    return now + 15\n}\n",
        "func other() int {\n    return 99\n}\n",
        "package auth\n\ntype Tokens struct{}\n\n§",
    ),
    Sample(
        "src/Tokens.java",
        "Tokens.expiry",
        "    @Override\n    public int expiry(int now) {\n        return now + 15;\n    }\n",
        "    int other() {\n        return 99;\n    }\n",
        "package shop;\n\npublic class Tokens {\n§}\n",
    ),
    Sample(
        "src/Tokens.cs",
        "Tokens.expiry",
        "    [Pure]\n    public int expiry(int now)\n    {\n        return now + 15;\n    }\n",
        "    int Other() => 99;\n",
        "namespace Shop;\n\npublic class Tokens\n{\n§}\n",
    ),
]
WHOLE_FILES = [
    Sample("src/auth.yml", "", "tokens:\n    expiry: now + 15\n", "other:\n    size: 99\n"),
    Sample("src/auth.md", "", "Tokens don't last:\n    now + 15 (it's short)\n", "Other: 99\n"),
    Sample("src/auth.ex", "expiry", "def expiry(now) do\n    now + 15\nend\n", "OTHER = 99\n"),
]


def each(samples):
    return pytest.mark.parametrize("sample", samples, ids=lambda sample: sample.path)


class Watched:
    """One long-lived checkout, so that every step also tests its cache."""

    def __init__(self, root, sample):
        self.repository = Repository.create(root, {sample.path: sample.text(), "README": "Shop"})
        self.checkout = Checkout(root)
        self.anchors = self.checkout.capture([sample.entry])
        self.path = sample.path
        assert self.reasons() == []

    def reasons(self):
        return [stale.reason for stale in stale_in(self.checkout, self.anchors)]

    def after(self, text):
        self.repository.write({self.path: text})
        return self.reasons()


@pytest.fixture
def watched(tmp_path, sample):
    return Watched(tmp_path, sample)


@each(SYMBOLS + WHOLE_FILES)
def test_a_change_is_stale_until_undone_or_refreshed(watched, sample):
    changed = sample.text().replace("15", "60")
    subject = sample.entry if sample in SYMBOLS else sample.path
    assert watched.after(changed) == [f"{subject} has changed"]
    assert watched.reasons() == [f"{subject} has changed"]
    assert re.search(r"\n-.*15.*\n\+.*60", diff_in(watched.checkout, watched.anchors[0]))
    assert watched.after(sample.text()) == []
    watched.after(changed)
    watched.anchors = refreshed_in(watched.checkout, watched.anchors)
    assert watched.reasons() == []
    assert watched.after(sample.text()) != []


@each(SYMBOLS + WHOLE_FILES)
def test_layout_is_no_change(watched, sample):
    text = sample.text()
    for variant in (
        text.replace("    ", "  "),
        text.replace("    ", "\t"),
        text.replace(" + ", "+").replace("(now", "( now"),
        text.replace("\n", "  \n\n"),
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        text.replace("\n", "\r\n").encode("utf-16"),
    ):
        assert watched.after(variant) == []


@each(SYMBOLS[:1])
def test_the_diff_reads_old_versions_in_their_own_encoding(watched, sample):
    watched.repository.commit({sample.path: sample.text().encode("utf-16")})
    (anchor,) = watched.checkout.capture([sample.entry])
    watched.after(sample.text().replace("15", "60"))
    assert "-            return now + 15" in diff_in(watched.checkout, anchor)


@each(SYMBOLS + WHOLE_FILES)
def test_a_deleted_file_is_gone(watched, sample):
    assert watched.after(None) == [f"{sample.entry} is gone"]
    watched.repository.commit()
    assert watched.reasons() == [f"{sample.entry} is gone"]
    assert stale_in(watched.checkout, refreshed_in(watched.checkout, watched.anchors)) == ()
    assert watched.after(sample.text()) == []


@each(SYMBOLS + WHOLE_FILES)
def test_a_renamed_file_is_followed(watched, sample):
    moved = sample.path.replace("src/", "lib/año ")
    watched.repository.write({sample.path: None, moved: sample.text()})
    assert watched.reasons() == []
    watched.repository.commit()
    assert watched.reasons() == []
    assert [anchor.path for anchor in refreshed_in(watched.checkout, watched.anchors)] == [moved]
    watched.repository.write({moved: sample.text().replace("15", "60")})
    assert watched.reasons()[0].endswith(f"has changed (now in {moved})")


@each(SYMBOLS + WHOLE_FILES)
def test_each_branch_has_its_own_answer(watched, sample):
    watched.repository.git("switch", "--create", "longer")
    watched.repository.commit({sample.path: sample.text().replace("15", "60")})
    assert len(watched.reasons()) == 1
    watched.repository.git("switch", "main")
    assert watched.reasons() == []


@each(SYMBOLS)
def test_the_rest_of_the_file_does_not_matter_to_a_symbol(watched, sample):
    assert watched.after(sample.text(sample.other, sample.target)) == []
    assert watched.after(sample.text().replace("99", "98")) == []
    assert watched.after(sample.text(sample.target)) == []


@each(WHOLE_FILES)
def test_all_of_a_plain_file_matters(watched, sample):
    assert watched.after(sample.text().replace("99", "98")) == [f"{sample.path} has changed"]


@each(SYMBOLS)
def test_a_deleted_symbol_is_gone(watched, sample):
    assert watched.after(sample.text(sample.other)) == [f"{sample.entry} is gone"]
    watched.repository.commit()
    assert watched.reasons() == [f"{sample.entry} is gone"]


@each(SYMBOLS)
def test_a_renamed_symbol_is_reported_and_followed(watched, sample):
    renamed = sample.symbol.replace("expiry", "lifetime")
    expected = [f"{sample.entry} was renamed to {renamed}"]
    assert watched.after(sample.text().replace("expiry", "lifetime")) == expected
    watched.repository.commit()
    assert watched.reasons() == expected
    assert [anchor.symbol for anchor in refreshed_in(watched.checkout, watched.anchors)] == [
        renamed
    ]


@each(SYMBOLS)
def test_a_symbol_that_moves_to_another_file_is_followed(watched, sample):
    moved = sample.path.replace("src/", "lib/")
    files = {sample.path: sample.text(sample.other), moved: sample.text(sample.target)}
    watched.repository.commit(files)
    assert watched.reasons() == []
    assert [anchor.path for anchor in refreshed_in(watched.checkout, watched.anchors)] == [moved]
