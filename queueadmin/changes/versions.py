"""Saving a new version of a change."""

from queueadmin.accounts.models import User
from queueadmin.audit.models import Act
from queueadmin.audit.record import SYSTEM, record
from queueadmin.changes.models import Change, State, Version
from queueadmin.clusters.models import Blob, Revision
from queueadmin.core.diff import diff


def add_version(
    change: Change,
    data: bytes,
    *,
    by: User | None,
    note: str,
    base: Revision | None = None,
    restart: bool | None = None,
    typing: bool = False,
    undoing: bool = False,
    act: Act = Act.CHANGE_EDITED,
) -> Version:
    """Make these bytes the proposal. That voids all approvals and makes the change a draft again.

    With `typing`, successive saves in one place make one step to undo, and one event.
    """
    last, config = change.current, Blob.keep(data)
    base = base or change.version.base
    restart = bool(last and last.restart) if restart is None else restart
    if last and (last.checksum, last.base, last.restart) == (config, base, restart) and not undoing:
        return last
    typing = typing and continues(change, by, note)
    undo_to = last if last and last.base == base else None
    if undo_to and (typing or undoing):
        undo_to = undo_to.undo_to
    if undo_to and undoing:
        undo_to = undo_to.undo_to
    old, new = change.cluster.readable(base.checksum), change.cluster.readable(config)
    change.current = version = change.versions.create(
        number=last.number + 1 if last else 1,
        base=base,
        config_id=config,
        restart=restart,
        editor=by,
        note=note,
        queues=[entry.queue for entry in diff(old, new)] if old and new else [],
        undo_to=undo_to,
    )
    change.state = State.DRAFT
    change.save()
    if not typing:
        voided = sorted({str(review.reviewer) for review in last.reviews.all()}) if last else []
        log(act, change, f"{note}. This voids the review by {', '.join(voided)}" if voided else note, by=by)
    return version


def continues(change: Change, by: User | None, note: str) -> bool:
    return (change.version.note, change.version.editor, change.state) == (note, by, State.DRAFT)


def log(act: Act, change: Change, summary: str, *, by: User | None, **details: object) -> None:
    version = change.version
    record(
        act,
        summary,
        by=by or SYSTEM,
        cluster=change.cluster,
        change=change.pk,
        queues=version.paths,
        version=version.number,
        checksum=version.checksum,
        **details,
    )
