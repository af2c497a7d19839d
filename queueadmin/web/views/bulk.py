"""The pages that edit many queues in one step, and that remove a person from every cluster."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST

from queueadmin.changes.actions import edit
from queueadmin.changes.actions.remove_person import remove_everywhere
from queueadmin.changes.bulk.person import removals
from queueadmin.changes.bulk.preview import preview_bulk
from queueadmin.clusters.models import Role
from queueadmin.clusters.permissions import require_role
from queueadmin.clusters.uploads import refusing_bad_input
from queueadmin.core.catalogue import Scope, Type
from queueadmin.core.parts.queue_tree import QueueTree
from queueadmin.core.wording import counted
from queueadmin.refusals import Invalid, Outdated, Refusal
from queueadmin.web.editor.fields import for_each_name
from queueadmin.web.forms.bulk import ManyQueuesForm, RemovePersonForm, Verb
from queueadmin.web.middleware import SignedIn
from queueadmin.web.specs import spec_of
from queueadmin.web.views.edits import DraftEdit
from queueadmin.web.workspace import Workspace


@require_http_methods(["GET", "HEAD", "POST"])
def many_queues(request: SignedIn, name: str) -> HttpResponse:
    workspace = Workspace.open(request, name)
    if request.method == "POST":
        return _apply(request, workspace)
    if not QueueTree.of(workspace.cluster.scheduler):
        return redirect(workspace.link("grid"))
    return render(request, "bulk/queues.html", {"ws": workspace, "verbs": Verb, "keys": _keys(workspace)})


@require_POST
def preview(request: SignedIn, name: str) -> HttpResponse:
    """What is still being typed is no error, so a refusal is part of the preview."""
    workspace = Workspace.open(request, name)
    require_role(request.user, Role.EDITOR, workspace.cluster)
    context: dict[str, Any] = {"ws": workspace}
    try:
        if operation := ManyQueuesForm(request.POST).operation(workspace.cluster.scheduler, _partition(workspace)):
            start = DraftEdit.read(request, workspace).start()
            context["preview"] = preview_bulk(workspace.cluster, workspace.change, start, operation)
    except Refusal as problem:
        context["problem"] = str(problem)
    return render(request, "bulk/queues.html#preview", context)


def _apply(request: SignedIn, workspace: Workspace) -> HttpResponse:
    require_role(request.user, Role.EDITOR, workspace.cluster)
    draft, form = DraftEdit.read(request, workspace), ManyQueuesForm(request.POST)
    if not (operation := form.operation(workspace.cluster.scheduler, _partition(workspace))):
        raise Invalid("Choose the queues, and say what to change.")
    start = draft.start()
    with refusing_bad_input():
        outcome = operation.outcome(start)
    if not outcome.changed:
        raise Invalid("This would change no queue.")
    if outcome.document.checksum != form.cleaned_data["seen"]:
        raise Outdated("The preview was not up to date. Read it, then apply again.")
    # The action refuses if the draft is no longer the version that this started from.
    rewrites = edit.precomputed_edit(draft.start, [lambda now: outcome.document if now == start else operation(now)])
    saved = draft.save(edit.edit_change, rewrites, note=operation.note)
    messages.success(request, f"{operation.note}. This changed {counted(outcome.queues, 'queue')} in your draft.")
    return redirect(saved.link())


def _partition(workspace: Workspace) -> str:
    return workspace.query.get("partition") or workspace.partition


def _keys(workspace: Workspace) -> Mapping[str, str]:
    """The settings that a queue can have with a single value, each with its label."""
    if (checked := workspace.checked) is None:
        return {}
    specs = (spec for spec in checked.scheduler.catalogue() if spec.scope is not Scope.PARTITION)
    named = (
        each for spec in specs if spec.type is not Type.LIST for each in for_each_name(checked, spec, workspace.labels)
    )
    return {spec.key: spec_of(checked.scheduler, spec.key).label for spec in named}


@require_http_methods(["GET", "HEAD", "POST"])
def remove_person(request: SignedIn) -> HttpResponse:
    if request.method == "POST":
        return _remove(request)
    context: dict[str, Any] = {"person": (person := request.GET.get("user", "").strip())}
    try:
        found = removals(person, by=request.user) if person else []
    except Refusal as problem:
        return render(request, "bulk/person.html", context | {"problem": str(problem)})
    context["named"] = [each for each in found if not each.clean]
    context["clean"] = [each for each in found if each.clean]
    context["needed"] = [each for each in found if each.needed]
    return render(request, "bulk/person.html", context)


def _remove(request: SignedIn) -> HttpResponse:
    form = RemovePersonForm(request.POST)
    data = form.parsed()
    for each in remove_everywhere(data["user"], by=request.user, reason=data["reason"], seen=form.seen()):
        if not each.change:
            messages.warning(request, f"{each.cluster}: no change was made. {each.problem}")
        elif each.problem:
            messages.warning(request, f"{each.cluster}: change {each.change.pk} is still a draft. {each.problem}")
        else:
            messages.success(request, f"{each.cluster}: change {each.change.pk} removes {data['user']}.")
    return redirect(f"{reverse('remove-person')}?{urlencode({'user': data['user']})}")
