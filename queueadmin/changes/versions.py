"""Saving a new version of a change."""

from datetime import datetime
from enum import Enum
from typing import NamedTuple, Unpack

from queueadmin import clock
from queueadmin.accounts.models import User
from queueadmin.audit.details import Details
from queueadmin.audit.edits import edit_details
from queueadmin.audit.models import Act
from queueadmin.audit.record import SYSTEM, record
from queueadmin.changes.models import Change, Schedule, Version
from queueadmin.changes.review.approvals import void_approvals
from queueadmin.changes.timing.windows import local_time, parse_time
from queueadmin.clusters import drift
from queueadmin.clusters.models import Blob, Revision
from queueadmin.clusters.uploads import require_config
from queueadmin.core.diff import QueueDiff
from queueadmin.core.document import checksum
from queueadmin.refusals import Invalid


class Same(Enum):
    """Stands for the last version's value, where None is a value too."""

    AS_BEFORE = 0


class UndoLinks(NamedTuple):
    """Where undo and redo lead from a version."""

    undo_to: Version | None
    redo_to: Version | None = None


def add_version(
    change: Change,
    data: bytes,
    *,
    by: User | None,
    note: str,
    base: Revision | None = None,
    start: str | None = None,
    restart: bool | None = None,
    until: datetime | Same | None = Same.AS_BEFORE,
    repeats: str | None = None,
    rebase: bool = False,
    steps: UndoLinks | None = None,
    act: Act = Act.CHANGE_EDITED,
) -> Version:
    """Make these bytes the proposal. That voids all approvals and makes the change a draft again.

    Without `steps` it is one step to undo, unless it moves the change to another base, and leaves nothing to redo.
    """
    if by and change.current and checksum(data) != change.version.checksum:
        require_config(change.cluster.scheduler, data)
    last, config = change.current, Blob.keep(data)
    start = start or (last.start_id if last and base is None else None)
    base = base or change.version.base
    restart = bool(last and last.restart) if restart is None else restart
    until = (last.until if last else None) if until is Same.AS_BEFORE else until
    same_footing = last is not None and (last.base, last.start_id) == (base, start)
    repeats = (last.repeats if last else "") if repeats is None else repeats
    if until and repeats:
        raise Invalid("A standing change cannot also be temporary. Its runs end by themselves.")
    terms = config, restart, until, repeats
    if last and same_footing and (last.checksum, last.restart, last.until, last.repeats) == terms and not steps:
        return last
    steps = steps or UndoLinks(undo_to=last if same_footing else None)
    edited = edits(change, start or base.checksum, config)
    change.current = version = change.versions.create(
        number=last.number + 1 if last else 1,
        base=base,
        start_id=start,
        config_id=config,
        restart=restart,
        until=until,
        repeats=repeats,
        rebase=rebase,
        editor=by,
        note=note,
        queues=[entry.queue for entry in edited],
        undo_to=steps.undo_to,
        redo_to=steps.redo_to,
    )
    reviewers = void_approvals(change, last)
    voided = [] if rebase else reviewers
    summary = f"{note}. This cancels the review by {', '.join(voided)}" if voided else note
    details = edit_details(edits(change, last.checksum, config) if last and same_footing else edited)
    record_event(act, change, summary, by=by, **details)
    if not rebase:
        drop_schedule(change, "The change was edited", by=by)
    return version


def edits(change: Change, old: str, new: str) -> list[QueueDiff]:
    before, after = change.cluster.readable(old), change.cluster.readable(new)
    return drift.edits(before, after) if before and after else []


def repeat_version(change: Change, earlier: Version, *, by: User, note: str, steps: UndoLinks) -> None:
    """The version keeps its own base. On a later base, its bytes would undo what went live in between."""
    add_version(
        change,
        change.cluster.file(earlier.checksum),
        by=by,
        note=note,
        base=earlier.base,
        start=earlier.start_id,
        restart=earlier.restart,
        until=earlier.until,
        repeats=earlier.repeats,
        steps=steps,
    )


def same_proposal(one: Version, other: Version) -> bool:
    fields = ("base_id", "start_id", "config_id", "restart", "until", "repeats")
    return all(getattr(one, field) == getattr(other, field) for field in fields)


def choose_until(change: Change, typed: str, *, by: User) -> None:
    """Empty text makes the change permanent. The expiry time is approved too, so choosing another is an edit."""
    until = parse_time(change.cluster, typed) if typed else None
    if until and until <= clock.now():
        raise Invalid(f"{local_time(change.cluster, until)} has passed. Choose a later expiry time.")
    note = f"Made it temporary, until {local_time(change.cluster, until)}" if until else "Made it permanent"
    add_version(change, Blob.read(change.version.checksum), by=by, note=note, until=until)


def drop_schedule(change: Change, why: str, *, by: User | None) -> None:
    if change.schedules.filter(state=Schedule.State.PENDING).update(state=Schedule.State.CANCELLED, outcome=f"{why}."):
        record_event(Act.UNSCHEDULED, change, f"“{change}” is no longer scheduled. {why}.", by=by)


def miss_schedule(change: Change, schedule: Schedule, why: str) -> None:
    schedule.state, schedule.outcome = Schedule.State.MISSED, why
    schedule.save()
    summary = (
        f"“{change}” did not roll out at {local_time(change.cluster, schedule.at)}, and will not start automatically. "
        f"{why}"
    )
    record_event(Act.SCHEDULE_MISSED, change, summary, by=None, scheduled_by=str(schedule.by))


def record_event(act: Act, change: Change, summary: str, *, by: User | None, **details: Unpack[Details]) -> None:
    version = change.version
    details |= Details(version=version.number, checksum=version.checksum)
    record(act, summary, by=by or SYSTEM, cluster=change.cluster, change=change.pk, queues=version.paths, **details)
