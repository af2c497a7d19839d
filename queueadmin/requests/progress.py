"""Where a request stands, read from its change, in words for people who do not know the scheduler."""

from datetime import datetime
from typing import NamedTuple

from queueadmin import clock
from queueadmin.changes.merge.rebase import why_reviewed_again
from queueadmin.changes.merge.with_live import merge_change
from queueadmin.changes.models import MAX_DELAY, Change, Schedule
from queueadmin.changes.review.approvals import count_approvals
from queueadmin.changes.review.checklist import MOMENTARY, checklist
from queueadmin.changes.review.report import change_report
from queueadmin.changes.timing.windows import local_time, next_open
from queueadmin.core.house_rules.judge import HOUSE_RULE
from queueadmin.core.requests.effects import effects
from queueadmin.core.wording import counted, listing
from queueadmin.refusals import Invalid
from queueadmin.requests.models import REFUSED, Kind, Request, Stage

EXPECTED = frozenset({"approval", "consent", "closed", "stale", *MOMENTARY})
"""The checks that need no operator."""
STOPPED = {
    Change.State.DRAFT: "Its change was edited, and must be submitted again.",
    Change.State.FAILED: "Applying it failed.",
    Change.State.HELD: "Applying it stopped part of the way.",
    Change.State.CANCELLED: "Applying it was cancelled.",
}


class Progress(NamedTuple):
    stage: Stage
    status: str


def start_of(request: Request) -> datetime | None:
    """The first time at which it may roll out, unless that is now."""
    now = clock.now()
    at = next_open(request.cluster, max(now, request.starts or now))
    return at if at > now else None


def progress_of(request: Request) -> Progress:
    change = request.change
    if request.stage in REFUSED:
        return Progress(Stage(request.stage), request.status)
    if request.cluster.archived and change.state != Change.State.LIVE:
        return Progress(Stage.DECLINED, f"{request.cluster} is no longer in use.")
    if not change.editable:
        return _after_review(change)
    if request.lacks_edit:
        return _stuck(request.problem)
    return _stuck(STOPPED[Change.State(change.state)]) if change.state in STOPPED else _in_review(request, change)


def effects_of(request: Request) -> list[str]:
    change = request.change
    if request.lacks_edit or request.stage in REFUSED:
        return []
    if (comparison := change_report(change).comparison) is None:
        return []
    is_new = request.kind == Kind.QUEUE
    queue = comparison.new.document.child_id(request.place, request.name) if is_new else request.place
    return list(effects(comparison, queue))


def _stuck(why: str) -> Progress:
    return Progress(Stage.WITH_OPERATOR, f"An operator must look at it. {why}")


def _after_review(change: Change) -> Progress:
    if change.state == Change.State.ROLLING_OUT:
        return Progress(Stage.STARTING, "It is being applied now.")
    if change.state == Change.State.WITHDRAWN:
        return Progress(Stage.WITHDRAWN, "Its change was withdrawn.")
    if change.state != Change.State.LIVE:
        return Progress(Stage.DONE, "It was made into a standing change, which repeats at set times.")
    if until := change.lasts_until:
        end = local_time(change.cluster, until)
        if clock.now() > until + MAX_DELAY:
            return Progress(Stage.IN_EFFECT, f"It was to end on {end}, but is still in effect.")
        return Progress(Stage.IN_EFFECT, f"It is in effect until {end}.")
    expiry = getattr(change, "expiry", None)
    if expiry and (expiry.put_back_id or (expiry.undo and expiry.undo.state == Change.State.LIVE)):
        return Progress(Stage.ENDED, "Its time is over, and it was taken back.")
    return Progress(Stage.DONE, "It is in effect.")


def _in_review(request: Request, change: Change) -> Progress:
    report, schedule, cluster = change_report(change), change.schedules.first(), request.cluster
    votes = count_approvals(change, report, at=start_of(request))
    for review in votes.objections:
        return _stuck(f"{review.reviewer} does not agree: {review.comment}")
    if change.stale and request.is_edited and not _merges(change):
        return _stuck("Its change conflicts with a later one, and must be merged.")
    for check in checklist(change, report, start_of(request)):
        if not check.met and check.code not in EXPECTED:
            return _stuck(f"{'A rule of this cluster stops it. ' * (check.code == HOUSE_RULE)}{check.message}.")
    if votes.state != Change.State.APPROVED:
        missing = max(votes.needed - len(votes.approvals), not votes.owed)
        owners = [f"the agreement of an owner of {each.owners.queue} ({each.owners})" for each in votes.owed]
        return Progress(
            Stage.IN_REVIEW, f"It needs {listing([counted(missing, 'approval')] * (missing > 0) + owners)}."
        )
    if schedule and schedule.state == Schedule.State.PENDING:
        if schedule.outcome and schedule.at > clock.now() and not change.stale:
            return _stuck(f"As things are, it will not start on time. {schedule.outcome}")
        return Progress(Stage.SCHEDULED, f"It starts on {local_time(cluster, schedule.at)}.")
    if schedule and schedule.state == Schedule.State.MISSED and schedule.at > change.version.created:
        return _stuck(f"It did not start on {local_time(cluster, schedule.at)}. {schedule.outcome}")
    return Progress(Stage.APPROVED, "It is approved. Next, an operator confirms its start.")


def _merges(change: Change) -> bool:
    try:
        return not why_reviewed_again(change, merge_change(change))
    except Invalid:
        return False
