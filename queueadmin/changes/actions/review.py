from queueadmin.accounts.models import User
from queueadmin.audit.models import Act
from queueadmin.audit.refusals import Forbidden, Invalid, Outdated, Refusal, action
from queueadmin.changes.appraisal import appraise
from queueadmin.changes.approvals import had_a_hand, update_state
from queueadmin.changes.lookup import lock_change
from queueadmin.changes.models import SUBMITTED, Change, Verdict
from queueadmin.changes.versions import log
from queueadmin.clusters.access import require
from queueadmin.clusters.models import Role


@action
def approve(
    change_id: int,
    *,
    by: User,
    checksum: str,
    version: int | None = None,
    effects: frozenset[str] | None = None,
    comment: str = "",
) -> Change:
    """`checksum`, and where given `version` and `effects`, are what the reviewer was shown."""
    change = _lock_for_review(change_id, by, checksum, version)
    if change.stale:
        raise Refusal("Live has moved on, so this change must be merged before it is approved.", stale=True)
    appraisal = appraise(change)
    if effects is not None and not appraisal.effects <= effects:
        raise Outdated("The plan has gained a destructive effect or a restart since you opened it. Read it again.")
    change.version.reviews.create(
        reviewer=by, verdict=Verdict.APPROVED, comment=comment, effects=sorted(appraisal.effects)
    )
    update_state(change, appraisal)
    log(Act.CHANGE_APPROVED, change, change.title, by=by, comment=comment)
    return change


@action
def ask_for_changes(change_id: int, *, by: User, checksum: str, comment: str, version: int | None = None) -> Change:
    change = _lock_for_review(change_id, by, checksum, version)
    if not comment.strip():
        raise Invalid("Say what should change.")
    change.version.reviews.create(reviewer=by, verdict=Verdict.CHANGES_ASKED, comment=comment)
    update_state(change, appraise(change))
    log(Act.CHANGES_ASKED, change, comment, by=by)
    return change


def _lock_for_review(change_id: int, by: User, checksum: str, version: int | None) -> Change:
    change = lock_change(change_id)
    if had_a_hand(by, change):
        raise Forbidden("You wrote or edited this change, so someone else must review it.")
    require(by, Role.APPROVER, change.cluster)
    if checksum != change.version.checksum or version not in (None, change.version.number):
        message = "The change was edited after you opened it. Read it again before you review it."
        raise Outdated(message, checksum=change.version.checksum)
    twins = change.submissions.filter(config=checksum).exclude(base=change.version.base, restart=change.version.restart)
    if version is None and twins.exists():
        message = "This file was submitted before with another job or base. Send the version that you read."
        raise Outdated(message, checksum=checksum, version=change.version.number)
    if change.state not in SUBMITTED:
        raise Refusal(f"This change is not in review: its state is “{change.get_state_display().lower()}”.")
    return change
