from collections.abc import Collection

from queueadmin.accounts.models import User
from queueadmin.actions import action
from queueadmin.audit.models import Act
from queueadmin.changes.models import UNTITLED, Change
from queueadmin.changes.permissions import may_break_glass
from queueadmin.changes.precompute import report_precomputed
from queueadmin.changes.queries import lock_change, require_version
from queueadmin.changes.review.checklist import SKIPPED_IN_EMERGENCY, checklist
from queueadmin.changes.review.report import change_report
from queueadmin.changes.review.submission import edits_of, require_reviewable, submit_version
from queueadmin.changes.versions import choose_until, record_event
from queueadmin.refusals import Forbidden, Invalid
from queueadmin.rollouts.models import Rollout
from queueadmin.rollouts.start import start_change_rollout


@report_precomputed
@action
def break_glass(
    change_id: int,
    *,
    by: User,
    reason: str,
    confirm: Collection[str] = (),
    version: int | None = None,
    until: str | None = None,
    title: str = "",
) -> Rollout:
    """An emergency rollout. It skips approvals, consent, house rules, freezes and windows. It may be a draft."""
    change, reason = lock_change(change_id), reason.strip()
    if not may_break_glass(by, change.cluster):
        raise Forbidden(
            f"Only the admins of {change.cluster} and the people listed in its policy can start an emergency rollout."
        )
    require_version(change, version)
    if not reason:
        raise Invalid("Say what the emergency is. Everyone on the cluster can read it.")
    if until and change.editable:
        choose_until(change, until, by=by)
    if change.state == Change.State.DRAFT:
        change.title = title.strip() or change.title or f"{UNTITLED}{reason.splitlines()[0]}"[:200]
        change.reason = change.reason or reason
        submit_version(change, require_reviewable(change), by=by)
    report = change_report(change)
    checks = checklist(change, report)
    skipped = [check.message for check in checks if check.code in SKIPPED_IN_EMERGENCY and not check.met]
    kept = [check for check in checks if check.code not in SKIPPED_IN_EMERGENCY]
    rollout = start_change_rollout(change, report, kept, by=by, confirm=confirm)
    change.emergencies.create(by=by, reason=reason, skipped=skipped, rollout=rollout)
    rollout.say(f"{by} started an emergency rollout: {reason}", "warn")
    record_event(Act.GLASS_BROKEN, change, reason, by=by, rollout=rollout.pk, skipped=skipped, **edits_of(change))
    return rollout
