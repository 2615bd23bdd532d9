"""What is put before an assistant unasked, and what a question about a file finds."""

import re

import pytest

from mcp_bridge.answers import recall
from mcp_bridge.tools.session import briefing
from memories.embedding import provider
from memories.read.briefing import Asked
from memories.write.review import pin, review
from tests.sandbox import SUMMARY, names_in

ERROR = "OperationalError: remaining connection slots are reserved for superuser connections"
NOISE = "".join(f"tests/test_{n}.py::test_case_{n} PASSED\n" for n in range(400))


def moment(sandbox, name, *arguments, given=frozenset()):
    return getattr(recall, name)(sandbox.workspace, sandbox.actor, *arguments, given=given)


def rule(sandbox, title, content="Some text.", *, status="approved", pinned=False, **more):
    memory = sandbox.save(title, content, **{"type": "convention"} | more)
    review(sandbox.workspace, sandbox.actor, memory.file_name, status)
    if pinned:
        pin(sandbox.workspace, sandbox.actor, memory.file_name)
    return memory.file_name


@pytest.fixture
def tied(sandbox):
    """One memory anchored to src/api/users.py, one scoped to it, and one for other files."""
    sandbox.write("src/api/users.py", "LIMIT = 15\n")
    sandbox.write("src/jobs/mail.py", "")
    sandbox.commit()
    return [
        rule(sandbox, "Page size", "A page holds 15.", files=["src/api/users.py"]),
        rule(sandbox, "Thin handlers", "No SQL there.", applies_to=["src/api/**/*.py"]),
        rule(sandbox, "Spacing", "Know the src grid.", applies_to=["*.js"]),
    ]


def test_the_briefing_has_pins_whole_then_titles_approved_first(sandbox):
    rule(sandbox, "Money", "Amounts are integer cents. " * 60, pinned=True)
    rule(sandbox, "Tabs", "Hidden text.")
    rule(sandbox, "Newer", "Hidden text too.", status="proposed")
    rule(sandbox, "Retired", pinned=False, status="deprecated")
    rule(sandbox, "Recent fix", type="bugfix")
    text = moment(sandbox, "at_start").text
    assert text.count("integer cents") == 60
    assert "Approved conventions:\n> Tabs\n\nProposed conventions:\n> Newer\n" in text
    assert not any(word in text for word in ("Hidden", "Retired", "Recent fix"))
    assert "> Hidden text." in sandbox.tool("buscar_en_memoria", query="Tabs").split("\n\n", 3)[2]


def test_a_briefing_of_a_large_store_reads_only_its_first_rules(sandbox, monkeypatch):
    monkeypatch.setattr("memories.read.briefing._MOST_INDEXED", 2)
    rule(sandbox, "Pinned", "Text.", pinned=True)
    oldest = sandbox.save("Rule approved", type="decision")
    sandbox.command("review", oldest.file_name, "--status", "approved")
    for number in range(4):
        sandbox.save(f"Rule {number}", str(number), type="decision")

    text = moment(sandbox, "at_start").text

    assert re.findall(r"> Rule (\w+)", text) == ["approved", "3"]
    assert "3 more titles were left out" in text


def test_a_full_briefing_keeps_its_budget_and_counts_the_rest(sandbox):
    for number in range(3):
        rule(sandbox, f"Pin {number}", f"{number} " + "ñ" * 1000, pinned=True)
    rules = [
        {"title": f"Rule {n} {'é' * 100}", "content": str(n), "type": "decision"} for n in range(25)
    ]
    summary = SUMMARY.replace("Load-test", "Step. " * 900)
    sandbox.tool("mem_checkpoint", summary=summary, durableMemories=rules)
    text = moment(sandbox, "at_start").text
    assert len(text.encode()) <= recall.START_BYTES
    assert f"{25 - text.count('> Rule')} more titles were left out" in text
    assert f"{3 - text.count('ñ' * 1000)} pinned did not fit" in text
    assert "Move sessions to Redis" in text


