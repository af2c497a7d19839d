"""A change goes live 8 days ago, jobs run under it, and the worker looks back."""

import pytest

from queueadmin import clock
from queueadmin.accounts.models import User
from queueadmin.audit.models import Act, Event
from queueadmin.changes import replays
from queueadmin.changes.actions.review import consent
from queueadmin.changes.models import Change
from queueadmin.core.workloads.recording import Period
from queueadmin.notifications.topics import recipients
from queueadmin.outcomes import tasks
from queueadmin.outcomes.models import Outcome
from queueadmin.outcomes.queries import outcome_of
from queueadmin.workloads.replays import runner
from tests.shortcuts import MORE_ML, fresh, hours_later, put, run
from tests.workloads.replays.busy import HELP_ETL, HOUR, HURT_BI, LOAD, busy_cluster, run_jobs

AGO = 8 * 24
ML = {"root.ml": (("trainer",), 8, 300)}
HURT_ML = put("root.ml", "user-limit-factor", "0.1")


def at(hours):
    """After the change went live."""
    return hours_later(hours - AGO)


def work(hours):
    with at(hours):
        replays.sweep()
        tasks.sweep()
        runner.run_waiting()
    with at(hours + 0.02):
        tasks.sweep()


def jobs(prod, first, last, load=LOAD | ML):
    start = clock.now().timestamp() - AGO * HOUR
    run_jobs(prod, Period(start + first * HOUR, start + last * HOUR), every=3600, load=load)


def take_live(prod, *operations):
    with at(-0.1):
        change = prod.submitted(*operations)
    work(-0.1)
    with at(0):
        run(prod.start(prod.approve(change)))
    return fresh(change)


@pytest.fixture
def past(simulate):
    return busy_cluster(simulate, ago=AGO + 0.1)


def told():
    return list(Event.objects.filter(action=Act.CHANGE_HURT))


def test_a_loss_that_nobody_foresaw_is_told_once_and_can_be_undone(past, editor, api):
    past.set_policy(owners=[{"queue": "root.ml", "users": ["viewer"]}, {"queue": "root.bi", "users": ["editor2"]}])
    with at(-0.1):
        change = past.submitted(HURT_ML)
    work(-0.1)
    with at(0):
        past.approve(change, by="viewer", verb=consent)
        run(past.start(past.approve(change)))
    jobs(past, 0, 24)
    work(23)
    assert outcome_of(fresh(change)).checks == []
    work(25)
    work(AGO - 1)

    found = api("viewer").get(f"/api/v1/changes/{change.pk}/outcome/").json()
    day, week = found["checks"]
    assert [each["queue"] for each in day["queues"] if each["harm"]] == ["root.ml"]
    assert any("only 24 hours" in each for each in week["caveats"])
    assert found["seen_by_reviewers"]
    assert "No job ran in root.ml" in found["prediction"]["summary"]
    (event,) = told()
    User.objects.update(email="someone@example.com")
    assert [str(each) for each in recipients(event)] == ["editor", "viewer"]

    assert "Draft the undo" in editor.get(change.get_absolute_url()).text
    editor.post(f"/clusters/prod/revisions/{found['undo_revision']}/back/", {"only": "1"})
    assert Change.objects.first().version.checksum == change.version.base.checksum


@pytest.mark.slow
def test_a_loss_that_the_reviewers_saw_is_not_told(past):
    change = take_live(past, HELP_ETL, HURT_BI)
    jobs(past, 0, 24, LOAD)
    work(25)

    outcome = outcome_of(change)
    queues = {each.queue: each for each in outcome.checks[0].queues}
    assert queues["root.bi"].seconds > 1.5 * queues["root.bi"].old_seconds
    assert queues["root.etl"].seconds < 0.5 * queues["root.etl"].old_seconds
    assert (outcome.hurt, outcome.undo_revision, told()) == (False, None, [])


def test_the_prediction_is_kept_as_it_was_at_the_approval(past):
    with at(-0.1):
        change = past.submitted(HELP_ETL)
    work(-0.1)
    first = Outcome.objects.get().prediction
    work(2)
    seen = Outcome.objects.get().prediction
    assert seen.made > first.made
    with at(3):
        past.approve(change)
    work(30)
    assert Outcome.objects.get().prediction == seen


@pytest.mark.slow
def test_a_later_change_is_named_and_not_blamed_on_this_one(past):
    change = take_live(past, HELP_ETL)
    with at(2):
        past.roll_out(HURT_ML)
    jobs(past, 0, 24)
    work(25)

    (check,) = outcome_of(change).checks
    assert "(r3)" in check.caveats[0]
    assert not check.hurt


@pytest.mark.slow
def test_the_period_ends_at_an_undo_and_nobody_is_told(past):
    change = take_live(past, HURT_ML)
    with at(5):
        past.roll_out(HELP_ETL)
    with at(20):
        past.roll_out(put("root.ml", "user-limit-factor", None))
    jobs(past, 0, 24)
    work(25)

    outcome = outcome_of(change)
    (check,) = outcome.checks
    assert (check.undone, round((check.end - check.start).total_seconds() / HOUR)) == (True, 20)
    assert (outcome.hurt, outcome.undo_revision, outcome.next_check, told()) == (True, None, None, [])


@pytest.mark.slow
def test_jobs_that_never_start_count_as_harm(past):
    change = take_live(past, put("root.ml", "max-parallel-apps", "0"))
    jobs(past, 0, 24)
    work(25)
    hurt = outcome_of(change).checks[0].queues[0]
    assert (hurt.queue, bool(hurt.harm), hurt.seconds) == ("root.ml", True, None)


@pytest.mark.slow
def test_a_change_from_before_the_recording_gets_nothing(prod, editor):
    with at(0):
        change = prod.roll_out(MORE_ML).change
    jobs(prod, 1, 4, {"root.ml": ML["root.ml"]})
    work(AGO)
    assert not Outcome.objects.exists()
    assert 'id="outcome"' not in editor.get(change.get_absolute_url()).text


@pytest.mark.slow
@pytest.mark.parametrize("busier", [True, False])
def test_rejections_are_not_blamed_on_the_change_if_the_queue_also_ran_many_more_jobs(simulate, busier):
    prod = busy_cluster(simulate, hours=13, ago=AGO + 0.1)
    with at(-0.1):
        prod.roll_out(put("root.bi", "maximum-applications", "2"))
    change = take_live(prod, put("root.bi", "priority", "1"))
    start = clock.now().timestamp() - AGO * HOUR
    hours, load = 6 if busier else 1, {"root.bi": LOAD["root.bi"]}
    run_jobs(prod, Period(start, start + hours * HOUR), every=60, load=load)
    jobs(prod, hours, 24, load)
    work(25)
    bi = outcome_of(change).checks[0].queues[0]
    assert (bi.rejected > 10, "rejected" in bi.harm) == (True, not busier)
