"""Filling the caches before the lock is taken, so that the decisions under the lock are quick."""

from contextlib import suppress

from queueadmin.changes.house_rules.stored import rules_of
from queueadmin.changes.owners.affected import affected_subtrees
from queueadmin.changes.policy import policy_of
from queueadmin.changes.review.report import config_report
from queueadmin.clusters.analysis.checks import compare_configs, loaded_checksum
from queueadmin.clusters.models import Cluster
from queueadmin.core.findings import Unreadable
from queueadmin.core.plan import Action
from queueadmin.rollouts.engine.replan import replayed
from queueadmin.rollouts.engine.state import has_begun, has_written, live_changed, reason_to_wait
from queueadmin.rollouts.models import Rollout, Step


def precompute_steps(rollout: Rollout, step: Step) -> None:
    """For planning the remaining steps again, forward or back."""
    cluster = rollout.cluster
    assert cluster.live
    if step.purpose == Step.Purpose.REPAIR or (live_changed(rollout) and not has_begun(rollout)):
        return
    origin: str | None = replayed(rollout, rollout.origin_id) if live_changed(rollout) else rollout.origin_id
    if step.purpose == Step.Purpose.UNDO or rollout.cancels(step):
        precompute_undo(rollout, cluster, cluster.live.checksum, origin)
    elif target := replayed(rollout, rollout.target_id) if live_changed(rollout) else rollout.target_id:
        _precompute_report(rollout, loaded_checksum(cluster), target, now=True)
        if origin and rules_of(cluster).enabled:
            _precompute_report(rollout, origin, target, now=not has_begun(rollout), approval=True)


def precompute_decision(rollout: Rollout, step: Step) -> None:
    """For cancelling, and for the checks before the first write and before one that follows a drain."""
    begun, previous = has_begun(rollout), rollout.steps.filter(pk__lt=step.pk).last()
    if begun and reason_to_wait(rollout):
        return
    if rollout.cancels(step):
        precompute_steps(rollout, step)
    elif rollout.change_id and step.purpose == Step.Purpose.FORWARD:
        drained = previous is not None and previous.action == Action.DRAIN
        if drained or not begun:
            _precompute_report(rollout, rollout.origin_id, rollout.target_id, now=not begun, approval=True)
        if drained and not live_changed(rollout):
            precompute_steps(rollout, step)


def precompute_standby(cluster: Cluster, step: Step) -> None:
    """For seeing whether a standby needs a restart after this step."""
    if step.config_id and step.purpose != Step.Purpose.REPAIR:
        with suppress(Unreadable):
            _ = compare_configs(cluster, loaded_checksum(cluster), step.config_id).plan


def precompute_undo(rollout: Rollout, cluster: Cluster, live: str, origin: str | None) -> None:
    if origin and origin != live and has_written(rollout):
        with suppress(Unreadable):
            _ = compare_configs(cluster, live, origin).plan


def _precompute_report(rollout: Rollout, old: str, new: str, *, now: bool, approval: bool = False) -> None:
    report = config_report(rollout.cluster, old, new, restart=rollout.restart, now=now, waivers={})
    _ = report.blocking, report.effects
    if approval:
        _ = report.house_rules
        affected_subtrees(policy_of(rollout.cluster), report.comparison)
