from collections.abc import Collection

from queueadmin import clock
from queueadmin.accounts.models import User
from queueadmin.actions import action
from queueadmin.audit.models import Act
from queueadmin.changes.models import Change
from queueadmin.changes.permissions import require_may_postpone, require_may_roll_out
from queueadmin.changes.precompute import report_precomputed
from queueadmin.changes.queries import lock_change, require_version
from queueadmin.changes.review.checklist import MOMENTARY, checklist, confirmation
from queueadmin.changes.review.report import change_report
from queueadmin.changes.timing.schedule_risk import check_risks_afterwards
from queueadmin.changes.timing.windows import local_time, parse_time
from queueadmin.changes.versions import drop_schedule, record_event
from queueadmin.refusals import Invalid, Refusal
from queueadmin.rollouts.start import require_met, require_not_standing


@check_risks_afterwards
@report_precomputed
@action
def schedule_rollout(
    change_id: int, *, by: User, at: str, confirm: Collection[str] = (), version: int | None = None
) -> Change:
    """The change must be ready now, apart from the time. Everything is checked again when the rollout starts."""
    change = lock_change(change_id)
    report = change_report(change)
    require_may_roll_out(by, change, report)
    require_version(change, version)
    require_not_standing(change)
    when = parse_time(change.cluster, at)
    if when <= clock.now():
        raise Invalid(f"{local_time(change.cluster, when)} has passed. Choose a later time, or roll it out now.")
    if change.schedule and when > change.schedule.at:
        require_may_postpone(by, change)
    lasting = [check for check in checklist(change, report, when) if check.code not in MOMENTARY]
    require_met([*lasting, *confirmation(change.cluster, report.to_confirm, confirm)])
    drop_schedule(change, f"{by} chose another time", by=by)
    hosts = {host: copy["checksum"] for host, copy in change.cluster.observed.odd_copies.items()}
    change.schedules.create(at=when, due=when, by=by, confirm=report.to_confirm, hosts=hosts)
    summary = f"“{change}” is scheduled to roll out at {local_time(change.cluster, when)}"
    record_event(Act.SCHEDULED, change, summary, by=by, at=when.isoformat())
    return change


@check_risks_afterwards
@report_precomputed
@action
def unschedule(change_id: int, *, by: User) -> Change:
    change = lock_change(change_id)
    require_may_roll_out(by, change, change_report(change))
    if change.schedule is None:
        raise Refusal("This change is not scheduled.")
    require_may_postpone(by, change)
    drop_schedule(change, f"{by} cancelled it", by=by)
    return change
