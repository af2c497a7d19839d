"""Whether a scheduled rollout would start, as things stand today."""

from queueadmin.audit.models import Act
from queueadmin.audit.refusals import Invalid
from queueadmin.changes.appraisal import appraise, unloaded_edit
from queueadmin.changes.approvals import tally
from queueadmin.changes.checklist import approval, merges_by_itself, prediction
from queueadmin.changes.merging import appraise_merge, merge_change
from queueadmin.changes.models import Change
from queueadmin.changes.rebasing import leaves_the_edit
from queueadmin.changes.rights import may_roll_out
from queueadmin.changes.versions import log
from queueadmin.changes.windows import closed, local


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
