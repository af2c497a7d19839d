"""My queues, and the requests that are made from there."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from queueadmin.changes.policy import policy_of
from queueadmin.changes.review.report import change_report
from queueadmin.clusters.history.queries import checked_live
from queueadmin.clusters.models import Cluster, Role
from queueadmin.clusters.permissions import find_cluster, roles
from queueadmin.core import paths, units
from queueadmin.core.document import QueueId
from queueadmin.core.workloads.advice.resharing import share_of
from queueadmin.requests.actions.adjust import Adjustment, adjust
from queueadmin.requests.actions.ask import Wish, ask, may_ask, require_may_ask
from queueadmin.requests.actions.close import decline_request, withdraw_request
from queueadmin.requests.actions.start import start_request
from queueadmin.requests.models import CHANGEABLE, FOLLOWED, Kind, Request, Stage
from queueadmin.requests.overview import my_clusters
from queueadmin.requests.progress import effects_of, progress_of
from queueadmin.requests.queries import find_request, steps_of, visible_requests
from queueadmin.web.forms.base import ReasonForm
from queueadmin.web.forms.requests import AdjustForm, AskForm
from queueadmin.web.forms.rollouts import RolloutForm
from queueadmin.web.middleware import SignedIn
from queueadmin.web.pagination import paged

CLOSED_SHOWN = 3


@require_safe
def my_queues(request: SignedIn) -> HttpResponse:
    own = visible_requests(request.user).filter(requester=request.user)
    context = {
        "clusters": [(each, may_ask(request.user, each.cluster)) for each in my_clusters(request.user)],
        "requests": [*own.filter(stage__in=FOLLOWED), *own.exclude(stage__in=FOLLOWED)[:CLOSED_SHOWN]],
    }
    return render(request, "requests/my_queues.html", context)


@require_safe
def listed(request: SignedIn) -> HttpResponse:
    found, is_mine = visible_requests(request.user), request.GET.get("show") == "mine"
    page = paged(request, found.filter(requester=request.user) if is_mine else found)
    return render(request, "requests/list.html", {"page": page, "is_mine": is_mine})


@require_http_methods(["GET", "POST"])
def new(request: SignedIn, name: str) -> HttpResponse:
    cluster = find_cluster(request.user, name)
    require_may_ask(request.user, cluster)
    if request.method == "POST":
        made = ask(cluster.pk, Wish(**AskForm(request.POST).parsed()), by=request.user)
        messages.success(request, "Your request is sent. You can follow it here, and under My queues.")
        return redirect(made)
    kind = request.GET.get("kind", "")
    kind = Kind(kind) if kind in Kind.values else Kind.CAPACITY
    near = QueueId(request.GET.get("partition", ""), request.GET.get("queue", ""))
    context = {"cluster": cluster, "kind": kind, "kinds": Kind.choices, "zone": policy_of(cluster).time_zone}
    return render(request, "requests/ask.html", context | _places(cluster, kind, near))


def _places(cluster: Cluster, kind: Kind, near: QueueId) -> dict[str, Any]:
    """The queues that can be chosen, and the one that is nearest to the queue that the person came from."""
    live = checked_live(cluster)
    queues = [queue for queue in live.document.queues if queue.path]
    partitions = list(dict.fromkeys(queue.partition for queue in queues))
    partition = near.partition if near.partition in partitions else next(iter(partitions), "")
    own = [queue for queue in queues if queue.partition == partition]
    able = [each.path for each in own if (not live.is_leaf(each) if kind == Kind.QUEUE else paths.above(each.path))]
    return {
        "partitions": partitions,
        "partition": partition,
        "paths": able,
        "chosen": paths.nearest(near.path, able),
        "has_cores": any(units.VCORE not in share_of(live, root, "").unenforced for root in own[:1]),
    }


@require_safe
def one(request: SignedIn, pk: int) -> HttpResponse:
    asked = find_request(request.user, pk)
    asked.stage, asked.status = progress_of(asked)
    held, is_changeable = roles(request.user, asked.cluster), asked.stage in CHANGEABLE
    context = {
        "asked": asked,
        "change": asked.change,
        "cluster": asked.cluster,
        "effects": effects_of(asked),
        "steps": steps_of(asked),
        "zone": policy_of(asked.cluster).time_zone,
        "is_changeable": is_changeable,
        "operates": is_changeable and Role.OPERATOR in held,
    }
    if context["operates"]:
        context |= _for_operator(asked)
    return render(request, "requests/request.html", context)


def _for_operator(asked: Request) -> dict[str, Any]:
    live = asked.cluster.live and asked.cluster.readable(asked.cluster.live.checksum)
    exact = units.number(asked.amount / units.GB, 3) if asked.resource == units.MEMORY else asked.amount // 1000
    return {
        "report": change_report(asked.change),
        "may_start": asked.stage == Stage.APPROVED,
        "amount": f"{exact} {'GB' if asked.resource == units.MEMORY else 'cores'}".replace(",", ""),
        "paths": [each.path for each in live.queues if each.partition == asked.partition and each.path] if live else [],
    }


@require_POST
def adjust_one(request: SignedIn, pk: int) -> HttpResponse:
    asked = find_request(request.user, pk)
    return redirect(adjust(asked.pk, Adjustment(**AdjustForm(request.POST).parsed()), by=request.user))


@require_POST
def decline(request: SignedIn, pk: int) -> HttpResponse:
    asked = find_request(request.user, pk)
    return redirect(decline_request(asked.pk, by=request.user, **ReasonForm(request.POST).parsed()))


@require_POST
def withdraw(request: SignedIn, pk: int) -> HttpResponse:
    return redirect(withdraw_request(find_request(request.user, pk).pk, by=request.user))


@require_POST
def start(request: SignedIn, pk: int) -> HttpResponse:
    asked = find_request(request.user, pk)
    return redirect(start_request(asked.pk, by=request.user, **RolloutForm(request.POST).parsed()))
