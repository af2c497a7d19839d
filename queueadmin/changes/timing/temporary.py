"""Temporary changes. The undo is prepared when the change goes live, and scheduled for its expiry time."""

from datetime import timedelta
from threading import Lock

from cachetools import LRUCache, cached
from django.db import transaction
from django.db.models import Exists, OuterRef, Q

from queueadmin import clock
from queueadmin.accounts.models import User
from queueadmin.audit.models import Act
from queueadmin.changes.merge.with_live import undo_sides, with_revisions_undone
from queueadmin.changes.models import EDITABLE, Change, Expiry, Schedule
from queueadmin.changes.precompute import precompute_proposal, precompute_version, read_change
from queueadmin.changes.queries import in_states, lock_change
from queueadmin.changes.review.report import ChangeReport, change_report
from queueadmin.changes.review.submission import submit_version
from queueadmin.changes.standing.offsets import Offsets, offsets, shifted
from queueadmin.changes.timing.overlapping_temporary import Others, others_since
from queueadmin.changes.timing.schedule_risk import schedule_problem
from queueadmin.changes.timing.undo_capacity_moves import is_undone
from queueadmin.changes.timing.windows import local_time
from queueadmin.changes.versions import add_version, record_event
from queueadmin.clusters.models import Cluster, Origin, Revision, Touch
from queueadmin.refusals import Invalid

NOTICE = timedelta(hours=24)
MAX_LOOKED_AT = 20
"""How many of the newest revisions are searched for a manual undo. The worker has checked the others before."""


def note_expiry(change: Change, report: ChangeReport, *, by: User) -> None:
    """At the start of a rollout: keep what was agreed about its undo."""
    Expiry.objects.filter(change=change).delete()
    if until := change.version.until:
        remind = max(until - NOTICE, until - (until - clock.now()) / 2)
        Expiry.objects.create(change=change, by=by, effects=sorted(report.effects), remind_at=remind)


def precompute_expiry(change_id: int) -> Cluster:
    """Fill the caches for `schedule_undo` and `remind`, before the lock is taken."""
    change = read_change(change_id)
    cluster, own = change.cluster, list(change.cluster.revisions.filter(change=change_id))
    if change.state == Change.State.LIVE and not change.expiry.prepared:
        undone = with_revisions_undone(cluster, own)
        precompute_version(cluster, undone, own[0].checksum)
        precompute_proposal(cluster, undone, restart=False, temporary=False)
    elif change.expiry.undo and change.expiry.undo.editable:
        undo_problem(change.expiry.undo)
    return cluster


def schedule_undo(change: Change) -> None:
    """The change is live, and the caller holds the lock."""
    cluster, expiry, until = change.cluster, change.expiry, change.version.until
    assert until
    expiry.prepared = True
    own = list(cluster.revisions.filter(change=change.pk))
    try:
        data = cluster.remember(with_revisions_undone(cluster, own))
    except Invalid as problem:
        expiry.save()
        record_event(Act.SCHEDULE_MISSED, change, f"“{change}” will not be undone automatically. {problem}", by=None)
        return
    title, reason = (
        f"Undo of “{change}”"[:200],
        f"Change {change.pk} is temporary and expires at {local_time(cluster, until)}.",
    )
    expiry.undo = undo = cluster.changes.create(author=change.author, title=title, reason=reason)
    expiry.save()
    add_version(undo, data, by=None, note=f"Undid change {change.pk}", base=own[0], act=Act.CHANGE_OPENED)
    submit_version(undo, change_report(undo), by=None)
    at = max(until, change.updated)  # If the last step is a drain, it may have finished after the expiry time.
    undo.schedules.create(at=at, due=at, by=expiry.by)
    record_event(
        Act.SCHEDULED,
        undo,
        f"“{undo}” is scheduled to roll out at {local_time(cluster, at)}",
        by=None,
        at=at.isoformat(),
    )


def remind(change: Change) -> None:
    expiry, until = change.expiry, change.version.until
    assert until
    expiry.remind_at = None
    expiry.save()
    if expiry.undo and expiry.undo.editable:
        ends = f"“{change}” expires at {local_time(change.cluster, until)}"
        problem = undo_problem(expiry.undo)
        summary = (
            f"{ends}, but will not be undone automatically. {problem}."
            if problem
            else f"{ends}, and will then be undone."
        )
        record_event(Act.EXPIRING, change, summary, by=None, undo=expiry.undo.pk)


def close_manually_undone(cluster_id: int) -> None:
    """Close the temporary changes that someone has undone manually, so that nothing is undone twice."""
    waiting = in_states(Change.objects.filter(cluster=cluster_id, ends__isnull=False), EDITABLE)
    for undo in waiting.select_related("cluster__live", "cluster__verified"):
        if revision := _undone_by(undo):
            with transaction.atomic():
                _end(lock_change(undo.pk), revision)


def _undone_by(undo: Change) -> Revision | None:
    """The revision that undid it. Not a file that is only stored, an intermediate step, or a temporary change."""
    cluster, first = undo.cluster, undo.versions.select_related("base").get(number=1)
    lasting = Change.objects.filter(pk=OuterRef("change"), state=Change.State.LIVE, current__until=None, run_of=None)
    later = cluster.revisions.filter(number__gt=first.base.number)
    touching = later.filter(Exists(Touch.objects.filter(revision=OuterRef("pk"), queue__in=first.paths)))
    outside = Q(origin=Origin.OUTSIDE, pk=cluster.verified_id or 0)
    for revision in reversed((touching.filter(Exists(lasting)) | later.filter(outside))[:MAX_LOOKED_AT]):
        others = others_since(undo, first, revision)
        runs = offsets(cluster, first.base, revision)
        checksums = first.base.checksum, first.checksum, revision.checksum
        if not others.in_force and _is_undone(cluster, others, runs, *checksums):
            return revision
    return None


@cached(LRUCache(1000), lambda cluster, *inputs: (cluster.scheduler, inputs), Lock())
def _is_undone(cluster: Cluster, others: Others, runs: Offsets, *checksums: str) -> bool:
    changed, original, later = map(cluster.readable, checksums)
    if changed is None or original is None or later is None:
        return False
    if others.ended:
        changed, original = undo_sides(cluster, changed, original, others)
    return is_undone(cluster.scheduler, *shifted(cluster, changed, original, runs), later)


def _end(undo: Change, revision: Revision) -> None:
    if not undo.editable:
        return
    expiry = undo.ends
    expiry.put_back, expiry.remind_at, expiry.due = revision, None, None
    expiry.save()
    undo.state = Change.State.WITHDRAWN
    undo.save()
    why = f"{revision} already restored the old values, so its undo is not needed."
    undo.schedules.filter(state=Schedule.State.PENDING).update(state=Schedule.State.CANCELLED, outcome=why)
    record_event(
        Act.PUT_BACK,
        expiry.change,
        f"“{expiry.change}” is no longer in effect. {why}",
        by=None,
        revision=revision.number,
    )
    record_event(Act.CHANGE_WITHDRAWN, undo, str(undo), by=None, reason=why)


def undo_problem(undo: Change) -> str:
    """What is known today to block an undo."""
    if undo.schedule is None:
        return f"Its undo, change {undo.pk}, is no longer scheduled"
    return schedule_problem(undo, f"Its undo, change {undo.pk},")
