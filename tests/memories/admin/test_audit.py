"""Narrowing, searching and exporting the audit trail."""

import csv
import datetime as dt
import io
from zoneinfo import ZoneInfo

from django.conf import settings

from memories.models import AuditEntry
from memories.write import review as reviewing
from tests.memories.admin.desk import AUDIT, conflict, sync, update, url
from tests.memories.api.callers import Rest, make_token


def exported(person, **query):
    text = person.client.get(AUDIT + "export/", query).content.decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))


def test_it_narrows_to_a_memory_to_approvals_and_to_words(sandbox, reviewer):
    cache, pool = sandbox.save("Caché de sesión"), sandbox.save("Pool (size)")
    reviewer.decide("approved", cache, note="Según el ADR")
    reviewer.decide("rejected", pool)

    def found(**query):
        return [(row["action"], row["title"]) for row in exported(reviewer, **query)]

    assert f"{AUDIT}?memory={pool.id}" in reviewer.get(url(pool)).html
    assert found(memory=pool.id) == [("rejected", "Pool (size)"), ("saved", "Pool (size)")]
    assert found(action="approved") == found(q="SEGUN cache") == [("approved", "Caché de sesión")]
    assert found(q="(size tech-lead") == [("rejected", "Pool (size)")]
    assert found(memory="unknown") == found(q="[") == []
    assert "1 result" in reviewer.get(AUDIT, action="approved").text
    assert Rest(make_token()).get("audit?action=approved")["count"] == 1


def test_the_export_keeps_text_as_text_and_hides_what_the_list_hides(sandbox, reviewer):
    reviewer.decide("approved", sandbox.save("=1+1"), note='-2;@SUM(A1), "so"')
    sandbox.tool("mem_save_prompt", content="A private request.")

    review, _create = exported(reviewer)

    assert (review["title"], review["note"]) == ("'=1+1", "'-2;'@SUM(A1), \"so\"")


def test_times_and_today_are_the_viewers(sandbox, reviewer):
    sandbox.save("Pool")
    zone = ZoneInfo("Asia/Tokyo")
    midnight = dt.datetime.now(zone).replace(hour=0, minute=0, second=0, microsecond=0)
    reviewer.client.cookies["aimemory_zone"] = zone.key

    AuditEntry.objects.update(time=midnight)
    assert "00:00 JST" in reviewer.get(AUDIT, days=1).text
    assert exported(reviewer)[0]["time"].endswith(" 00:00:00+09:00")
    AuditEntry.objects.update(time=midnight - dt.timedelta(minutes=1))
    assert "Nothing matches" in reviewer.get(AUDIT, days=1).text
    reviewer.client.cookies["aimemory_zone"] = "Nowhere/Known"
    assert "1 result" in reviewer.get(AUDIT).text


def test_runs_name_each_file_once_and_count_in_the_singular(sandbox, reviewer):
    conflict(sandbox)
    sync(sandbox)

    runs = reviewer.get("/admin/sync/syncrun/", action="import").response.context["rows"]
    files = [name for _run, new_files in runs for name in new_files]
    assert len(files) == len(set(files)) == 1
    assert "1 conflict" in (text := reviewer.get(AUDIT).text)
    assert "1 conflicts" not in text


def test_the_search_and_the_export_use_the_words_on_the_screen(sandbox, reviewer):
    pool = sandbox.save("Pool")
    reviewer.decide("approved", pool)
    reviewer.decide("rejected", update(sandbox, pool, "Twenty."), note="Too\nmany")
    reviewing.delete(sandbox.workspace, sandbox.actor, pool.file_name)

    def found(words):
        return [row["action"] for row in exported(reviewer, q=words)]

    assert found("approved") == ["approved"]
    assert found("edited") == ["edited"]
    assert found("rejected") == found("many") == ["rejected an edit"]
    assert found("proposed") == []
    credited = [(row["who"], row["status"]) for row in exported(reviewer) if row["status"]]
    assert credited == [("tech-lead", "Approved")]
    reviewer.client.cookies[settings.LANGUAGE_COOKIE_NAME] = "es"
    assert found("aprobo") == ["aprobó"]
