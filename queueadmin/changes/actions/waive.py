from queueadmin.accounts.models import User
from queueadmin.actions import action
from queueadmin.audit.models import Act
from queueadmin.changes.models import Change
from queueadmin.changes.precompute import report_precomputed
from queueadmin.changes.queries import lock_change
from queueadmin.changes.review.report import change_report
from queueadmin.changes.versions import record_event
from queueadmin.clusters.models import Role
from queueadmin.clusters.permissions import require_role
from queueadmin.refusals import Invalid, Refusal


@report_precomputed
@action
def waive_error(change_id: int, fingerprint: str, *, by: User, reason: str) -> Change:
    """Accept one predicted error. The rollout is still verified, and still restores the config if it fails."""
    change = lock_change(change_id)
    require_role(by, Role.OPERATOR, change.cluster)
    if not reason.strip():
        raise Invalid("Say why you think the prediction is wrong.")
    report = change_report(change)
    error = next((each for each in report.blocking if each.fingerprint == fingerprint), None)
    if any(each.finding.fingerprint == fingerprint for each in report.house_rules.blocking):
        raise Refusal("A house rule cannot be waived. An admin of the cluster can grant an exception.")
    if error is None or not change.editable:
        raise Refusal("That error does not block this change.")
    if report.comparison is None:
        raise Invalid(
            "This error cannot be waived. queueadmin cannot read the file, so it could not verify the rollout."
        )
    change.waivers.create(fingerprint=fingerprint, reason=reason, by=by)
    record_event(Act.ERROR_WAIVED, change, f"{error.message} Reason: {reason}", by=by, code=error.code)
    return change
