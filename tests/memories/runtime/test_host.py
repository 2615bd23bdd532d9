"""One process serves several checkouts."""

import contextvars
import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.contrib.auth.models import Group

from memories import git, runtime
from memories.config import Config
from memories.read.search import Wanted, search
from memories.sql import audit
from memories.write.drafts import Draft
from memories.write.save import save
from memories.write.transaction import is_cancelled
from tests.sandbox import MANAGE, Sandbox

KEY = "AKIA" + "Q7RZ3MXT5LWB2HCD"


def opened(root, **environment):
    """Neither is the default workspace, and neither has a database yet."""
    Sandbox(root)
    return runtime.host.workspace(Config.from_environment(environment, root))


def column(workspace, query):
    with closing(sqlite3.connect(workspace.database.sqlite_path)) as database:
        return {value for (value,) in database.execute(query)}


def test_two_repositories_share_one_model_and_nothing_else(tmp_path, fake_model):
    shop = opened(tmp_path / "shop")
    blog = opened(tmp_path / "blog", AIMEMORY_PROJECT="weblog")
    (tmp_path / "shop/.aimemory.toml").write_text(f'[redaction]\nallow = ["{KEY}"]', "utf-8")

    def work(workspace):
        actor, project = workspace.local_actor(), workspace.config.project
        for number in range(5):
            draft = Draft(title=f"{project} cache {number}", content=f"Use {KEY}.", type="config")
            save(workspace, actor, draft)
            results = search(workspace, actor, Wanted("cache", limit=50))
        audit.record(workspace.database, actor, f"export of {project}")
        return results

    with ThreadPoolExecutor(2) as pool:
        in_shop, in_blog = pool.map(work, (shop, blog))

    assert shop.models is blog.models
    assert (in_shop.mode, in_blog.mode) == ("hybrid", "hybrid")
    for workspace, results, project, text in (
        (shop, in_shop, "shop", f"Use {KEY}."),
        (blog, in_blog, "weblog", "Use [REDACTED]."),
    ):
        titles = {f"{project} cache {number}" for number in range(5)}
        heads = [hit.memory.head for hit in results.hits]
        assert {head.title for head in heads} == titles
        assert {(head.project, head.content) for head in heads} == {(project, text)}
        assert column(workspace, "SELECT title FROM memories_memoryrecord") == titles
        actions = column(workspace, "SELECT action FROM memories_auditentry")
        assert actions == {"create", f"export of {project}"}
        with workspace.database.use():
            assert Group.objects.count() == 3


def test_worktrees_share_a_store_and_keep_their_own_checkout(sandbox, tmp_path):
    sandbox.commit()
    sandbox.git("worktree", "add", "-q", tmp_path / "feature")
    main, feature = sandbox.workspace, opened(tmp_path / "feature", USE_VECTOR_SEARCH="false")

    assert feature.store is main.store
    assert (main.config.branch, feature.config.branch) == ("main", "feature")


def test_a_snapshot_stays_as_it_was_and_holds_no_lock(sandbox):
    first = sandbox.save("First")
    snapshot = sandbox.workspace.store.snapshot()

    with ThreadPoolExecutor(1) as pool:
        second = pool.submit(sandbox.save, "Second").result(20)
    sandbox.tool("actualizar_memoria", fileName=first.file_name, content="Changed.")

    assert snapshot.records() == [first]
    assert snapshot.named(second.file_name) == []


ENTRY_POINTS = ("aimemory_site/", "memories/management/base.py")


@pytest.mark.parametrize("package", ["mcp_bridge", "sync", "memories"])
def test_only_entry_points_ask_for_the_default_workspace(package):
    asking = re.compile(r"(?<!def )default_workspace\b|runtime\.current\b")
    callers = [
        path.relative_to(MANAGE.parent).as_posix()
        for path in (MANAGE.parent / package).rglob("*.py")
        if asking.search(path.read_text(encoding="utf-8"))
    ]
    assert [caller for caller in callers if not caller.startswith(ENTRY_POINTS)] == []


def test_a_background_job_has_its_callers_git_settings_but_not_its_cancellation(sandbox):
    background, seen = sandbox.workspace.store.background, []

    def request():
        git.environment.set({"GIT_AUTHOR_NAME": "Ana"})
        is_cancelled.set(lambda: True)
        background.run("job", lambda: seen.extend((git.environment.get(), is_cancelled.get()())))

    contextvars.copy_context().run(request)
    background.close()

    assert seen == [{"GIT_AUTHOR_NAME": "Ana"}, False]
