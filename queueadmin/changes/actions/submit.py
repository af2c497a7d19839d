from queueadmin.accounts.models import User
from queueadmin.actions import action
from queueadmin.changes.house_rules.judging import judge
from queueadmin.changes.models import Change
from queueadmin.changes.precompute import report_precomputed
from queueadmin.changes.queries import lock_for_editing
from queueadmin.changes.review.report import ChangeReport
from queueadmin.changes.review.submission import require_reviewable, submit_version
from queueadmin.changes.versions import choose_until
from queueadmin.refusals import Invalid, Refusal


@report_precomputed
@action
def submit(
    change_id: int, *, by: User, title: str = "", reason: str = "", version: int | None = None, until: str | None = None
) -> Change:
    change = lock_for_editing(change_id, by, version)
    if change.state != Change.State.DRAFT:
        raise Refusal("This change is already submitted.")
    if until is not None:
        choose_until(change, until, by=by)
    change.title, change.reason = title.strip() or change.title, reason.strip() or change.reason
    report = require_reviewable(change)
    _require_rules_kept(change, report)
    submit_version(change, report, by=by)
    return change


def _require_rules_kept(change: Change, report: ChangeReport) -> None:
    if broken := [each.finding for each in judge(change.cluster, report.comparison, change, submitting=True).blocking]:
        more = f" There are {len(broken):,} such breaches." if broken[1:] else ""
        advice = f"Fix that, or ask an admin of {change.cluster} for an exception."
        raise Invalid(f"{broken[0].message}{more} {advice}", findings=[each.as_json() for each in broken])
