from datetime import timedelta

import pytest
from prometheus_client.parser import text_string_to_metric_families

from queueadmin import clock
from queueadmin.workloads.record import record
from tests.shortcuts import CONFIG

GB = 1024**3
LOAD = {"queue": "root.etl.nightly", "user": "secret", "applications": 2, "memory_gb": 1000, "limited": True}


def scrape(client):
    text = client.get("/api/v1/clusters/prod/usage/metrics/", HTTP_ACCEPT="text/plain;version=0.0.4").content.decode()
    assert "secret" not in text
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return {
        (each.name.removeprefix("queueadmin_"), each.labels.get("queue"), each.labels.get("leaf")): each.value
        for each in samples
        if each.labels.get("resource", "memory") == "memory"
    }


def test_the_queues_are_metrics_and_a_stopped_recording_gives_no_zeros(simulate, api, client, settings):
    prod, viewer, nightly = simulate(CONFIG, loads=[LOAD]), api("viewer"), ("root.etl.nightly", "true")
    record(prod.cluster.pk)
    found = scrape(viewer)
    assert found["recording_up", None, None] == 1
    assert found["queue_guaranteed", *nightly] == pytest.approx(0.21 * 1024 * GB, rel=1e-3)
    assert found["queue_used", *nightly] == found["queue_used", "root.etl", "false"] == 220 * GB
    assert found["queue_pending", *nightly] == 780 * GB
    assert found["queue_waiting_applications", *nightly] == 2
    assert found["queue_waiting_applications", "root.ml", "true"] == 0
    assert found["queue_resource_seconds_total", *nightly] > 0
    with clock.shifted(timedelta(minutes=10)):
        names = {name for name, *_ in scrape(viewer)}
    assert names <= {"recording_up", "queue_resource_seconds_total", "queue_waiting_seconds_total"}
    settings.METRICS_TOKEN = "token"
    assert b"nightly" not in client.get("/metrics", HTTP_AUTHORIZATION="Bearer token").content
