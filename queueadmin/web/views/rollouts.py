"""Rollouts and their logs."""

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from queueadmin.clusters.access import find_cluster, roles
from queueadmin.clusters.models import Role
from queueadmin.core.plan import Action
from queueadmin.rollouts.actions.cancel import cancel_rollout
from queueadmin.rollouts.actions.reload import appraise_reload, reload_checklist, reload_cluster
from queueadmin.rollouts.draining import applications_in
from queueadmin.rollouts.lookup import find_rollout
from queueadmin.rollouts.models import Progress
from queueadmin.web.middleware import is_htmx
from queueadmin.web.requests import SignedIn, number, paged, text
from queueadmin.web.workspace import Workspace

LOG_LINES = 500


@require_safe
def rollouts(request: SignedIn, name: str) -> HttpResponse:
    workspace = Workspace.open(request, name)
    cluster = workspace.cluster
    context = {"ws": workspace, "page": paged(request, cluster.rollouts.select_related("by"))}
    if Role.OPERATOR in workspace.roles and cluster.live and not cluster.offline:
        appraisals = {restart: appraise_reload(cluster, restart=restart) for restart in (False, True)}
        context["jobs"] = [
            {
                "restart": restart,
                "blockers": [check for check in reload_checklist(appraisal) if not check.met],
                "findings": appraisal.assessment.plan.findings if appraisal.assessment else (),
            }
            for restart, appraisal in appraisals.items()
        ]
    return render(request, "cluster/rollouts.html", context)


@require_POST
def reload(request: SignedIn, name: str) -> HttpResponse:
    rollout = reload_cluster(
        find_cluster(request.user, name).pk,
        by=request.user,
        restart="restart" in request.POST,
        reason=text(request, "reason", 200),
        confirm=[text(request, "confirm")],
        revision=number(request.POST, "revision"),
    )
    return redirect(rollout)


@require_safe
def rollout(request: SignedIn, pk: int) -> HttpResponse:
    rollout = find_rollout(request.user, pk)
    steps = list(rollout.steps.all())
    draining = [step for step in steps if (step.action, step.state) == (Action.DRAIN, Progress.STARTED)]
    context = {
        "rollout": rollout,
        "cluster": rollout.cluster,
        "steps": steps,
        "log": list(rollout.log.reverse()[:LOG_LINES])[::-1],
        "applications": applications_in(rollout.cluster.observed.snapshot, draining[0].queue_ids) if draining else [],
        "roles": roles(request.user, rollout.cluster),
    }
    return render(request, "rollout.html#progress" if is_htmx(request) else "rollout.html", context)


@require_POST
def cancel(request: SignedIn, pk: int) -> HttpResponse:
    return redirect(cancel_rollout(find_rollout(request.user, pk).pk, by=request.user))
