"""The Usage tab: the table of queues, and the page of one queue."""

from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from queueadmin.changes.owners.affected import nearest_owned
from queueadmin.changes.policy import policy_of
from queueadmin.core import units
from queueadmin.core.document import QueueId
from queueadmin.core.workloads.figures import ALL
from queueadmin.web.forms.period import PeriodForm
from queueadmin.web.forms.usage import UsageForm
from queueadmin.web.middleware import SignedIn, is_htmx
from queueadmin.web.pagination import PAGE_SIZE
from queueadmin.web.usage.charts import QueueCharts
from queueadmin.web.usage.heat import heat_maps
from queueadmin.web.workspace import Workspace
from queueadmin.workloads import queries
from queueadmin.workloads.now import waiting_now
from queueadmin.workloads.usage.history import QueueHistory
from queueadmin.workloads.usage.periods import ChosenPeriod
from queueadmin.workloads.usage.rows import first_partition
from queueadmin.workloads.usage.state import recording_state, waiting_leaves
from queueadmin.workloads.usage.table import UsageTable

WAITING_SHOWN = 5
OVERVIEW_SPANS = 200
COLUMNS = {
    "queue": "Queue",
    "waiting": "Waiting",
    "wait": "Start wait, 95%",
    "used": "Mean use",
    "peak": "Peak",
    "guarantee": "Guarantee",
    "unused": "Unused",
    "borrowed": "Borrowed",
    "submitted": "Apps",
}


@require_safe
def usage(request: SignedIn, name: str) -> HttpResponse:
    """With htmx, only the table, for searching."""
    workspace, view, period = _asked(request, name)
    cluster = workspace.cluster
    table = UsageTable(cluster, period, view["resource"], view["label"], view["partition"])
    view["partition"] = table.partition
    page = Paginator(table.ordered(view["sort"], view["show"], view["q"]), PAGE_SIZE).get_page(request.GET.get("page"))
    context = {**_shared(workspace, view, period), "table": table, "page": page, "columns": COLUMNS}
    context["rows"] = [table.row(queue) for queue in page]
    if is_htmx(request):
        return render(request, "usage/table.html#rows", {**context, "oob": True})
    waiting = list(waiting_leaves(cluster).items())
    context |= _choices(workspace, view, period, table.resources)
    context |= {"waiting": waiting[:WAITING_SHOWN], "more_waiting": max(0, len(waiting) - WAITING_SHOWN)}
    if table.root:
        whole = QueueHistory(cluster, table.root, period, view["resource"], view["label"], OVERVIEW_SPANS)
        context |= {"whole": table.row(table.root), "chart": QueueCharts(whole, request.get_full_path()).use()}
    return render(request, "usage/queues.html", context)


@require_safe
def queue_usage(request: SignedIn, name: str) -> HttpResponse:
    workspace, view, period = _asked(request, name)
    if not view["queue"]:
        return redirect(workspace.link("usage", **period.query))
    cluster = workspace.cluster
    queue = QueueId(view["partition"] or first_partition(cluster), view["queue"])
    view["partition"] = queue.partition
    history = QueueHistory(cluster, queue, period, view["resource"], view["label"])
    tops, names = {owners.top: owners for owners in policy_of(cluster).owners}, queue.path.split(".")
    context = {
        **_shared(workspace, view, period),
        **_choices(workspace, view, period, list(history.figures.resources)),
        "queue": queue,
        "above": [(name, ".".join(names[: depth + 1])) for depth, name in enumerate(names[:-1][:50])],
        "name": ".".join(names[min(len(names) - 1, 50) :]),
        "owners": tops[top] if (top := nearest_owned(tops, queue)) else None,
        "history": history,
        "total": history.total,
        "charts": QueueCharts(history, request.get_full_path()),
        "heat_maps": heat_maps(history.week, history.resource),
        "now": waiting_now(cluster).get(queue),
    }
    return render(request, "usage/queue.html", context)


def _asked(request: SignedIn, name: str) -> tuple[Workspace, dict[str, Any], ChosenPeriod]:
    return Workspace.open(request, name), UsageForm(request.GET).view(), PeriodForm(request.GET).chosen()


def _shared(workspace: Workspace, view: dict[str, Any], period: ChosenPeriod) -> dict[str, Any]:
    kept = {
        **period.query,
        **({"resource": view["resource"]} if view["resource"] != units.MEMORY else {}),
        **({"nodes": view["label"]} if view["label"] != ALL else {}),
        **({"partition": view["partition"]} if view["partition"] else {}),
    }
    routes = ("usage", "queue-usage", "advice")
    table, queue, advice = (f"{reverse(route, args=[workspace.cluster.name])}?{urlencode(kept)}" for route in routes)
    links = {"table_link": table, "queue_link": f"{queue}&queue=", "advice_link": f"{advice}&queue="}
    return {"ws": workspace, "view": view, "resource": view["resource"], "period": period, **links}


def _choices(workspace: Workspace, view: dict[str, Any], period: ChosenPeriod, resources: list[str]) -> dict[str, Any]:
    """What is in view stays a choice, even if this period has none of it."""
    labels = {*queries.labels(workspace.cluster, period.seconds), view["label"]} - {ALL}
    return {
        "recording": recording_state(workspace.cluster),
        "resources": units.in_order({*resources, view["resource"], units.MEMORY}),
        "labels": sorted(labels),
    }
