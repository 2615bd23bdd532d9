"""A form that is sent twice does its work once, and says so both times."""

from concurrent.futures import ThreadPoolExecutor

from django.db import connections

from memories.models import Token
from memories.read import lookup
from tests.memories.admin.desk import LIST, TOKENS, url

PAGE = {"csrfmiddlewaretoken": "of one page"}


def test_a_token_form_makes_one_token_and_never_shows_it_again(sandbox, writer):
    form = {"user": writer.user.pk, "scope": "read"}

    first, second = (writer.post(f"{TOKENS}add/", **form, **PAGE) for _ in range(2))

    assert "Copy the token now" in first.text
    assert f"already made the token {Token.objects.get()}" in second.text
    writer.post(f"{TOKENS}add/", **form, csrfmiddlewaretoken="of another page")
    assert Token.objects.count() == 2
    for _ in range(2):  # Its message is translated lazily, unlike those below.
        revoked = writer.post(f"{TOKENS}{Token.objects.first().pk}/revoke/", **PAGE)
        assert revoked.text.count("The token is revoked") == 1


def test_each_change_is_made_once_and_reported_twice(sandbox, reviewer):
    memory = sandbox.save("Pool")
    sendings = {
        "Saved. It is proposed": lambda: reviewer.edit(memory, content="Ten.", **PAGE),
        "Deleted. Its history": lambda: reviewer.post(url(memory, "delete/"), revision=2, **PAGE),
        "The memory is back": lambda: reviewer.post(url(memory, "undelete/"), revision=3, **PAGE),
    }

    for said, send in sendings.items():
        assert [send().text.count(said) for _ in range(2)] == [1, 1]
    assert len(lookup.history(sandbox.workspace, memory)) == 4


def test_a_repeat_waits_for_the_first_sending(sandbox, writer):
    form = {"title": "Pool", "content": "Ten.", "type": "config", "project": "shop"} | PAGE

    def send(_):
        try:
            return writer.client.post(f"{LIST}add/", form)["Location"]
        finally:
            connections.close_all()

    with ThreadPoolExecutor(2) as threads:
        (location,) = set(threads.map(send, range(2)))

    text = writer.get(location).text
    assert text.count("Saved. It is proposed") == 1
    assert "nothing was written" not in text


def test_a_message_is_said_once_when_the_first_answer_arrived_too(sandbox, writer):
    memory = sandbox.save("Pool")
    writer.client.post(url(memory, "delete/"), {"revision": 1} | PAGE)

    assert writer.post(url(memory, "delete/"), revision=1, **PAGE).text.count("Deleted. Its") == 1


def test_a_refused_form_can_be_sent_again(sandbox, writer):
    memory, other = sandbox.save("Pool"), sandbox.save("Cache")

    assert "has that title" in writer.edit(memory, title="Cache", **PAGE).text
    writer.post(url(other, "delete/"), revision=1)
    assert "Saved." in writer.edit(memory, title="Cache", **PAGE).text
