"""What the editor's pages send. The first edit opens a draft."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from queueadmin.changes.actions import edit
from queueadmin.changes.actions.open import in_draft
from queueadmin.changes.models import Change
from queueadmin.changes.review.preview import preview_of, preview_of_file
from queueadmin.clusters.analysis.checks import check_config
from queueadmin.clusters.history.queries import find_revision
from queueadmin.clusters.models import Role
from queueadmin.clusters.permissions import require_role
from queueadmin.clusters.uploads import as_bytes, refusing_bad_input
from queueadmin.core.comparison import CheckedConfig
from queueadmin.core.lines import retype
from queueadmin.core.operations import Add, Move, Remove
from queueadmin.core.operations.basic import Operation
from queueadmin.refusals import Outdated
from queueadmin.schedulers.yarn.node_labels import DropLabel, GrantLabel, NodeLabels
from queueadmin.web.editor.fields import Group
from queueadmin.web.forms.drafts import CANCEL, PREVIEW, DraftForm, FileForm, FindingForm, TextForm
from queueadmin.web.forms.editor import Widget, operation_form
from queueadmin.web.middleware import SignedIn, is_htmx
from queueadmin.web.views.editor import panel_context, rules_context, tree_context
from queueadmin.web.workspace import Workspace


@dataclass(frozen=True)
class DraftEdit:
    """The draft that a request edits, and the fields of DraftForm."""

    workspace: Workspace
    typing: str | None
    version: int | None
    base: int | None
    shown: set[str] | None

    @classmethod
    def read(cls, request: SignedIn, workspace: Workspace) -> "DraftEdit":
        return cls(workspace, **DraftForm(request.POST).parsed())

    def start_checksum(self) -> str:
        change = self.workspace.change
        return change.version.checksum if change else find_revision(self.workspace.cluster, self.base).checksum

    def start(self) -> CheckedConfig:
        """The config that the edit applies to."""
        with refusing_bad_input():
            return check_config(self.workspace.cluster, self.start_checksum())

    def preview_or_save(self, operation: Operation) -> Workspace:
        workspace = self.workspace
        if self.typing != PREVIEW:
            return self.save(edit.edit_change, edit.precomputed_edit(self.start, [operation]), note=operation.note)
        require_role(workspace.user, Role.EDITOR, workspace.cluster)
        with refusing_bad_input():
            document = operation(self.start())
        return workspace.previewing(preview_of(workspace.cluster, workspace.change, document))

    def save(self, action: Callable[..., Change], *args: Any, **kwargs: Any) -> Workspace:
        """Run an action of `edit` on the draft, or on a new draft if there is none."""
        workspace, user = self.workspace, self.workspace.user

        def run(change_id: int, version: int | None) -> Change:
            return action(change_id, *args, by=user, version=version, **kwargs)

        if workspace.change:
            change = run(workspace.change.pk, self.version)
        elif other := workspace.draft_elsewhere:
            raise Outdated(
                f"This page shows the live config, but you already have a draft, “{other}”. Reload the page to "
                "continue that draft, or to start another one."
            )
        else:
            change = in_draft(workspace.cluster.pk, run, by=user, base=self.base)
        return Workspace(user, change.cluster, change, workspace.query)


@require_POST
def apply_operation(request: SignedIn, name: str) -> HttpResponse:
    workspace = Workspace.open(request, name)
    draft = DraftEdit.read(request, workspace)
    if draft.typing == CANCEL:
        return _updates(request, draft, workspace)
    partition = workspace.query.get("partition") or workspace.partition
    with refusing_bad_input():
        operation = operation_form(request.POST, draft.start(), partition).operation()
    edited = draft.preview_or_save(operation)
    if draft.typing:
        return _updates(request, draft, edited)
    if isinstance(operation, GrantLabel):
        return _after_grant(request, edited, operation)
    return _redirect_to_editor(edited, **_next_view(operation))


@require_POST
def save_text(request: SignedIn, name: str) -> HttpResponse:
    workspace = Workspace.open(request, name)
    draft = DraftEdit.read(request, workspace)
    if draft.typing == CANCEL:
        return _updates(request, draft, workspace)
    content, cluster = TextForm(request.POST).parsed()["content"], workspace.cluster
    if draft.typing == PREVIEW:
        require_role(request.user, Role.EDITOR, cluster)
        data = as_bytes(cluster.scheduler, retype(cluster.text(draft.start_checksum()), content))
        return _updates(request, draft, workspace.previewing(preview_of_file(cluster, workspace.change, data)))
    return _updates(request, draft, draft.save(edit.save_text, content, from_browser=True))


@require_POST
def replace_file(request: SignedIn, name: str) -> HttpResponse:
    draft = DraftEdit.read(request, Workspace.open(request, name))
    saved = draft.save(edit.replace_file, FileForm(request.POST, request.FILES).parsed()["file"])
    assert saved.change
    messages.success(request, saved.change.version.note)
    return _redirect_to_editor(saved)


@require_POST
def apply_fix(request: SignedIn, name: str) -> HttpResponse:
    draft = DraftEdit.read(request, Workspace.open(request, name))
    return _redirect_to_editor(draft.save(edit.apply_fix, **FindingForm(request.POST).parsed()))


@require_POST
def undo(request: SignedIn, name: str) -> HttpResponse:
    return _reload_page(request, DraftEdit.read(request, Workspace.open(request, name)).save(edit.undo_edit))


@require_POST
def redo(request: SignedIn, name: str) -> HttpResponse:
    return _reload_page(request, DraftEdit.read(request, Workspace.open(request, name)).save(edit.redo_edit))


def _updates(request: SignedIn, draft: DraftEdit, workspace: Workspace) -> HttpResponse:
    """Everything on the page but its inputs, so that typing never loses focus or a keystroke."""
    tab = workspace.tab
    if tab:
        context: dict[str, Any] = rules_context(workspace) if tab == "placement" else {}
    else:
        context = {**tree_context(workspace), **panel_context(workspace)}
    saved = draft.typing not in (PREVIEW, CANCEL)
    context |= _field_updates(context.pop("groups", []), draft.shown)
    return render(request, "cluster/updates.html", {"ws": workspace, "tab": tab, "saved": saved, **context})


def _field_updates(groups: list[Group], shown: set[str] | None) -> dict[str, Any]:
    """`shown` names the fields that the page has. An edit can bring more, as when a leaf becomes a parent."""
    fields = [field for group in groups for field in group.fields]
    known = {field.id for field in fields} if shown is None else shown
    added = (Group(group.title, [field for field in group.fields if field.id not in known]) for group in groups)
    return {
        "fields": [field for field in fields if field.id in known],
        "field_values": {field.id: field.text for field in fields if field.widget == Widget.TEXT},
        "added_groups": [group for group in added if group.fields],
    }


def _redirect_to_editor(workspace: Workspace, **view: str | None) -> HttpResponse:
    return redirect(workspace.link(workspace.tab or "cluster", **{**workspace.view, **view}))


def _reload_page(request: SignedIn, workspace: Workspace) -> HttpResponse:
    """The same page, with its search, its choices and its place."""
    return HttpResponseClientRefresh() if is_htmx(request) else _redirect_to_editor(workspace)


def _after_grant(request: SignedIn, workspace: Workspace, done: GrantLabel) -> HttpResponse:
    """Go to where the share has to come from, which may be levels above the queue."""
    checked = workspace.checked
    labels = NodeLabels.require(workspace.cluster.scheduler)
    empty = checked and labels.highest_with_nothing(checked, done.find(checked.document), done.label)
    if not (checked and empty and (parent := checked.document.queues[empty].parent)):
        return _redirect_to_editor(workspace)
    is_own = empty.path == done.queue
    purpose = "" if is_own else f", so that it has capacity to give to {done.queue}"
    messages.info(
        request, f"{empty} starts with no capacity on {done.label} nodes. Type its share in the Capacity tab{purpose}."
    )
    stays = is_own and not checked.document.queues[empty].children
    return _redirect_to_editor(
        workspace, queue=done.queue if stays else parent.path, panel="share", label=done.label, key=None
    )


def _next_view(done: Operation) -> dict[str, str | None]:
    parent = done.queue.rpartition(".")[0]
    if isinstance(done, Add):
        return {"queue": f"{done.queue}.{done.name}", "panel": "share"}
    if isinstance(done, Remove):
        return {"queue": parent, "panel": "share"}
    if isinstance(done, Move):
        return {"queue": f"{done.parent or parent}.{done.name}", "panel": None}
    return {"label": None} if isinstance(done, DropLabel) else {}
