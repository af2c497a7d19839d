from unittest.mock import Mock

import pytest
from huey.contrib.djhuey import HUEY

from queueadmin.audit.models import Act, Event
from queueadmin.audit.refusals import Forbidden, Invalid, Refusal
from queueadmin.changes import forecast
from queueadmin.changes.actions.edit import choose_end, edit_change
from queueadmin.changes.actions.freeze import lift_freeze, set_freeze
from queueadmin.changes.actions.open import open_change
from queueadmin.changes.actions.submit import submit
from queueadmin.changes.actions.withdraw import withdraw
from queueadmin.changes.inbox import needs_you
from queueadmin.changes.models import Expiry
from queueadmin.changes.temporary import undo_problem
from queueadmin.clusters.actions.set_roles import set_roles
from queueadmin.clusters.models import Observation
from queueadmin.core.operations import Add, Move, Remove
from queueadmin.rollouts import timetable
from queueadmin.rollouts.actions.break_glass import break_glass
from queueadmin.rollouts.actions.cancel import cancel_rollout
from queueadmin.rollouts.actions.reload import reload_cluster
from queueadmin.rollouts.actions.schedule import schedule_rollout, unschedule
from queueadmin.rollouts.fleet import fleet
from queueadmin.rollouts.machine import advance
from queueadmin.rollouts.models import Rollout
from tests.flows import CONFIG, fresh, hours_later, in_hours, log_of, move, put, run

MONTH_END = move(35, "ml", "analytics")
ELSEWHERE = put("root.etl.hourly", "user-limit-factor", "2")
TASKS = (timetable.fire_schedule, timetable.attend_to_end, timetable.count_again)


def tick(roll=True):
    """What the worker does in one sweep."""
    HUEY.flush()
    timetable.sweep()
    for task in HUEY.pending():
        next(each for each in TASKS if isinstance(task, each.task_class)).func.__wrapped__(*task.args)
    for rollout in Rollout.objects.filter(finished=None) if roll else ():
        run(rollout)


def scheduled(world, *edits, hours=48, **options):
    change = world.approved(*edits or [MONTH_END], **options)
    return schedule_rollout(change.pk, by=world.people["operator"], at=in_hours(hours))


def freeze(world, starts=0, ends=100):
    times = {"starts": in_hours(starts), "ends": in_hours(ends)}
    return set_freeze(world.cluster_id, by=world.people["operator"], reason="Year end", **times)


def missed(change):
    schedule = change.schedules.first()
    assert (schedule.state, change.rollouts.exists()) == ("missed", False)
    assert Event.objects.filter(action=Act.SCHEDULE_MISSED, change=change.pk).count() == 1
    return schedule.outcome


def test_a_schedule_fires_at_its_time_and_not_before(world):
    change = scheduled(world)
    with hours_later(47, 59):
        tick()
    assert (fresh(change).state, list(needs_you(world.people["operator"]))) == ("approved", [])
    with hours_later(48, 1):
        tick()
    assert (fresh(change).state, world.value("root.ml", "capacity")) == ("live", "35")


def test_it_never_fires_late(world):
    change = scheduled(world)
    with hours_later(48, 6):
        tick()
    assert "No worker" in missed(change)
    assert list(needs_you(world.people["operator"])) == [change]


def test_it_does_not_begin_late_when_the_worker_dies_just_after_firing_it(world):
    change = scheduled(world)
    with hours_later(48, 1):
        tick(roll=False)
    with hours_later(50):
        tick()
    assert (fresh(change).state, world.connector.read().content) == ("cancelled", CONFIG)
    assert (change.schedules.get().state, Event.objects.filter(action=Act.SCHEDULE_MISSED).count()) == ("missed", 1)


@pytest.mark.parametrize(
    ("meanwhile", "why"),
    [
        (lambda world: set_roles(world.cluster_id, "approver", ["viewer"], by=None), "0 of 1 approval"),
        (lambda world: set_roles(world.cluster_id, "operator", ["viewer"], by=None), "operator role"),
        (lambda world: world.set_policy(owners=[{"queue": "root.ml", "users": ["viewer"]}]), "must consent"),
        (lambda world: world.ship(ELSEWHERE), "merge first"),
        (freeze, "frozen"),
    ],
)
def test_everything_is_checked_again_when_it_fires(world, meanwhile, why):
    change = scheduled(world)
    meanwhile(world)
    with hours_later(48, 1):
        tick()
    assert why in missed(change)


