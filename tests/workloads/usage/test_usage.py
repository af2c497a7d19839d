"""The Usage pages and their API. On prod, root.analytics is guaranteed 45% of 1 TB, and root.ml 20%."""

import json
import re
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from queueadmin import clock
from queueadmin.clusters.actions.upload import upload_cluster
from queueadmin.core.document import QueueId
from queueadmin.core.workloads.figures import ALL, Figures, Span
from queueadmin.core.workloads.figures.sums import Amounts
from queueadmin.demo.seed import FILES
from queueadmin.workloads.models import Recorder
from queueadmin.workloads.storage.writing import Write
from tests.shortcuts import CONFIG
from tests.workloads.usage.workload import DAY, GB, HOUR, Polls, job, midnight, store

API, PAGE = "/api/v1/clusters/prod/usage/", "/clusters/prod/usage/"
NIGHTLY = "root.etl.nightly"
QUERIES = [29, 31]


@pytest.fixture
def start(prod):
    """Two days, with a gap from 12:00 to 18:00 on the second."""
    start = midnight(3)
    jobs = [
        job("root.ml", start, 10 * HOUR, 300, asks=300, user="<b>bo</b>", wait=HOUR, preempted_containers=7),
        job("root.ml", start + DAY, 2 * HOUR, 100),
        job("root.analytics", start + 2 * HOUR, HOUR, 450),
        job(NIGHTLY, start, DAY, 20),
        job("root.gone", start, HOUR, 5),
    ]
    gap = (start + DAY + 12 * HOUR, start + DAY + 18 * HOUR)
    store(prod.cluster, jobs, start, start + 2 * DAY, gaps=[gap], cannot_show=("It cannot see the moon.",))
    return start


@pytest.fixture
def get(api):
    client = api("viewer")

    def get(route="", **query):
        answer = client.get(API + route, query)
        assert answer.status_code == 200, answer.content
        return answer.json()

    return get


def test_the_table_gives_the_answers_and_sorts(start, get):
    found = get()["highlights"]
    assert {name: row["queue"] for name, row in found.items()} == {
        "waits_most": "root.ml",
        "borrows_most": "root.ml",
        "most_unused": "root.analytics",
        "oversized": NIGHTLY,  # root.analytics needed its guarantee for one hour.
    }
    assert found["waits_most"]["waiting_seconds"] == pytest.approx(HOUR + 10 * HOUR / 2)
    assert found["borrows_most"]["amounts"]["borrowed"] == pytest.approx((300 - 204.8) * GB * 10 / 42, rel=0.01)
    first = {sort: get(sort=sort)["results"][0]["queue"] for sort in ("waiting", "unused", "borrowed")}
    assert first == {"waiting": "root.ml", "unused": "root.analytics", "borrowed": "root.ml"}
    assert [row["queue"] for row in get(show="parents", sort="queue")["results"]] == ["root", "root.etl"]
    second = get(q=" ETL.", sort="queue", page=2, page_size=1)
    assert (second["count"], [row["queue"] for row in second["results"]]) == (2, [NIGHTLY])


def test_no_queue_is_called_oversized_after_a_few_hours(prod, get):
    store(prod.cluster, [], midnight(1), midnight(1) + 8 * HOUR)
    found = get()["highlights"]
    assert (found["oversized"], found["waits_most"], found["most_unused"]["queue"]) == (None, None, "root.analytics")


def test_a_short_peak_is_in_every_period_and_a_gap_is_not_zero(start, get):
    for period in ("week", "quarter", "year"):
        spans = get("queue/", queue="root.analytics", period=period)["spans"]
        assert max(span["amounts"]["peak"] or 0 for span in spans) == 450 * GB
    week = get("queue/", queue="root.analytics")
    used = {span["start"]: span["amounts"]["used"] for span in week["spans"]}
    assert [used[start + DAY + hour * HOUR] for hour in (11, 12, 17, 18)] == [0, None, None, 0]
    assert {"start": start + DAY + 12 * HOUR, "end": start + DAY + 18 * HOUR} in week["gaps"]


@pytest.mark.parametrize("zone", ["Asia/Kolkata", "America/St_Johns"])
def test_no_hour_counts_in_two_days(zone, prod, get):
    prod.set_policy(time_zone=zone)
    store(prod.cluster, [job("root.ml", midnight(5), 4 * DAY, 1, poll=DAY)], midnight(5), midnight(1), poll=DAY)
    one, two = (datetime.fromtimestamp(midnight(ago), UTC).date() for ago in (4, 3))
    first, second, both = (
        get("queue/", queue="root.ml", **{"from": start, "to": end})["users"][0]["resource_seconds"]
        for start, end in ((one, one), (two, two), (one, two))
    )
    assert first + second == pytest.approx(both)


