"""Use, as the admin and REST show it, and who sees which question."""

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