@pytest.mark.parametrize(
    ("meanwhile", "why"),
    [
        (lambda world: world.ship(ELSEWHERE), "It is stale"),
        (lambda world: set_roles(world.cluster_id, "approver", ["viewer"], by=None), "0 of 1 approval"),
        (lambda world: freeze(world, 40), "frozen"),
    ],
)
def test_a_schedule_that_would_be_missed_is_announced_at_once_and_once_only(world, meanwhile, why):
    change, timetable._seen.event = scheduled(world), None
    tick()
    assert fresh(change).schedule.outcome == ""
    meanwhile(world)
    tick()
    world.set_policy(break_glass={"users": ["editor"]})
    tick()
    assert why in Event.objects.get(action=Act.SCHEDULE_AT_RISK).summary
    assert why in fresh(change).schedule.outcome


def test_a_schedule_at_risk_needs_an_operator_and_shows_in_the_fleet(world, people):
    change, timetable._seen.event = scheduled(world), None
    assert change not in needs_you(people["operator"])
    freeze(world, 40)
    tick()
    assert change in needs_you(people["operator"])
    assert fleet(people["viewer"]).get().at_risk == 1


@pytest.mark.parametrize(
    ("carry_over", "edit", "why"),
    [
        (False, ELSEWHERE, ["that must then be merged and approved again"]),
        (True, ELSEWHERE, []),
        (True, Move(queue="root.ml", name="ai"), ["the two conflict, so that must be merged and reviewed"]),
    ],
)
def test_a_change_that_would_upset_a_schedule_says_so_beforehand(world, api, carry_over, edit, why):
    def cautions(change):
        return [each["message"] for each in api("viewer").get(f"/api/v1/changes/{change.pk}/").json()["cautions"]]

    world.set_policy(carry_over=carry_over)
    change = scheduled(world)
    assert [message.rpartition(": ")[2] for message in cautions(world.draft(edit))] == why
    assert cautions(change) == []


def test_reading_a_change_merges_it_with_a_schedule_once_and_only_if_their_queues_meet(world, monkeypatch):
    world.set_policy(carry_over=True)
    scheduled(world, move(36, "ml", "analytics"))
    monkeypatch.setattr(forecast, "merge", merges := Mock(wraps=forecast.merge))
    for change in [world.draft(ELSEWHERE), *[world.draft(move(26, "ml", "analytics"))] * 2]:
        list(forecast.upset_schedules(change))
    assert merges.call_count == 1


def test_it_is_merged_at_its_time_where_approvals_carry_over(world):
    world.set_policy(carry_over=True)
    change = scheduled(world)
    world.ship(ELSEWHERE)
    with hours_later(48, 1):
        tick()
    assert (fresh(change).state, world.value("root.etl.hourly", "user-limit-factor")) == ("live", "2")


def test_it_waits_a_moment_for_another_rollout(world):
    change = scheduled(world)
    other = reload_cluster(world.cluster_id, by=world.people["operator"])
    with hours_later(48, 1):
        tick(roll=False)
        assert "is writing" in fresh(change).schedule.outcome
        run(other)
    with hours_later(48, 2):
        tick()
    assert fresh(change).state == "live"


@pytest.mark.parametrize(
    "act",
    [
        lambda world, change: unschedule(change.pk, by=world.people["operator"]),
        lambda world, change: withdraw(change.pk, by=world.people["editor"]),
        lambda world, change: edit_change(change.pk, [ELSEWHERE], by=world.people["editor"], note="x", version=None),
        lambda world, change: world.start(change),
    ],
)
def test_a_schedule_ends_with_whatever_overtakes_it(world, act):
    change = scheduled(world)
    act(world, change)
    assert [each.state for each in change.schedules.all()] == ["cancelled"]


def test_only_a_ready_change_can_be_scheduled_and_only_for_an_open_time(world):
    freeze(world, 0, 24)
    by, change = world.people["operator"], world.submitted(MONTH_END)
    with pytest.raises(Refusal, match="0 of 1"):
        schedule_rollout(change.pk, by=by, at=in_hours(25))
    assert world.blockers(world.approve(change)) == ["closed"]
    with pytest.raises(Refusal, match="frozen"):
        schedule_rollout(change.pk, by=by, at=in_hours(23))
    with pytest.raises(Invalid, match="has passed"):
        schedule_rollout(change.pk, by=by, at=in_hours(-1))
    assert schedule_rollout(change.pk, by=by, at=in_hours(25)).schedule


