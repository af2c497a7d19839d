"""What keeps a standing change from starting, a run from happening, or a reversal from rolling out."""

from collections.abc import Iterator
from datetime import datetime

from queueadmin import clock
from queueadmin.changes.house_rules.judging import by_rule, judge_reversal
from queueadmin.changes.models import MAX_DELAY, Change
from queueadmin.changes.review.report import ChangeReport
from queueadmin.changes.standing.models import Run
from queueadmin.changes.timing.windows import frozen_by, outside_windows, why_frozen
from queueadmin.clusters.models import Cluster
from queueadmin.connectors.base import Mode
from queueadmin.core.catalogue import Type, find_spec
from queueadmin.core.comparison import ConfigComparison
from queueadmin.core.diff import DiffStatus
from queueadmin.core.standing.edit import edit_between
from queueadmin.core.standing.times import Recurrence, Span
from queueadmin.core.wording import counted

ONLY = "A standing change can only move capacity and set limits"


def coming(recurrence: Recurrence) -> list[Span]:
    """The runs that can still start on time."""
    now = clock.now()
    return [span for span in recurrence.after(now - MAX_DELAY) if span.ends > now]


def needs_people(cluster: Cluster) -> str:
    if cluster.offline or cluster.forge or cluster.mode != Mode.AUTOMATIC:
        return f"Standing changes need a cluster on which queueadmin rolls out by itself, and {cluster} is not one"
    return ""


def unsuitable(comparison: ConfigComparison) -> str:
    """Why this edit cannot be made and reversed again and again with nobody watching, if so."""
    old, new = comparison.old, comparison.new
    if any(entry.status != DiffStatus.CHANGED for entry in comparison.edited):
        return f"{ONLY}. It cannot add or remove queues"
    if old.verdict.stopped != new.verdict.stopped:
        return f"{ONLY}. It cannot stop or reopen queues"
    limits = edit_between(new.scheduler, old.document, new.document).limits
    kinds = {find_spec(new.scheduler.catalogue(), each.address.key).type for each in limits}
    if Type.ACL in kinds or comparison.access or comparison.rerouted:
        return f"{ONLY}. It cannot change access or placement"
    shares = {pool.address(queue) for pool in new.scheduler.pools(old.document) for queue in pool.amounts}
    if rewritten := [each.address for each in limits if each.address in shares]:
        return f"{ONLY}. It cannot change the unit of the share of {rewritten[0].owner}"
    return harm(comparison) or harm(comparison, reversal=True)


def harm(comparison: ConfigComparison, *, reversal: bool = False) -> str:
    """A queue that uses more than its new share is no harm: that warning is what a nightly move is approved for."""
    plan, subject = (comparison.restore_plan, "Its reversal") if reversal else (comparison.plan, "It")
    if plan.destructive:
        return f"{subject} would be destructive: {plan.destructive[0].message.rstrip('.')}"
    return f"{subject} would need a restart" if plan.restarts else ""


def obstacles(change: Change, report: ChangeReport) -> Iterator[str]:
    """For a standing change, a run or a reversal. Other changes have none."""
    recurrence, run = change.version.recurrence, change.run
    if not (recurrence or change.run_of_id) or report.comparison is None:
        return
    if change.run_of_id and (run is None or change.rollouts.exists()):
        yield "Only its standing change can roll it out"
    elif why := needs_people(change.cluster):
        yield why
    elif run and run.reversal_id == change.pk:
        yield from filter(None, [harm(report.comparison)])
    elif why := unsuitable(report.comparison):
        yield why
    elif recurrence and not coming(recurrence):
        yield "It has no run left before its last day: choose other times"
    else:
        for phrase in by_rule(judge_reversal(change, report.comparison).blocking):
            yield f"Its reversal would break the house rule {phrase}"


def closed_for_run(run: Run, change: Change, at: datetime) -> str:
    """Change windows do not apply, because its times were approved. A run that could not end on time does not start."""
    cluster = change.cluster
    if why := why_frozen(cluster, at):
        return why
    if run.reversal_id == change.pk:
        return ""
    if run.standing.state != Change.State.STANDING:
        return "its standing change was stopped"
    if run.late:
        return "its time has passed"
    why = why_frozen(cluster, run.ends)
    return why and f"It could not be reversed on time, because {why}"


def timing_cautions(cluster: Cluster, recurrence: Recurrence) -> Iterator[str]:
    runs = coming(recurrence)
    if outside_windows(cluster, (moment for span in runs[:20] for moment in span)):
        yield "It also runs outside the change windows. An approval allows that"
    freezes = list(cluster.freezes.filter(lifted=None, ends__gt=clock.now()))
    if frozen := sum(any(frozen_by(freezes, moment) for moment in span) for span in runs):
        yield f"Freezes will skip {counted(frozen, 'run')}"
