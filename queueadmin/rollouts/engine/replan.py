"""Updating a rollout's plan when the cluster changes. The caller holds the cluster's lock."""

from typing import Any

from queueadmin.changes.review.report import ChangeReport, config_report
from queueadmin.changes.standing.offsets import offsets, shifted
from queueadmin.changes.versions import add_version
from queueadmin.clusters.analysis.checks import compare_configs, loaded_checksum
from queueadmin.clusters.models import Blob
from queueadmin.core import plan
from queueadmin.core.document import BadEdit, Document
from queueadmin.core.findings import Unreadable
from queueadmin.core.merge import merge
from queueadmin.core.scheduler import Scheduler
from queueadmin.core.snapshot import Environment
from queueadmin.rollouts.engine.house_rules import broken_rules
from queueadmin.rollouts.engine.state import finish, has_begun, has_written, remaining_steps, set_steps
from queueadmin.rollouts.models import Rollout, Step

UNCHANGED = "Nothing was written."
SO_FAR = "The steps already done stay in effect, so stopped queues stay stopped."


def safe_plan(rollout: Rollout) -> plan.Plan | None:
    """The plan for the latest snapshot. If it would be rejected or exceed the approval, stop the rollout instead."""
    if why := why_unsafe(rollout):
        stop_for_review(rollout, why)
        return None
    comparison = _report_now(rollout).comparison
    assert comparison
    return comparison.plan


def why_unsafe(rollout: Rollout) -> str:
    now = _report_now(rollout)
    if now.comparison is None or now.blocking:
        return f"The scheduler would now reject the config: {now.blocking[0]}"
    agreed = set(rollout.effects)
    if not now.effects <= agreed:
        new = [each.message for each in now.destructive if each.fingerprint not in agreed]
        return f"The rollout would now do more than was approved. {' '.join(new) or 'It needs a restart.'}"
    return f"{why}." if (why := broken_rules(rollout)) else ""


def _report_now(rollout: Rollout) -> ChangeReport:
    cluster, waivers = rollout.cluster, dict.fromkeys(rollout.excused, "")
    return config_report(cluster, loaded_checksum(cluster), rollout.target_id, restart=rollout.restart, waivers=waivers)


def replan(rollout: Rollout) -> bool:
    """Plan again from the latest snapshot. True if the steps are the same; else they are replaced, or it stops."""
    if (sound := safe_plan(rollout)) is None:
        return False
    steps = _with_standby(rollout, sound.steps)
    wanted = [(step.action.value, None if step.config is None else Blob.keep(step.config)) for step in steps]
    if wanted == list(remaining_steps(rollout).values_list("action", "config")):
        return True
    set_steps(rollout, steps, Step.Purpose.FORWARD)
    return False


def _with_standby(rollout: Rollout, steps: tuple[plan.Step, ...]) -> tuple[plan.Step, ...]:
    """A plan from the loaded config cannot know that a standby has not caught up with it."""
    owed = remaining_steps(rollout).filter(action=plan.Action.STANDBY).first() if has_written(rollout) else None
    if owed is None or any(step.action == plan.Action.STANDBY for step in steps):
        return steps
    return (*steps, plan.Step(plan.Action.STANDBY, owed.summary))


def add_standby_step(rollout: Rollout, step: Step) -> None:
    """A standby that was added since the plan was made, as during a drain, may need a restart too."""
    assert step.config_id
    cluster, restarts = rollout.cluster, (plan.Action.STANDBY, plan.Action.RESTART)
    if remaining_steps(rollout).filter(action__in=restarts).exists():
        return
    steps = compare_configs(cluster, loaded_checksum(cluster), step.config_id).plan.steps
    if owed := next((each for each in steps if each.action == plan.Action.STANDBY), None):
        rollout.steps.create(purpose=step.purpose, action=owed.action.value, summary=owed.summary)
        rollout.say("The cluster has a new standby, so a step is added to restart it.", "warn")


def rebase_on_live(rollout: Rollout) -> None:
    """Live has changed. Before the first write a person must merge. After it, the approved edit is replayed."""
    live = rollout.cluster.live
    assert live
    if not has_begun(rollout):
        advice = (
            "Merge the change with that revision and get it approved again."
            if rollout.change
            else "Check that revision first."
        )
        finish(
            rollout,
            Rollout.State.HELD,
            f"The config was edited on the cluster, and is now {live}. {UNCHANGED} {advice}",
        )
        return
    target = replayed(rollout, rollout.target_id)
    if target is None or not rebase_origin(rollout):
        stop_for_review(
            rollout, f"The live revision changed to {live} during the drain, and that conflicts with this change."
        )
        return
    rollout.say(f"The live revision changed to {live} during the drain. The remaining steps are rebuilt on it.", "warn")
    rollout.target_id, rollout.expects = target, live
    replan(rollout)


def rebase_origin(rollout: Rollout) -> bool:
    """Add other people's later edits to the config that a cancellation restores."""
    origin = replayed(rollout, rollout.origin_id)
    rollout.origin_id = origin or rollout.origin_id
    return origin is not None


def replayed(rollout: Rollout, checksum: str) -> str | None:
    """That config with the edits that others have made since, unless they conflict."""
    cluster = rollout.cluster
    assert cluster.live
    try:
        base, ours, theirs = map(cluster.document, (rollout.expects.checksum, checksum, cluster.live.checksum))
        base, ours = shifted(cluster, base, ours, offsets(cluster, rollout.expects, cluster.live))
    except (Unreadable, BadEdit):
        return None
    merged = ours.derived(_merged, cluster.scheduler, base, theirs, cluster.environment)
    return Blob.keep(cluster.remember(merged)) if merged else None


def _merged(
    ours: Document, scheduler: Scheduler[Any], base: Document, theirs: Document, environment: Environment
) -> Document | None:
    try:
        merged = merge(scheduler, base, ours, theirs, environment)
    except (Unreadable, BadEdit):
        return None
    return merged.document if merged.settled else None


def stop_for_review(rollout: Rollout, why: str) -> None:
    change, written = rollout.change, has_written(rollout)
    if change and written:
        # Based on its own last revision, the change does not conflict with its own stopping of queues.
        note = "The remaining edits, after the steps that went live"
        add_version(change, Blob.read(rollout.target_id), by=None, note=note, base=rollout.expects)
    finish(rollout, Rollout.State.HELD, f"{why} {SO_FAR if written else UNCHANGED} It needs another review.")