@pytest.fixture
def drained(simulate):
    """A removal whose queue has just emptied."""
    world = simulate(CONFIG)
    rollout = world.start(world.approved(Remove(queue="root.legacy")))
    while not rollout.steps.filter(action="drain", state="done").exists():
        assert advance(rollout.pk)
    return world, rollout


def test_a_step_after_a_drain_waits_out_a_freeze(drained):
    world, rollout = drained
    frozen = freeze(world)
    assert (run(rollout).state, world.cluster.writer) == ("draining", None)
    assert "frozen" in log_of(rollout)
    lift_freeze(world.cluster_id, frozen.pk, by=world.people["admin"])
    assert run(rollout).state == "live"


def test_a_freeze_does_not_hold_back_reopening_the_queues(drained):
    world, rollout = drained
    freeze(world)
    cancel_rollout(run(rollout).pk, by=world.people["operator"])
    assert (run(rollout).state, world.connector.read().content) == ("cancelled", CONFIG)


def test_a_step_after_a_drain_stops_when_its_approval_has_lapsed(drained):
    world, rollout = drained
    set_roles(world.cluster_id, "approver", [], by=None)
    assert (run(rollout).state, world.value("root.legacy", "state")) == ("held", "STOPPED")


def test_a_freeze_blocks_a_bare_refresh_but_not_one_that_restores(world):
    freeze(world)
    with pytest.raises(Refusal, match="frozen"):
        reload_cluster(world.cluster_id, by=world.people["operator"])
    world.edit_outside(ELSEWHERE)
    world.connector.file.write_bytes(CONFIG)
    assert world.poll().observed.mismatches
    assert run(reload_cluster(world.cluster_id, by=world.people["operator"])).state == "live"


def test_the_lists_follow_a_lost_role(world):
    change = world.approved(MONTH_END)
    set_roles(world.cluster_id, "approver", [], by=None)
    timetable._seen.event = None
    tick()
    assert fresh(change).state == "in_review"


def for_three_days(world, *edits):
    change = world.ship(*edits or [MONTH_END], until=in_hours(72)).change
    tick()
    return Expiry.objects.get(change=change).undo


def test_a_temporary_change_is_undone_at_its_end_and_later_changes_stay(world):
    undo = for_three_days(world)
    world.ship(Add(queue="root.etl", name="weekly", share="10"))
    with hours_later(49):
        tick()
    assert "is then undone" in Event.objects.get(action=Act.EXPIRING).summary
    with hours_later(72, 1):
        tick()
    assert (fresh(undo).state, world.value("root.ml", "capacity")) == ("live", "20")
    assert world.value("root.etl.weekly", "capacity") == "10"


def test_an_undo_that_conflicts_is_announced_ahead_and_left_to_people(world):
    undo = for_three_days(world)
    world.ship(move(30, "ml", "etl"))
    with hours_later(49):
        tick()
    assert "conflicts with later changes" in Event.objects.get(action=Act.EXPIRING).summary
    with hours_later(72, 1):
        tick()
    assert "merge first" in missed(undo)
    assert world.value("root.ml", "capacity") == "30"


def test_a_destructive_undo_is_approved_and_confirmed_with_its_change(world):
    world.set_policy(destructive_approvals=2)
    change = world.approved(Add(queue="root", name="trial", share="10"), until=in_hours(72))
    assert world.blockers(change) == ["approval"]
    run(world.start(world.approve(change, by="admin")))
    tick()
    with hours_later(72, 1):
        tick()
    assert b"trial" not in world.connector.read().content


def test_an_undo_that_has_become_destructive_is_not_covered(world):
    world.ship(put("root.ml", "maximum-allocation-mb", "4096"), put("root", "maximum-allocation-mb", "4096"))
    undo = for_three_days(world, put("root.ml", "maximum-allocation-mb", None))
    assert world.blockers(undo) == []
    world.ship(put("root", "maximum-allocation-mb", "8192"))
    assert "needs a review of its own" in undo_problem(fresh(undo))
    with hours_later(72, 1):
        tick()
    assert "0 of 1 approval" in missed(undo)


