from queueadmin import clock
from queueadmin.accounts.models import User
from queueadmin.audit.models import Act
from queueadmin.audit.refusals import Forbidden, Invalid, Refusal, action
from queueadmin.changes.approvals import had_a_hand
from queueadmin.changes.lookup import lock_change
from queueadmin.changes.models import Change
from queueadmin.changes.versions import log
from queueadmin.clusters.access import require
from queueadmin.clusters.models import Role


def took_part(user: User, change: Change) -> bool:
    return had_a_hand(user, change) or change.emergencies.filter(by=user).exists()


@action
def review_emergency(change_id: int, *, by: User, comment: str) -> Change:
    change = lock_change(change_id)
    require(by, Role.APPROVER, change.cluster)
    waiting = change.emergencies.filter(reviewed=None)
    if not waiting.exists():
        raise Refusal("This change has no emergency rollout that waits for a review.")
    if took_part(by, change):
        raise Forbidden("You wrote this change or rolled it out, so someone else must review it.")
    if not comment.strip():
        raise Invalid("Say whether it was justified, and what follows from it.")
    waiting.update(reviewer=by, reviewed=clock.now(), comment=comment.strip())
    log(Act.EMERGENCY_REVIEWED, change, comment.strip(), by=by)
    return change
