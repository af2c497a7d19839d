from collections.abc import Collection

from queueadmin.accounts.models import User
from queueadmin.actions import action
from queueadmin.audit.models import Act
from queueadmin.changes.models import SUBMITTED, Change, Review
from queueadmin.changes.permissions import require_may_change_undo
from queueadmin.changes.precompute import report_precomputed
from queueadmin.changes.queries import lock_change
from queueadmin.changes.review.approvals import count_approvals, is_coauthor, members, update_state
from queueadmin.changes.review.report import ChangeReport, change_report
from queueadmin.changes.versions import record_event
from queueadmin.clusters.models import Role
from queueadmin.clusters.permissions import require_role
from queueadmin.refusals import Forbidden, Invalid, Outdated, Refusal


@report_precomputed
@action
def approve(
    change_id: int,
    *,
    by: User,
    checksum: str,
    version: int | None = None,
    effects: Collection[str] | None = None,
    comment: str = "",
) -> Change:
    """`checksum`, and where given `version` and `effects`, are what the reviewer was shown."""
    change = lock_change(change_id)
    _require_approver(by, change)
    _agree(change, change_report(change), Review.Decision.APPROVED, by, checksum, version, effects, comment)
    return change


@report_precomputed
@action
def consent(
    change_id: int,
    *,
    by: User,
    checksum: str,
    version: int | None = None,
    effects: Collection[str] | None = None,
    comment: str = "",
) -> Change:
    """An owner's consent for their own queues. It needs no approver role, and does not count as an approval."""
    change = lock_change(change_id)
    report = change_report(change)
    if not _is_owner(by, change, report):
        _require_not_requester(by, change)
        raise Forbidden("You own none of the queues that this change affects.")
    if any(review.reviewer == by for review in count_approvals(change, report).approvals):
        raise Refusal("You have approved this change, and your approval includes your consent.")
    _agree(change, report, Review.Decision.CONSENTED, by, checksum, version, effects, comment)
    return change


@report_precomputed
@action
def ask_for_changes(change_id: int, *, by: User, checksum: str, comment: str, version: int | None = None) -> Change:
    change = lock_change(change_id)
    report = change_report(change)
    require_may_change_undo(by, change)
    if not _is_owner(by, change, report):
        _require_approver(by, change)
    _require_as_shown(change, checksum, version)
    if not comment.strip():
        raise Invalid("Say what should change.")
    review = change.version.reviews.create(reviewer=by, decision=Review.Decision.CHANGES_ASKED, comment=comment)
    update_state(change, report)
    record_event(Act.CHANGES_ASKED, change, comment, by=by, terms=review.terms)
    return change


def _agree(
    change: Change,
    report: ChangeReport,
    decision: Review.Decision,
    by: User,
    checksum: str,
    version: int | None,
    effects: Collection[str] | None,
    comment: str,
) -> None:
    _require_as_shown(change, checksum, version)
    if change.stale:
        raise Refusal("The live revision has changed, so this change must be merged before it is approved.", stale=True)
    if effects is not None and not report.effects <= {*effects}:
        raise Outdated(
            "The plan has a new destructive effect or a restart since you opened the page. Read the change again."
        )
    review = change.version.reviews.create(
        reviewer=by, decision=decision, comment=comment, effects=sorted(report.effects)
    )
    update_state(change, report)
    act = Act.CHANGE_APPROVED if decision == Review.Decision.APPROVED else Act.CONSENTED
    record_event(act, change, change.title, by=by, comment=comment, terms=review.terms)


def _is_owner(user: User, change: Change, report: ChangeReport) -> bool:
    return members(change.cluster).contains(user) and count_approvals(change, report).is_owner(user)


def _require_not_requester(user: User, change: Change) -> None:
    if change.requested and user.pk == change.author_id:
        raise Forbidden("This change was made from your request, so someone else must review it.")


def _require_approver(user: User, change: Change) -> None:
    _require_not_requester(user, change)
    if is_coauthor(user, change):
        raise Forbidden("You wrote or edited this change, so someone else must review it.")
    require_role(user, Role.APPROVER, change.cluster)


def _require_as_shown(change: Change, checksum: str, version: int | None) -> None:
    current = change.version
    if checksum != current.checksum or version not in (None, current.number):
        message = "The change was edited after you opened it. Read it again before you review it."
        raise Outdated(message, checksum=current.checksum)
    twins = change.submissions.filter(config=checksum)
    alike = {"base": current.base, "restart": current.restart, "until": current.until, "repeats": current.repeats}
    if version is None and twins.exclude(**alike).exists():
        message = (
            "This file was submitted before with a different load method, base or timing. Send the version that "
            "you read."
        )
        raise Outdated(message, checksum=checksum, version=current.number)
    if change.state not in SUBMITTED:
        raise Refusal(f"This change is not in review: its state is “{change.get_state_display().lower()}”.")
