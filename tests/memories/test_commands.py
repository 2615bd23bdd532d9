import pytest


def test_search_prints_hits_of_the_workspace_project(sandbox):
    name = sandbox.save("Cola", "Usamos Kafka").file_name
    other = sandbox.save("Queue", "Kafka too", project="other").file_name
    found = sandbox.command("search", "kafka", "--json").json
    assert [item["fileName"] for item in found["items"]] == [name]
    assert found["mode"] == "text"
    assert other in sandbox.command("search", "kafka", "--all-projects").out
    assert "Nothing relevant" in sandbox.command("search", "zebras").out
    assert "Kafka too" in sandbox.command("search", other).out


def test_review_and_show_tell_the_history(sandbox):
    name = sandbox.save("Cola", "Usamos \x1b[2JKafka").file_name
    assert sandbox.command("review", name, "--status", "approved", "--note", "Sí").status == 0
    shown = sandbox.command("show", name, "--json").json
    assert (shown["status"], shown["reviewer"]) == ("approved", "Test Author")
    assert [(p["action"], p["note"]) for p in shown["history"]] == [
        ("create", ""),
        ("review", "Sí"),
    ]
    assert r"Usamos \x1b[2JKafka" in sandbox.command("show", name).out


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["show", "missing.md"], 1, "No memory has that `fileName`"),
        (["review", "x.md", "--status", "fine"], 2, "invalid choice"),
        (["serch"], 2, "Did you mean `search`?"),
    ],
)
def test_exit_statuses(sandbox, arguments, status, said):
    done = sandbox.run(*arguments)
    assert (done.status, done.out) == (status, "")
    assert said in done.err
    assert "Traceback" not in done.err
