"""A request, from asking to its end."""

import pytest

from queueadmin.changes.actions.edit import edit_change
from queueadmin.changes.actions.review import ask_for_changes, consent
from queueadmin.changes.actions.set_recurrence import set_recurrence
from queueadmin.changes.actions.submit import submit
from queueadmin.changes.models import Change, Schedule
from queueadmin.clusters.actions.set_roles import set_roles
from queueadmin.core.operations import Remove
from queueadmin.refusals import Forbidden, Invalid, Refusal
from queueadmin.requests.actions import ask
from queueadmin.requests.actions.close import decline_request, withdraw_request
from queueadmin.requests.models import Request, Stage
from queueadmin.requests.progress import effects_of
from queueadmin.requests.queries import inbox_size
from queueadmin.rollouts.actions.roll_out import roll_out
from queueadmin.rollouts.actions.schedule import schedule_rollout
from queueadmin.rollouts.actions.standing import start_standing
from queueadmin.rollouts.schedules.start import start_schedule
from queueadmin.rollouts.schedules.tasks import handle_expiry
from tests.changes.house_rules.steps import allow, set_rules
from tests.requests.steps import adjusted, asked, followed, started
from tests.rollouts.standing import steps as standing
from tests.shortcuts import fresh, hours_later, in_hours, move, put, refused_with, run

SMALL = {"name": "Size", "setting": "capacity", "under": "root.ml", "itself": True, "max": 25}


def shares(prod):
    return [float(prod.value(f"root.{name}", "capacity")) for name in ("analytics", "etl", "ml")]


def run_due_schedule():
    schedule = Schedule.objects.get(state="pending")
    start_schedule(schedule.pk)
    run(schedule.change.rollouts.get())


def test_it_starts_and_ends_at_its_times_in_an_operators_name(prod):
    prod.set_policy(owners=[{"queue": "root.analytics", "users": ["editor"]}])
    request = asked(prod, starts=in_hours(2), until=in_hours(5))
    assert "1 approval and the agreement of an owner of root.analytics (editor)" in request.status
    assert "root.analytics gives 102.4 GB of memory." in effects_of(request)
    prod.approve(request.change)
    with refused_with("consent"):
        started(prod, request)
    prod.approve(request.change, by="editor", verb=consent)
    assert followed(request).stage == Stage.APPROVED
    assert started(prod, request).stage == Stage.SCHEDULED
    assert (request.change.schedule.at, str(request.change.schedule.by)) == (request.starts, "operator")
    with hours_later(2, 1):
        run_due_schedule()
        handle_expiry.call_local(request.change_id)
        assert (followed(request).stage, shares(prod)) == (Stage.IN_EFFECT, [35, 30, 30])
    with hours_later(5, 1):
        run_due_schedule()
        assert (followed(request).stage, shares(prod)) == (Stage.ENDED, [45, 30, 20])


def test_asking_gives_no_right_to_edit_or_to_roll_out(prod, people):
    prod.set_policy(owners=[{"queue": "root", "users": ["viewer"]}], owners_act_alone=True)
    request, viewer = asked(prod), people["viewer"]
    assert prod.blockers(request.change) == ["approval"]
    prod.approve(request.change)
    for attempt in (
        lambda: edit_change(request.change_id, [put("root.ml", "priority", "9")], by=viewer, note="", version=None),
        lambda: adjusted(prod, request, by="viewer", amount="200 GB"),
        lambda: roll_out(request.change_id, by=viewer),
        lambda: schedule_rollout(request.change_id, by=viewer, at=in_hours(1)),
        lambda: started(prod, request, by="viewer"),
    ):
        with pytest.raises(Forbidden):
            attempt()
    assert started(prod, request).stage == Stage.DONE


