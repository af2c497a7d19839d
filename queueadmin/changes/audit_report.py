"""What an auditor asks of changes: who asked, who approved, why, and how it ended."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet

from queueadmin import clock
from queueadmin.audit.chain import batches
from queueadmin.audit.export import csv_lines, csv_start, json_lines, recorded
from queueadmin.audit.hidden_text import QUOTING, as_shown
from queueadmin.audit.models import Act, Event
from queueadmin.changes.audit_filters import ChangeFilter
from queueadmin.changes.models import Change, Expiry, Review
from queueadmin.changes.review.approvals import covering_expiry
from queueadmin.changes.review.report import change_report
from queueadmin.clusters.models import Origin, Revision

MILESTONES = (Act.CHANGE_SUBMITTED, Act.GLASS_BROKEN, Act.ROLLOUT_STARTED, Act.ROLLED_OUT)
COLUMNS = (
    *("at", "cluster", "change", "revision", "title", "requester", "approvers", "approved_with", "consenters"),
    *("ticket", "result", "emergency", "emergency_reviewers", "setbacks", "waivers"),
)
NOT_LIVE = {
    Act.ROLLOUT_FAILED: Change.State.FAILED,
    Act.ROLLOUT_HELD: Change.State.HELD,
    Act.ROLLOUT_CANCELLED: Change.State.CANCELLED,
}


class FailedRollout(NamedTuple):
    """A rollout of the change that did not go live."""

    rollout: int
    at: datetime
    result: str
    outcome: str
    approvers: tuple[str, ...]
    """Of the version that it rolled out, which an edit may have replaced since."""

    def __str__(self) -> str:
        return f"{self.rollout}:{self.result}:{','.join(self.approvers)}"


@dataclass(frozen=True)
class AuditRow:
    at: datetime
    cluster: str
    requester: str
    title: str
    change: int | None = None
    revision: int | None = None
    approvers: tuple[str, ...] = ()
    ticket: str = ""
    result: str = Origin.OUTSIDE
    outcome: str = Origin.OUTSIDE.label
    emergency: bool = False
    approved_with: int | None = None
    """The temporary change that this change undoes, if the approvers and consenting owners come from it."""
    consenters: tuple[str, ...] = ()
    emergency_reviewers: tuple[str, ...] = ()
    setbacks: tuple[FailedRollout, ...] = ()
    waivers: tuple[str, ...] = ()


def latest_events(events: QuerySet[Event], *, emergencies: bool = False) -> QuerySet[Event]:
    """Of these events, each outside edit, and one for each change that was submitted: its latest step."""
    actions = [Act.GLASS_BROKEN] if emergencies else MILESTONES
    steps = events.filter(action__in=actions)
    later = steps.filter(change=OuterRef("change"), number__gt=OuterRef("number"))
    latest = Q(~Exists(later), action__in=actions, change__isnull=False)
    return events.filter(latest if emergencies else latest | Q(action=Act.OUTSIDE_EDIT))


def audit_rows(events: Sequence[Event]) -> list[AuditRow]:
    changes = _changes([event.change for event in events if event.change])
    newest = Revision.objects.filter(change__in=changes).order_by("number")
    numbers = dict(newest.values_list("change", "number"))
    return [
        _audit_row(*changes[event.change], event.at, numbers.get(event.change))
        if event.change
        else AuditRow(event.at, event.cluster, event.actor, event.summary, revision=event.details["revision"])
        for event in events
    ]


def audit_row_for(revision: Revision) -> AuditRow:
    if revision.change_id is not None:
        change, events = _changes([revision.change_id])[revision.change_id]
        return _audit_row(change, events, revision.created, revision.number, revision.created)
    return AuditRow(
        revision.created,
        revision.cluster.name,
        revision.author,
        revision.reason,
        revision=revision.number,
        result=revision.origin,
        outcome=revision.get_origin_display(),
    )


def _changes(ids: list[int]) -> dict[int, tuple[Change, list[Event]]]:
    """Each with the events that its entry tells of, in a few queries for them all."""
    changes = Change.objects.filter(pk__in=ids).select_related("author", "cluster", "current", "ends__change")
    found: dict[int, tuple[Change, list[Event]]] = {
        change.pk: (change, [])
        for change in changes.prefetch_related("emergencies__reviewer", "current__reviews__reviewer")
    }
    told = [Act.GLASS_BROKEN, Act.ERROR_WAIVED, Act.ROLLOUT_STARTED, *NOT_LIVE]
    # With the actions in the query, SQLite would read the events of every change by their index.
    numbers = [pk for pk, action in Event.objects.filter(change__in=ids).values_list("pk", "action") if action in told]
    for event in Event.objects.filter(pk__in=numbers).order_by("number"):
        found[event.change or 0][1].append(event)
    return found


def _audit_row(
    change: Change, events: list[Event], at: datetime, revision: int | None, as_of: datetime | None = None
) -> AuditRow:
    covering = _covering(change, as_of or clock.now())
    if covering or as_of:
        said = _last_decisions(covering or change, as_of or clock.now())
    else:
        said = {review.reviewer.username: review.decision for review in change.version.reviews.all()}
    reviewers = [each.reviewer.username for each in change.emergencies.all() if each.reviewer]
    if any(event.action in QUOTING for event in events):
        events = as_shown(events)
    return AuditRow(
        at=at,
        cluster=change.cluster.name,
        requester=change.author.username,
        title=str(change),
        change=change.pk,
        revision=revision,
        approvers=_reviewers_who(said, Review.Decision.APPROVED),
        approved_with=covering.pk if covering else None,
        consenters=_reviewers_who(said, Review.Decision.CONSENTED),
        emergency_reviewers=tuple(dict.fromkeys(reviewers)),
        ticket=change.reason,
        result=change.state,
        outcome=change.get_state_display(),
        emergency=any(event.action == Act.GLASS_BROKEN for event in events),
        setbacks=tuple(_failed_rollouts(change, events)),
        waivers=tuple(f"{event.actor}: {event.summary}" for event in events if event.action == Act.ERROR_WAIVED),
    )


def _failed_rollouts(change: Change, events: list[Event]) -> Iterator[FailedRollout]:
    starts = {event.details["rollout"]: event.at for event in events if event.action == Act.ROLLOUT_STARTED}
    for event in (each for each in events if each.action in NOT_LIVE):
        rollout = event.details["rollout"]
        start = starts.get(rollout, event.at)
        approvers = _reviewers_who(_last_decisions(_covering(change, start) or change, start), Review.Decision.APPROVED)
        yield FailedRollout(rollout, event.at, NOT_LIVE[Act(event.action)].value, event.summary, approvers)


def _covering(change: Change, as_of: datetime) -> Change | None:
    """The standing or temporary change whose approval covers this one. A past undo cannot be checked again."""
    if change.run_of:
        return change.run_of
    expiry: Expiry | None = getattr(change, "ends", None)
    if expiry is None:
        return None
    if change.editable:
        return expiry.change if covering_expiry(change, change_report(change)) else None
    edited = change.versions.filter(rebase=False, created__lte=as_of).exclude(editor=None).exists()
    reviewed = Review.Decision.APPROVED in _last_decisions(change, as_of).values()
    forced = any(emergency.skipped for emergency in change.emergencies.all())
    return None if edited or reviewed or forced or change.deciders.exists() else expiry.change


def _last_decisions(change: Change, as_of: datetime) -> dict[str, str]:
    """Each reviewer's last decision on the version of that time. Reviews that an edit voided are left out."""
    version = change.versions.filter(created__lte=as_of).first()
    reviews = Review.objects.filter(version=version, created__lte=as_of)
    return dict(reviews.values_list("reviewer__username", "decision"))


def _reviewers_who(said: dict[str, str], decision: Review.Decision) -> tuple[str, ...]:
    return tuple(name for name, given in said.items() if given == decision)


def export_changes(events: ChangeFilter, kind: str, *, emergencies: bool, by: object) -> Iterator[bytes]:
    """Oldest first. The export is recorded before a byte goes out."""
    what = "Emergency changes" if emergencies else "Changes and approvals"
    return _chunks(latest_events(recorded(events, f"{what} as {kind}", by=by), emergencies=emergencies), kind)


def _chunks(found: QuerySet[Event], kind: str) -> Iterator[bytes]:
    if kind == "csv":
        yield csv_start(COLUMNS)
    for events in batches(found):
        rows = [_row(entry) for entry in audit_rows(events)]
        yield csv_lines(row.values() for row in rows) if kind == "csv" else json_lines(rows)


def _row(entry: AuditRow) -> dict[str, object]:
    plain = {"at": entry.at.isoformat(), "setbacks": tuple(map(str, entry.setbacks))}
    return {name: getattr(entry, name) for name in COLUMNS} | plain
