import logging

from prometheus_client.parser import text_string_to_metric_families

from memories.models import MirrorState
from tests.memories.api.callers import bearer, make_token, running_site


def test_metrics_need_a_token_and_neither_they_nor_the_log_hold_text(sandbox, caplog):
    name = sandbox.save("Quokka plan").file_name
    headers, bound = bearer(make_token("read")), bearer(make_token("read", projects=["shop"]))
    MirrorState.objects.update(rows=0)

    with caplog.at_level(logging.INFO, "aimemory.access"), running_site() as client:
        for path in (f"/api/v1/memories/{name}", "/api/v1/search?query=quokka", "/quokka"):
            client.get(path, headers=headers)
        refusals = [client.get("/metrics", headers=h).status_code for h in ({}, bound)]
        text = client.get("/metrics", headers=headers).text

    assert refusals == [401, 403]
    values = {s.name: s.value for f in text_string_to_metric_families(text) for s in f.samples}
    assert values["aimemory_store_memories"] == values["aimemory_store_up"] == 1
    assert values["aimemory_mirror_lag_rows"] == values["aimemory_store_rows"] > 0
    assert values["aimemory_waiting_writes"] == 0
    assert 'aimemory_requests_total{method="GET",route="/api/v1/search",status="200"}' in text
    assert "127.0.0.1 GET /api/v1/memories/<fileName> 200" in caplog.text
    assert "quokka" not in (text + caplog.text).lower()
