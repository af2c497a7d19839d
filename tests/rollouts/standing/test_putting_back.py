"""An edit that undoes a run never adds to its reversal, and no other edit is taken for one."""

import pytest

from queueadmin.changes.actions.roll_back import roll_back, undo_revision
from queueadmin.changes.actions.submit import submit
from queueadmin.changes.review.cautions import cautions
from queueadmin.changes.review.report import change_report
from queueadmin.changes.standing.offsets import offsets
from queueadmin.clusters.history.revisions import add_revision
from queueadmin.clusters.models import Origin
from queueadmin.refusals import Refusal
from queueadmin.rollouts.actions.standing import keep_edits
from tests.changes.schedule_helpers import freeze, run_due_tasks
from tests.rollouts.standing.steps import DAY, END, LIMIT, NIGHT, START, at, notices, shares, started, work_at
from tests.shortcuts import CONFIG, fresh, in_hours, move, put, refused_with, run


def approved(prod, draft, number):
    editor = prod.people["editor"]
    return prod.approve(submit(draft(prod.cluster_id, number, by=editor).pk, by=editor, title="Back"))


@pytest.mark.sampled(1)
@pytest.mark.parametrize(("draft", "back"), [(roll_back, 1), (roll_back, 2), (undo_revision, 0)])
def test_a_roll_back_that_was_approved_during_a_run_does_not_add_to_its_reversal(prod, draft, back):
    prod.roll_out(move(25, "ml", "analytics"))
    started(prod)
    with at(START):
        change = approved(prod, draft, prod.cluster.live.number - back)
    with at(END), refused_with("stale"):
        prod.start(change)


@pytest.mark.slow
def test_a_roll_back_from_one_night_that_goes_live_in_the_next_is_not_reversed_twice(prod):
    started(prod)
    with at(START):
        change = approved(prod, undo_revision, prod.cluster.live.number)
    work_at(END)
    with at(24 + START):
        run(prod.start(change))
    with at(24 + END):
        assert shares(prod) == DAY


@pytest.mark.slow
def test_a_roll_back_to_older_shares_is_not_taken_for_another_move(prod):
    prod.roll_out(move(15, "ml", "analytics"))
    started(prod)
    with at(START):
        run(prod.start(approved(prod, roll_back, prod.cluster.live.number - 2)))
    with at(END):
        assert (shares(prod), notices()[-1]) == (DAY, "standing.reversal-waits")


@pytest.mark.slow
def test_a_roll_back_to_a_revision_from_a_run_says_that_the_run_stays(prod):
    started(prod)
    work_at(START, END)
    change = fresh(roll_back(prod.cluster_id, prod.cluster.live.number - 1, by=prod.people["editor"]))
    assert "copies-run" in [each.code for each in cautions(change, change_report(change))]


@pytest.mark.slow
def test_an_approved_cut_of_the_limit_of_a_run_does_not_become_a_rise_by_day(prod):
    started(prod, LIMIT)
    with at(START):
        change = prod.approved(put("root.ml", "user-limit-factor", "4"))
    with at(END):
        assert prod.blockers(change) == ["stale"]


@pytest.mark.slow
def test_an_edit_that_moves_nothing_is_no_reversal_when_the_shares_happen_to_be_the_old_ones(prod):
    prod.roll_out(move(30, "ml", "etl"))
    started(prod)
    opposite = prod.approved(move(10, "ml", "analytics"))
    with at(START):
        run(prod.start(opposite))
        prod.roll_out(LIMIT)
    with at(END):
        assert shares(prod) == ("65", "10")


@pytest.mark.slow
def test_a_reversal_waits_for_the_undo_of_a_temporary_change_that_put_the_run_back(prod):
    started(prod)
    with at(START):
        run(prod.start(prod.approved(move(20, "ml", "analytics"), until=in_hours(5))))
        run_due_tasks()
    with at(END):
        assert (shares(prod), notices()[-1]) == (DAY, "standing.reversal-waits")
    with at(START + 5, 1):
        run_due_tasks()
        assert shares(prod) == NIGHT
    with at(START + 5, 3):
        assert shares(prod) == DAY


@pytest.mark.slow
def test_a_temporary_limit_that_expires_during_a_run_does_not_hold_up_its_reversal(prod):
    before = prod.value("root.ml", "user-limit-factor")
    standing = started(prod, LIMIT)
    run(prod.start(prod.approved(put("root.ml", "user-limit-factor", "3"), until=in_hours(START + 1))))
    run_due_tasks()
    work_at(START)
    with at(START + 1, 1):
        run_due_tasks()
    with at(END):
        assert (prod.value("root.ml", "user-limit-factor"), standing.runs.last().state) == (before, "done")


@pytest.mark.slow
def test_edits_cannot_be_kept_in_advance(prod):
    standing = started(prod)
    with at(START):
        freeze(prod, ends=50)
    with at(END), pytest.raises(Refusal, match="No later edit"):
        keep_edits(standing.pk, by=prod.people["approver"], reason="Go on")


@pytest.mark.slow
def test_a_run_whose_rollout_undid_its_own_step_shifts_no_other_change(prod):
    standing, base = started(prod), prod.cluster.live
    work_at(START)
    add_revision(
        prod.cluster,
        CONFIG,
        origin=Origin.ROLLOUT,
        author=standing.author,
        reason="",
        change_id=standing.runs.last().change_id,
    )
    assert offsets(prod.cluster, base, prod.cluster.live) == ()
