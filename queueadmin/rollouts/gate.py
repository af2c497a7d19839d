"""What is checked again before a rollout's first write, and before one that follows a drain.

Steps on the way back never come here, so a restore is never held back. The caller holds the cluster's lock.
"""

from queueadmin import clock
from queueadmin.changes.appraisal import appraise
from queueadmin.changes.approvals import tally
from queueadmin.changes.checklist import approval, unmet
from queueadmin.changes.models import Change
from queueadmin.changes.windows import closed
from queueadmin.core.plan import Action
from queueadmin.rollouts.models import Phase, Rollout, Step
from queueadmin.rollouts.progress import finish, has_begun, live_moved, wait
from queueadmin.rollouts.replan import UNCHANGED, sound_plan, stop_for_review


def may_proceed(rollout: Rollout, step: Step) -> bool:
    """If not, the rollout has been ended or set to wait."""
    change = rollout.change
    if change is None:
        return True
    emergency = change.emergencies.filter(rollout=rollout.pk).exists()
    if not has_begun(rollout):
        if why := "" if emergency else _too_late(rollout, change) or _lapsed(rollout, change):
            finish(rollout, Phase.CANCELLED, f"It did not begin: {why}. {UNCHANGED}")
        return not why
    before = rollout.steps.filter(pk__lt=step.pk).last()
    if before is None or before.action != Action.DRAIN:
        return True
    if why := "" if emergency else closed(rollout.cluster, clock.now()):
        wait(rollout, f"Waiting: {why}.")
    elif why := "" if emergency else _lapsed(rollout, change):
        stop_for_review(rollout, f"Its approval no longer holds: {why}.")
    # Where live has moved, the steps are rebuilt and checked before the write.
    return not why and (live_moved(rollout) or sound_plan(rollout) is not None)


def _too_late(rollout: Rollout, change: Change) -> str:
    schedule = change.schedules.filter(rollout=rollout.pk).first()
    return "its time has passed" if schedule and schedule.late else closed(rollout.cluster, clock.now())


def _lapsed(rollout: Rollout, change: Change) -> str:
    checks = approval(tally(change, appraise(change), frozenset(rollout.effects)))
    return "; ".join(blocker["message"] for blocker in unmet(list(checks)))
