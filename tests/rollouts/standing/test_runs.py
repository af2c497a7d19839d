from datetime import timedelta

import pytest

from queueadmin.changes.actions.edit import set_expiry
from queueadmin.changes.actions.set_recurrence import set_recurrence
from queueadmin.changes.actions.submit import submit
from queueadmin.changes.audit_report import _covering
from queueadmin.changes.standing.models import Run
from queueadmin.clusters.actions.set_roles import set_roles
from queueadmin.clusters.history.verify import verify
from queueadmin.core.operations import Add, Stop
from queueadmin.core.standing.transfer import Transfer
from queueadmin.demo.seed import FILES
from queueadmin.refusals import Forbidden, Invalid, Refusal
from queueadmin.rollouts.actions.break_glass import break_glass
from queueadmin.rollouts.actions.schedule import schedule_rollout
from queueadmin.rollouts.actions.standing import pause_standing, reopen_standing, start_standing
from queueadmin.rollouts.models import Rollout
from queueadmin.rollouts.standing.runner import advance_run
from tests.changes.house_rules.steps import allow, set_rules
from tests.changes.schedule_helpers import freeze, next_actions
from tests.rollouts.standing.steps import (
    DAY,
    END,
    LIMIT,
    NIGHT,
    NIGHTLY,
    START,
    at,
    notices,
    proposed,
    shares,
    started,
    states,
    sweep,
    times,
    work_at,
)
from tests.shortcuts import CONFIG, fresh, hours_later, in_hours, move, put, refused_with, run

SMALL_ML = {"name": "Size", "setting": "capacity", "under": "root.ml", "itself": True, "max": 30}


def test_one_approval_covers_every_run_outside_the_windows_and_below_use_and_nobody_is_notified(prod):
    prod.set_policy(windows=[{"days": ["mon"], "start": "00:00:00", "end": "00:00:01"}])
    standing = started(prod, NIGHTLY, LIMIT, days=2)
    for day in (0, 24):
        with at(day + START):
            assert (shares(prod), prod.value("root.ml", "user-limit-factor")) == (NIGHT, "5")
        with at(day + END):
            assert prod.connector.read().content == CONFIG
    assert (fresh(standing).state, states(standing)) == ("ended", ["done", "done"])
    assert notices() == ["standing.ended"]
    assert _covering(standing.runs.first().change, None) == standing
    assert list(verify().problems) == []


def test_it_needs_the_usual_approval_which_other_times_cancel(prod):
    prod.set_policy(owners=[{"queue": "root.analytics", "users": ["viewer"]}])
    standing, admin = proposed(prod), prod.people["admin"]
    assert prod.blockers(standing) == ["approval", "consent"]
    with pytest.raises(Forbidden):
        prod.approve(standing, by="editor")
    prod.set_policy(owners=[])
    prod.approve(standing)
    assert next_actions(prod, "operator") == {standing.pk: "Start it"}
    for once in (
        lambda: prod.start(standing),
        lambda: break_glass(standing.pk, by=admin, reason="Now"),
        lambda: schedule_rollout(standing.pk, by=admin, at=in_hours(1)),
        lambda: set_expiry(standing.pk, by=admin, until=in_hours(1), version=None),
    ):
        with pytest.raises(Refusal, match="standing change"):
            once()
    terms = {"periods": standing.version.recurrence.periods, "last_day": standing.version.recurrence.last_day}
    set_recurrence(standing.pk, by=admin, **terms | {"last_day": terms["last_day"] + timedelta(1)})
    submit(standing.pk, by=admin)
    with refused_with("approval"):
        start_standing(standing.pk, by=admin)


@pytest.mark.parametrize(
    "edit",
    [Add(queue="root", name="new", share="5"), Stop(queue="root.ml"), put("root.ml", "acl_submit_applications", "x")],
)
def test_it_can_only_move_capacity_and_set_limits(prod, edit):
    with pytest.raises(Invalid, match="only move capacity"):
        proposed(prod, edit)
    assert not prod.cluster.changes.exists()


def test_a_run_never_starts_late_and_the_next_one_is_on_time(prod):
    standing = started(prod)
    with at(48 + START, 6):
        assert (shares(prod), states(standing)) == (DAY, ["skipped", "planned"])
    assert "nor the next 2" in standing.runs.last().outcome
    with at(72 + START, 4):
        assert shares(prod) == NIGHT
    assert notices() == ["standing.run-skipped"]


@pytest.mark.slow
def test_a_rollout_that_no_worker_took_up_in_time_writes_nothing(prod):
    standing = started(prod)
    with hours_later(START):
        sweep()
    with hours_later(START, 10):
        assert run(Rollout.objects.get()).state == "cancelled"
    with at(START, 11):
        assert (shares(prod), states(standing)) == (DAY, ["skipped", "planned"])
    assert next_actions(prod, "operator") == {}


@pytest.mark.slow
def test_a_second_worker_and_a_clock_that_is_set_back_repeat_nothing(prod):
    standing = started(prod)
    first = standing.runs.get().pk
    with hours_later(START):
        advance_run(first)
        advance_run(first)
    work_at(START + 0.01, 1, START, END, START, END)
    assert (Rollout.objects.count(), shares(prod), states(standing)) == (2, DAY, ["done", "planned"])
    work_at(72 + 1, 24 + START)  # The clock was wrong by days for a moment.
    assert Run.objects.filter(state="planned").get().starts < standing.version.recurrence.after(standing.created)[3][0]


