from collections.abc import Iterable
from datetime import timedelta
from typing import NamedTuple

from queueadmin import clock
from queueadmin.accounts.models import User
from queueadmin.actions import action
from queueadmin.audit.models import Act
from queueadmin.changes.review.approvals import members
from queueadmin.clusters.models import Cluster
from queueadmin.clusters.permissions import lock_cluster
from queueadmin.clusters.precompute import read_cluster
from queueadmin.refusals import Forbidden, Invalid, Refusal
from queueadmin.requests import terms
from queueadmin.requests.models import OPEN, Kind, Request
from queueadmin.requests.planning import Plan, plan_for, planned_first
from queueadmin.requests.writing import apply_plan, note_progress, record_step

MAX_OPEN = 10
MAX_DAILY = 30
"""Both are for one person on one cluster."""


class Wish(NamedTuple):
    """As typed."""

    kind: str
    queue: str
    reason: str
    partition: str = ""
    amount: str = ""
    name: str = ""
    users: Iterable[str] = ()
    groups: Iterable[str] = ()
    starts: str = ""
    until: str = ""


def may_ask(user: User, cluster: Cluster) -> bool:
    """An auditor only reads."""
    return members(cluster).contains(user)


def require_may_ask(user: User, cluster: Cluster) -> None:
    if not may_ask(user, cluster):
        raise Forbidden(f"This needs a role on {cluster}. An admin of the cluster can grant one.")
    if not terms.takes_requests(cluster):
        why = "is archived" if cluster.archived else "runs no jobs"
        raise Refusal(f"{cluster} takes no requests, because it {why}.")


def ask(cluster_id: int, wish: Wish, *, by: User) -> Request:
    plan = planned_first(lambda: _described(read_cluster(cluster_id), wish, by))
    return make_request(cluster_id, wish, plan, by=by)


@action
def make_request(cluster_id: int, wish: Wish, plan: Plan | None, *, by: User) -> Request:
    cluster = lock_cluster(cluster_id)
    request = _described(cluster, wish, by)
    plan = plan if plan and plan.fits(request) else plan_for(request)
    if plan.needless:
        raise Invalid(plan.problem)
    request.change = cluster.changes.create(author=by, requested=True)
    apply_plan(request, plan, by=None)
    record_step(Act.REQUEST_MADE, request, request.in_full, by=by, reason=request.reason)
    note_progress(request)
    return request


def _described(cluster: Cluster, wish: Wish, by: User) -> Request:
    """Not saved yet."""
    require_may_ask(by, cluster)
    _require_room(cluster, by)
    if wish.kind not in Kind.values:
        raise Invalid(f"Choose what to ask for: {', '.join(Kind.values)}.")
    partition, queue = terms.find_queue(cluster, wish.queue, wish.partition)
    request = Request(cluster=cluster, requester=by, kind=wish.kind, partition=partition, queue=queue)
    if wish.kind != Kind.QUEUE and "." not in queue:
        raise Invalid(f"{queue} is the whole cluster. Choose one of its queues.")
    if wish.kind == Kind.QUEUE:
        terms.set_name(request, wish.name)
    if wish.kind != Kind.ACCESS:
        terms.set_amount(request, wish.amount)
    if wish.kind != Kind.CAPACITY:
        terms.set_people(request, wish.users, wish.groups)
    terms.set_times(request, wish.starts, wish.until)
    terms.set_reason(request, wish.reason)
    return request


def _require_room(cluster: Cluster, by: User) -> None:
    own = cluster.requests.filter(requester=by)
    if own.filter(stage__in=OPEN).count() >= MAX_OPEN:
        raise Refusal(f"You have {MAX_OPEN} open requests on {cluster}, which is the limit. Withdraw one, or wait.")
    if own.filter(created__gt=clock.now() - timedelta(days=1)).count() >= MAX_DAILY:
        raise Refusal(f"You have made {MAX_DAILY} requests on {cluster} in 24 hours, which is the limit.")
