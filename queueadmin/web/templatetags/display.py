"""How values are written on pages."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from django import template
from django.db.models import QuerySet
from django.template.defaultfilters import date
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.timesince import timesince

from queueadmin import clock
from queueadmin.changes.models import EDITABLE, Change, Schedule
from queueadmin.changes.policy import policy_of
from queueadmin.changes.queries import emergency_changes, in_states
from queueadmin.changes.timing.windows import local_time, why_closed
from queueadmin.clusters.models import Cluster
from queueadmin.clusters.status import status
from queueadmin.core import units
from queueadmin.core.document import QueueId, Value
from queueadmin.core.impact.access import names
from queueadmin.core.scheduler import Scheduler
from queueadmin.requests.queries import inbox_size
from queueadmin.rollouts.engine.steps.closed_queues import contains
from queueadmin.web.headline import headline
from queueadmin.web.specs import spec_of
from queueadmin.web.tabs import Tabs, tabs
from queueadmin.web.workspace import Workspace

register = template.Library()

BACKLOGS = 5

TONES = {
    **dict.fromkeys(("live", "approved", "consented", "added", "done", "standing", "in_force"), "good"),
    **dict.fromkeys(("failed", "held", "removed", "error", "destructive"), "bad"),
    **dict.fromkeys(("in_review", "rolling_out", "running", "draining", "restoring", "started"), "warn"),
    **dict.fromkeys(("warning", "outside", "changes_asked", "handed_over", "paused", "skipped"), "warn"),
}

register.filter("size", units.size)
register.filter("only", units.only)
register.filter("text", lambda thing: str(thing))
register.filter("number", units.number)
register.filter("principals", names)
register.filter("status", status)
register.filter("inbox_size", inbox_size)
register.filter("policy", policy_of)
register.filter("headline", headline)


@register.filter
def tone(state: str) -> str:
    return TONES.get(state, "soft")


@register.filter
def get(mapping: Mapping[Any, Any], key: object) -> Any:
    return mapping.get(key)


@register.filter
def setting_label(key: str, scheduler: Scheduler[Any]) -> str:
    return spec_of(scheduler, key).label


@register.filter
def resources(amounts: Mapping[str, int] | None) -> str:
    return units.resources(amounts or {})


@register.filter
def memory(amounts: Mapping[str, int] | None) -> str:
    return units.size(amounts[units.MEMORY]) if amounts and units.MEMORY in amounts else "–"


@register.filter
def unbroken(amounts: str) -> str:
    """So that "2 TB, 512 cores" wraps only at its comma."""
    return ", ".join(part.replace(" ", "\N{NO-BREAK SPACE}") for part in amounts.split(", "))


@register.filter
def percent(fraction: float | None) -> str:
    return "–" if fraction is None else f"{units.number(100 * fraction)}%"


@register.filter
def digest(checksum: str) -> SafeString:
    return format_html('<code title="{}">{}</code>', checksum, checksum[:8].lower())


@register.filter
def ago(moment: datetime | None, cluster: Cluster | None = None) -> str:
    """`cluster` is for a page that lists several. One cluster's pages are in its time zone already."""
    if moment is None:
        return "never"
    exact = stamp(moment, policy_of(cluster).zone if cluster else None)
    if moment > clock.horizon():
        why = "This time is in the future. The server's clock may have been set back."
        return format_html('<time datetime="{}" title="{}">at {}</time>', moment.isoformat(), why, exact)
    seconds = max(0, int((clock.now() - moment).total_seconds()))
    since = f"{seconds} s" if seconds < 60 else timesince(moment, clock.now(), depth=1)
    return format_html('<time datetime="{}" title="{}">{} ago</time>', moment.isoformat(), exact, since)


@register.filter
def stamp(moment: datetime, zone: ZoneInfo | None = None) -> str:
    return date(timezone.localtime(moment, zone), "Y-m-d H:i:s T")


@register.filter
def in_zone_of(moment: datetime, cluster: Cluster) -> str:
    return local_time(cluster, moment)


@register.filter
def typed_in_zone_of(moment: datetime | None, cluster: Cluster) -> str:
    """As a datetime-local field holds it."""
    return f"{moment.astimezone(policy_of(cluster).zone):%Y-%m-%dT%H:%M}" if moment else ""


@register.filter
def backlog(cluster: Cluster, queue: QueueId) -> list[str]:
    """Its own, and that of the auto-created queues below it, which have no panel."""
    snapshot = cluster.observed.snapshot
    if snapshot is None or queue not in snapshot.by_id:
        return []
    below = [each for each in snapshot.queues if each.dynamic and each.backlog and contains(queue, each.id)]
    lines = [f"{each.path}: {' '.join(each.backlog)}" for each in below if each.id != queue]
    more = [f"Work is waiting in {len(lines) - BACKLOGS:,} more queues below."] if len(lines) > BACKLOGS else []
    return [*snapshot.by_id[queue].backlog, *lines[:BACKLOGS], *more]


@register.filter
def frozen(cluster: Cluster) -> str:
    return why_closed(cluster, clock.now())


@register.filter
def unscheduled_undos(cluster: Cluster) -> QuerySet[Change]:
    undos = in_states(cluster.changes.filter(ends__isnull=False), EDITABLE)
    return undos.exclude(schedules__state=Schedule.State.PENDING)[:5]


@register.filter
def unreviewed_emergencies(cluster: Cluster) -> QuerySet[Change]:
    return emergency_changes(cluster.changes.all(), unreviewed=True)[:5]


@register.filter
def value(setting: Value | None) -> SafeString:
    """Spaces at the ends are drawn, since they change what an ACL means."""
    if setting is None:
        return format_html('<span class="soft">{}</span>', "not set")
    if isinstance(setting, tuple):
        return format_html('<ol class="items">{}</ol>', format_html_join("", "<li><code>{}</code></li>", zip(setting)))
    lead, trail = len(setting) - len(setting.lstrip(" ")), len(setting.lstrip(" ")) - len(setting.strip(" "))
    return format_html('<code class="value">{}</code>', "␣" * lead + setting.strip(" ") + "␣" * trail)


@register.simple_tag
def at(workspace: Workspace, route: str = "cluster", *arguments: str, **changed: object) -> str:
    """A link that keeps the draft, partition and label in view."""
    return workspace.link(route, *arguments, **changed)


@register.simple_tag(takes_context=True)
def here(context: template.Context, route: str) -> str:
    """Where one of the editor's forms sends its edit."""
    workspace: Workspace = context["ws"]
    return workspace.here(route, context.get("tab") or "")


@register.simple_tag(takes_context=True)
def cluster_tabs(context: template.Context) -> Tabs:
    match = context["request"].resolver_match
    return tabs(context["ws"], context.get("tab") or match.url_name, match.kwargs.get("slug", ""))


@register.filter
def step_of(reason: str, change: Change) -> str:
    """What a revision's reason says beyond the title of its change."""
    own = reason.removeprefix(str(change))
    return reason if own == reason else own.strip().removeprefix("(").removesuffix(")")


@register.simple_tag(takes_context=True)
def same_view(context: template.Context, change: int | str) -> str:
    """This page, with the same queue and panel, on live or on another draft."""
    workspace: Workspace = context["ws"]
    return workspace.link(context.get("tab") or "cluster", change=change, **workspace.view)
