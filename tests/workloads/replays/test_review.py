"""The replay on a change's review, in the editor and on the What if page, and the same in the API."""

from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest

from queueadmin import clock
from queueadmin.changes import replays
from queueadmin.workloads.models import Calculation
from queueadmin.workloads.replays import runner, stored
from queueadmin.workloads.replays.periods import choose
from tests.shortcuts import MORE_ML, fresh, hours_later, put
from tests.workloads.replays.busy import HELP_ETL, HURT_BI, busy_cluster

HTMX = {"HX-Request": "true"}


def work():
    with hours_later(0, minutes=1):
        runner.run_waiting()


def test_the_review_polls_until_its_replay_is_done(busy, editor):
    change = busy.submitted(HELP_ETL, HURT_BI)
    assert b'id="replay-result" data-poll' in editor.get(change.get_absolute_url()).content
    runner.run_waiting()

    page = editor.get(f"/changes/{change.pk}/replay/", headers=HTMX).text
    assert "data-poll" not in page
    assert "would have finished in" in page
    assert "Users who lose most" in page
    assert "Good match" in page


def test_the_api_has_it_all_and_an_approval_does_not_wait_for_it(busy, api):
    change, viewer = busy.submitted(HURT_BI), api("viewer")
    address = f"/api/v1/changes/{change.pk}/replay/"
    assert viewer.get(address).json()["state"] == "waiting"
    assert busy.approve(change).state == "approved"
    runner.run_waiting()

    found = viewer.get(address).json()
    assert (found["state"], found["result"]["match"]["quality"]) == ("done", "good")
    assert {each["user"] for each in found["result"]["losers"]} == {"analyst", "reports", "looker"}
    assert fresh(change).state == "approved"


def test_a_change_is_replayed_again_after_live_has_changed(busy):
    change = busy.submitted(HELP_ETL)
    replays.sweep()
    busy.roll_out(HURT_BI)
    assert replays.why_not_replayed(fresh(change)) == replays.STALE
    merged = busy.merge(change)
    replays.sweep()
    assert [row.configs for row in stored.unfinished()] == [[busy.cluster.live.checksum, merged.version.checksum]]


def test_the_editor_asks_for_no_replay_until_the_typing_pauses(busy, editor):
    draft = busy.draft(HELP_ETL)
    assert 'id="draft-replay" data-poll' in editor.get("/clusters/prod/").text
    assert not Calculation.objects.exists()
    editor.get(f"/changes/{draft.pk}/replay/?brief", headers=HTMX)
    work()

    page = editor.get("/clusters/prod/").text
    assert 'id="draft-replay">' in page
    assert "would have finished in" in page


def test_a_change_that_only_lets_more_people_in_is_not_replayed(simulate, editor):
    busy = busy_cluster(simulate, site={"yarn.acl.enable": "true"})
    change = busy.submitted(put("root.bi", "acl_submit_applications", "ann"))
    replays.sweep()
    assert replays.NO_EFFECT in editor.get(change.get_absolute_url()).text
    assert not Calculation.objects.exists()
    closed = busy.draft(*(put("root", key, "ann") for key in ("acl_submit_applications", "acl_administer_queue")))
    assert not replays.why_not_replayed(closed)


def test_a_cluster_with_no_history_says_nothing(prod, editor, api):
    change = prod.submitted(MORE_ML)
    assert 'id="replay' not in editor.get(change.get_absolute_url()).text
    assert api("viewer").get(f"/api/v1/changes/{change.pk}/replay/").json()["state"] == "none"


def test_a_short_history_gives_no_figure(simulate, editor):
    change = busy_cluster(simulate, hours=1).submitted(HELP_ETL)
    replays.sweep()
    runner.run_waiting()
    page = editor.get(change.get_absolute_url()).text
    assert "No figures." in page
    assert "Mean time to finish" not in page


@pytest.mark.sampled(1)
@pytest.mark.parametrize(("what_if", "faster"), [("nodes=4", True), ("nodes=-2", False), ("queue=etl&factor=3", False)])
def test_what_if_on_the_live_config(busy, api, what_if, faster):
    viewer, address = api("viewer"), f"/api/v1/clusters/prod/usage/what-if/?{what_if}"
    viewer.get(address)
    runner.run_waiting()
    etl = next(each for each in viewer.get(address).json()["result"]["queues"] if each["queue"] == "root.etl")
    factor = etl["predicted"]["mean_total_seconds"] / etl["before"]["mean_total_seconds"]
    assert factor < 0.8 if faster else factor > 1.25


def test_a_bad_what_if_is_refused_before_it_is_queued(busy, api, editor):
    viewer = api("viewer")
    for query in ("nodes=-4", "nodes=1&label=gpu", "queue=etl", "factor=2", "queue=etl&factor=nan", "to=2020-01-01"):
        assert viewer.get(f"/api/v1/clusters/prod/usage/what-if/?{query}").status_code in (400, 422), query
    page = editor.get("/clusters/prod/usage/what-if/?nodes=-4&queue=<b>").text
    assert "At least one must stay" in page
    assert 'value="&lt;b&gt;"' in page
    assert not Calculation.objects.exists()


@pytest.mark.parametrize(
    ("today", "first", "after_last"),
    [
        (date(2026, 3, 2), date(2026, 1, 29), date(2026, 2, 3)),
        (date(2026, 3, 3), date(2026, 2, 26), date(2026, 3, 3)),
        (date(2026, 1, 31), date(2025, 12, 29), date(2026, 1, 3)),
    ],
)
def test_the_last_month_end_is_the_last_that_is_over(today, first, after_last):
    zone = ZoneInfo("Europe/Paris")
    with clock.shifted(datetime(today.year, today.month, today.day, 12, tzinfo=UTC) - clock.now()):
        period = choose(zone, "month-end").window.fixed
    assert [datetime.fromtimestamp(each, zone).isoformat()[:16] for each in period] == [
        f"{first}T00:00",
        f"{after_last}T00:00",
    ]
