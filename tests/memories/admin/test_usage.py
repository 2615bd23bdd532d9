"""Use, as the admin and REST show it, and who sees which question."""

import datetime as dt

from django.utils import timezone

from memories.models import Recall, RecalledMemory
from memories.read import usage
from tests.memories.admin.desk import QUEUE, Person, url

USAGE = "/admin/usage/"


def test_use_is_on_its_page_on_a_memorys_page_and_orders_the_queue(sandbox, reviewer):
    unused, once, twice = (sandbox.save(name, f"On {name}.") for name in ("Zebra", "Mango", "Kiwi"))
    for query in ("mango", "kiwi", "kiwi"):
        sandbox.tool("buscar_en_memoria", query=query)

    assert reviewer.get(USAGE).order_of("Zebra", "Never recalledOldest", "Mango", "Kiwi") == [
        *("Kiwi", "Mango", "Never recalledOldest", "Zebra")
    ]
    assert "Recalled 2 times" in reviewer.get(url(twice)).text
    assert "Searches (mcp:test): 1" in reviewer.get(url(once)).text
    assert "Not recalled" in reviewer.get(url(unused)).text
    for sort, order in (("", ["Zebra", "Mango", "Kiwi"]), ("use", ["Kiwi", "Mango", "Zebra"])):
        assert reviewer.get(QUEUE, sort=sort).order_of(*order) == order


def test_the_page_says_how_often_a_save_followed_a_hooks_request(sandbox, reviewer):
    for occasion in ("asked_lesson", "asked_lesson", "saved_lesson"):
        usage.record(sandbox.workspace, sandbox.actor, occasion, [], "")
    assert "A lesson, after a message1 of 2" in reviewer.get(USAGE).text


def test_a_question_is_seen_by_its_author_and_by_reviewers(sandbox, reviewer, writer):
    reader = Person("visitor", "readers")
    writer.get("/api/v1/search", query="salary bands")
    reviewer.get("/admin/memories/memoryrecord/", q="a person browsing")

    for person, expected in ((writer, 1), (reviewer, 1), (reader, 0)):
        listed = person.client.get("/api/v1/usage").json()["unanswered"]
        assert [each["question"] for each in listed] == ["salary bands"] * expected
        assert person.get(USAGE).text.count("salary bands") == expected


def test_another_persons_notes_are_not_named(sandbox, reviewer, owner):
    sandbox.save("Private kiwi plans", "I am asking about kiwi.", type="prompt")
    sandbox.tool("buscar_en_memoria", query="kiwi")

    assert "Private kiwi" in owner.get(USAGE).text
    assert "Private kiwi" not in reviewer.get(USAGE).text + reviewer.get("/api/v1/usage").text


def test_a_weak_hit_is_no_answer_and_no_recall(sandbox, reviewer):
    sandbox.save("Mango", "Crates of mango travel by ship.", type="config")
    question = "how do we rotate signing certificates before they travel"
    for tool in ("buscar_en_memoria", "mem_bootstrap"):
        assert "Mango" in sandbox.tool(tool, query=question)
    assert "Mango" in reviewer.get("/api/v1/bootstrap", query=question).text

    report = reviewer.client.get("/api/v1/usage").json()

    assert [each["question"] for each in report["unanswered"]] == [question]
    assert report["mostRecalled"] == []


def test_use_is_shown_for_ninety_days_and_then_deleted(sandbox, reviewer):
    sandbox.save("Kiwi", "On kiwi.")

    def ask(*queries):
        for query in queries:
            sandbox.tool("buscar_en_memoria", query=query)
        report = reviewer.client.get("/api/v1/usage").json()
        return report["recalls"], len(report["mostRecalled"]), len(report["unanswered"])

    def age(days):
        for model in (Recall, RecalledMemory):
            model.objects.update(time=timezone.now() - dt.timedelta(days=days))

    assert ask("kiwi", "salary bands") == (2, 1, 1)
    age(89.9)
    assert ask() == (2, 1, 1)
    age(90.1)
    assert ask() == (0, 0, 0)
    ask("holidays")
    assert [recall.question for recall in Recall.objects.all()] == ["holidays"]
    assert not RecalledMemory.objects.exists()