def test_samples_of_an_earlier_release_are_drawn_and_what_they_lack_is_not_zero(prod, get, editor):
    ml = Figures(resources={"memory": Amounts(used=8 * GB, guaranteed=10 * GB, guarantee_known=1)})
    write = Write(Recorder.objects.create(cluster=prod.cluster))
    queues = {QueueId("", path): ml for path in ("root", "root.ml")}
    write.close_hours({int(midnight(5) // HOUR): Span(1, 1, {ALL: queues})})
    assert write.store()
    store(prod.cluster, [], midnight(1), midnight(1) + HOUR)
    assert get("queue/", queue="root.ml")["spans"][0]["amounts"]["used"] == 8 * GB
    day = datetime.fromtimestamp(midnight(5), UTC).date()
    table, queue = (editor.get(f"{PAGE}{page}from={day}&to={day}").text for page in ("?", "queue/?queue=root.ml&"))
    assert (re.findall(r"<td>(.*)</td>\s*</tr>", table), table.count("Not known</p>")) == (["–"], 1)
    assert ("0 rejected" in queue, "No application was seen" in queue) == (False, False)


def test_a_queue_has_its_users_waits_revisions_and_week_in_the_clusters_zone(start, prod, get):
    prod.set_policy(time_zone="Asia/Tokyo")
    ml = get("queue/", queue="root.ml")
    assert [(each["user"], each["share"]) for each in ml["users"]] == [
        ("<b>bo</b>", pytest.approx(3000 / 3200)),
        ("ann", pytest.approx(200 / 3200)),
    ]
    assert (ml["until_start"]["p50"], ml["until_start"]["p99"]) == (0, pytest.approx(HOUR, rel=0.05))
    assert (ml["total"]["preempted"], [each["number"] for each in ml["revisions"]]) == (7, [1])
    busiest = max(get("queue/", queue="root.analytics")["week"], key=lambda hour: hour["used"] or 0)
    local = datetime.fromtimestamp(start + 2 * HOUR, ZoneInfo("Asia/Tokyo"))
    assert (busiest["weekday"], busiest["hour"], busiest["used"]) == (local.weekday(), 11, 450 * GB)


def test_the_pages_show_it_and_keep_a_queue_that_is_gone(start, editor, api):
    table = editor.get(PAGE).text
    for words in ("Oversized", "No longer exists", "Recording stopped", "It cannot see the moon."):
        assert words in table
    ml = editor.get(f"{PAGE}queue/?queue=root.ml&resource=vcore").text
    assert "&lt;b&gt;bo" in ml
    assert "<b>bo" not in ml
    assert "75 cores at the peak" in ml
    assert "5\N{NO-BREAK SPACE}GB at the peak" in editor.get(f"{PAGE}queue/?queue=root.gone").text
    assert "Nothing was recorded for root.never" in editor.get(f"{PAGE}queue/?queue=root.never").text
    assert api("viewer").get(f"{API}queue/?queue=root.never").status_code == 404
    assert "Nothing was recorded in this period" in editor.get(f"{PAGE}?from=2020-01-01&to=2020-01-02").text
    assert editor.get(f"{PAGE}?sort=x&show=x&page=x&resource=x&partition=x&from=x").status_code == 200
    assert "<time-chart" in editor.get("/clusters/prod/?queue=root.ml&panel=history").text


def test_the_charts_of_a_queue_have_the_same_edges_so_that_they_zoom_together(prod, editor):
    now = clock.now().timestamp()
    store(prod.cluster, [job("root.ml", now - DAY, HOUR, 5, asks=5, wait=HOUR)], now - DAY, now)
    page = editor.get(f"{PAGE}queue/?queue=root.ml").text
    use, pending, waits = (json.loads(edges) for edges in re.findall(r'"edges": (\[.*?\])', page))
    assert use == pending == waits


@pytest.mark.parametrize("route", ["queue/", "causes/"])
def test_a_queue_is_asked_for_by_name_as_in_the_other_routes(route, start, get, api):
    def asked(name):
        return {key: value for key, value in get(route, queue=name).items() if key in ("total", "causes")}

    assert [asked(name) for name in ("ml", "gone")] == [asked(path) for path in ("root.ml", "root.gone")]
    misspelt = api("viewer").get(API + route, {"queue": "nighlty"})
    assert (misspelt.status_code, NIGHTLY in misspelt.json()["detail"]) == (404, True)


def test_a_misspelt_resource_or_partition_is_refused_and_not_answered_with_zeros(start, api):
    client = api("viewer")
    for query in ("?resource=vcores", "queue/?queue=root.ml&resource=vcores", "?partition=other"):
        assert client.get(API + query).status_code == 422, query


def test_a_label_has_figures_of_its_own(prod, get, editor):
    start = midnight(1)
    store(
        prod.cluster, [job("root.ml", start, HOUR, 8, label="gpu"), job("root.ml", start, HOUR, 2)], start, start + DAY
    )
    peaks = [get("queue/", queue="root.ml", label=label)["total"]["amounts"]["peak"] for label in ("*", "gpu", "")]
    assert (peaks, get()["labels"]) == ([10 * GB, 8 * GB, 2 * GB], ["", "gpu"])
    for choice, gb in {"": 10, "label=gpu": 8, "label=gpu&nodes=": 2, "label=gpu&nodes=*": 10}.items():
        assert f">{gb}\N{NO-BREAK SPACE}GB at the peak" in editor.get(f"{PAGE}queue/?queue=root.ml&{choice}").text


def test_a_queue_on_yunikorn_is_found_without_its_partition(simulate, get, editor):
    cluster = simulate((FILES / "queues.yaml").read_bytes(), "yunikorn:1.8.0", filename="queues.yaml").cluster
    store(cluster, [job("root.spark", midnight(1), HOUR, 8, partition="default")], midnight(1), midnight())
    total = get("queue/", queue="root.spark")["total"]
    assert (total["partition"], total["amounts"]["peak"], get()["partitions"]) == ("default", 8 * GB, ["default"])
    assert "8\N{NO-BREAK SPACE}GB at the peak" in editor.get(f"{PAGE}queue/?queue=root.spark").text


def test_each_reason_for_an_empty_page_is_named(prod, people, admin):
    upload_cluster("paper", CONFIG, by=people["admin"])
    upload_cluster("router", (FILES / "federation-weights.xml").read_bytes(), by=people["admin"])
    for name, words in {"paper": "offline cluster", "router": "A Router", "prod": "Nothing is recorded yet"}.items():
        assert words in admin.get(f"/clusters/{name}/usage/").text
    Recorder.objects.update_or_create(cluster=prod.cluster, defaults={"problem": "The answer was 403."})
    assert "The answer was 403." in admin.get(PAGE).text


def test_who_waits_now_is_shown_until_the_poll_is_overdue(prod, monkeypatch, settings, editor, get, api):
    def in_the_fleet():
        [cluster] = api("viewer").get("/api/v1/fleet/").json()["results"]
        return cluster["waiting_now"], cluster["waiting_since"] and datetime.fromisoformat(cluster["waiting_since"])

    assert in_the_fleet() == (None, None)
    Polls(prod, monkeypatch, settings, 3).run(3, NIGHTLY)
    (waiting,) = get("waiting/")["results"]
    assert in_the_fleet() == (1, datetime.fromisoformat(waiting["since"]))
    assert (waiting["queue"], waiting["users"]) == (NIGHTLY, {"ann": 1})
    pages = {"/": "1 application", "/clusters/prod/": "1 waiting, 20 min", PAGE: "1 application of ann"}
    assert [editor.get(page).text.count(words) for page, words in pages.items()] == [1, 1, 1]
    Recorder.objects.update(at=datetime(2020, 1, 1, tzinfo=UTC))
    assert [words in editor.get(page).text for page, words in pages.items()] == [False] * 3
    assert "Not known" in editor.get("/").text
    assert in_the_fleet() == (None, None)


@pytest.mark.slow
def test_the_number_of_queries_does_not_grow_with_the_history(prod, editor):
    def counts():
        for page in (PAGE, f"{PAGE}queue/?queue=root.ml"):
            editor.get(page)
            with CaptureQueriesContext(connection) as queries:
                editor.get(page)
            yield len(queries)

    now = clock.now().timestamp()
    store(prod.cluster, [job("root.ml", now - DAY, HOUR, 5, asks=5)], now - DAY, now)
    assert list(counts()) == QUERIES
    store(prod.cluster, [job("root.ml", now - 3 * DAY, HOUR, 5, asks=5)], now - 10 * DAY, now - DAY, poll=HOUR)
    assert list(counts()) == QUERIES


def test_the_showback_has_a_column_of_owners_only_if_there_are_any(start, prod, editor):
    assert ">Owner</th>" not in editor.get(f"{PAGE}showback/").text
    prod.set_policy(owners=[{"queue": "root.ml", "users": ["editor"]}])
    assert ">Owner</th>" in editor.get(f"{PAGE}showback/").text
