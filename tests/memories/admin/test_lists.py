import datetime as dt

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from memories.auth import tokens
from memories.read import statistics
from memories.rules import revisions
from memories.write.review import review
from memories.write.transaction import transaction
from tests.memories.admin.desk import AUDIT, LIST, LISTS, TOKENS, conflict, url


def add_many(sandbox, count, title, *, days_ago=0, **fields):
    defaults = {"content": "Text.", "type": "decision", "project": "shop"}
    defaults["date"] = timezone.localdate() - dt.timedelta(days=days_ago)
    with transaction(sandbox.workspace, sandbox.actor) as batch:
        for number in range(count):
            first = revisions.first(batch.actor, title=f"{title} {number}", **defaults | fields)
            batch.advance(first)


def test_every_list_opens_on_an_empty_store(owner):
    assert [owner.get(page).status for page in LISTS] == [200] * len(LISTS)
    assert "No memories yet" in owner.get("/admin/").text


def test_the_search_box_ranks_by_the_real_search(hybrid, reviewer):
    best = hybrid.save("Sesiones", "Redis guarda las sesiones de usuario.")
    hybrid.save("Locks", "Redis holds locks for sesiones.")
    hybrid.save("Images", "Thumbnails are cropped by a worker.")
    review(hybrid.workspace, hybrid.actor, best.file_name, "rejected")
    titles = ("Images", "Locks", "Sesiones")

    found = reviewer.get(LIST, q="redis guarda sesiones de usuario")

    assert found.order_of(*titles) == ["Sesiones", "Locks"]
    assert "by words only" not in found.text
    assert reviewer.get(LIST, q=best.file_name).order_of(*titles) == ["Sesiones"]


def test_filters_apply_before_the_best_hits_are_cut(sandbox, reviewer):
    add_many(sandbox, 110, "Caching", content="Caching caching.", type="bugfix", days_ago=40)
    add_many(sandbox, 1, "Needle", content="Long words, one caching. " * 2, project="billing")

    everything = reviewer.get(LIST, q="caching")

    assert "the best 100" in everything.text
    assert "by words only" in everything.text
    assert "Needle" not in everything.text + reviewer.get(LIST, q="caching", p=2).text
    for narrowing in ({"type": "decision"}, {"project": "billing"}, {"days": 30}):
        for query in ("caching", ""):
            page = reviewer.get(LIST, q=query, **narrowing)
            assert page.order_of("Needle", "Caching 1") == ["Needle"]
    assert "Nothing matches" in reviewer.get(LIST, status="approved").text


def test_no_address_makes_a_list_fail(sandbox, owner):
    sandbox.save("Pool")
    odd = ["a\"b'; --", "\0", "x" * 5000, "-1", "9" * 30, "²"]

    for value in odd:
        for names in (["q"], ["project", "status"], ["days", "p", "o"]):
            assert owner.get(LIST, **dict.fromkeys(names, value)).status == 200
        assert owner.get(AUDIT, actor=value, days=value).status == 200
        assert owner.get("/admin/review/", page=value, show=value, project=value).status == 200
    assert "at most 4000 characters" in owner.get(LIST, q="x" * 5000).text
    assert owner.get(TOKENS, digest__startswith="a").status == 400
    assert owner.get(LIST + "unknown/").status == 404


def test_pages_cost_the_same_queries_however_many_rows_they_show(sandbox, owner):
    def queries():
        counts = []
        for page in (*LISTS, LIST + "?q=text"):
            with CaptureQueriesContext(connection) as captured:
                assert owner.client.get(page).status_code == 200
            counts.append(len(captured))
        return counts

    def grow(count):
        add_many(sandbox, count, "Choice", project=f"project-{count}")
        for _ in range(count):
            tokens.create(owner.workspace.database, owner.actor, owner.user, "read")

    grow(2)
    few = queries()
    grow(30)

    assert queries() == few


def test_the_audit_trail_is_filtered_and_read_only(sandbox, owner):
    memory = sandbox.save("Pool size")
    owner.decide("rejected", memory, note="Not ours")

    page = owner.get(AUDIT, door="admin")

    assert "owner rejected Pool size Not ours" in page.text
    assert "saved Pool size" not in page.text
    assert "saved Pool size" in owner.get(AUDIT, action="create", days=1).text
    assert owner.post(AUDIT + "1/delete/", post="yes").status == 404


def test_home_and_the_sync_pages_show_what_a_sync_left(sandbox, reviewer):
    found = conflict(sandbox)

    assert "Open conflicts1" in reviewer.get("/admin/").text
    assert "In conflict" in reviewer.get(url(found.memory)).text
    files = reviewer.get("/admin/sync/syncartifact/", kind="snapshot")
    assert "1 result" in files.text
    assert "exports/shop/" in files.text
    assert "exported" in reviewer.get("/admin/sync/syncrun/").text


def test_statistics_count_by_type_status_project_and_period(sandbox):
    today = timezone.localdate()
    add_many(sandbox, 2, "Monday", days_ago=today.weekday())
    add_many(sandbox, 3, "Sunday", days_ago=today.weekday() + 1, type="bugfix", project="billing")
    add_many(sandbox, 1, "Old", days_ago=800, status="approved")
    add_many(sandbox, 1, "Deleted", deleted=True)

    figures = statistics.of(sandbox.workspace, sandbox.actor)

    assert figures.total == 6
    assert figures.by_project == {"billing": 3, "shop": 3}
    assert (figures.by_type["bugfix"], figures.by_type["prompt"]) == (3, 0)
    assert (figures.by_status["proposed"], figures.by_status["approved"]) == (5, 1)
    assert [week.count for week in figures.by_week] == [0] * 10 + [3, 2]
    assert figures.by_month[-1].start == today.replace(day=1)
    assert sum(month.count for month in figures.by_month) == 5
    assert statistics.of(sandbox.workspace, sandbox.actor, "Billing").total == 3


def test_a_column_sorts_the_list(sandbox, reviewer):
    for title in ("beta", "Alpha", "Gamma"):
        sandbox.save(title)
    titles = ["Alpha", "beta", "Gamma"]

    assert reviewer.get(LIST).order_of(*titles) == ["Gamma", "Alpha", "beta"]
    assert reviewer.get(LIST, o="0").order_of(*titles) == titles
    assert reviewer.get(LIST, o="1.-0").order_of(*titles) == titles[::-1]


def test_every_link_of_a_lists_columns_and_menus_opens(sandbox, owner):
    conflict(sandbox)
    tokens.create(owner.workspace.database, owner.actor, owner.user, "read")

    for address in (LIST, AUDIT, TOKENS, *LISTS[-3:]):
        links = {attrs.get("href", "") for _, attrs in owner.get(address).elements}
        offered = [link for link in links if link.startswith("?") and "days" not in link]

        assert len(offered) >= 5
        assert {owner.client.get(address + link).status_code for link in offered} == {200}


def test_a_lists_address_cut_to_its_app_leads_home(reviewer):
    for address in ("/admin/memories/", "/admin/memories", "/admin/sync/", "/admin/auth/"):
        assert reviewer.client.get(address, follow=True).request["PATH_INFO"] == "/admin/"
