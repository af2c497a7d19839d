"""Whether a scheduled rollout would start, as things stand today."""

from collections.abc import Iterator
from threading import Lock

from cachetools import LRUCache, cached

from queueadmin.audit.models import Act
from queueadmin.audit.refusals import Invalid
from queueadmin.changes.appraisal import appraise, unloaded_edit
from queueadmin.changes.approvals import tally
from queueadmin.changes.checklist import Check, approval, merges_by_itself, prediction
from queueadmin.changes.merging import appraise_merge, merge_change
from queueadmin.changes.models import Change, Schedule, Timing, Version
from queueadmin.changes.rebasing import leaves_the_edit
from queueadmin.changes.rights import may_roll_out
from queueadmin.changes.versions import log
from queueadmin.changes.windows import closed, local
from queueadmin.core.document import BadEdit, QueueId
from queueadmin.core.findings import Unreadable
from queueadmin.core.merge import merge
from queueadmin.core.paths import upwards

MAX_FORESEEN = 5


def schedule_problem(change: Change, subject: str = "It") -> str:
    schedule = change.schedule
    assert schedule
    if change.stale and not merges_by_itself(change):
        return f"{subject} is stale: merge it, and have it approved again"
    try:
        merged = merge_change(change) if change.stale else None
    except Invalid as problem:
        return str(problem).rstrip(".")
    if merged and not leaves_the_edit(change, merged):
        return f"{subject} conflicts with later changes: merge it, and have it reviewed"
    if merged and (why := unloaded_edit(change.cluster)):
        return why
    appraisal = appraise_merge(change, merged) if merged else appraise(change)
    for check in (prediction(appraisal), *approval(tally(change, appraisal))):
        if not check.met:
            return f"{subject} needs a review of its own: {check.message}"
    if not may_roll_out(schedule.by, change, appraisal):
        return f"{schedule.by} may no longer roll out change {change.pk}: an operator must schedule it again"
    return closed(change.cluster, schedule.at)


def upset_schedules(change: Change) -> Iterator[Check]:
    """Which of the next scheduled rollouts could not start once this change is live."""
    cluster = change.cluster
    if not change.editable or change.stale or change.version.checksum == change.version.base.checksum:
        return
    sound = Schedule.objects.filter(change__cluster=cluster, state=Timing.PENDING, outcome="").exclude(change=change)
    if own := change.schedule:
        sound = sound.filter(at__gte=own.at)
    for schedule in sound.select_related("change__current__base", "change__cluster").order_by("at")[:MAX_FORESEEN]:
        if why := _upsets(change, schedule.change):
            message = (
                f"Once live, it stops “{schedule.change}” from rolling out at {local(cluster, schedule.at)}: {why}"
            )
            yield Check("upsets-schedule", True, message, caution=True)


def _upsets(change: Change, other: Change) -> str:
    if not merges_by_itself(other):
        return "that must then be merged and approved again"
    clash = _meet(change.version, other.version) and _conflicts(change, other)
    return "the two conflict, so that must be merged and reviewed" if clash else ""


def _meet(one: Version, other: Version) -> bool:
    """Do they edit one queue, or one above the other's? Only then is a merge worth its seconds."""
    sides = [{QueueId(*pair) for pair in version.queues} for version in (one, other)]
    return any(
        queue._replace(path=path) in theirs
        for ours, theirs in (sides, sides[::-1])
        for queue in ours
        for path in (queue.path, *upwards(queue.path))
    )


def _sides(change: Change, other: Change) -> tuple[str, str, str]:
    return other.version.base.checksum, other.version.checksum, change.version.checksum


@cached(LRUCache(1000), lambda change, other: (other.pk, _sides(change, other)), Lock())
def _conflicts(change: Change, other: Change) -> bool:
    cluster = change.cluster
    try:
        base, ours, theirs = map(cluster.document, _sides(change, other))
        return not leaves_the_edit(other, merge(cluster.scheduler, base, ours, theirs, cluster.environment))
    except (BadEdit, Unreadable):
        return False  # A file that cannot be read has an error of its own.


def warn_of_risk(change: Change) -> None:
    """Say so once, while there is still time to mend it. The caller holds the lock."""
    schedule = change.schedule
    if schedule is None:
        return
    problem = schedule_problem(change)
    if problem and not schedule.outcome:
        summary = f"As things stand, “{change}” will not roll out at {local(change.cluster, schedule.at)}. {problem}."
        log(Act.SCHEDULE_AT_RISK, change, summary, by=None, scheduled_by=str(schedule.by))
    schedule.outcome = problem and f"{problem}."
    schedule.save(update_fields=["outcome"])
