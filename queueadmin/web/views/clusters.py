"""The list of clusters, and a cluster's tabs other than its editor and history."""

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from queueadmin.clusters.actions.upload import may_upload, require_may_upload, upload_cluster
from queueadmin.clusters.history.queries import live_revision
from queueadmin.clusters.permissions import visible_clusters
from queueadmin.core import units
from queueadmin.core.document import QueueId
from queueadmin.core.operations.amounts import other_resources
from queueadmin.core.parts.reports import Reports
from queueadmin.rollouts.cluster_overview import fleet, frozen_until, running, with_stopped_queues
from queueadmin.schedulers import KINDS, scheduler_for
from queueadmin.web.forms.clusters import UploadForm
from queueadmin.web.middleware import SignedIn
from queueadmin.web.pagination import paged, paged_list
from queueadmin.web.workspace import Workspace
from queueadmin.workloads.now import recorders


@require_safe
def clusters(request: SignedIn) -> HttpResponse:
    page = paged(request, fleet(request.user))
    context = {
        "page": page,
        "running": running(page),
        "frozen": frozen_until(page),
        "stopped": with_stopped_queues(page),
        "recorders": recorders(page),
        "may_upload": may_upload(request.user),
    }
    context["archived"] = visible_clusters(request.user).exclude(archived=None)
    return render(request, "clusters.html", context)


@require_http_methods(["GET", "POST"])
def upload(request: SignedIn) -> HttpResponse:
    if request.method == "POST":
        sent = UploadForm(request.POST, request.FILES).parsed()
        cluster = upload_cluster(sent["name"], sent["file"], by=request.user, scheduler=sent["scheduler"])
        messages.success(request, live_revision(cluster).reason)
        return redirect(cluster)
    require_may_upload(request.user)
    return render(request, "upload.html", {"families": [scheduler_for(kind) for kind in KINDS]})


@require_safe
def access(request: SignedIn, name: str) -> HttpResponse:
    workspace = Workspace.open(request, name)
    checked, search = workspace.checked, request.GET.get("q", "").strip().lower()
    found = checked.access() if checked else {}
    rows = [(queue, each) for queue, each in found.items() if queue.path and search in queue.path.lower()]
    caveats = dict.fromkeys(caveat for each in found.values() for caveat in each.caveats)
    return render(
        request, "cluster/access.html", {"ws": workspace, "page": paged_list(request, rows), "caveats": caveats}
    )


@require_safe
def nodes(request: SignedIn, name: str) -> HttpResponse:
    workspace = Workspace.open(request, name)
    cluster = workspace.cluster
    found = sorted(cluster.environment.nodes or (), key=lambda node: (node.ready is not False, node.name))
    # The page is about the cluster as it is, whichever draft the person has open.
    live = Workspace(request.user, cluster, None, workspace.query)
    others = other_resources(live.checked) if live.checked else ()
    reported = {name for node in found for name in node.capacity}
    context = {
        "ws": workspace,
        "page": paged_list(request, found),
        "misfits": [finding for finding in live.findings if finding.about_nodes],
        "others": others,
        "hidden": sorted(reported - {units.MEMORY, units.VCORE, *others}),
    }
    return render(request, "cluster/nodes.html", context)


@require_safe
def report(request: SignedIn, name: str, slug: str) -> HttpResponse:
    workspace = Workspace.open(request, name)
    reports = Reports.of(workspace.cluster.scheduler)
    if reports is None or slug not in reports.titles:
        raise Http404
    checked = workspace.checked
    if checked is None:
        return redirect(workspace.link())
    table = next(each for each in reports.tables(checked.document, checked.environment) if each.slug == slug)
    page = paged_list(request, list(table.rows))
    known = checked.document.queues
    rows = [[(cell, isinstance(cell, QueueId) and cell in known) for cell in row] for row in page]
    return render(request, "cluster/report.html", {"ws": workspace, "table": table, "page": page, "rows": rows})
