from queueadmin.accounts.models import User
from queueadmin.audit.models import Act
from queueadmin.audit.refusals import Refusal, action
from queueadmin.changes.lookup import lock_change
from queueadmin.changes.models import Change, State
from queueadmin.changes.versions import log
from queueadmin.clusters.access import require
from queueadmin.clusters.models import Role


@action
def withdraw(change_id: int, *, by: User, reason: str = "") -> Change:
    change = lock_change(change_id)
    require(by, Role.VIEWER if by.pk == change.author_id else Role.ADMIN, change.cluster)
    if not change.editable:
        raise Refusal(f"This change is {change.get_state_display().lower()}, so it cannot be withdrawn.")
    change.state = State.WITHDRAWN
    change.save()
    log(Act.CHANGE_WITHDRAWN, change, str(change), by=by, reason=reason)
    return change
