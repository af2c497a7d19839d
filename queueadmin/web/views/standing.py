"""Proposing and running standing changes, and the calendar."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from queueadmin import clock
from queueadmin.changes.actions.set_recurrence import (
    checked_recurrence,
    propose_standing,
    require_suitable,
    set_recurrence,
)
from queueadmin.changes.models import STARTED, SUBMITTED, Change
from queueadmin.changes.policy import policy_of
from queueadmin.changes.queries import find_change, in_states, standing_changes
from queueadmin.changes.review.preview import preview_of
from queueadmin.changes.standing.obstacles import coming, needs_people, timing_cautions
from queueadmin.clusters.history.queries import checked_live
from queueadmin.clusters.models import Cluster, Role
from queueadmin.clusters.permissions import find_cluster, require_role
from queueadmin.clusters.uploads import refusing_bad_input
from queueadmin.core.catalogue import Scope, Type
from queueadmin.core.standing.times import DAYS
from queueadmin.refusals import Refusal
from queueadmin.rollouts.actions import standing
from queueadmin.rollouts.standing.calendar import CalendarEntry, calendar, require_days
from queueadmin.web.forms import standing as forms
from queueadmin.web.forms.base import Day, Form, VersionForm
from queueadmin.web.middleware import SignedIn
from queueadmin.web.pagination import paged
from queueadmin.web.specs import spec_of
from queueadmin.web.workspace import Workspace

LIMITS = (Type.INTEGER, Type.NUMBER, Type.CAPACITY, Type.QUANTITY)
SHOWN_DAYS = 35
SHOWN_RUNS = 5
USUAL_DAYS = 90


class WeeksForm(Form):
    day = Day(required=False)


@require_safe
def month(request: SignedIn, name: str) -> HttpResponse:
    workspace = Workspace.open(request, name)
    cluster, today = workspace.cluster, _today(workspace.cluster)
    first = WeeksForm(request.GET).valid_part().get("day") or today
    require_days(first, first)
    days = [first + timedelta(number - first.weekday()) for number in range(SHOWN_DAYS)]
    entries = calendar(cluster, days[0], days[-1])
    context = {
        "ws": workspace,
        "first": days[0],
        "last": days[-1],
        "today": today,
        "before": days[0] - timedelta(SHOWN_DAYS),
        "after": days[-1] + timedelta(1),
        "days": [(day, _of_day(cluster, day, entries)) for day in days],
        "changes": standing_changes(in_states(cluster.changes.all(), (*STARTED, *SUBMITTED))).select_related("current"),
        "obstacle": needs_people(cluster),
    }
    return render(request, "standing/calendar.html", context)


def _today(cluster: Cluster) -> date:
    return clock.now().astimezone(policy_of(cluster).zone).date()


def _of_day(cluster: Cluster, day: date, entries: list[CalendarEntry]) -> list[tuple[str, CalendarEntry]]:
    """Each entry that touches the day, with its hours on that day."""
    zone = policy_of(cluster).zone
    begins, ends = (datetime.combine(each, time(), zone) for each in (day, day + timedelta(1)))
    found = []
    for entry in entries:
        since, until = (f"{each.astimezone(zone):%H:%M}" for each in (entry.starts, entry.ends or entry.starts))
        if entry.ends is None:
            found += [(since, entry)] if begins <= entry.starts < ends else []
        elif entry.starts < ends and entry.ends > begins:
            hours = {
                (True, True): f"{since} to {until}",
                (True, False): f"From {since}",
                (False, True): f"Until {until}",
            }
            found.append((hours.get((entry.starts > begins, entry.ends < ends), "All day"), entry))
    return found


@require_http_methods(["GET", "POST"])
def new(request: SignedIn, name: str) -> HttpResponse:
    if request.method == "POST":
        cluster, form = find_cluster(request.user, name), forms.StandingForm(request.POST)
        words = {field: form.parsed()[field] for field in ("title", "reason")}
        return redirect(propose_standing(cluster.pk, form.edits(), by=request.user, **words, **form.times()))
    workspace = Workspace.open(request, name)
    cluster = workspace.cluster
    require_role(request.user, Role.EDITOR, cluster)
    queues, scheduler = [each for each in checked_live(cluster).document.queues if each.path], cluster.scheduler
    limits = (each for each in scheduler.catalogue() if each.type in LIMITS and each.scope is not Scope.PARTITION)
    context = {
        "ws": workspace,
        "cluster": cluster,
        "paths": list(dict.fromkeys(queue.path for queue in queues)),
        "partitions": list(dict.fromkeys(queue.partition for queue in queues)),
        "limits": [spec_of(scheduler, each.key) for each in limits if "*" not in each.key],
        **_times_context(cluster, None),
    }
    return render(request, "standing/new.html", context)


def _times_context(cluster: Cluster, change: Change | None) -> dict[str, Any]:
    now = change.version.recurrence if change else None
    return {
        "rows": forms.period_rows(now.periods if now else (forms.NIGHTS, forms.WEEKENDS)),
        "weekdays": DAYS,
        "first_day": max(now.first_day, _today(cluster)) if now else _today(cluster),
        "last_day": now.last_day if now else _today(cluster) + timedelta(USUAL_DAYS),
        "zone": policy_of(cluster).time_zone,
    }


@require_safe
def preview(request: SignedIn, name: str) -> HttpResponse:
    """The next runs and the effect of what the form holds. Each has its own problem, so one does not hide the other."""
    cluster, form = find_cluster(request.user, name), forms.StandingForm(request.GET)
    context: dict[str, Any] = {"cluster": cluster}
    try:
        recurrence = checked_recurrence(cluster, **form.times())
        runs, cautions = coming(recurrence), list(timing_cautions(cluster, recurrence))
        context |= {"recurrence": recurrence, "runs": runs[:SHOWN_RUNS], "count": len(runs), "cautions": cautions}
    except Refusal as problem:
        context["times_problem"] = str(problem)
    try:
        if edits := form.edits():
            checked = checked_live(cluster)
            with refusing_bad_input():
                for edit in edits:
                    checked = replace(checked, document=edit(checked))
            report = preview_of(cluster, None, checked.document)
            require_suitable(report)
            context |= {"report": report, "comparison": report.comparison}
    except Refusal as problem:
        context["edit_problem"] = str(problem)
    return render(request, "standing/preview.html", context)


@require_http_methods(["GET", "POST"])
def times(request: SignedIn, pk: int) -> HttpResponse:
    change = find_change(request.user, pk)
    if request.method == "POST":
        form = forms.ChangeTimesForm(request.POST)
        wanted = {"periods": ()} if "once" in request.POST else form.times()
        return redirect(set_recurrence(change.pk, by=request.user, version=form.parsed()["version"], **wanted))
    require_role(request.user, Role.EDITOR, change.cluster)
    context = {"change": change, "cluster": change.cluster, **_times_context(change.cluster, change)}
    return render(request, "standing/change_times.html", context)


@require_safe
def runs(request: SignedIn, pk: int) -> HttpResponse:
    change = find_change(request.user, pk)
    return render(request, "standing/runs.html", {"change": change, "page": paged(request, change.runs.all())})


def _posting(act: Callable[..., Change], form: type[Form]) -> Callable[[SignedIn, int], HttpResponse]:
    @require_POST
    def view(request: SignedIn, pk: int) -> HttpResponse:
        return redirect(act(find_change(request.user, pk).pk, by=request.user, **form(request.POST).parsed()))

    return view


start = _posting(standing.start_standing, VersionForm)
pause = _posting(standing.pause_standing, forms.StopForm)
end = _posting(standing.end_standing, forms.StopForm)
reopen = _posting(standing.reopen_standing, Form)
keep_edits = _posting(standing.keep_edits, forms.StopForm)
