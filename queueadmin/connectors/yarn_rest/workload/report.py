"""From the lists of one poll to its report. Each application that ends is reported once."""

from collections.abc import Callable, Iterable, Iterator

import msgspec

from queueadmin.connectors.yarn_rest.options import BE_AN_ADMIN
from queueadmin.connectors.yarn_rest.workload import cursor as cursors
from queueadmin.connectors.yarn_rest.workload.cursor import Cursor
from queueadmin.connectors.yarn_rest.workload.lists import Lists
from queueadmin.connectors.yarn_rest.workload.retention import FILTER
from queueadmin.core.workloads.recording import Period, RecordedApplication, WorkloadReport
from queueadmin.schedulers.yarn.workloads.applications import Converter
from queueadmin.schedulers.yarn.workloads.apps_answer import App, clock_of

FIRST_SECONDS = 23 * 3600
"""How far the first report looks back: within what an observation has fetched."""
OVERLAP_SECONDS = 60
"""An application gets its finish time first, and is listed as finished only once that is in the state store."""
IDLE_SECONDS = 3600
"""With no application to tell the time, the Date header is trusted to be no further off than this."""
FILTERED = (
    f"{FILTER} is on, so the ResourceManager lists only the applications that queueadmin's user may view. Any others "
    f"are not recorded. {BE_AN_ADMIN}"
)
NOT_VIEWABLE = f"Some applications are not recorded, because queueadmin's user may not view them. {BE_AN_ADMIN}"
NO_START = (
    "This version of YARN does not report when a master started. That time is estimated, and it is unknown for an "
    "application that no poll saw running."
)


def report(lists: Lists, last: Cursor | None, fetch_ended: Callable[[int], list[App]]) -> WorkloadReport:
    at, ahead = lists.asked, cursors.ahead(lists, last.ahead if last else 0)
    now = at + ahead
    since = last.since if last else _ms(now - FIRST_SECONDS)
    reported, missed = set(last.reported if last else ()), []
    if last and since > _ms(last.at + ahead):
        # Its clock was set back, so a finish time no longer tells whether the application was reported.
        since, missed = _ms(last.at + ahead - OVERLAP_SECONDS), [Period(last.at, at)]
    listed = lists.recent if lists.has_all_ended_since(since) else fetch_ended(since)
    ended = {app.id: app for app in listed if app.finished_time >= since or not app.started_time}
    if last:
        reported.update(app.id for app in ended.values() if app.finished_time < last.since)
        missed += _forgotten(lists, list(ended.values()), last, ahead)

    paths = (last.paths if last else {}) | lists.paths
    labels = {each.path: each.reported.get("defaultNodeLabelExpression", "") for each in lists.queues if each.leaf}
    converter = Converter(paths, labels, at, ahead)
    current = {app.id: app for app in lists.unfinished} | ended
    viewable = [app for app in current.values() if app.started_time and app.id not in reported]
    running = {app.id: app for app in viewable if not app.ended or _still_holds(app, now)}
    applications = [converter.running(app) if app.id in running else converter.ended(app) for app in viewable]
    untimed = [each for each in applications if each.id in running and running[each.id].launch_time is None]
    if last:
        _estimate_starts(untimed, last, at)

    latest = max([clock_of(lists.unfinished) or 0, *(app.finished_time / 1000 for app in ended.values())])
    since = max(since, _ms(min(max(latest, now - IDLE_SECONDS), now) - OVERLAP_SECONDS))
    following = Cursor(
        at,
        ahead,
        lists.started_on,
        since,
        reported=[app.id for app in ended.values() if app.finished_time >= since and app.id not in running],
        paths={app.queue: paths[app.queue] for app in running.values() if app.queue in paths},
        launch_times=_has_launch_times(current.values(), last),
        unstarted=[each.id for each in untimed if not each.samples[0].held_containers],
    )
    limits = {
        FILTERED: lists.retention.filtered,
        NOT_VIEWABLE: not all(app.started_time for app in current.values()),
        NO_START: not following.launch_times,
    }
    return WorkloadReport(
        at=at,
        applications=applications,
        cursor=msgspec.msgpack.encode(following),
        missed=tuple(each for each in missed if each.start < each.end),
        cannot_show=tuple(sentence for sentence, holds in limits.items() if holds),
    )


def _has_launch_times(apps: Iterable[App], last: Cursor | None) -> bool:
    return next((app.launch_time is not None for app in apps), last.launch_times if last else True)


def _still_holds(app: App, now: float) -> bool:
    """It is listed as finished before its containers are released, and its totals grow until they are."""
    return app.running_containers > 0 and app.finished_time > _ms(now - OVERLAP_SECONDS / 2)


def _forgotten(lists: Lists, ended: list[App], last: Cursor, ahead: float) -> Iterator[Period]:
    """The ResourceManager drops the applications that ended first."""

    def until(milliseconds: int) -> Period:
        return Period(last.at, min(lists.asked, milliseconds / 1000 - ahead))

    retention, times = lists.retention, [app.finished_time for app in ended if app.finished_time]
    if len(ended) >= retention.kept:
        yield until(min(times, default=_ms(lists.asked + ahead)))
    if lists.started_on != last.started_on:
        before = [each for each in times if each < lists.started_on]
        recovered = any(0 < app.started_time < lists.started_on for app in (*lists.unfinished, *ended))
        if not (retention.recovers or recovered) or len(before) >= retention.stored:
            yield until(min(before, default=lists.started_on))


def _estimate_starts(applications: Iterable[RecordedApplication], last: Cursor, at: float) -> None:
    """For those that began since the last poll. An application has held at least its master since its start."""
    waited = set(last.unstarted)
    for each in applications:
        held = each.samples[0].held_mb
        if not (held and each.master and (each.id in waited or each.submitted >= last.at)):
            continue
        earliest = max(each.submitted, last.at, at - each.memory_seconds / each.master.memory_mb)
        latest = max(earliest, at - each.memory_seconds / held)
        # Most applications start at once. Of one that was seen to wait, no moment is more likely than another.
        each.started = round((earliest + latest) / 2 if each.id in waited else earliest, 3)


def _ms(seconds: float) -> int:
    return int(seconds * 1000)