@pytest.mark.parametrize("adjuster", ["operator", "viewer"])
def test_a_requester_can_neither_approve_nor_consent_also_after_an_adjustment(prod, adjuster):
    set_roles(prod.cluster_id, "viewer", ["approver", "editor", "operator"], by=None)
    prod.set_policy(owners=[{"queue": "root.analytics", "users": ["viewer", "editor"]}])
    request = adjusted(prod, asked(prod), by=adjuster, amount="50 GB")
    for verb in ({}, {"verb": consent}):
        with pytest.raises(Forbidden, match="your request"):
            prod.approve(request.change, by="viewer", **verb)
    assert prod.blockers(request.change) == ["approval", "consent"]
    assert list(fresh(request.change).awaited.all()) == [prod.people["editor"]]


def test_an_edit_of_its_change_does_not_get_past_the_only_owner(prod, people):
    prod.set_policy(owners=[{"queue": "root.ml", "users": ["viewer"]}])
    request = adjusted(prod, asked(prod), amount="50 GB")
    assert prod.blockers(request.change) == ["approval"]
    edit_change(request.change_id, [move(5, "ml", "etl")], by=people["editor"], note="x", version=None)
    prod.approve(submit(request.change_id, by=people["editor"]))
    assert prod.blockers(request.change) == ["consent"]
    prod.approve(request.change, by="viewer", verb=consent)
    assert prod.blockers(request.change) == []


def test_an_adjustment_replaces_times_that_an_editor_added(prod, people):
    request = asked(prod)
    set_recurrence(request.change_id, by=people["editor"], **standing.times())
    assert not adjusted(prod, request, amount="50 GB").change.version.repeats


@pytest.mark.slow
def test_made_into_a_standing_change_it_runs_with_the_only_owners_consent(prod, people, editor):
    prod.set_policy(owners=[{"queue": "root.ml", "users": ["viewer"]}])
    change = asked(prod).change
    set_recurrence(change.pk, by=people["editor"], **standing.times())
    prod.approve(prod.approve(submit(change.pk, by=people["editor"])), by="viewer", verb=consent)
    start_standing(change.pk, by=people["operator"])
    with standing.at(standing.START, 1):
        assert shares(prod) == [35, 30, 30]
        assert "asked for this" not in editor.get(prod.cluster.changes.get(run_of=change).get_absolute_url()).text


def test_crafted_values_are_refused_and_leave_nothing(prod):
    names = ["*", "a,b", "a b", "a\tb", "a\n", "${user.name}", "a\u00a0b", "<x>", "", "\uff0a"]
    wrong = [{"kind": "access", key: [name]} for name in names for key in ("users", "groups")]
    wrong += [{"kind": "queue", "queue": "root", "users": ["ann"], "name": each} for each in ("a.b", "a,b", "${x}", "")]
    wrong += [{"kind": "queue", "queue": "root", "users": ["*"], "name": "new"}, {"kind": "access"}]
    wrong += [
        {"amount": each} for each in ("10", "50%", "3w", "-5 GB", "0 GB", "1.5 cores", "9" * 18 + " TB", "1,000 GB")
    ]
    wrong += [
        {"queue": "root"},
        {"reason": " "},
        {"until": in_hours(-1)},
        {"starts": in_hours(3), "until": in_hours(2)},
    ]
    for terms in wrong:
        with pytest.raises(Invalid):
            asked(prod, **terms)
    assert not prod.cluster.changes.exists()


def test_open_requests_are_limited_and_withdrawing_makes_room(prod, people, monkeypatch):
    monkeypatch.setattr(ask, "MAX_OPEN", 1)
    first = asked(prod)
    with pytest.raises(Refusal, match="limit"):
        asked(prod)
    assert withdraw_request(first.pk, by=people["viewer"]).change.state == "withdrawn"
    assert asked(prod).stage == Stage.IN_REVIEW


def test_one_that_gives_no_change_goes_to_an_operator_who_adjusts_or_declines_it(prod, people):
    request = asked(prod, amount="5 TB")
    assert (request.stage, "cluster has only 1 TB" in request.status) == (Stage.WITH_OPERATOR, True)
    assert [inbox_size(people[name]) for name in ("operator", "approver")] == [1, 0]
    with pytest.raises(Invalid, match="stays as it was"):
        adjusted(prod, request, amount="4 TB")
    request = adjusted(prod, request, amount="51.2 GB", locked=["root.analytics"])
    assert (request.stage, effects_of(request)[-1]) == (Stage.IN_REVIEW, "root.etl.nightly gives 51.2 GB of memory.")
    declined = decline_request(request.pk, by=people["operator"], reason="Next quarter")
    assert (followed(declined).status, declined.change.state) == ("operator declined it: Next quarter", "withdrawn")


