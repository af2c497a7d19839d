import pytest

from queueadmin.changes.actions.edit import edit_change
from queueadmin.changes.actions.roll_back import roll_back, undo_revision
from queueadmin.changes.actions.submit import submit
from queueadmin.changes.actions.withdraw import withdraw
from queueadmin.changes.review.cautions import cautions
from queueadmin.changes.review.report import change_report
from queueadmin.clusters.actions.release_hold import release_hold
from queueadmin.connectors.base import Refused
from queueadmin.core.standing.transfer import Transfer
from queueadmin.refusals import Forbidden, Refusal
from queueadmin.rollouts.abandon import abandon_rollouts, abandon_when_connected
from queueadmin.rollouts.actions.archive_cluster import archive_cluster, unarchive_cluster
from queueadmin.rollouts.actions.hide_text import hide_text
from queueadmin.rollouts.actions.standing import end_standing, keep_edits, pause_standing
from queueadmin.rollouts.hidden_text import Choice
from queueadmin.rollouts.models import Rollout
from tests.changes.house_rules.steps import allow, set_rules
from tests.changes.schedule_helpers import freeze, next_actions
from tests.rollouts.faults import Killed, raising
from tests.rollouts.standing.steps import (
    DAY,
    END,
    LIMIT,
    NIGHT,
    NIGHTLY,
    START,
    at,
    notices,
    shares,
    started,
    states,
    sweep,
    work,
    work_at,
)
from tests.shortcuts import CONFIG, fresh, hours_later, move, put, run


@pytest.mark.sampled(1)
@pytest.mark.parametrize("stop", [pause_standing, end_standing, withdraw])
def test_stopping_it_in_mid_run_reverses_the_run(prod, stop):
    standing = started(prod)
    work_at(START)
    with hours_later(START + 1):
        stop(standing.pk, by=prod.people["editor"])
        work()
    assert prod.connector.read().content == CONFIG
    with at(24 + START):
        assert shares(prod) == DAY


def test_a_reversal_waits_for_a_freeze_and_tells_people_daily_also_after_a_withdrawal(prod):
    standing = started(prod)
    with at(START):
        freeze(prod, ends=50)
        withdraw(standing.pk, by=prod.people["editor"])
    work_at(END, END + 1, END + 25)
    assert (shares(prod), notices().count("standing.reversal-waits")) == (NIGHT, 2)
    assert next_actions(prod, "operator") == {standing.pk: "See why its run is not reversed"}
    with at(START + 51):
        assert (shares(prod), notices()[-1], next_actions(prod, "operator")) == (DAY, "standing.run-reversed", {})


@pytest.mark.slow
def test_a_reversal_is_made_however_late_and_runs_do_not_add_up(prod):
    standing = started(prod)
    work_at(START)
    with at(24 + START):
        assert (shares(prod), states(standing)) == (NIGHT, ["done", "in_force", "planned"])
    with at(1000):
        assert (shares(prod), fresh(standing).state) == (DAY, "ended")


@pytest.mark.slow
def test_a_limit_that_was_edited_during_the_run_waits_for_an_approver(prod):
    standing = started(prod, NIGHTLY, LIMIT)
    with at(START):
        other = fresh(prod.approved(put("root.ml", "user-limit-factor", "6")))
        assert "upsets-reversal" in [each.code for each in cautions(other, change_report(other))]
        run(prod.start(other))
    with at(END):
        assert (shares(prod), notices()[-1]) == (NIGHT, "standing.reversal-waits")
        with pytest.raises(Forbidden):
            keep_edits(standing.pk, by=prod.people["editor"], reason="Mine")
        keep_edits(standing.pk, by=prod.people["approver"], reason="6 is right")
    with at(END, 1):
        assert (shares(prod), prod.value("root.ml", "user-limit-factor")) == (DAY, "6")
    assert "Not reversed" in standing.runs.get(state="done").outcome


@pytest.mark.slow
def test_a_reversal_that_breaks_a_rule_waits_for_an_exception(prod):
    started(prod)
    work_at(START)
    set_rules(prod, {"name": "Size", "setting": "capacity", "under": "root.analytics", "itself": True, "max": 30})
    with at(END):
        assert (shares(prod), notices()[-1]) == (NIGHT, "standing.reversal-waits")
        allow(prod, "root.analytics")
    with at(END, 2):
        assert shares(prod) == DAY


