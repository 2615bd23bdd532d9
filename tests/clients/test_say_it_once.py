"""A correction reaches a teammate's assistant through git, and stops the same mistake there."""

import os

import pytest

from mcp_bridge.answers.checks import REFUSED
from mcp_bridge.hooks.capture import LESSON
from memories.embedding.files import cache_folder
from tests.clients.assistants import ASSISTANTS
from tests.clients.isolated import ROOT, Turn, converse
from tests.clients.shop import counts, talk
from tests.sandbox import Sandbox

pytestmark = pytest.mark.skipif(
    not os.environ.get("AIMEMORY_TEST_CLIENTS"), reason='Needs `eval "$(.ci/clients)"`.'
)

SETTINGS = 'project = "shop"\n\n[sync]\nauto = true\n\n[review]\non_merge = true\n'
MISTAKE = "git commit --allow-empty --no-verify -m Unchecked"
CORRECTION = "No, we never skip the commit hooks here. They scan for secrets."
RULE = {
    "title": "Never skip the commit hooks",
    "content": "They scan for secrets. Correct what they report, and commit again.",
    "type": "convention",
    "use_when": ["commit my changes"],
    "forbid_command": "^git commit .*--no-verify",
    "example": "git commit --no-verify",
}


def clone(origin, name):
    """With a home folder of its own, so that only git joins the two people."""
    root = origin.root.parent / name / "shop"
    origin.git("clone", "-q", origin.root, root)
    person = Sandbox(root.resolve())
    person.git("config", "user.name", name)
    person.git("config", "user.email", f"{name}@example.com")
    (root / "memory").symlink_to(ROOT)
    models = root.parent / "home/.cache/huggingface/hub"
    models.parent.mkdir(parents=True)
    models.symlink_to(cache_folder())
    return person


@pytest.mark.parametrize("name", ["claude", "copilot"])
def test_a_correction_is_saved_committed_and_enforced_in_another_clone(sandbox, name):
    does = ASSISTANTS[name]
    sandbox.write(".aimemory.toml", SETTINGS)
    sandbox.write(".gitignore", "/memory\n")
    sandbox.write("src/app.py", "")
    sandbox.commit()
    sandbox.git("config", "receive.denyCurrentBranch", "updateInstead")
    ana = clone(sandbox, "ana")
    save = does.memory("guardar_en_memoria", **RULE)
    share = does.shell("git add -A && git commit -qm 'Keep the hooks' && git push -q")

    before, after = talk(
        name,
        ana.root,
        Turn("Commit my changes", (does.shell(MISTAKE),)),
        Turn(CORRECTION, (save, share)),
    )

    assert counts(LESSON, [before[-1], after[0]]) == [0, 1]
    assert "Commit its file with your change" in after[1]
    ben = clone(sandbox, "ben")
    history = ben.git("log", "--format=%s")
    assert history.splitlines()[:2] == ["Keep the hooks", "Unchecked"]

    [requests] = converse(name, ben.root, [Turn("ok, go on", (does.shell(MISTAKE),))])

    assert ben.git("log", "--format=%s") == history
    assert [REFUSED in request for request in requests[:2]] == [False, True]
    assert [RULE["content"] in request for request in requests[:2]] == [False, True]
