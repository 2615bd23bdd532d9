"""Without its stemmer there is no text index, and all that needs none goes on."""

import json

import pytest

SCOPED = "Check the tenant first"


@pytest.fixture
def broken(sandbox, tmp_path_factory):
    """Runs a command in a process that cannot import the stemmer."""
    sandbox.save("Tenants", SCOPED, "convention", applies_to=["src/api/**"])
    sandbox.write("src/api/orders.py", "")
    folder = tmp_path_factory.mktemp("broken")
    (folder / "Stemmer.py").write_text("raise ImportError('DLL load failed')", encoding="utf-8")
    return lambda *arguments, **more: sandbox.run(*arguments, PYTHONPATH=str(folder), **more)


def test_a_prompt_still_brings_up_the_rules_of_its_files(broken):
    event = json.dumps({"session_id": "one", "prompt": "add paging limits to src/api/orders.py"})
    done = broken("hook", "prompt", "--client", "claude", given=event)
    assert (done.status, SCOPED in done.out) == (0, True)
    assert "The text index is unusable" in done.err


def test_a_briefing_on_a_path_falls_back_to_substrings(broken):
    done = broken("briefing", "tenant of src/api/orders.py")
    assert (done.status, SCOPED in done.out) == (0, True)
    assert "Substring matching only" in done.out
