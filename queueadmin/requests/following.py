"""The worker's part: keeping open requests right while the live config changes, and telling people how they stand."""

import logging
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import DatabaseError, transaction
from huey.contrib.djhuey import db_task

from queueadmin import clock
from queueadmin.audit.models import Act, Event, Head
from queueadmin.changes.merge.rebase import rebase, why_reviewed_again
from queueadmin.changes.merge.with_live import merge_change
from queueadmin.changes.models import UNDER_REVIEW, Change, Review
from queueadmin.changes.precompute import precompute_merge
from queueadmin.changes.review.report import unloaded_edit
from queueadmin.core.merge import Merge
from queueadmin.refusals import Invalid
from queueadmin.requests.models import CHANGEABLE, FOLLOWED, Request, Stage
from queueadmin.requests.planning import Plan, plan_for
from queueadmin.requests.progress import progress_of
from queueadmin.requests.queries import lock_request
from queueadmin.requests.writing import apply_plan, close, note_progress, record_step

EVERY = timedelta(seconds=2)
ALL_EVERY = timedelta(minutes=1)
"""For what records no event, such as an end that passes."""
PLANNED_AGAIN = "The cluster was changed meanwhile, so it was worked out again. It must be approved again."

logger = logging.getLogger(__name__)


@dataclass
class _Seen:
    event: int = 0
    at: datetime | None = None


_seen = _Seen()


def sweep() -> None:
    latest = Head.objects.values_list("number", flat=True).first() or 0
    requests = Request.objects.filter(stage__in=FOLLOWED)
    if _seen.at is None or abs(clock.now() - _seen.at) > ALL_EVERY:
        _seen.at = clock.now()
    else:
        requests = requests.filter(cluster__name__in=Event.objects.filter(number__gt=_seen.event).values("cluster"))
    for cluster_id in set(requests.values_list("cluster", flat=True)):
        follow_cluster(cluster_id)
    _seen.event = latest


@db_task()  # type: ignore[untyped-decorator]
def follow_cluster(cluster_id: int) -> None:
    for pk in list(Request.objects.filter(cluster=cluster_id, stage__in=FOLLOWED).values_list("pk", flat=True)):
        try:
            follow(pk)
        except DatabaseError:
            raise
        except Exception:  # Otherwise this one request would block all the others.
            logger.exception("Request %s could not be brought up to date", pk)


def follow(request_id: int) -> None:
    """Everything is worked out first. The lock is taken only if there is something to write."""
    seen = Request.objects.get(pk=request_id)
    marks, progress = _marks(seen), progress_of(seen)
    is_over = progress.stage in CHANGEABLE and _is_over(seen)
    renewal = _renewal(seen) if progress.stage in CHANGEABLE and not is_over else None
    if not (is_over or renewal or progress != (seen.stage, seen.status)):
        return
    with transaction.atomic():
        request = lock_request(request_id)
        if _marks(request) != marks:
            return  # Whatever changed it has recorded an event, so the worker looks again.
        if is_over:
            close(request, Stage.EXPIRED, "Its end came before it could start. Ask again if you need it.", by=None)
        elif isinstance(renewal, Plan):
            was_reviewed = request.change.version.reviews.exists()
            apply_plan(request, renewal, by=None)
            if was_reviewed and renewal.document:
                record_step(Act.REQUEST_UPDATED, request, PLANNED_AGAIN, by=None)
        elif renewal:
            rebase(request.change, renewal, by=None, note=f"Merged with {request.cluster.live}")
        note_progress(request)


def _marks(request: Request) -> object:
    """What a plan or a merge must not overwrite."""
    change, terms = request.change, [getattr(request, field.attname) for field in Request._meta.concrete_fields]
    reviewed = change.state, change.current_id, change.version.reviews.count()
    return terms, request.cluster.live_id, request.cluster.writer_id, reviewed


def _is_over(request: Request) -> bool:
    """A rollout that is on hold may have applied a part, so it stays with the operators."""
    change = request.change
    until = change.version.until
    return until is not None and until <= clock.now() and change.state != Change.State.HELD


def _renewal(request: Request) -> Plan | Merge | None:
    """A merge keeps the approvals. A new plan does not, and must wipe out neither an objection nor a person's edit."""
    cluster, change = request.cluster, request.change
    if cluster.writer_id or unloaded_edit(cluster):
        return None
    if request.lacks_edit:
        return plan_for(request) if request.planned_on_id != cluster.live_id else None
    if not change.stale or change.state not in UNDER_REVIEW:
        return None
    reviews = change.version.last_reviews
    is_kept = request.is_edited or any(each.decision == Review.Decision.CHANGES_ASKED for each in reviews)
    with suppress(Invalid):
        if reviews or is_kept:
            precompute_merge(change.pk)
            merged = merge_change(change)
            if not why_reviewed_again(change, merged) and merged.document.checksum != merged.sides.theirs.checksum:
                return merged
    return None if is_kept else plan_for(request)