def test_the_bootstrap_leaves_out_what_the_start_gave(sandbox):
    rule(sandbox, "Money", "Integer cents.", pinned=True)
    rule(sandbox, "Tabs")
    sandbox.tool("mem_session_summary", content=SUMMARY)
    given = moment(sandbox, "at_start").given
    rule(sandbox, "Written since")
    text = briefing(sandbox.workspace, sandbox.actor, Asked(), given)
    assert "Written since" in text
    assert not any(word in text for word in ("cents", "Tabs", "Redis"))


@pytest.mark.parametrize("mode", ["sandbox", "real_model"])
def test_a_query_resumes_the_task_that_it_names(request, mode):
    sandbox = request.getfixturevalue(mode)
    for goal, step in (
        ("Retry on 429 in the payment client", "Write the backoff"),
        ("Finish the retry on 429", "Add jitter"),
        ("Restyle the login page", "Pick colours"),
    ):
        summary = SUMMARY.replace("Move sessions to Redis", goal)
        sandbox.tool("mem_session_summary", content=summary.replace("Load-test", step))
    assert "Add jitter" in sandbox.tool("mem_bootstrap", query="Continue the retry on 429 work")
    for query in ("continue", "upgrade the PDF library"):
        assert "Pick colours" in sandbox.tool("mem_bootstrap", query=query)


def test_a_path_puts_its_memories_first(sandbox, tied):
    absolute = sandbox.root / "src/api/users.py"
    for path in ("src/api/users.py", "`.\\src\\api\\users.py:12`", absolute):
        answer = sandbox.tool("buscar_en_memoria", query=f"What should I know about {path}?")
        assert names_in(answer) == tied[:2]
    assert "files: `src/api/users.py`" in answer
    for path in (str(absolute), absolute.as_uri(), "src/jobs/../api/users.py"):
        assert names_in(sandbox.tool("buscar_en_memoria", files=[path])) == tied[:2]
    found = names_in(sandbox.tool("buscar_en_memoria", query="grid", files=["src/api/new.py"]))
    assert found == tied[1:]
    for query in ("What should I know about src/jobs/mail.py?", "Node.js"):
        assert not names_in(sandbox.tool("buscar_en_memoria", query=query))


def test_a_file_brings_its_memories_once_with_stale_ones_marked(sandbox, tied):
    file = str(sandbox.write("src/api/users.py", "LIMIT = 60\n"))
    start = moment(sandbox, "at_start")
    first = moment(sandbox, "for_files", [file], given=start.given)
    assert names_in(first.text) == tied[:2]
    assert "approved convention" in first.text
    assert "> No SQL there." in first.text
    assert first.text.count("stale") == 1
    assert not moment(sandbox, "for_files", [file], given=first.given).text
    outside = str(sandbox.root.parent / "other/app.js")
    assert not moment(sandbox, "for_files", [outside, "../app.js", "a\0.js", ""]).text


def test_many_rules_for_a_file_come_in_turns(sandbox):
    names = {
        sandbox.save(f"Rule {n}", f"{n} " + "😀" * 400, applies_to=["*.py"]).file_name
        for n in range(9)
    }
    seen, given = [], frozenset()
    while (found := moment(sandbox, "for_files", ["a.py"], given=given)).text:
        assert len(found.text.encode()) <= recall.FILE_BYTES
        seen += names_in(found.text)
        given |= found.given
    assert sorted(seen) == sorted(names)


def test_a_prompt_gets_a_sure_match_once_and_chatter_nothing(real_model):
    name = rule(real_model, "Refunds go through the ledger", "Never call Stripe directly. " * 90)
    rule(real_model, "Run the tests with make", "Go on to run the tests again after each edit.")
    prompt = "make the refunds go through the ledger and not call Stripe directly"
    found = moment(real_model, "for_prompt", prompt)
    assert names_in(found.text) == [name]
    assert len(found.text.encode()) <= recall.PROMPT_BYTES
    assert not moment(real_model, "for_prompt", prompt, given=found.given).text
    for quiet in (
        "ok, go on",
        "run the tests again",
        "dale",
        "",
        "\0\ud800",
        "cambia el icono de Android",
    ):
        assert not moment(real_model, "for_prompt", quiet).text


