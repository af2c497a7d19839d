"""Starting a rollout: of a change, or a bare refresh or restart. The caller holds the cluster's lock."""

from collections.abc import Collection
from typing import Any

from queueadmin.accounts.models import User
from queueadmin.audit.models import Act
from queueadmin.changes.models import Change
from queueadmin.changes.review.checklist import Check, confirmation, unmet
from queueadmin.changes.review.report import ChangeReport, unloaded_edit
from queueadmin.changes.standing.on_top import catch_up
from queueadmin.changes.timing.temporary import note_expiry
from queueadmin.changes.versions import drop_schedule
from queueadmin.clusters.analysis.checks import loaded_checksum
from queueadmin.clusters.models import Cluster
from queueadmin.refusals import Refusal
from queueadmin.rollouts.engine.attempt import take_lease
from queueadmin.rollouts.engine.host_files import note_confirmed_hosts
from queueadmin.rollouts.engine.state import finish, record_loaded, set_steps
from queueadmin.rollouts.models import Rollout, Step
from queueadmin.rollouts.tasks import wake


def require_met(checks: list[Check]) -> None:
    if blockers := unmet(checks):
        raise Refusal(" ".join(f"{blocker['message']}." for blocker in blockers), blockers=blockers)


def require_not_standing(change: Change) -> None:
    if change.version.repeats:
        raise Refusal("This is a standing change, so it is not rolled out once. Start it instead.")


def start_rollout(
    cluster: Cluster,
    report: ChangeReport,
    *,
    by: User,
    title: str,
    change: Change | None = None,
    confirm: Collection[str] = (),
) -> Rollout:
    """The caller holds the cluster's lock and has checked everything."""
    comparison = report.comparison
    assert comparison
    assert cluster.live
    rollout = cluster.rollouts.create(
        change=change,
        title=title,
        by=by,
        restart=comparison.restart,
        rules=cluster.scheduler.version,
        effects=sorted(report.effects),
        excused=sorted(report.excused),
        origin_id=loaded_checksum(cluster),
        target_id=comparison.new.document.checksum,
        expects=cluster.live,
        stored_before=cluster.live if unloaded_edit(cluster) else None,
        loaded_before=cluster.verified,
    )
    note_confirmed_hosts(rollout, confirm)
    rollout.save()
    set_steps(rollout, comparison.plan.steps, Step.Purpose.FORWARD)
    rollout.say(f"Started by {by}. {comparison.plan.job}.")
    details: dict[str, Any] = {"hosts": rollout.odd_copies} if rollout.odd_copies else {}
    rollout.record(
        Act.ROLLOUT_STARTED,
        title,
        by=by,
        queues=change.version.paths if change else [],
        checksum=rollout.target_id,
        **details,
    )
    if cluster.offline:
        _finish_offline(rollout)
    else:
        take_lease(cluster, rollout)
        wake(rollout)
    return rollout


def _finish_offline(rollout: Rollout) -> None:
    rollout.steps.update(state=Step.State.DONE)
    record_loaded(rollout, rollout.target_id)
    outcome = f"{rollout.expects} is ready to download. The cluster is offline, so nothing was loaded or verified."
    finish(rollout, Rollout.State.LIVE, outcome)
    rollout.save()


def start_change_rollout(
    change: Change, report: ChangeReport, checks: list[Check], *, by: User, confirm: Collection[str]
) -> Rollout:
    require_not_standing(change)
    if change.behind and not unmet(checks):
        report = catch_up(change)
    require_met([*checks, *confirmation(change.cluster, report.to_confirm, confirm)])
    change.state = Change.State.ROLLING_OUT
    change.save()
    change.awaited.clear()
    note_expiry(change, report, by=by)
    drop_schedule(change, f"{by} rolled it out early", by=by)
    return start_rollout(change.cluster, report, by=by, title=change.title, change=change, confirm=confirm)
