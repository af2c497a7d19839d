"""Revisions."""

from datetime import datetime, time

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.dateparse import parse_date
from django.views.decorators.http import require_POST, require_safe

from queueadmin.audit.refusals import Invalid
from queueadmin.changes.actions.roll_back import roll_back, undo_revision
from queueadmin.changes.models import Review, Verdict
from queueadmin.clusters.access import find_cluster
from queueadmin.clusters.queries import find_revision, revision_at, revisions_touching
from queueadmin.web.comparing import compare
from queueadmin.web.requests import SignedIn, number, paged
from queueadmin.web.workspace import Workspace


@require_safe
def history(request: SignedIn, name: str) -> HttpResponse:
    workspace = Workspace.open(request, name)
    cluster, queue = workspace.cluster, request.GET.get("touching", "").strip()
    if day := request.GET.get("on"):
        revision = revision_at(cluster, _end_of(day))
        if revision is None:
            raise Invalid(f"The history of {cluster} begins after {day}.")
        return redirect(revision)
    page = paged(request, revisions_touching(cluster, queue) if queue else cluster.revisions.all())
    return render(request, "cluster/history.html", {"ws": workspace, "page": page})


@require_safe
def revision(request: SignedIn, name: str, revision: int) -> HttpResponse:
    workspace = Workspace.open(request, name)
    cluster = workspace.cluster
    found = find_revision(cluster, revision)
    approvals = Review.objects.filter(version__change=found.change, verdict=Verdict.APPROVED)
    last = approvals.last()
    context = {
        "ws": workspace,
        "revision": found,
        "approvals": approvals.filter(version=last.version).select_related("reviewer") if last else [],
    }
    if found.parent and "file" not in request.GET:
        return render(
            request,
            "cluster/revision.html",
            {**context, "comparison": compare(cluster, found.parent.checksum, found.checksum)},
        )
    return render(request, "cluster/revision.html", {**context, "content": cluster.text(found.checksum)})


@require_safe
def comparison(request: SignedIn, name: str) -> HttpResponse:
    workspace = Workspace.open(request, name)
    old, new = (find_revision(workspace.cluster, number(request.GET, side)) for side in ("from", "to"))
    context = {"ws": workspace, "old": old, "new": new}
    return render(
        request,
        "cluster/compare.html",
        {**context, "comparison": compare(workspace.cluster, old.checksum, new.checksum)},
    )


@require_POST
def go_back(request: SignedIn, name: str, revision: int) -> HttpResponse:
    act = undo_revision if "only" in request.POST else roll_back
    change = act(find_cluster(request.user, name).pk, revision, by=request.user)
    return redirect("merge", change.pk) if change.stale else redirect(change)


def _end_of(day: str) -> datetime:
    try:
        date = parse_date(day)
    except ValueError:
        date = None
    if date is None:
        raise Invalid(f"“{day}” is not a date. Write it as 2026-01-31.")
    return datetime.combine(date, time.max, timezone.get_current_timezone())