def drain_the_giver(prod):
    prod.roll_out(move(10, "analytics", "etl"))


def outlive_the_limit(prod):
    prod.roll_out(put("root.ml", "default-application-lifetime", "500"))


def edit_without_loading(prod):
    prod.edit_outside(put("root.etl", "user-limit-factor", "2"), load=False)
    prod.poll()


REASONS = {
    "house rule “Size”": lambda prod: set_rules(prod, SMALL_ML),
    "0 of 1 approval": lambda prod: set_roles(prod.cluster_id, "approver", ["viewer"], by=None),
    "1 of 2 approvals": lambda prod: set_rules(prod, SMALL_ML | {"action": "approve"}),
    "reversal would break": lambda prod: set_rules(prod, SMALL_ML | {"under": "root.analytics"}),
    "loses": lambda prod: set_rules(prod, {"name": "Loss", "kind": "max-loss", "max": "10%"}),
    "is frozen": freeze,
    "reversed on time": lambda prod: freeze(prod, starts=3, ends=5),
    "has only 10%": drain_the_giver,
    "rejected": outlive_the_limit,
    "outside edit": edit_without_loading,
    "must consent": lambda prod: prod.set_policy(owners=[{"queue": "root.analytics", "users": ["viewer"]}]),
    "may no longer": lambda prod: set_roles(prod.cluster_id, "operator", ["viewer"], by=None),
}


@pytest.mark.sampled(1)
@pytest.mark.parametrize("reason", REASONS)
def test_each_run_is_checked_again_and_skipped_with_a_notice(prod, reason):
    standing = started(prod, NIGHTLY, put("root.ml", "maximum-application-lifetime", "100"))
    REASONS[reason](prod)
    before = prod.connector.read().content
    work_at(START)
    assert prod.connector.read().content == before
    assert reason in standing.runs.get(state="skipped").outcome
    assert notices()[-1] == "standing.run-skipped"
    assert not prod.cluster.changes.filter(run_of=standing).exists()


@pytest.mark.slow
def test_the_same_reason_is_sent_once(prod):
    standing = started(prod)
    freeze(prod)
    work_at(START, 24 + START)
    assert states(standing) == ["skipped", "skipped", "planned"]
    assert notices().count("standing.run-skipped") == 1


@pytest.mark.slow
def test_a_rule_blocks_it_from_the_start_until_the_last_moment_unless_there_is_an_exception(prod):
    set_rules(prod, SMALL_ML)
    with refused_with("house-rule"):
        proposed(prod)
    allow(prod, hours=24 + START + 0.01)
    standing = started(prod)
    with at(START):
        assert shares(prod) == NIGHT
    work_at(END)
    with hours_later(24 + START):
        sweep()
    with at(24 + START, 2):
        assert (shares(prod), states(standing)) == (DAY, ["done", "skipped", "planned"])


@pytest.mark.slow
def test_a_paused_one_keeps_its_approval_and_an_edited_one_does_not(prod):
    standing, operator = started(prod), prod.people["operator"]
    pause_standing(standing.pk, by=prod.people["editor"])
    with at(START):
        assert (shares(prod), states(standing)) == (DAY, ["planned"])
    with hours_later(END):
        start_standing(standing.pk, by=operator)
    with at(24 + START), pytest.raises(Refusal, match="in force"):
        reopen_standing(standing.pk, by=operator)
    with at(24 + END):
        reopen_standing(standing.pk, by=operator)
        set_recurrence(standing.pk, by=prod.people["editor"], **times(9))
        assert (prod.blockers(standing), states(standing)) == (["approval", "state"], ["done"])


@pytest.mark.slow
def test_two_standing_changes_do_not_set_the_same_limit_at_once(prod):
    first, second = started(prod, LIMIT), started(prod, put("root.ml", "user-limit-factor", "7"))
    work_at(START, END)
    assert sorted(states(each)[0] for each in (first, second)) == ["done", "skipped"]
    assert prod.connector.read().content == CONFIG


def test_on_yunikorn_each_resource_moves_and_a_change_by_night_is_kept(simulate):
    prod = simulate((FILES / "queues.yaml").read_bytes(), "yunikorn:1.8.0", filename="queues.yaml", nodes=20)

    def guarantees():
        queues, resources = ("root.services.search", "root.services.streaming"), ("memory", "vcore")
        return [prod.value(queue, f"resources.guaranteed.{name}") for queue in queues for name in resources]

    nightly = Transfer(queue="root.services.search", to="root.services.streaming", amount="20%")
    started(prod, nightly, put("root.spark", "resources.max.memory", "600Gi"))
    other = prod.approved(put("root.services.streaming", "resources.guaranteed.memory", "210Gi"))
    with at(START):
        assert guarantees() == ["230Gi", "55", "320Gi", "80"]
        assert run(prod.start(other)).state == "live"
    with at(END):
        assert guarantees() == ["350Gi", "85", "210Gi", "50"]
        assert prod.value("root.spark", "resources.max.memory") == "1200Gi"
