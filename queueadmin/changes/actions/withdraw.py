from queueadmin.accounts.models import User
from queueadmin.actions import action
from queueadmin.audit.models import Act
from queueadmin.changes.models import STARTED, Change, Expiry
from queueadmin.changes.queries import lock_change
from queueadmin.changes.review.approvals import is_coauthor
from queueadmin.changes.standing.planning import stop_runs
from queueadmin.changes.versions import drop_schedule, record_event
from queueadmin.clusters.models import Role
from queueadmin.clusters.permissions import require_role
from queueadmin.refusals import Refusal


def role_to_withdraw(user: User, change: Change) -> Role:
    """Withdrawing an undo makes a temporary change permanent, which is not for its author to decide."""
    if expiry := Expiry.objects.filter(undo=change).first():
        return Role.ADMIN if is_coauthor(user, expiry.change) else Role.APPROVER
    return Role.VIEWER if user.pk == change.author_id else Role.ADMIN


@action
def withdraw(change_id: int, *, by: User, reason: str = "") -> Change:
    change = lock_change(change_id)
    require_role(by, role_to_withdraw(by, change), change.cluster)
    if not (change.editable or change.state in STARTED):
        raise Refusal(f"This change is {change.get_state_display().lower()}, so it cannot be withdrawn.")
    close_change(change, by=by, reason=reason)
    return change


def close_change(change: Change, *, by: User | None, reason: str) -> None:
    """The caller holds the lock."""
    change.state = Change.State.WITHDRAWN
    change.save()
    if change.version.repeats:
        stop_runs(change)
    drop_schedule(change, "The change was withdrawn", by=by)
    record_event(Act.CHANGE_WITHDRAWN, change, str(change), by=by, reason=reason)
