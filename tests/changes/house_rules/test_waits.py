"""A rule that is judged by the replay."""

import pytest

from queueadmin import clock
from queueadmin.audit.models import Act, Event
from queueadmin.changes.house_rules.tasks import keep_waits
from queueadmin.changes.models import Expiry
from queueadmin.core.workloads.recording import Period
from queueadmin.rollouts.actions.break_glass import break_glass
from queueadmin.rollouts.actions.schedule import schedule_rollout
from queueadmin.rollouts.actions.standing import start_standing
from queueadmin.workloads.models import Calculation
from queueadmin.workloads.replays.runner import run_waiting
from tests.changes.house_rules.steps import allow, set_rules
from tests.changes.schedule_helpers import MONTH_END, run_due_tasks
from tests.rollouts.standing import steps as standing
from tests.shortcuts import fresh, hours_later, in_hours, put, refused_with, run
from tests.workloads.replays.busy import HELP_ETL, HURT_BI, busy_cluster, run_jobs

WAITS = {"name": "Waits", "kind": "waits", "max": 2}
IDLE = put("root.ml", "user-limit-factor", "2")


@pytest.fixture
def busy(simulate):
    prod = busy_cluster(simulate, hours=3)
    set_rules(prod, WAITS)
    return prod


def replay():
    keep_waits(), run_waiting(), keep_waits()


def test_a_change_waits_for_its_replay_and_is_then_judged(busy, admin):
    good, bad = busy.approved(HELP_ETL), busy.approved(HURT_BI)
    with refused_with("awaits-replay"):
        busy.start(good)
    assert "“Waits” is waiting for the replay" in admin.get(bad.get_absolute_url()).text
    replay()
    assert list(busy.blockers(good)) == []
    with refused_with("house-rule", "root.bi would need"):
        busy.start(bad)
    allow(busy, "root.bi", rule="Waits", change=bad.pk)
    assert run(busy.start(bad)).state == "live"


def test_further_approvals_are_asked_for_when_the_replay_arrives(busy):
    set_rules(busy, WAITS | {"action": "approve"})
    change = busy.approved(HURT_BI)
    assert list(busy.blockers(change)) == ["awaits-replay"]
    replay()
    assert (fresh(change).state, list(busy.blockers(change))) == ("in_review", ["approval"])


@pytest.mark.slow
def test_the_verdict_stays_as_history_moves_on(busy):
    edit = put("root.ml", "user-limit-factor", "0.1")
    change = busy.approved(edit)
    replay()
    with hours_later(30):
        now = clock.now().timestamp()
        run_jobs(busy, Period(now - 30 * 3600, now), every=3600, load={"root.ml": (("ann",), 12, 200)})
        later = busy.approved(edit)
        replay()
        assert (list(busy.blockers(change)), list(busy.blockers(later))) == ([], ["house-rule"])


def test_with_no_recording_it_counts_as_broken_until_an_exception(prod):
    set_rules(prod, WAITS)
    change = prod.approved(MONTH_END)
    with refused_with("house-rule", "no figure from a replay"):
        prod.start(change)
    allow(prod, "", rule="Waits", change=change.pk)
    assert run(prod.start(change)).state == "live"


@pytest.mark.slow
def test_a_history_that_was_too_short_is_tried_again(simulate):
    prod = busy_cluster(simulate, hours=1)
    set_rules(prod, WAITS)
    change = prod.approved(IDLE)
    replay()
    with refused_with("house-rule", "needs at least 10"):
        prod.start(change)
    with hours_later(3):
        now = clock.now().timestamp()
        run_jobs(prod, Period(now - 3 * 3600, now))
        replay()
        assert list(prod.blockers(change)) == []


def test_a_change_that_no_job_feels_needs_no_replay(busy):
    change = busy.approved(put("root.ml", "acl_submit_applications", "ann"))
    assert list(busy.blockers(change)) == []
    replay()
    assert not Calculation.objects.exists()


def test_an_emergency_rollout_does_not_wait(busy):
    assert run(break_glass(busy.draft(HURT_BI).pk, by=busy.people["admin"], reason="Outage")).state == "live"
    assert "“Waits”" in " ".join(Event.objects.get(action=Act.GLASS_BROKEN).details["skipped"])


@pytest.mark.slow
@pytest.mark.parametrize(("edit", "state"), [(HELP_ETL, "live"), (HURT_BI, "approved")])
def test_a_schedule_keeps_its_verdict_through_the_merge_at_its_time(busy, edit, state):
    busy.set_policy(carry_over=True)
    change, other = busy.approved(edit), busy.approved(IDLE)
    schedule_rollout(change.pk, by=busy.people["operator"], at=in_hours(2))
    replay()
    assert run(busy.start(other)).state == "live"
    run_due_tasks()
    assert Event.objects.filter(action=Act.SCHEDULE_AT_RISK).exists() == (state != "live")
    with hours_later(2, 1):
        run_due_tasks()
    assert fresh(change).state == state


@pytest.mark.slow
def test_a_merge_that_voids_the_approvals_is_replayed_again(busy):
    busy.set_policy(carry_over=False)
    change, other = busy.approved(HELP_ETL), busy.approved(IDLE)
    replay()
    run(busy.start(other))
    assert "awaits-replay" in busy.blockers(busy.merge(change))


@pytest.mark.slow
def test_the_undo_of_a_temporary_change_needs_no_replay(busy):
    change = busy.approved(HELP_ETL, until=in_hours(3))
    replay()
    run(busy.start(change))
    run_due_tasks()
    with hours_later(3, 1):
        run_due_tasks()
    assert Expiry.objects.get(change=change).undo.state == "live"


@pytest.mark.slow
def test_a_standing_change_does_not_start_before_its_replay(busy):
    change = busy.approve(standing.proposed(busy, HELP_ETL))
    with refused_with("awaits-replay"):
        start_standing(change.pk, by=busy.people["operator"])
    replay()
    start_standing(change.pk, by=busy.people["operator"])
    standing.work_at(standing.START, standing.END)
    assert standing.states(change) == ["done", "planned"]


@pytest.mark.slow
def test_runs_are_judged_by_a_rule_that_comes_after_their_start(busy):
    set_rules(busy)
    change = standing.started(busy, HURT_BI)
    set_rules(busy, WAITS)
    replay()
    standing.work_at(standing.START)
    assert "root.bi would need" in change.runs.get(state="skipped").outcome
    allow(busy, "root.bi", hours=48, rule="Waits", change=change.pk)
    standing.work_at(24 + standing.START)
    assert standing.states(change)[:2] == ["skipped", "in_force"]
