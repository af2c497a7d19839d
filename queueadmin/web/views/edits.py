"""What the editor's pages send. The first edit opens a draft."""

from collections.abc import Callable

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from queueadmin.audit.refusals import Invalid
from queueadmin.changes.actions import edit
from queueadmin.changes.actions.open import in_draft
from queueadmin.changes.models import Change
from queueadmin.clusters.intake import refusing_bad_input
from queueadmin.clusters.judging import judge
from queueadmin.clusters.queries import find_revision
from queueadmin.core.operations import Add, DropLabel, GrantLabel, Move, Remove
from queueadmin.core.operations.basic import Operation
from queueadmin.core.operations.labels import highest_with_nothing
from queueadmin.web.editor.operations import operation
from queueadmin.web.requests import SignedIn, number, uploaded
from queueadmin.web.views.editor import panel_context, rules_context, tree_context
from queueadmin.web.workspace import Workspace


@require_POST
def apply(request: SignedIn, name: str) -> HttpResponse:
    workspace = Workspace.open(request, name)
    cluster, typing = workspace.cluster, "typing" in request.POST
    start = workspace.change.version if workspace.change else find_revision(cluster, number(request.POST, "base"))
    partition = workspace.query.get("partition") or workspace.partition
    with refusing_bad_input():
        judged = judge(cluster, start.checksum)
        wanted = operation(judged, partition, request.POST)
    draft = workspace.change
    rewrites = edit.worked_out(
        lambda: edit.judge_start(draft, request.user, wanted.note, typing=typing) if draft else judged, [wanted]
    )
    saved = save_edit(
        request,
        workspace,
        lambda pk, version: edit.edit_change(
            pk, rewrites, by=request.user, note=wanted.note, version=version, typing=typing
        ),
    )
    if typing:
        return _updates(request, saved)
    return (
        _after_grant(request, saved, wanted) if isinstance(wanted, GrantLabel) else _back(saved, **_next_view(wanted))
    )


@require_POST
def text(request: SignedIn, name: str) -> HttpResponse:
    workspace = Workspace.open(request, name)
    if "content" not in request.POST:
        raise Invalid("No text was sent.")
    content = str(request.POST["content"])
    saved = save_edit(
        request,
        workspace,
        lambda pk, version: edit.save_text(pk, content, by=request.user, version=version, from_browser=True),
    )
    return _updates(request, saved)


@require_POST
def replace(request: SignedIn, name: str) -> HttpResponse:
    workspace, content = Workspace.open(request, name), uploaded(request)
    saved = save_edit(request, workspace, lambda pk, at: edit.replace_file(pk, content, by=request.user, version=at))
    assert saved.change
    messages.success(request, saved.change.version.note)
    return _back(saved)


@require_POST
def fix(request: SignedIn, name: str) -> HttpResponse:
    workspace, finding = Workspace.open(request, name), request.POST.get("fingerprint", "")
    return _back(save_edit(request, workspace, lambda pk, at: edit.apply_fix(pk, finding, by=request.user, version=at)))


@require_POST
def undo(request: SignedIn, name: str) -> HttpResponse:
    workspace = Workspace.open(request, name)
    return _back(
        save_edit(request, workspace, lambda pk, version: edit.undo_edit(pk, by=request.user, version=version))
    )


def save_edit(request: SignedIn, workspace: Workspace, act: Callable[[int, int | None], Change]) -> Workspace:
    if workspace.change:
        change = act(workspace.change.pk, number(request.POST, "version"))
    else:
        change = in_draft(workspace.cluster.pk, act, by=request.user, base=number(request.POST, "base"))
    return Workspace(request.user, change.cluster, change, workspace.query)


def _updates(request: SignedIn, workspace: Workspace) -> HttpResponse:
    """Everything on the page but its inputs, so that typing never loses focus or a keystroke."""
    tab = workspace.tab
    if tab:
        context = rules_context(workspace) if tab == "placement" else {}
    else:
        context = {**tree_context(workspace), **panel_context(workspace)}
    return render(request, "cluster/updates.html", {"ws": workspace, "tab": tab, **context})


def _back(workspace: Workspace, **view: str | None) -> HttpResponse:
    query = workspace.query
    kept = {name: query[name] for name in ("queue", "panel", "key") if name in query}
    return redirect(workspace.link(workspace.tab or "cluster", **{**kept, **view}))


def _after_grant(request: SignedIn, workspace: Workspace, done: GrantLabel) -> HttpResponse:
    """Go to where the share has to come from, which may be levels above the queue."""
    judged = workspace.judged
    empty = judged and highest_with_nothing(judged, done.find(judged.document), done.label)
    if not (judged and empty and (parent := judged.document.queues[empty].parent)):
        return _back(workspace)
    is_own = empty.path == done.queue
    purpose = "" if is_own else f", so that it has some to pass down to {done.queue}"
    messages.info(request, f"{empty} starts with nothing on {done.label} nodes. Type its share in Share out{purpose}.")
    stays = is_own and not judged.document.queues[empty].children
    return _back(workspace, queue=done.queue if stays else parent.path, panel="share", label=done.label, key=None)


def _next_view(done: Operation) -> dict[str, str | None]:
    parent = done.queue.rpartition(".")[0]
    if isinstance(done, Add):
        return {"queue": f"{done.queue}.{done.name}", "panel": "share"}
    if isinstance(done, Remove):
        return {"queue": parent, "panel": "share"}
    if isinstance(done, Move):
        return {"queue": f"{done.parent or parent}.{done.name}", "panel": None}
    return {"label": None} if isinstance(done, DropLabel) else {}
