"""Settling pairs, and what a look at the page costs."""

import random

import pytest

from memories.index import similarity
from memories.read import search
from tests.memories.admin.desk import approve, item, url

PAGE = "/admin/duplicates/"
TEXT = "Access tokens expire after {} minutes and clients renew them with a refresh token."


def statuses(sandbox, *memories):
    return [sandbox.get(memory.file_name).head.status for memory in memories]


def keep(sandbox, reviewer, kept, other):
    kept, other = (sandbox.get(memory.file_name) for memory in (kept, other))
    return reviewer.decide("deprecated", other, kept=item(kept)).text


def pairs(sandbox):
    found = search.likely_duplicates(sandbox.workspace, sandbox.actor)
    return {frozenset((one.head.title, other.head.title)) for one, other, _ in found}


def test_the_team_is_never_left_with_neither(sandbox, reviewer):
    old, third = (approve(sandbox, sandbox.save(title)) for title in ("Old", "Third"))
    new = sandbox.save("New")

    keep(sandbox, reviewer, new, old)
    assert "approve it first" in keep(sandbox, reviewer, new, third)
    assert statuses(sandbox, old, new, third) == ["approved", "proposed", "approved"]

    approve(sandbox, new)
    keep(sandbox, reviewer, new, third)
    assert statuses(sandbox, old, new, third) == ["deprecated", "approved", "deprecated"]

    reviewer.decide("rejected", sandbox.get(new.file_name))
    assert statuses(sandbox, old, new) == ["approved", "rejected"]


def test_every_pair_can_be_reached_and_only_a_reviewer_rules_one_out(hybrid, reviewer, writer):
    memories = [hybrid.save(f"Tokens {n}", TEXT.format(n)) for n in range(18)]

    first, second = (reviewer.get(PAGE, page=number).values("id") for number in (1, 2))

    assert {*first, *second} == {memory.id for memory in memories}
    assert len(second) == 4
    assert writer.post(f"{PAGE}dismiss/", id=first[:2]).status == 403
    assert reviewer.post(f"{PAGE}dismiss/", id=[first[0]] * 2).status == 400


def test_a_pair_that_is_ruled_out_uncovers_the_next(hybrid, reviewer):
    for number in range(3):
        hybrid.save(f"Tokens {number}", TEXT.format(number))

    seen = set()
    while (ids := reviewer.get(PAGE).values("id")[:2]) and len(seen) < 4:
        assert frozenset(ids) not in seen
        seen.add(frozenset(ids))
        reviewer.post(f"{PAGE}dismiss/", id=ids)

    assert len(seen) == 3


@pytest.mark.parametrize("fixture", ["hybrid", "sandbox"])
def test_later_looks_compare_only_what_is_new_and_miss_nothing(
    fixture, request, reviewer, monkeypatch
):
    sandbox, chance, compared = request.getfixturevalue(fixture), random.Random(1), []
    texts = [
        " ".join(f"w{chance.random():.6f}".replace(".", "") for _ in range(20)) for _ in "abcd"
    ]
    first = [sandbox.save(f"Note {name}", text) for name, text in zip("abcd", texts, strict=True)]
    run = similarity.Comparison.run
    monkeypatch.setattr(
        similarity.Comparison, "run", lambda self: compared.append(self._new.sum()) or run(self)
    )

    assert pairs(sandbox) == pairs(sandbox) == set()
    sandbox.save("Copy", texts[0])
    assert pairs(sandbox) == {frozenset(("Note a", "Copy"))}
    reviewer.post(url(first[0], "delete/"), revision=1)
    assert pairs(sandbox) == set()
    reviewer.post(url(first[0], "undelete/"), revision=2)
    assert pairs(sandbox) == {frozenset(("Note a", "Copy"))}
    assert compared == [4, 0, 1, 1, 1]
