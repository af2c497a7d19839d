"""The pages on which a config is read and edited."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from queueadmin.clusters.history.queries import blame, revisions_touching
from queueadmin.core.comparison import CheckedConfig
from queueadmin.core.dependents import dependents_of
from queueadmin.core.document import Address, QueueId
from queueadmin.core.parts.placement import PlacementRules
from queueadmin.core.parts.queue_tree import QueueTree, stop_key
from queueadmin.schedulers.yarn.node_labels import NodeLabels
from queueadmin.web.editor import fields
from queueadmin.web.editor.choices import choices
from queueadmin.web.editor.namespaces import NamespaceView
from queueadmin.web.editor.placement import try_placement
from queueadmin.web.editor.siblings import siblings
from queueadmin.web.editor.tree import Tree
from queueadmin.web.middleware import SignedIn, is_htmx
from queueadmin.web.usage.panel import panel_chart
from queueadmin.web.workspace import Workspace
from queueadmin.workloads.past_use import past_use

PANELS = {
    "settings": "Settings",
    "share": "Capacity",
    "add": "Add child",
    "reshape": "Restructure",
    "history": "History",
}


@require_safe
def queues(request: SignedIn, name: str) -> HttpResponse:
    """With htmx, only the parts that follow the cluster: for searching, and for keeping the page current."""
    workspace = Workspace.open(request, name)
    if not QueueTree.of(workspace.cluster.scheduler):
        return redirect(workspace.link("grid"))
    if is_htmx(request):
        return render(request, "cluster/updates.html", {"ws": workspace, **tree_context(workspace), "looking": True})
    context = {"ws": workspace, **tree_context(workspace), **panel_context(workspace)}
    if workspace.unreadable and workspace.fallback:
        revision, checked = workspace.fallback
        context |= {"earlier": revision, "earlier_tree": Tree(workspace, checked)}
    return render(request, "cluster/queues.html", context)


@require_safe
def draft_bar(request: SignedIn, name: str) -> HttpResponse:
    workspace = Workspace.open(request, name)
    return render(request, "cluster/updates.html", {"ws": workspace, "looking": True, "tab": workspace.tab})


@require_safe
def file(request: SignedIn, name: str) -> HttpResponse:
    workspace = Workspace.open(request, name)
    shown = workspace.checksum and workspace.checksum not in workspace.cluster.hidden
    content = workspace.cluster.text(workspace.checksum) if shown else ""
    return render(request, "cluster/file.html", {"ws": workspace, "content": content, "tab": "file"})


@require_safe
def placement(request: SignedIn, name: str) -> HttpResponse:
    workspace = Workspace.open(request, name)
    context = {"ws": workspace, "trials": try_placement(workspace), "tab": "placement"}
    if is_htmx(request):
        return render(request, "cluster/placement.html#trials", context)
    return render(request, "cluster/placement.html", {**context, **rules_context(workspace)})


def tree_context(workspace: Workspace) -> dict[str, Any]:
    if workspace.checked is None:
        return {}
    labels = NodeLabels.of(workspace.checked.scheduler)
    return {"tree": Tree(workspace, workspace.checked), "label_name": labels.pattern if labels else ""}


def panel_context(workspace: Workspace) -> dict[str, Any]:
    checked, queue = workspace.checked, workspace.selected
    if checked is None or queue is None:
        return {}
    offered = list(PANELS) if workspace.can_edit else ["settings", "history"]
    panels = {name: PANELS[name] for name in offered if queue.path or name in ("settings", "history")}
    panel = workspace.query.get("panel", "")
    panel = panel if panel in panels else "settings"
    place = checked.document.queues[queue]
    parent = queue if place.children or place.parent is None else place.parent
    labels = NodeLabels.of(checked.scheduler)
    blocked = labels.highest_with_nothing(checked, parent, workspace.label) if labels else None
    context: dict[str, Any] = {
        "panels": panels,
        "panel": panel,
        "queue": queue,
        "place": place,
        "share": checked.verdict.shares.get(queue, {}).get(workspace.label),
        "can_stop": bool(stop_key(checked.scheduler)),
        "stopped": queue in checked.verdict.stopped,
        "on_nodes": f"on {workspace.label or 'unlabelled'} nodes" if any(workspace.labels) else "",
        "namespaces": NamespaceView.of(checked).in_panel(queue),
        "blocked": blocked,
        "blocked_under": blocked and checked.document.queues[blocked].parent,
    }
    if panel == "settings":
        return {**context, "groups": fields.groups(workspace, checked, queue)}
    if panel == "share":
        left_out = labels and workspace.label and not labels.has_share(checked.document, queue, workspace.label)
        return {**context, "siblings": siblings(workspace, checked, queue), "left_out": left_out}
    if panel == "history":
        return {**context, **_history(workspace, checked, queue)}
    context["leaf"] = checked.is_leaf(queue)
    if panel == "add":
        return {**context, **choices(checked, queue)}
    users = {"reliance": dependents_of(checked, queue), "past": past_use(workspace.cluster, queue)}
    return {**context, **choices(checked, place.parent or queue), **users}


def rules_context(workspace: Workspace) -> dict[str, Any]:
    """The settings that share a group with the scheduler's list of placement rules."""
    checked, top = workspace.checked, QueueId(workspace.partition, "")
    rules = PlacementRules.of(workspace.cluster.scheduler)
    if checked is None or rules is None or top not in checked.document.queues:
        return {}
    groups = [
        each
        for each in fields.groups(workspace, checked, top)
        if any(field.spec.key == rules.key for field in each.fields)
    ]
    return {"groups": groups, "queue": top}


def _history(workspace: Workspace, checked: CheckedConfig, queue: QueueId) -> dict[str, Any]:
    cluster, base = workspace.cluster, workspace.base
    assert base
    document = (workspace.before or checked).document
    keys = [address.key for address in document.settings if address.owner == queue]
    return {
        "blamed": [
            (key, document.value(Address(*queue, key)), by) for key, by in blame(cluster, queue, keys, base).items()
        ],
        "revisions": revisions_touching(cluster, queue.path)[:10],
        **(panel_chart(workspace, queue) if queue.path else {}),
    }
