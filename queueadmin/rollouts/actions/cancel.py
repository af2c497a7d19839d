from queueadmin.accounts.models import User
from queueadmin.audit.models import Act
from queueadmin.audit.record import record
from queueadmin.audit.refusals import Refusal, action
from queueadmin.rollouts.lookup import lock_as_operator
from queueadmin.rollouts.models import Rollout
from queueadmin.rollouts.tasks import hurry


@action
def cancel_rollout(rollout_id: int, *, by: User) -> Rollout:
    """Stop waiting for a drain or a person, and go back to the earlier config."""
    rollout = lock_as_operator(rollout_id, by)
    if not rollout.can_cancel:
        raise Refusal("A rollout can be cancelled only while it waits for a drain or for a step's file, and only once.")
    rollout.cancel_asked = True
    hurry(rollout)
    rollout.say(f"{by} asked to cancel.", "warn")
    record(
        Act.CANCEL_ASKED, rollout.title, by=by, cluster=rollout.cluster, change=rollout.change_id, rollout=rollout.pk
    )
    return rollout
