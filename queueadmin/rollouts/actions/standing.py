"""Starting, pausing and ending a standing change, and deciding about a reversal that waits."""

from typing import Any

from queueadmin import clock
from queueadmin.accounts.models import User
from queueadmin.actions import action
from queueadmin.audit.models import Act
from queueadmin.changes.models import STARTED, Change
from queueadmin.changes.permissions import require_may_roll_out
from queueadmin.changes.precompute import read_change, report_precomputed
from queueadmin.changes.queries import lock_change, require_version
from queueadmin.changes.review.approvals import is_coauthor
from queueadmin.changes.review.checklist import checklist
from queueadmin.changes.review.report import change_report
from queueadmin.changes.standing.models import UNREVERSED, Run
from queueadmin.changes.standing.planning import cut_short, plan_next, stop_runs
from queueadmin.changes.standing.reversal import reversal_of
from queueadmin.changes.timing.windows import local_time
from queueadmin.changes.versions import UndoLinks, add_version, record_event
from queueadmin.clusters.models import Blob, Cluster, Role
from queueadmin.clusters.permissions import require_role, roles
from queueadmin.clusters.precompute import precomputed_by
from queueadmin.refusals import Forbidden, Invalid, Refusal
from queueadmin.rollouts.start import require_met

REVERSED_NOW = " The run that is in force is reversed now."


@report_precomputed
@action
def start_standing(change_id: int, *, by: User, version: int | None = None) -> Change:
    """Start an approved one, or resume a paused one. Its runs are rolled out in this person's name."""
    change = lock_change(change_id)
    report = change_report(change)
    require_may_roll_out(by, change, report)
    require_version(change, version)
    if not change.version.repeats:
        raise Refusal("This is not a standing change. Roll it out instead.")
    if change.state != Change.State.PAUSED:
        require_met([check for check in checklist(change, report) if check.code != "busy"])
    change.state = Change.State.STANDING
    change.save()
    change.awaited.clear()
    if (run := plan_next(change, by)) is None:
        raise Refusal("It has no run left before its last day.")
    summary = (
        f"“{change}” runs {change.version.recurrence}. Its next run is at {local_time(change.cluster, run.starts)}."
    )
    record_event(Act.STANDING_STARTED, change, summary, by=by, at=run.starts.isoformat())
    return change


def may_stop(user: User, change: Change) -> bool:
    held = roles(user, change.cluster)
    return Role.OPERATOR in held or (Role.EDITOR in held and user.pk == change.author_id)


def _lock_started(change_id: int, by: User) -> Change:
    change = lock_change(change_id)
    if not may_stop(by, change):
        raise Forbidden(f"Only its author and the operators of {change.cluster} can stop a standing change.")
    if change.state not in STARTED:
        raise Refusal("This is not a standing change that has been started and has not ended.")
    return change


@action
def pause_standing(change_id: int, *, by: User, reason: str = "") -> Change:
    """It keeps its approvals."""
    change = _lock_started(change_id, by)
    if change.state == Change.State.PAUSED:
        raise Refusal("It is paused already.")
    change.state = Change.State.PAUSED
    change.save()
    summary = f"“{change}” has no runs until someone resumes it.{REVERSED_NOW * cut_short(change)}"
    record_event(Act.STANDING_PAUSED, change, summary, by=by, reason=reason)
    return change


@action
def end_standing(change_id: int, *, by: User, reason: str = "") -> Change:
    change = _lock_started(change_id, by)
    change.state = Change.State.ENDED
    change.save()
    summary = f"“{change}” was ended before its last day.{REVERSED_NOW * stop_runs(change)}"
    record_event(Act.STANDING_ENDED, change, summary, by=by, reason=reason)
    return change


@action
def reopen_standing(change_id: int, *, by: User) -> Change:
    """Make it a draft again, to edit it or to extend it. That voids its approvals."""
    change = _lock_started(change_id, by)
    if change.runs.filter(state__in=UNREVERSED).exists():
        raise Refusal("A run is in force. Pause the standing change, and edit it once that run is reversed.")
    stop_runs(change)
    note = "Stopped the standing change, to edit it"
    add_version(change, Blob.read(change.version.checksum), by=by, note=note, rebase=True, steps=UndoLinks(None))
    return change


def role_to_keep_edits(user: User, change: Change) -> Role:
    """It may leave part of a run in force for good, which is not for its author to decide."""
    return Role.ADMIN if is_coauthor(user, change) else Role.APPROVER


def _nothing_to_keep(cluster: Cluster, run: Run) -> bool:
    assert cluster.live
    return run.state == Run.State.IN_FORCE and not reversal_of(cluster, run, cluster.live.checksum).problems


def _prepare_reversal(change_id: int, **_: Any) -> Cluster:
    change = read_change(change_id)
    for run in change.runs.filter(state__in=UNREVERSED):
        _nothing_to_keep(change.cluster, run)
    return change.cluster


@precomputed_by(_prepare_reversal)
@action
def keep_edits(change_id: int, *, by: User, reason: str) -> Change:
    """Let a waiting reversal leave out what later edits keep it from reversing. It is still checked as any other."""
    change = lock_change(change_id)
    require_role(by, role_to_keep_edits(by, change), change.cluster)
    if not reason.strip():
        raise Invalid("Say why the later edits should stay.")
    run = change.runs.filter(state__in=UNREVERSED, told__isnull=False).first()
    if run is None:
        raise Refusal("No reversal of this change is waiting.")
    if _nothing_to_keep(change.cluster, run):
        raise Refusal(f"No later edit is in the way of this reversal. {run.outcome}")
    run.keep_edits, run.due = True, clock.now()
    run.save()
    record_event(Act.REVERSAL_DECIDED, change, f"{reason.strip()} The reversal waited because: {run.outcome}", by=by)
    return change
