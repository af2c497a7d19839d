from collections.abc import Iterable
from typing import NamedTuple

from queueadmin.accounts.models import User
from queueadmin.actions import action
from queueadmin.audit.models import Act
from queueadmin.changes.models import Change
from queueadmin.changes.versions import drop_schedule
from queueadmin.clusters.models import Role
from queueadmin.clusters.permissions import require_role
from queueadmin.refusals import Invalid, Refusal
from queueadmin.requests import terms
from queueadmin.requests.models import Kind, Request
from queueadmin.requests.planning import Plan, plan_for, planned_first
from queueadmin.requests.queries import lock_request, require_changeable
from queueadmin.requests.writing import apply_plan, note_progress, record_step


class Adjustment(NamedTuple):
    """As typed. None keeps a value, and empty text clears it."""

    comment: str
    amount: str | None = None
    name: str | None = None
    users: Iterable[str] | None = None
    groups: Iterable[str] | None = None
    starts: str | None = None
    until: str | None = None
    reason: str | None = None
    donor: str | None = None
    locked: Iterable[str] | None = None


def adjust(request_id: int, adjustment: Adjustment, *, by: User) -> Request:
    plan = planned_first(lambda: _adjusted(Request.objects.get(pk=request_id), adjustment, by))
    return adjust_request(request_id, adjustment, plan, by=by)


@action
def adjust_request(request_id: int, adjustment: Adjustment, plan: Plan | None, *, by: User) -> Request:
    """The change is worked out again, which replaces any edit that was made to it directly."""
    request = lock_request(request_id)
    starts = request.starts
    _adjusted(request, adjustment, by)
    plan = plan if plan and plan.fits(request) else plan_for(request)
    if plan.problem:
        raise Invalid(f"{plan.problem} The request stays as it was.")
    apply_plan(request, plan, by=by)
    if request.starts != starts:
        drop_schedule(request.change, "The start of its request was changed", by=by)
    record_step(Act.REQUEST_ADJUSTED, request, request.in_full, by=by, reason=adjustment.comment.strip())
    note_progress(request)
    return request


def _adjusted(request: Request, new: Adjustment, by: User) -> Request:
    require_role(by, Role.OPERATOR, request.cluster)
    require_changeable(request)
    if request.change.state == Change.State.HELD:
        raise Refusal(
            "Its rollout is on hold, and may have applied a part. Working it out again could give the amount twice. "
            "Check the rollout, and then edit the change itself."
        )
    if not new.comment.strip():
        raise Invalid(f"Tell {request.requester} why you adjust the request.")
    if new.name is not None and request.kind == Kind.QUEUE:
        terms.set_name(request, new.name)
    if request.kind != Kind.ACCESS:
        terms.set_donors(request, new.donor, new.locked)
        if new.amount is not None:
            terms.set_amount(request, new.amount)
    if request.kind != Kind.CAPACITY:
        users = request.users if new.users is None else new.users
        terms.set_people(request, users, request.groups if new.groups is None else new.groups)
    terms.set_times(request, new.starts, new.until)
    terms.set_reason(request, request.reason if new.reason is None else new.reason)
    return request