@pytest.mark.parametrize("mode", ["sandbox", "real_model"])
def test_a_failure_gets_only_a_sure_fix(request, mode):
    sandbox = request.getfixturevalue(mode)
    name = sandbox.save("Pool leak", f"`{ERROR}` came from the worker.", type="bugfix").file_name
    output = f"{NOISE}\x1b[31mE   psycopg.{ERROR}\x1b[0m\n{NOISE}1 failed"
    found = moment(sandbox, "for_failure", "pytest", output)
    assert names_in(found.text) == [name]
    assert not moment(sandbox, "for_failure", "pytest", output, given=found.given).text
    for other in ("", "Exit code 1", f"{NOISE}OperationalError: no such table: shop_order"):
        assert not moment(sandbox, "for_failure", "pytest", other).text


def test_no_moment_loads_the_model_or_gives_what_is_not_current(sandbox, monkeypatch):
    for status, project in (("rejected", "shop"), ("deprecated", "shop"), ("approved", "blog")):
        more = {"status": status, "project": project, "type": "bugfix", "applies_to": ["*.py"]}
        rule(sandbox, f"Slots {status}", f"{ERROR} {status}", **more)
    sandbox.tool("mem_save_prompt", content=ERROR)
    monkeypatch.setattr(provider, "load_embedder", lambda *model: pytest.fail("It was loaded."))
    sandbox.restart(USE_VECTOR_SEARCH="true")
    assert not moment(sandbox, "for_prompt", ERROR).text
    assert not moment(sandbox, "for_files", ["a.py"]).text
    assert not moment(sandbox, "for_failure", "make", ERROR).text
    assert "still loading" in sandbox.workspace.models.notice


@pytest.mark.parametrize("mode", ["sandbox", "real_model"])
def test_an_unreviewed_lookalike_follows_the_approved_memory(request, mode):
    sandbox = request.getfixturevalue(mode)
    approved = rule(sandbox, "Session length", "Access tokens expire after 15 minutes.")
    proposed = sandbox.save("Token expiry", "Access tokens expire after 60 minutes.").file_name
    sandbox.save("Invoices", "Unpaid invoices are chased by mail.")
    query = "token expiry after 60 minutes"
    for text in (
        sandbox.tool("buscar_en_memoria", query=query),
        moment(sandbox, "for_prompt", query).text,
    ):
        assert names_in(text) == [approved, proposed]
        assert text.count("may contradict the approved `Session length`") == 1
    pages = [sandbox.tool("buscar_en_memoria", query=query, limit=1, offset=n) for n in (0, 1)]
    assert [names_in(page) for page in pages] == [[approved], [proposed]]
    assert "contradict" not in sandbox.tool("buscar_en_memoria", query="invoices")


def test_a_long_report_is_sure_only_of_its_own_fix(real_model):
    fixes = {
        "Fixed a crash in the CSV export of orders with no address": "The writer assumed one.",
        "Fixed duplicate invoices when a payment webhook is retried": "It had no idempotency key.",
        "Fixed the order list's slow query": "An index on the customer was missing.",
    }
    names = [real_model.save(*fix, type="bugfix").file_name for fix in fixes.items()]
    rest = (
        " This began after Tuesday's deploy and affects several customers' orders in production. "
        "To reproduce it, log in as staff, open the shop, place an order, pay by card and check "
        "the logs. I expected it to work, and it looks like a regression that we should fix soon."
    )
    known = "Duplicate invoices are created when the payment webhook is retried."
    assert names_in(moment(real_model, "for_prompt", known + rest).text) == [names[1]]
    unknown = f"The confirmation mail shows the wrong time zone.{rest}"
    assert not moment(real_model, "for_prompt", unknown).text
    answer = real_model.tool("buscar_en_memoria", query=unknown)
    assert answer.count("weak match") == len(names_in(answer))


def test_a_neighbour_in_a_store_on_one_subject_is_no_contradiction(real_model):
    def text(field):
        return f"Fixed a crash in migrations that alter a {field}", f"The {field} case was missed."

    for field in ("decimal field", "date field", "text field", "file field", "boolean field"):
        rule(real_model, *text(field), type="bugfix")
    name = real_model.save(*text("primary key"), type="bugfix").file_name
    answer = real_model.tool("buscar_en_memoria", query="migration crash with a primary key")
    assert names_in(answer)[0] == name
    assert "contradict" not in answer
