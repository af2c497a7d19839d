from queueadmin.accounts.models import User
from queueadmin.audit.models import Act
from queueadmin.audit.refusals import Invalid, Refusal, action
from queueadmin.changes.appraisal import appraise
from queueadmin.changes.approvals import update_state
from queueadmin.changes.lookup import lock_for_editing
from queueadmin.changes.models import Change, State
from queueadmin.changes.versions import log
from queueadmin.clusters.judging import loaded_checksum


@action
def submit(change_id: int, *, by: User, title: str = "", reason: str = "", version: int | None = None) -> Change:
    change = lock_for_editing(change_id, by, version)
    if change.state != State.DRAFT:
        raise Refusal("This change has been submitted already.")
    change.title, change.reason = title.strip() or change.title, reason.strip() or change.reason
    if not change.title:
        raise Invalid("Give the change a title, so that reviewers and the history can name it.")
    if change.stale:
        raise Refusal(f"Live is now {change.cluster.live}. Merge your edit with it first.", stale=True)
    appraisal = appraise(change)
    if errors := appraisal.blocking:
        more = f" There are {len(errors)} errors in all." if len(errors) > 1 else ""
        raise Invalid(f"{errors[0]}{more}", findings=appraisal.findings_json())
    if change.version.checksum == change.version.base.checksum == loaded_checksum(change.cluster):
        raise Invalid("This is the live config already, so there is nothing to review.", findings=[])
    change.state = State.IN_REVIEW
    change.submissions.add(change.version)
    update_state(change, appraisal)
    log(Act.CHANGE_SUBMITTED, change, change.title, by=by, reason=change.reason)
    return change
