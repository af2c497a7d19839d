"""Listing, reading and reviewing changes."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Page
from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from queueadmin.changes.actions import edit, review
from queueadmin.changes.actions.comment import comment
from queueadmin.changes.actions.submit import submit
from queueadmin.changes.actions.waive import waive_error
from queueadmin.changes.actions.withdraw import withdraw
from queueadmin.changes.models import Change, Emergency, Schedule
from queueadmin.changes.queries import (
    emergency_changes,
    find_change,
    needing_attention,
    overlapping,
    standing_changes,
    visible_changes,
    without_runs,
)
from queueadmin.changes.review.approvals import correct_state_in_memory
from queueadmin.changes.review.inbox import with_next_action
from queueadmin.changes.review.report import change_report
from queueadmin.changes.stopped_queues import undecided_stops
from queueadmin.clusters.history.download import attachment
from queueadmin.clusters.names import cluster_named
from queueadmin.clusters.permissions import roles
from queueadmin.core.comparison import ConfigComparison
from queueadmin.core.document import QueueId
from queueadmin.core.findings import Finding
from queueadmin.core.plan import LOSES_APPLICATIONS, Action
from queueadmin.requests.queries import open_for_operator
from queueadmin.rollouts.engine.lost_applications import applications_lost
from queueadmin.rollouts.engine.steps.closed_queues import applications_in
from queueadmin.rollouts.hidden_text import shown_outcome
from queueadmin.web.change_actions import ChangeActions
from queueadmin.web.forms.changes import CommentForm, FixForm, LoadMethodForm, ReviewForm, SubmitForm, WaiverForm
from queueadmin.web.middleware import SignedIn
from queueadmin.web.pagination import paged
from queueadmin.web.side_by_side import side_by_side

MAX_SUBJECTS = 200
VIEWS = {
    "open": "Open",
    "mine": "Mine",
    "scheduled": "Scheduled",
    "standing": "Standing",
    "emergency": "Emergencies",
    "all": "All",
}
TABS = {"effect": "Effects", "diff": "File diff", "activity": "Activity", "since": "Since your last review"}


@require_safe
def changes(request: SignedIn) -> HttpResponse:
    found, view = without_runs(visible_changes(request.user)), request.GET.get("show", "open")
    if view == "mine":
        found = found.filter(author=request.user)
    elif view == "scheduled":
        found = found.filter(schedules__state=Schedule.State.PENDING)
    elif view == "standing":
        found = standing_changes(found)
    elif view == "emergency":
        found = emergency_changes(found)
    elif view != "all":
        found = needing_attention(found)
    if cluster := request.GET.get("cluster"):
        found = found.filter(cluster=cluster_named(cluster))
    return render(request, "changes.html", {"page": _page_of_changes(request, found), "views": VIEWS, "view": view})


@require_safe
def inbox(request: SignedIn) -> HttpResponse:
    page = _page_of_changes(request, with_next_action(request.user))
    requests = open_for_operator(request.user).select_related("requester", "cluster__policy")
    return render(request, "changes.html", {"page": page, "inbox": True, "requests": requests})


@require_safe
def change(request: SignedIn, pk: int) -> HttpResponse:
    change = find_change(request.user, pk)
    report, version = change_report(change), change.version
    seen = change.versions.filter(reviews__reviewer=request.user, number__lt=version.number).first()
    tabs = {name: title for name, title in TABS.items() if name != "since" or seen}
    tab = request.GET.get("tab", "")
    tab = tab if tab in tabs else "effect"
    correct_state_in_memory(change, report)
    if rollout := change.rollouts.first():
        rollout.outcome = shown_outcome(rollout)
    context: dict[str, Any] = {
        "change": change,
        "cluster": change.cluster,
        "stale": change.stale,
        "report": report,
        "comparison": report.comparison,
        "roles": roles(request.user, change.cluster),
        "may": ChangeActions(request.user, change, report),
        "comments": change.comments.select_related("author", "version"),
        "topics": _comment_subjects(report.comparison) if report.comparison else [],
        "emergencies": change.emergencies.select_related("by", "reviewer"),
        "schedule": change.schedules.first(),
        "stops": undecided_stops(change.cluster).filter(change=change),
        "rollout": rollout,
        "overlaps": overlapping(change) if change.editable else [],
        "undoes_unloaded_edit": _live_is_not_loaded(change) and report.comparison and not report.comparison.edited,
        "tabs": tabs,
        "tab": tab,
    }
    if tab == "effect" and report.comparison:
        context |= _effects_context(change, report.comparison)
    elif tab == "activity":
        versions = change.versions.select_related("editor", "base").prefetch_related("reviews__reviewer")
        context["page"] = paged(request, versions)
    elif tab != "effect":
        old = seen.checksum if seen and tab == "since" else version.base.checksum
        context |= {"diff": side_by_side(change.cluster, old, version.checksum), "seen": seen}
    return render(request, "change/change.html", context)


@require_safe
def progress(request: SignedIn, pk: int) -> HttpResponse:
    """How far its rollout has come. Once that ends, the whole page is out of date."""
    change = find_change(request.user, pk)
    rollout = change.rollouts.first()
    if rollout is None or rollout.finished:
        return HttpResponseClientRefresh()
    return render(request, "change/change.html#progress", {"change": change, "rollout": rollout})


@require_safe
def step_file(request: SignedIn, pk: int, position: int) -> HttpResponse:
    change = find_change(request.user, pk)
    comparison = change_report(change).comparison
    steps = comparison.plan.steps[position - 1 : position] if comparison else ()
    if not steps or steps[0].config is None:
        raise Http404
    return attachment(steps[0].config, f"step-{position}-{change.cluster.scheduler.filename}")


@require_POST
def submit_change(request: SignedIn, pk: int) -> HttpResponse:
    change = find_change(request.user, pk)
    return redirect(submit(change.pk, by=request.user, **SubmitForm(request.POST).parsed()))


@require_POST
def review_change(request: SignedIn, pk: int) -> HttpResponse:
    change, sent = find_change(request.user, pk), ReviewForm(request.POST).parsed()
    # Text in the page's other comment box is saved too, or it would be lost with the page.
    other_comment = CommentForm(request.POST).parsed()
    decision, effects = sent.pop("verdict"), sent.pop("effects")
    if decision == "ask":
        review.ask_for_changes(change.pk, by=request.user, **sent)
    else:
        agree = review.approve if decision == "approve" else review.consent
        agree(change.pk, by=request.user, effects=effects, **sent)
    if other_comment["text"]:
        comment(change.pk, by=request.user, **other_comment)
    return redirect(change)


@require_POST
def withdraw_change(request: SignedIn, pk: int) -> HttpResponse:
    change = withdraw(find_change(request.user, pk).pk, by=request.user)
    messages.success(request, f"“{change}” is withdrawn. It stays under Changes, with every saved version.")
    return redirect(change if undecided_stops(change.cluster).filter(change=change).exists() else change.cluster)


@require_POST
def waive(request: SignedIn, pk: int) -> HttpResponse:
    change = find_change(request.user, pk)
    return redirect(waive_error(change.pk, by=request.user, **WaiverForm(request.POST).parsed()))


@require_POST
def apply_fix(request: SignedIn, pk: int) -> HttpResponse:
    change = find_change(request.user, pk)
    return redirect(edit.apply_fix(change.pk, by=request.user, **FixForm(request.POST).parsed()))


@require_POST
def choose_load_method(request: SignedIn, pk: int) -> HttpResponse:
    change = find_change(request.user, pk)
    return redirect(edit.choose_job(change.pk, by=request.user, **LoadMethodForm(request.POST).parsed()))


@require_POST
def add_comment(request: SignedIn, pk: int) -> HttpResponse:
    change = find_change(request.user, pk)
    comment(change.pk, by=request.user, **CommentForm(request.POST).parsed())
    return redirect(change)


def _page_of_changes(request: SignedIn, found: QuerySet[Change]) -> Page[Change]:
    pending = Schedule.objects.filter(change=OuterRef("pk"), state=Schedule.State.PENDING)
    emergencies = Emergency.objects.filter(change=OuterRef("pk"))
    marked: QuerySet[Change] = found.select_related("cluster__policy", "expiry__undo").annotate(
        scheduled_at=Subquery(pending.values("at")),
        emergency=Exists(emergencies),
        unreviewed=Exists(emergencies.filter(reviewed=None)),
    )
    return paged(request, marked)


def _comment_subjects(comparison: ConfigComparison) -> list[QueueId]:
    """The queues that a comment is likely to be about."""
    queues = dict.fromkeys([*(each.queue for each in comparison.edited), *(each.queue for each in comparison.shares)])
    return [queue for queue in queues if queue.path][:MAX_SUBJECTS]


def _live_is_not_loaded(change: Change) -> bool:
    cluster = change.cluster
    return change.editable and not change.stale and cluster.verified_id not in (None, cluster.live_id)


def _effects_context(change: Change, comparison: ConfigComparison) -> dict[str, Any]:
    live = comparison.new.environment.live
    by_queue: dict[QueueId, list[Finding]] = {}
    losses = [each for each in comparison.plan.destructive if each.code == LOSES_APPLICATIONS]
    for finding in (each for each in comparison.plan.destructive if each.code != LOSES_APPLICATIONS):
        by_queue.setdefault(finding.owner, []).append(finding)
    drained = [queue for step in comparison.plan.steps if step.action is Action.DRAIN for queue in step.queues]
    awaited = set(applications_in(live, drained))
    inside = {queue: applications_in(live, [queue]) for queue in by_queue}
    context: dict[str, Any] = {
        "losses": losses,
        "lost": applications_lost(losses, live),
        "destructive": [(queue, by_queue[queue], found, awaited.issuperset(found)) for queue, found in inside.items()],
    }
    cluster = change.cluster
    if _live_is_not_loaded(change):
        assert cluster.verified
        assert cluster.live
        context["unloaded"] = side_by_side(cluster, cluster.verified.checksum, cluster.live.checksum)
        context["to_stored"] = side_by_side(cluster, cluster.live.checksum, change.version.checksum)
    return context
