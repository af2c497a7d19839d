"""The roles of directory groups, on a cluster's People tab."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from queueadmin.clusters.access import find_cluster
from queueadmin.identity.groups import set_group_roles
from queueadmin.web.requests import SignedIn, text


@require_POST
def group(request: SignedIn, name: str) -> HttpResponse:
    cluster, group = find_cluster(request.user, name), text(request, "group")
    set_group_roles(cluster.pk, group, request.POST.getlist("roles"), by=request.user)
    messages.success(request, f"Saved the roles of the group {group}.")
    return redirect("people", name)
