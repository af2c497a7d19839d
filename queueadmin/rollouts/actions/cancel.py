from queueadmin import clock
from queueadmin.accounts.models import User
from queueadmin.audit.models import Act
from queueadmin.audit.record import record
from queueadmin.audit.refusals import Refusal, action
from queueadmin.clusters.access import lock_cluster, require
from queueadmin.clusters.models import Role
from queueadmin.rollouts.models import Rollout
from queueadmin.rollouts.tasks import wake


@action
def cancel_rollout(rollout_id: int, *, by: User) -> Rollout:
    """Stop waiting for a drain, and reopen its queues."""
    cluster = lock_cluster(Rollout.objects.values_list("cluster", flat=True).get(pk=rollout_id))
    rollout = cluster.rollouts.get(pk=rollout_id)
    require(by, Role.OPERATOR, cluster)
    if not rollout.can_cancel:
        raise Refusal("A rollout can be cancelled only while it waits for a drain, and only once.")
    rollout.cancel_asked, rollout.due = True, clock.now()
    rollout.save()
    rollout.say(f"{by} asked to cancel.", "warn")
    record(Act.CANCEL_ASKED, rollout.title, by=by, cluster=cluster, change=rollout.change_id, rollout=rollout.pk)
    wake(rollout)
    return rollout
