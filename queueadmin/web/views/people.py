"""The roles of people and directory groups, on a cluster's People tab."""

from collections.abc import Iterable

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from queueadmin.audit.refusals import Invalid
from queueadmin.clusters.access import find_cluster
from queueadmin.clusters.actions.set_roles import set_roles
from queueadmin.clusters.models import Cluster
from queueadmin.identity.groups import mappings, set_group_roles
from queueadmin.web.requests import SignedIn, text


@require_POST
def group(request: SignedIn, name: str) -> HttpResponse:
    cluster, group = find_cluster(request.user, name), text(request, "group")
    roles = _chosen(request, mappings(cluster).get(group, ()))
    set_group_roles(cluster.pk, group, roles, by=request.user)
    messages.success(request, f"{'Saved' if roles else 'Removed'} the roles of the group {group}.")
    return redirect("people", name)


def save_person(request: SignedIn, cluster: Cluster) -> HttpResponse:
    username = text(request, "username", 150)
    roles = _chosen(request, cluster.grants.filter(user__username=username, group="").values_list("role", flat=True))
    set_roles(cluster.pk, username, roles, by=request.user)
    messages.success(request, f"{'Saved' if roles else 'Removed'} the roles of {username}.")
    return redirect("people", cluster.name)


def _chosen(request: SignedIn, held: Iterable[str]) -> list[str]:
    """A form that adds does not show what is held already, so it takes nothing away."""
    ticked = request.POST.getlist("roles")
    if "add" not in request.POST:
        return ticked
    if not ticked:
        raise Invalid("Tick at least one role to grant.")
    return [*held, *ticked]
