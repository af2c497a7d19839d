"""Keeping a request and its change in step. The caller holds the cluster's lock."""

from queueadmin.accounts.models import User
from queueadmin.audit.details import Details
from queueadmin.audit.models import Act
from queueadmin.audit.record import SYSTEM, record
from queueadmin.changes.actions.withdraw import close_change
from queueadmin.changes.models import UNDER_REVIEW
from queueadmin.changes.review.report import change_report
from queueadmin.changes.review.submission import submit_version
from queueadmin.changes.timing.windows import local_time, next_open
from queueadmin.changes.versions import add_version
from queueadmin.requests.models import Request, Stage
from queueadmin.requests.planning import Plan
from queueadmin.requests.progress import progress_of


def apply_plan(request: Request, plan: Plan, *, by: User | None) -> None:
    """`by` is an operator who adjusted the request. They become a co-author of the change, as the requester is.

    Without an edit, the change is an empty draft: it cannot roll out, and an editor can make the edit there.
    """
    cluster, change = request.cluster, request.change
    change.title, change.reason = str(request)[:200], request.reason
    change.save()
    request.planned_on, request.problem = plan.base, plan.problem
    request.choice, request.cautions = plan.choice, list(plan.cautions)
    until = request.until and next_open(cluster, request.until)
    if until and until != request.until:
        request.cautions.append(f"It ends on {local_time(cluster, until)}, when changes are next allowed.")
    data = cluster.remember(plan.document) if plan.document else cluster.file(plan.base.checksum)
    note = f"The request gives no edit. {plan.problem}" if plan.problem else "Worked out from the request"
    act = Act.CHANGE_EDITED if change.current else Act.CHANGE_OPENED
    version = add_version(
        change, data, by=by, note=note, base=plan.base, restart=False, until=until, repeats="", act=act
    )
    request.planned_version = version.number
    request.save()
    if plan.document and change.state not in UNDER_REVIEW:
        submit_version(change, change_report(change), by=by)


def close(request: Request, stage: Stage, status: str, *, by: User | None) -> None:
    request.stage, request.status = stage, status
    request.save()
    if request.change.editable:
        close_change(request.change, by=by, reason=request.status)
    record_step(Act.REQUEST_CLOSED, request, request.status, by=by)


def note_progress(request: Request) -> None:
    """A new stage is an event, and so is a new reason why an operator is needed."""
    was, now = (request.stage, request.status), progress_of(request)
    if was == now:
        return
    request.stage, request.status = now
    if request.is_edited:
        request.until = request.change.version.until
    request.save()
    if now.stage in (Stage.WITH_OPERATOR, Stage.APPROVED):
        record_step(Act.REQUEST_WAITS, request, now.status, by=None)
    elif now.stage != Stage.STARTING and (now.stage != Stage.IN_REVIEW or was[0] not in ("", Stage.IN_REVIEW)):
        record_step(Act.REQUEST_UPDATED, request, now.status, by=None)


def record_step(act: Act, request: Request, summary: str, *, by: User | None, reason: str = "") -> None:
    details = Details(queue_request=request.pk, reason=reason)
    cluster, queues = request.cluster, [request.queue]
    record(act, summary, by=by or SYSTEM, cluster=cluster, change=request.change_id, queues=queues, **details)
