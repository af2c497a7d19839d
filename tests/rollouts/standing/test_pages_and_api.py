from datetime import timedelta

import pytest

from queueadmin import clock
from tests.changes.schedule_helpers import ELSEWHERE, freeze, scheduled
from tests.rollouts.standing.steps import END, NIGHT, START, at, shares, started, work_at
from tests.shortcuts import MORE_ML, fresh, in_hours


def form(**more):
    move = {"amount": "20%", "giver": "analytics", "taker": "root.ml"}
    return {"period2-count": 3, "last_day": in_hours(24 * 70)[:10], "title": "Month end", **move, **more}


def test_the_form_shows_the_runs_and_the_effect_and_submits_them(prod, editor):
    limit = {"limit_queue": ["ml", ""], "limit_key": ["maximum-am-resource-percent", ""], "limit_value": ["30 %", ""]}
    text = editor.get("/clusters/prod/standing/preview/", form(**limit)).text
    assert "The last 3 days of every month" in text
    assert "from root.analytics to root.ml" in text
    assert "has only 45%" in editor.get("/clusters/prod/standing/preview/", form(amount="50")).text
    assert editor.post("/clusters/prod/standing/", form(last_day="")).status_code == 422
    page = editor.post("/clusters/prod/standing/", form(**limit), follow=True)
    assert "Next run" in page.text
    change = prod.cluster.changes.get()
    assert (change.state, change.version.recurrence.periods[0].month_days) == ("in_review", (-3, -2, -1))
    assert 'name="period2-count" value="3"' in editor.get(f"/changes/{change.pk}/standing/").text


@pytest.mark.slow
def test_a_draft_becomes_a_standing_change_and_an_ordinary_one_again(prod, editor):
    change = prod.draft(MORE_ML)
    editor.post(f"/changes/{change.pk}/standing/", form(version=change.version.number))
    assert fresh(change).version.recurrence
    editor.post(f"/changes/{change.pk}/standing/", {"version": change.version.number + 1, "once": ""})
    assert fresh(change).version.recurrence is None


@pytest.mark.slow
def test_runs_fold_in_the_history_and_in_lists(prod, editor, api):
    standing = started(prod)
    work_at(START, END, 24 + START)
    history = editor.get("/clusters/prod/history/")
    assert [row.runs for row in history.context["rows"]] == [2, 0]
    assert "includes the standing change" in history.text
    assert list(editor.get("/changes/?show=all").context["page"]) == [standing]
    assert [each["id"] for each in api("viewer").get("/api/v1/changes/").json()["results"]] == [standing.pk]
    assert "whose approvals cover it" in editor.get(standing.runs.last().change.get_absolute_url()).text


@pytest.mark.slow
def test_the_calendar_has_runs_schedules_windows_and_freezes(prod, editor, api):
    started(prod, days=3)
    scheduled(prod, ELSEWHERE, hours=10)
    freeze(prod, starts=24, ends=30)
    prod.set_policy(windows=[{"days": ["mon"], "start": "09:00:00", "end": "10:00:00"}])
    work_at(START)
    entries = api("viewer").get("/api/v1/clusters/prod/calendar/").json()
    assert {each["kind"] for each in entries} == {"standing", "schedule", "window", "freeze"}
    assert [each["problem"] for each in entries if each["kind"] == "standing"] == ["", "Will be skipped: freeze", ""]
    assert "Year end" in editor.get("/clusters/prod/calendar/", {"day": in_hours(25)[:10]}).text
    assert editor.get("/clusters/prod/calendar/?day=9999-12-01").status_code == 422
    assert api("viewer").get("/api/v1/clusters/prod/calendar/?first_day=9999-12-31").status_code == 422


@pytest.mark.slow
def test_the_api_takes_it_from_the_proposal_to_its_end(prod, api):
    start, end = (f"{clock.now() + timedelta(hours=hours):%H:%M:%S}" for hours in (START, END))
    body = {
        "title": "Nights",
        "edits": [{"op": "transfer", "queue": "root.analytics", "to": "root.ml", "amount": "20%"}],
        "periods": [{"days": ["mon", "tue", "wed", "thu", "fri", "sat", "sun"], "start": start, "end": end}],
        "last_day": in_hours(100)[:10],
    }
    answer = api("editor").post("/api/v1/clusters/prod/standing/", body, format="json")
    assert answer.status_code == 201, answer.text
    change, operator = answer.json(), api("operator")
    address = f"/api/v1/changes/{change['id']}/standing"
    assert change["repeats"]["last_day"] == body["last_day"]
    prod.approve(prod.cluster.changes.get())
    assert operator.post(f"{address}/start/").json()["state"] == "standing"
    with at(START):
        assert shares(prod) == NIGHT
    assert operator.post(f"{address}/end/").json()["state"] == "ended"
    assert [each["state"] for each in operator.get(f"{address}/runs/").json()["results"]] == ["in_force"]


def test_the_calendar_has_the_end_of_a_temporary_change_that_is_still_to_start(prod, api):
    scheduled(prod, ELSEWHERE, hours=10, until=in_hours(20))
    start, end = api("viewer").get("/api/v1/clusters/prod/calendar/").json()
    assert (end["title"], end["change"]) == (f"Undo of “{start['title']}”", start["change"])
