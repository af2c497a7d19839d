"""The parts of pages that wait for a replay, and the What if page."""

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from queueadmin.changes.queries import find_change
from queueadmin.changes.review.report import change_report
from queueadmin.web.middleware import SignedIn, is_htmx
from queueadmin.web.replay.section import of_change, of_cluster
from queueadmin.web.workspace import Workspace


@require_safe
def change_replay(request: SignedIn, pk: int) -> HttpResponse:
    change = find_change(request.user, pk)
    if not is_htmx(request):
        return redirect(f"{change.get_absolute_url()}?{request.GET.urlencode()}#replay")
    if "rules" in request.GET:  # The page is not reloaded for them, because they may be typing a review.
        context = {"change": change, "judged": change_report(change).house_rules}
        return render(request, "house_rules/change.html#awaited", context)
    template = "replay/draft.html" if "brief" in request.GET else "replay/result.html"
    return render(request, template, {"section": of_change(change, request.user, request.GET)})


@require_safe
def what_if(request: SignedIn, name: str) -> HttpResponse:
    workspace = Workspace.open(request, name)
    context = {"ws": workspace, "section": of_cluster(workspace.cluster, request.user, request.GET)}
    return render(request, "replay/result.html" if is_htmx(request) else "replay/what_if.html", context)
