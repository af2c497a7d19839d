"""Making a change a standing one."""

from collections.abc import Sequence
from datetime import date
from typing import Any

import msgspec

from queueadmin import clock
from queueadmin.accounts.models import User
from queueadmin.actions import action, set_subject
from queueadmin.changes.actions.edit import Rewrite, edit_change, precomputed_edit
from queueadmin.changes.actions.open import open_change
from queueadmin.changes.actions.submit import submit
from queueadmin.changes.models import MAX_DELAY, Change
from queueadmin.changes.policy import policy_of
from queueadmin.changes.precompute import precompute_change, precompute_proposal
from queueadmin.changes.queries import lock_for_editing
from queueadmin.changes.review.report import ChangeReport, change_report
from queueadmin.changes.standing.obstacles import coming, needs_people, unsuitable
from queueadmin.changes.timing.windows import HORIZON
from queueadmin.changes.versions import add_version
from queueadmin.clusters.history.queries import checked_live
from queueadmin.clusters.models import Blob, Cluster, Role
from queueadmin.clusters.permissions import require_role
from queueadmin.clusters.precompute import precomputed_by, read_cluster
from queueadmin.clusters.uploads import refusing_bad_input
from queueadmin.core.standing.times import Period, Recurrence
from queueadmin.refusals import Invalid


def checked_recurrence(
    cluster: Cluster, periods: Sequence[Period], last_day: date | None, first_day: date | None = None
) -> Recurrence:
    policy = policy_of(cluster)
    today = clock.now().astimezone(policy.zone).date()
    if last_day is None:
        raise Invalid("Choose the last day. A standing change must have an end.")
    if last_day < today or last_day - today > HORIZON:
        raise Invalid(f"The last day, {last_day}, has passed or is too far away. Check the year.")
    # A run that began just before midnight can still start on time.
    first = max(first_day or today, (clock.now() - MAX_DELAY).astimezone(policy.zone).date())
    found = Recurrence(periods=tuple(periods), first_day=first, last_day=last_day, time_zone=policy.time_zone)
    if why := found.problem():
        raise Invalid(why)
    if not coming(found):
        raise Invalid(f"No run would start between now and {last_day}. Choose other times, or a later last day.")
    return found


def require_suitable(report: ChangeReport) -> None:
    if why := needs_people(report.cluster) or (report.comparison and unsuitable(report.comparison)):
        raise Invalid(f"{why}.")


@precomputed_by(lambda change_id, **_: precompute_change(change_id))
@action
def set_recurrence(
    change_id: int,
    *,
    by: User,
    periods: Sequence[Period],
    last_day: date | None = None,
    first_day: date | None = None,
    version: int | None = None,
) -> Change:
    """With no periods it is an ordinary change again. The times are approved too, so choosing others is an edit."""
    change = lock_for_editing(change_id, by, version)
    repeats, note = "", "Made it an ordinary change"
    if periods or last_day:
        if change.version.until or change.is_undo or change.rollouts.exists():
            raise Invalid("A change that is temporary, an undo, or partly rolled out cannot be a standing change.")
        recurrence = checked_recurrence(change.cluster, periods, last_day, first_day)
        require_suitable(change_report(change))
        repeats, note = msgspec.json.encode(recurrence).decode(), f"Made it a standing change: {recurrence}"
    add_version(change, Blob.read(change.version.checksum), by=by, note=note, repeats=repeats)
    return change


def _prepare(cluster_id: int, edits: Sequence[Rewrite], *, by: User, **_: Any) -> Cluster:
    cluster = read_cluster(cluster_id)
    require_role(by, Role.EDITOR, cluster)
    with refusing_bad_input():
        for rewrite in edits[:1]:
            precompute_proposal(cluster, rewrite(checked_live(cluster)), restart=False, temporary=False)
    return cluster


def propose_standing(cluster_id: int, edits: Sequence[Rewrite], **terms: Any) -> Change:
    """Open and submit in one go. The terms are those of `submit_standing`."""
    return submit_standing(cluster_id, precomputed_edit(lambda: checked_live(read_cluster(cluster_id)), edits), **terms)


@precomputed_by(_prepare)
@action
def submit_standing(
    cluster_id: int,
    edits: Sequence[Rewrite],
    *,
    by: User,
    title: str,
    periods: Sequence[Period],
    last_day: date | None,
    first_day: date | None = None,
    reason: str = "",
) -> Change:
    change = open_change(cluster_id, by=by, title=title, reason=reason)
    try:
        checked_recurrence(change.cluster, periods, last_day, first_day)
        edit_change(change.pk, edits, by=by, note="Chose what each run changes", version=None)
        set_recurrence(change.pk, by=by, periods=periods, last_day=last_day, first_day=first_day)
        return submit(change.pk, by=by)
    finally:
        set_subject(change.cluster)  # If that was refused, the change never existed.
