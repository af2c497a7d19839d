"""Finding requests, for reading and for acting on."""

from django.db.models import Exists, OuterRef, QuerySet
from django.shortcuts import get_object_or_404

from queueadmin.accounts.models import User
from queueadmin.actions import set_subject
from queueadmin.audit.models import Act, Event
from queueadmin.changes.models import Change
from queueadmin.changes.review.inbox import inbox_of
from queueadmin.clusters.models import Role
from queueadmin.clusters.permissions import lock_cluster, visible_clusters
from queueadmin.refusals import Refusal
from queueadmin.requests.models import OPEN, Request, Stage

STEPS = (Act.REQUEST_MADE, Act.REQUEST_ADJUSTED, Act.REQUEST_UPDATED, Act.REQUEST_WAITS, Act.REQUEST_CLOSED)
MOST_STEPS = 50


def visible_requests(user: User) -> QuerySet[Request]:
    requests = Request.objects.select_related("requester", "cluster__policy")
    return requests.filter(Exists(visible_clusters(user).filter(pk=OuterRef("cluster"))))


def find_request(user: User, request_id: int) -> Request:
    return get_object_or_404(visible_requests(user), pk=request_id)


def lock_request(request_id: int) -> Request:
    """Locks its cluster."""
    cluster = lock_cluster(Request.objects.values_list("cluster", flat=True).get(pk=request_id))
    request = cluster.requests.get(pk=request_id)
    set_subject(cluster, request.change_id)
    return request


def require_changeable(request: Request) -> None:
    if not request.change.editable:
        state = "closed" if request.change.state == Change.State.WITHDRAWN else "applied"
        raise Refusal(f"This request is already {state}, so it cannot be changed.")


def open_for_operator(user: User) -> QuerySet[Request]:
    """On the clusters that this person operates."""
    requests = Request.objects.filter(stage__in=OPEN, cluster__archived=None)
    operated = user.grants.filter(role__in=[Role.OPERATOR, Role.ADMIN]).values("cluster")
    return requests if user.is_superuser else requests.filter(cluster__in=operated)


def inbox_size(user: User) -> int:
    """A request counts if it is stuck. The others wait for a review or a rollout, and their change is counted."""
    stuck = open_for_operator(user).filter(stage=Stage.WITH_OPERATOR)
    return inbox_of(user).order_by().values("pk").union(stuck.order_by().values("change")).count()


def steps_of(request: Request) -> list[Event]:
    """The newest first."""
    events = Event.objects.filter(change=request.change_id, action__in=STEPS)
    return list(events.defer("canonical")[:MOST_STEPS])
