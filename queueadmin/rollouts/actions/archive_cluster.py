from collections.abc import Collection

from queueadmin import clock
from queueadmin.accounts.models import User
from queueadmin.actions import action
from queueadmin.audit.models import Act
from queueadmin.audit.record import record
from queueadmin.changes.actions.withdraw import close_change
from queueadmin.changes.models import EDITABLE, STARTED, Expiry
from queueadmin.changes.review.checklist import confirmation
from queueadmin.changes.standing.reversal import unreversed
from queueadmin.changes.versions import record_event
from queueadmin.clusters.models import Cluster, Role
from queueadmin.clusters.permissions import lock_cluster, require_role
from queueadmin.refusals import Invalid, Refusal
from queueadmin.rollouts.abandon import abandon_rollouts
from queueadmin.rollouts.models import Rollout
from queueadmin.rollouts.start import require_met


@action
def archive_cluster(cluster_id: int, *, by: User, reason: str, confirm: Collection[str] = ()) -> Cluster:
    """Retire a cluster. Its history stays, its open work ends, and nothing is read from it or written to it."""
    cluster = lock_cluster(cluster_id)
    require_role(by, Role.ADMIN, cluster)
    if cluster.archived:
        raise Refusal(f"{cluster} is already archived.")
    if not reason.strip():
        raise Invalid("Enter the reason for archiving the cluster.")
    require_met(list(confirmation(cluster, [cluster.name], confirm)))
    writer = cluster.writer
    between_calls = writer and writer.state in (Rollout.State.RUNNING, Rollout.State.RESTORING) and not writer.neglected
    if writer and (writer.answer_due or (between_calls and not cluster.observed.error)):
        raise Refusal(f"{writer} is in the middle of a step. Try again when the step has finished.")
    why = f"{by} archived {cluster}"
    abandon_rollouts(cluster, f"{why}. The steps that were done stay in effect.")
    Expiry.objects.filter(change__cluster=cluster).update(prepared=True, remind_at=None, due=None)
    for change in cluster.changes.filter(state__in=(*EDITABLE, *STARTED)):
        close_change(change, by=by, reason=why)
    for run in unreversed(cluster):
        summary = f"{why}, so the run of “{run.standing}” is not reversed. It will be if the cluster is unarchived."
        record_event(Act.REVERSAL_WAITS, run.standing, summary, by=None, scheduled_by=str(run.by))
    cluster.archived, cluster.lease = clock.now(), cluster.lease + 1
    cluster.save(update_fields=["archived", "lease"])
    record(Act.CLUSTER_ARCHIVED, reason.strip(), by=by, cluster=cluster)
    return cluster


@action
def unarchive_cluster(cluster_id: int, *, by: User) -> Cluster:
    cluster = lock_cluster(cluster_id)
    require_role(by, Role.ADMIN, cluster)
    if not cluster.archived:
        raise Refusal(f"{cluster} is not archived.")
    cluster.archived, cluster.poll_due = None, clock.now()
    cluster.save(update_fields=["archived", "poll_due"])
    record(Act.CLUSTER_UNARCHIVED, f"{cluster} was unarchived", by=by, cluster=cluster)
    return cluster
