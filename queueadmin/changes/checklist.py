"""What must hold before a change can go live. Pages show this list, and the rollout enforces the same one."""

from collections.abc import Iterator
from typing import NamedTuple

from queueadmin.changes.appraisal import Appraisal
from queueadmin.changes.approvals import tally
from queueadmin.changes.models import SUBMITTED, Change, State
from queueadmin.clusters.models import Cluster
from queueadmin.core.assessment import Assessment


class Check(NamedTuple):
    code: str
    met: bool
    message: str


def checklist(change: Change, appraisal: Appraisal) -> list[Check]:
    if not change.editable:
        return [Check("state", False, f"The change is {change.get_state_display().lower()}")]
    checks = [prediction(appraisal), _freshness(change), *_approval(change, appraisal)]
    if change.state not in SUBMITTED:
        checks.append(Check("state", False, f"Still a {State.DRAFT.label.lower()}: submit it for review"))
    if change.cluster.hold:
        checks.append(Check("held", False, f"{change.cluster} is held until an operator releases it"))
    return [*checks, *readiness(change.cluster, appraisal)]


def prediction(appraisal: Appraisal) -> Check:
    scheduler = f"{appraisal.cluster.scheduler.title} {appraisal.cluster.version}"
    if errors := appraisal.blocking:
        more = f", and {len(errors) - 1} more" if errors[1:] else ""
        return Check("errors", False, f"Predicted to be refused by {scheduler}: {str(errors[0]).rstrip('.')}{more}")
    if appraisal.errors:
        return Check("errors", True, f"The errors predicted for {scheduler} are waived or disproved")
    if appraisal.assessment and appraisal.assessment.new.verdict.accepted is None:
        return Check("errors", True, f"No error found for {scheduler}, but part of the file was not checked")
    return Check("errors", True, f"Predicted to load on {scheduler}")


def readiness(cluster: Cluster, appraisal: Appraisal) -> Iterator[Check]:
    if cluster.writer:
        yield Check("busy", False, f"Rollout {cluster.writer} is writing to {cluster}")
    if appraisal.assessment and (unknown := _unknown_queues(cluster, appraisal.assessment)):
        names = ", ".join(unknown[:5])
        yield Check(
            "unknown-queues", False, f"The scheduler runs {names}, which the stored file lacks: add them back first"
        )
    if appraisal.assessment and appraisal.assessment.plan.restarts and not cluster.can_restart:
        yield Check("restart", False, f"It needs a restart, and clusters.toml gives no way to restart {cluster}")


def _unknown_queues(cluster: Cluster, assessment: Assessment) -> list[str]:
    """With no revision known to be loaded, the plan cannot see queues that only the scheduler has."""
    snapshot = cluster.observed.snapshot
    if cluster.verified or snapshot is None or cluster.observed.error:
        return []
    listed = {*assessment.old.document.queues, *assessment.new.document.queues}
    return [
        each.path for each in snapshot.queues if each.id not in listed and each.state == "RUNNING" and not each.dynamic
    ]


def unmet(checks: list[Check]) -> list[dict[str, str]]:
    return [{"code": check.code, "message": check.message} for check in checks if not check.met]


def _freshness(change: Change) -> Check:
    live = change.cluster.live
    if change.stale:
        return Check("stale", False, f"Based on {change.version.base}, but live is now {live}: merge first")
    return Check("stale", True, f"Based on the live revision, {live}")


def _approval(change: Change, appraisal: Appraisal) -> Iterator[Check]:
    votes = tally(change, appraisal)
    names = ", ".join(str(review.reviewer) for review in votes.approvals)
    count = f"{len(votes.approvals)} of {votes.needed} approval{'s' * (votes.needed != 1)}"
    yield Check("approval", len(votes.approvals) >= votes.needed, f"{count} ({names})" if names else count)
    for review in votes.objections:
        yield Check("changes-asked", False, f"{review.reviewer} asked for changes")