def undo_the_revision(prod):
    editor = prod.people["editor"]
    change = undo_revision(prod.cluster_id, prod.cluster.live.number, by=editor)
    run(prod.start(prod.approve(submit(change.pk, by=editor, title="Back"))))


def roll_back_over_it(prod):
    editor, before = prod.people["editor"], prod.cluster.live.number - 1
    prod.roll_out(move(43, "ml", "etl"))
    change = roll_back(prod.cluster_id, before, by=editor)
    run(prod.start(prod.approve(submit(change.pk, by=editor, title="Back"))))


def undo_outside(prod):
    prod.edit_outside(move(20, "ml", "analytics"))
    prod.poll()


@pytest.mark.slow
@pytest.mark.parametrize("undo", [undo_the_revision, roll_back_over_it, undo_outside])
def test_a_move_that_was_put_back_by_hand_is_not_reversed_twice(prod, undo):
    standing = started(prod)
    with at(START):
        undo(prod)
        prod.roll_out(move(25, "ml", "etl"))
    with at(END):
        assert (shares(prod), states(standing)[0]) == (("45", "25"), "done")


@pytest.mark.slow
def test_a_change_that_may_have_been_meant_as_the_reversal_is_left_to_an_approver(prod):
    standing = started(prod, Transfer(queue="root.analytics", to="root.ml", amount="5%"))
    with at(START):
        prod.roll_out(move(18, "ml", "analytics"))
    with at(END):
        keep_edits(standing.pk, by=prod.people["approver"], reason="It was")
    with at(END, 1):
        assert (shares(prod), states(standing)[0]) == (("47", "18"), "done")


@pytest.mark.slow
def test_a_reversal_that_fails_is_tried_again_and_cannot_be_edited(prod, inject_fault, no_pauses):
    standing = started(prod)
    work_at(START)
    inject_fault("refresh", raising(Refused("No")))
    with hours_later(END):
        sweep()
        run(Rollout.objects.get(finished=None))
        with pytest.raises(Refusal, match="standing change"):
            edit_change(standing.runs.last().reversal_id, [LIMIT], by=prod.people["admin"], note="", version=None)
    with at(END, 0.1):
        assert (shares(prod), notices()) == (NIGHT, ["standing.reversal-waits"])
    with at(END, 3):
        assert shares(prod) == DAY


@pytest.mark.slow
def test_a_run_whose_rollout_was_put_on_hold_is_reversed_once_it_is_seen_in_force(prod, inject_fault):
    standing = started(prod)
    inject_fault("refresh", raising(Killed(), after=True))
    with hours_later(START):
        sweep()
        with pytest.raises(Killed):
            run(Rollout.objects.get())
        abandon_rollouts(prod.cluster, "Stopped.")
    with at(END):
        assert (states(standing)[0], notices()[-1]) == ("starting", "standing.reversal-waits")
        prod.poll()
        release_hold(prod.cluster_id, by=prod.people["operator"], reason="It runs")
    with at(END, 2):
        assert (shares(prod), states(standing)[0]) == (DAY, "done")


@pytest.mark.slow
def test_nothing_is_reversed_on_a_cluster_that_never_had_the_run(prod):
    standing = started(prod)
    work_at(START)
    abandon_when_connected(prod.cluster)
    work_at(END)
    assert (Rollout.objects.count(), fresh(standing).state, notices()) == (1, "ended", ["standing.ended"])


@pytest.mark.slow
def test_people_are_told_when_a_cluster_is_archived_during_a_run(prod):
    started(prod)
    with at(START):
        archive_cluster(prod.cluster_id, by=prod.people["admin"], reason="Retired", confirm=["prod"])
    with at(END):
        assert (shares(prod), notices().count("standing.reversal-waits")) == (NIGHT, 1)
        unarchive_cluster(prod.cluster_id, by=prod.people["admin"])
    with at(END, 1):
        assert shares(prod) == DAY


@pytest.mark.slow
def test_a_run_whose_files_were_hidden_can_be_ended_by_an_approver(prod):
    standing = started(prod)
    with at(START):
        number = prod.cluster.live.number
        prod.roll_out(LIMIT)
        hide_text(prod.cluster_id, Choice(first=number, last=number), by=prod.people["admin"], reason="A password")
    with at(END):
        keep_edits(standing.pk, by=prod.people["approver"], reason="I will move it back")
    with at(END, 1):
        assert states(standing)[0] == "done"
