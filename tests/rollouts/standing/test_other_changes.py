"""Runs make no change stale and void no approval, and every change ends up as it was drafted."""

import pytest

from queueadmin.changes.review.report import change_report
from queueadmin.core.operations import Remove
from queueadmin.rollouts.actions.schedule import schedule_rollout
from tests.changes.house_rules.steps import set_rules
from tests.changes.schedule_helpers import next_actions, run_due_tasks
from tests.rollouts.standing.steps import END, LIMIT, NIGHTLY, START, at, notices, shares, started, work_at
from tests.shortcuts import fresh, in_hours, move, put, refused_with, run


def test_a_change_goes_live_on_top_of_a_run_and_after_it_even_without_carry_over(prod):
    prod.set_policy(carry_over=False)
    started(prod)
    by_day = prod.submitted(move(25, "ml", "etl"))
    with at(START):
        assert [each.queue.path for each in change_report(fresh(by_day)).comparison.edited] == ["root.etl", "root.ml"]
        assert next_actions(prod, "approver") == {by_day.pk: "Review it"}
        assert run(prod.start(prod.approve(by_day))).state == "live"
        assert shares(prod) == ("25", "45")
        by_night = prod.approved(move(28, "analytics", "ml"))
    with at(END):
        assert (shares(prod), fresh(by_night).stale, prod.blockers(by_night)) == (("45", "25"), False, [])
        assert run(prod.start(by_night)).state == "live"
    work_at(24 + START, 24 + END)
    assert shares(prod) == ("48", "22")


@pytest.mark.slow
def test_a_merge_with_another_change_keeps_the_approval_during_a_run(prod):
    started(prod)
    change = prod.approved(move(25, "ml", "etl"))
    prod.roll_out(put("root.legacy", "user-limit-factor", "2"))
    with at(START):
        assert run(prod.start(prod.merge(change))).state == "live"
    with at(END):
        assert shares(prod) == ("45", "25")


@pytest.mark.slow
def test_a_change_that_happens_to_be_the_opposite_of_the_run_is_no_reversal(prod):
    prod.roll_out(move(30, "ml", "etl"))
    started(prod)
    change = prod.approved(move(10, "ml", "analytics"))
    with at(START):
        run(prod.start(change))
    with at(END):
        assert shares(prod) == ("65", "10")


@pytest.mark.slow
def test_a_limit_that_was_approved_by_day_stays_after_the_run(prod):
    started(prod, NIGHTLY, LIMIT)
    lower, same = (prod.approved(put("root.ml", "user-limit-factor", value)) for value in "35")
    with at(START):
        assert prod.blockers(same) == ["stale"]
        run(prod.start(lower))
    with at(END):
        assert (shares(prod), prod.value("root.ml", "user-limit-factor")) == (("45", "20"), "3")
    assert "standing.reversal-waits" not in notices()


@pytest.mark.slow
def test_what_does_not_fit_on_top_of_the_run_waits_for_its_end_with_its_approval(prod):
    started(prod)
    too_much, against_the_rule = prod.approved(move(10, "analytics", "etl")), prod.approved(move(25, "ml", "etl"))
    set_rules(prod, {"name": "Size", "setting": "capacity", "under": "root.ml", "itself": True, "max": 42})
    with at(START):
        with refused_with("stale"):
            prod.start(too_much)
        with refused_with("house-rule"):
            prod.start(against_the_rule)
    with at(END):
        assert prod.blockers(too_much) == prod.blockers(against_the_rule) == []


@pytest.mark.slow
def test_a_scheduled_temporary_change_and_its_undo_keep_clear_of_the_runs(prod):
    started(prod)
    change = prod.approved(move(5, "ml", "analytics"), until=in_hours(24 + START + 1))
    schedule_rollout(change.pk, by=prod.people["operator"], at=in_hours(START + 1))
    work_at(START)
    for hours, expected in [(START + 1, ("40", "25")), (END, ("60", "5")), (24 + START, ("40", "25"))]:
        with at(hours):
            run_due_tasks()
            run_due_tasks()
            assert shares(prod) == expected
    with at(24 + START + 1):
        run_due_tasks()
    with at(24 + END):
        assert shares(prod) == ("45", "20")


@pytest.mark.slow
def test_a_drain_goes_on_when_a_run_starts(prod):
    started(prod)
    rollout = prod.roll_out(Remove(queue="root.legacy", balance="ml"))
    with at(START):
        for application in prod.cluster.observed.snapshot.applications:
            if application.queue == "root.legacy":
                prod.connector.kill_application(application.id)
        prod.poll()
    with at(START, 5):
        assert (run(rollout).state, shares(prod)) == ("live", ("25", "45"))
    with at(END):
        assert shares(prod) == ("45", "25")