def test_an_undo_that_someone_edits_needs_its_own_approval(world):
    undo = for_three_days(world)
    edit_change(undo.pk, [ELSEWHERE], by=world.people["editor"], note="Slipped in", version=None)
    assert "approval" in world.blockers(undo)
    assert list(needs_you(world.people["operator"])) == [undo]


def test_choosing_another_end_voids_the_approvals(world):
    change = world.approved(MONTH_END, until=in_hours(72))
    choose_end(change.pk, by=world.people["editor"], until="", version=None)
    assert world.blockers(change) == ["approval", "state"]


def test_an_end_that_has_passed_or_falls_in_a_freeze_blocks(world):
    change = world.approved(MONTH_END, until=in_hours(72))
    with hours_later(73):
        assert world.blockers(change) == ["until"]
    freeze(world, 70, 80)
    assert world.blockers(change) == ["until"]
    with pytest.raises(Refusal, match="undo could not roll out"):
        break_glass(world.draft(ELSEWHERE).pk, by=world.people["admin"], reason="Stuck", until=in_hours(72))


def test_its_author_cannot_make_a_temporary_change_permanent(world):
    undo = for_three_days(world)
    with pytest.raises(Forbidden):
        withdraw(undo.pk, by=world.people["editor"])
    assert withdraw(undo.pk, by=world.people["approver"]).schedule is None


def test_an_emergency_with_an_end_is_undone_too(world):
    world.set_policy(break_glass={"users": ["editor"]})
    run(break_glass(world.draft(MONTH_END).pk, by=world.people["editor"], reason="Stuck", until=in_hours(6)))
    tick()
    with hours_later(6, 1):
        tick()
    assert world.connector.read().content == CONFIG


def test_an_undo_does_not_load_an_outside_edit_that_nobody_has_reviewed(world):
    undo = for_three_days(world)
    world.edit_outside(put("root.etl", "maximum-capacity", "50"), load=False)
    world.poll()
    assert "nobody has reviewed" in undo_problem(fresh(undo))
    with hours_later(72, 1):
        tick()
    assert "nobody has reviewed" in missed(undo)
    assert world.blockers(world.merge(undo)) == ["approval"]


def test_an_undo_does_not_replace_a_hosts_own_copy_on_nobodys_word(world):
    undo = for_three_days(world)
    Observation.objects.update(odd_copies={"rm2": {"checksum": None, "problem": "No route"}})
    with hours_later(72, 1):
        tick()
    assert "Type rm2" in missed(undo)


def test_the_reminder_says_when_whoever_is_to_undo_it_has_left(world):
    for_three_days(world)
    set_roles(world.cluster_id, "operator", [], by=None)
    with hours_later(49):
        tick()
    assert "operator may no longer" in Event.objects.get(action=Act.EXPIRING).summary


def test_its_author_can_bring_an_undo_forward_but_not_put_it_off(world):
    undo, author = for_three_days(world), world.people["editor"]
    set_roles(world.cluster_id, "editor", ["editor", "operator"], by=None)
    with pytest.raises(Forbidden, match="another operator"):
        unschedule(undo.pk, by=author)
    with pytest.raises(Forbidden, match="another operator"):
        schedule_rollout(undo.pk, by=author, at=in_hours(9000))
    assert schedule_rollout(undo.pk, by=author, at=in_hours(1)).schedule.by == author
    assert unschedule(undo.pk, by=world.people["operator"]).schedule is None


def test_a_temporary_change_that_made_no_revision_says_that_it_has_no_undo(world):
    world.edit_outside(MONTH_END, load=False)
    world.poll()
    editor = world.people["editor"]
    change = submit(open_change(world.cluster_id, by=editor).pk, by=editor, title="Load it", until=in_hours(72))
    assert run(world.start(world.approve(change))).state == "live"
    tick()
    assert "no revision to undo" in Event.objects.get(action=Act.SCHEDULE_MISSED).summary


def test_a_temporary_change_does_not_go_on_when_its_drain_outlasts_its_end(simulate):
    world = simulate(CONFIG)
    rollout = world.start(world.approved(Remove(queue="root.legacy"), until=in_hours(2)))
    while not rollout.steps.filter(action="drain", state="done").exists():
        assert advance(rollout.pk)
    with hours_later(3):
        assert "It was to end at" in run(rollout).outcome
    assert world.value("root.legacy", "state") == "STOPPED"
