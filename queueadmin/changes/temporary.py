"""A change that ends: its undo is prepared when it goes live, and scheduled for its end."""

from datetime import timedelta

from queueadmin import clock
from queueadmin.accounts.models import User
from queueadmin.audit.models import Act
from queueadmin.audit.refusals import Invalid
from queueadmin.changes.appraisal import Appraisal, appraise
from queueadmin.changes.forecast import schedule_problem
from queueadmin.changes.handing_in import hand_in
from queueadmin.changes.merging import without
from queueadmin.changes.models import Change, Expiry
from queueadmin.changes.versions import add_version, log
from queueadmin.changes.windows import local

NOTICE = timedelta(hours=24)


def note_expiry(change: Change, appraisal: Appraisal, *, by: User) -> None:
    """At the start of a rollout: keep what was agreed about its undo."""
    Expiry.objects.filter(change=change).delete()
    if until := change.version.until:
        remind = max(until - NOTICE, until - (until - clock.now()) / 2)
        Expiry.objects.create(change=change, by=by, effects=sorted(appraisal.effects), remind_at=remind)


def prepare_undo(change: Change) -> None:
    """The change is live, and the caller holds the lock."""
    cluster, expiry, until = change.cluster, change.expiry, change.version.until
    assert until
    expiry.prepared = True
    own = list(cluster.revisions.filter(change=change.pk))
    try:
        data = without(cluster, own)
    except Invalid as problem:
        expiry.save()
        log(Act.SCHEDULE_MISSED, change, f"“{change}” will not be undone by itself. {problem}", by=None)
        return
    title, reason = f"End of “{change}”"[:200], f"Change {change.pk} was to last until {local(cluster, until)}."
    expiry.undo = undo = cluster.changes.create(author=change.author, title=title, reason=reason)
    expiry.save()
    add_version(undo, data, by=None, note=f"Undid change {change.pk}", base=own[0], act=Act.CHANGE_OPENED)
    hand_in(undo, appraise(undo), by=None)
    at = max(until, change.updated)  # A last step that is a drain may have ended after the end.
    undo.schedules.create(at=at, due=at, by=expiry.by)
    log(Act.SCHEDULED, undo, f"“{undo}” is to roll out at {local(cluster, at)}", by=None, at=at.isoformat())


def remind(change: Change) -> None:
    expiry, until = change.expiry, change.version.until
    assert until
    expiry.remind_at = None
    expiry.save()
    if expiry.undo and expiry.undo.editable:
        ends = f"“{change}” ends at {local(change.cluster, until)}"
        problem = undo_problem(expiry.undo)
        summary = f"{ends}, but will not be undone by itself. {problem}." if problem else f"{ends}, and is then undone."
        log(Act.EXPIRING, change, summary, by=None, undo=expiry.undo.pk)


def undo_problem(undo: Change) -> str:
    """What is known today to stand in the way of an undo."""
    if undo.schedule is None:
        return f"Its undo, change {undo.pk}, is no longer scheduled"
    return schedule_problem(undo, f"Its undo, change {undo.pk},")
