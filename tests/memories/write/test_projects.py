"""A project's memory is not split between two names in silence."""

import shutil

import pytest

from memories.read import lookup
from tests.memories.api.callers import Rest, make_token
from tests.sandbox import Sandbox


def save(sandbox, title, **more):
    return sandbox.tool("guardar_en_memoria", title=title, content="Text.", type="config", **more)


@pytest.mark.parametrize(("name", "always"), [("shops", True), ("sohp", True), ("blog", False)])
def test_a_save_to_another_project_warns_once_and_a_near_miss_always(sandbox, name, always):
    assert "synced" not in save(sandbox, "Ours")
    assert "this workspace's project is `shop`" in save(sandbox, "First", project=name)
    assert ("not be synced" in save(sandbox, "Second", project=name)) == always
    told = sandbox.command("sync")
    assert ("move_project" in told.out + told.err) == always
    assert ("move_project" in sandbox.command("doctor").out) == always


def test_a_team_server_asks_about_a_new_project_that_nearly_exists(sandbox):
    rest = Rest(make_token())
    assert "Did you mean" not in str(rest.save("One", project="billing")["notices"])
    assert "Did you mean `billing`?" in str(rest.save("Two", project="biling")["notices"])


def test_a_renamed_remote_is_noticed_until_the_memories_are_moved(sandbox, tmp_path):
    plain = sandbox.save("Rounding", "Round at the end.").file_name
    sandbox.tool("actualizar_memoria", fileName=plain, content="Round each line.")
    sandbox.command("review", plain, "--status", "approved")
    topic = sandbox.save("Tax", "Included.", topic_key="tax").file_name
    sandbox.command("sync", "--apply")
    sandbox.git("remote", "add", "origin", "https://example.com/team/storefront.git")
    sandbox.restart()

    assert "changed from `shop` to `storefront`" in save(sandbox, "Pool")
    sandbox.save("Tax", "Added at checkout.", topic_key="tax")
    assert sandbox.command("doctor").status == 3
    assert sandbox.command("move_project", "--from", "shop", "--json").json["moved"] == [plain]
    assert sandbox.get(plain).head.project == "shop"

    done = sandbox.command("move_project", "--from", "shop", "--apply", "--json")
    assert (done.status, [item["fileName"] for item in done.json["left"]]) == (3, [topic])
    sandbox.command("review", topic, "--status", "deprecated")
    assert sandbox.command("move_project", "--from", "shop", "--apply").status == 0

    moved = sandbox.get(plain)
    assert (moved.head.project, moved.head.status) == ("storefront", "approved")
    assert lookup.history(sandbox.workspace, moved)[0].revision.content == "Round at the end."
    assert "changed" not in save(sandbox, "Afterwards")
    assert sandbox.command("doctor").status == 0
    assert sandbox.command("sync", "--apply").status == 0
    newcomer = Sandbox(tmp_path / "storefront")
    shutil.copytree(sandbox.config.memory_path, newcomer.config.memory_path)
    assert newcomer.command("sync", "--apply").status == 0
    assert newcomer.get(plain).head.content == "Round each line."