def test_a_donor_that_a_rule_protects_is_passed_over(prod):
    set_rules(prod, {"name": "Floor", "setting": "capacity", "under": "root.analytics", "itself": True, "min": 45})
    request = asked(prod)
    assert (request.stage, "root.etl.nightly gives" in effects_of(request)[-1]) == (Stage.IN_REVIEW, True)


@pytest.mark.parametrize("starts", [0, 2])
def test_no_request_gets_a_blocking_breach_live(prod, starts):
    set_rules(prod, SMALL)
    request = asked(prod, starts=in_hours(starts))
    assert (request.stage, "“Size”" in request.status) == (Stage.WITH_OPERATOR, True)
    prod.approve(request.change)
    with refused_with("house-rule"):
        started(prod, request)
    allow(prod)
    assert followed(request).stage == Stage.APPROVED


@pytest.mark.slow
def test_a_rule_that_comes_after_the_schedule_stops_it(prod):
    request = asked(prod, starts=in_hours(2))
    prod.approve(request.change)
    started(prod, request)
    set_rules(prod, SMALL)
    with hours_later(2, 1):
        start_schedule(Schedule.objects.get().pk)
        assert (followed(request).stage, shares(prod)) == (Stage.WITH_OPERATOR, [45, 30, 20])


def test_it_keeps_its_approval_after_an_unrelated_change_and_is_worked_out_again_after_a_conflict(prod):
    request = asked(prod, starts=in_hours(9))
    prod.approve(request.change)
    started(prod, request)
    prod.roll_out(put("root.etl.hourly", "priority", "2"))
    request = followed(request)
    assert (request.stage, request.change.stale) == (Stage.SCHEDULED, False)
    prod.roll_out(move(25, "ml", "analytics"))
    request = followed(request)
    assert (request.stage, request.change.schedule) == (Stage.IN_REVIEW, None)
    prod.approve(request.change)
    run(prod.start(request.change))
    assert shares(prod) == [30, 30, 35]


@pytest.mark.slow
@pytest.mark.parametrize("kept", ["objection", "edit"])
def test_a_new_plan_wipes_out_neither_an_objection_nor_an_edit(prod, people, kept):
    request = asked(prod)
    if kept == "objection":
        prod.approve(request.change, verb=ask_for_changes, comment="Not in March")
    else:
        edit_change(request.change_id, [put("root.ml", "priority", "2")], by=people["editor"], note="x", version=None)
        submit(request.change_id, by=people["editor"])
    version = fresh(request.change).version
    prod.roll_out(move(25, "ml", "analytics"))
    request = followed(request)
    assert (request.stage, request.change.version) == (Stage.WITH_OPERATOR, version)


@pytest.mark.slow
def test_when_its_queue_goes_it_cannot_roll_out_and_an_operator_is_told(prod):
    request = asked(prod, queue="root.etl.hourly", amount="10 GB")
    prod.approve(request.change)
    prod.edit_outside(put("root.etl.hourly", "state", "STOPPED"))
    prod.poll()
    prod.edit_outside(Remove(queue="root.etl.hourly"))
    prod.poll()
    request = followed(request)
    assert (request.stage, "no longer exists" in request.status) == (Stage.WITH_OPERATOR, True)
    assert "state" in prod.blockers(request.change)


def test_one_whose_end_passes_is_closed(prod):
    request = asked(prod, until=in_hours(1))
    with hours_later(2):
        assert followed(request).stage == Stage.EXPIRED
    assert Request.objects.get().change.state == "withdrawn"


def test_a_request_whose_rollout_is_on_hold_is_not_worked_out_again(prod):
    request = asked(prod)
    Change.objects.filter(pk=request.change_id).update(state=Change.State.HELD)
    with pytest.raises(Refusal, match="on hold"):
        adjusted(prod, request, amount="50 GB")
