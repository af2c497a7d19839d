"""The checks before a rollout's first write, and before the first write after a drain.

Steps that restore or undo are not checked here, so nothing blocks them. The caller holds the cluster's lock.
"""

from queueadmin import clock
from queueadmin.changes.models import Change
from queueadmin.changes.review.approvals import count_approvals
from queueadmin.changes.review.checklist import approval, closed_for, expired, unmet
from queueadmin.changes.review.report import config_report, waivers_of
from queueadmin.changes.timing.windows import why_closed
from queueadmin.changes.versions import miss_schedule
from queueadmin.core.plan import Action
from queueadmin.rollouts.engine.house_rules import broken_rules
from queueadmin.rollouts.engine.replan import UNCHANGED, safe_plan, stop_for_review
from queueadmin.rollouts.engine.state import finish, has_begun, live_changed, wait
from queueadmin.rollouts.models import Rollout, Step


def may_proceed(rollout: Rollout, step: Step) -> bool:
    """If not, this function has already stopped the rollout or made it wait."""
    change = rollout.change
    if change is None:
        return True
    emergency = change.emergencies.filter(rollout=rollout.pk).exists()
    if not has_begun(rollout):
        return _may_begin(rollout, change, emergency=emergency)
    before = rollout.steps.filter(pk__lt=step.pk).last()
    if before is None or before.action != Action.DRAIN:
        return True
    if why := expired(change, clock.now()):
        stop_for_review(rollout, f"{why}.")
    elif why := "" if emergency else why_closed(rollout.cluster, clock.now()):
        wait(rollout, f"Waiting: {why}.")
    elif why := "" if emergency else missing_approvals(rollout, change):
        stop_for_review(rollout, f"Its approval is no longer valid: {why}.")
    # If live has changed, the steps are rebuilt and checked before the write.
    return not why and (live_changed(rollout) or safe_plan(rollout) is not None)


def _may_begin(rollout: Rollout, change: Change, *, emergency: bool) -> bool:
    schedule = change.schedules.filter(rollout=rollout.pk).first()
    why = "its time has passed" if schedule and schedule.late else expired(change, clock.now())
    if not why and not emergency:
        why = closed_for(change, clock.now()) or missing_approvals(rollout, change) or broken_rules(rollout)
    if why:
        finish(rollout, Rollout.State.CANCELLED, f"The rollout did not start: {why}. {UNCHANGED}")
        if schedule:
            miss_schedule(change, schedule, rollout.outcome)
    return not why


def missing_approvals(rollout: Rollout, change: Change) -> str:
    """Why the approvals are no longer enough. It counts from the same config as the review, so the owners match."""
    report = config_report(
        rollout.cluster,
        rollout.origin_id,
        rollout.target_id,
        restart=rollout.restart,
        now=not has_begun(rollout),
        waivers=waivers_of(change),
    )
    checks = approval(count_approvals(change, report, frozenset(rollout.effects)))
    return "; ".join(blocker["message"] for blocker in unmet(list(checks)))
