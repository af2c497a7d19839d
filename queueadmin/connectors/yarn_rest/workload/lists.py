"""Asking for applications. An observation and a report of the workload need the same lists, so they share them."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from statistics import median_low

from queueadmin import clock
from queueadmin.connectors.transport.deadline import Deadline
from queueadmin.connectors.transport.http import Http
from queueadmin.connectors.yarn_rest.workload.retention import Retention
from queueadmin.core.snapshot import Application, ApplicationState, LiveQueue
from queueadmin.core.units import MB
from queueadmin.schedulers.yarn.workloads.applications import paths_by_name
from queueadmin.schedulers.yarn.workloads.apps_answer import FINISHED, App, AppsAnswer

APPS = "ws/v1/cluster/apps"
UNFINISHED = "NEW,NEW_SAVING,SUBMITTED,ACCEPTED,RUNNING"
RECENT_APPLICATIONS = 500
RECENT_SECONDS = 24 * 3600
PAGE = 5000
FRESH_SECONDS = 10
DATE_LENGTH = len("Thu, 01 Jan 1970 00:00:00 GMT")


@dataclass
class Lists:
    """What one look at the ResourceManager showed."""

    started_on: int
    """When it became active, in milliseconds."""
    retention: Retention
    queues: tuple[LiveQueue, ...]
    unfinished: list[App]
    asked: float
    answered: float
    """Both by this machine's clock."""
    date: float | None
    """The answer's Date header: whole seconds, and perhaps by a gateway's clock."""
    recent: list[App]
    recent_since: int
    """`recent` is some of those that ended since then. It was asked for after `unfinished`."""

    @property
    def fresh(self) -> bool:
        return 0 <= clock.now().timestamp() - self.answered <= FRESH_SECONDS

    @property
    def paths(self) -> dict[str, str]:
        return paths_by_name(queue.path for queue in self.queues if queue.leaf)

    def has_all_ended_since(self, since: int) -> bool:
        return since >= self.recent_since and len(self.recent) < RECENT_APPLICATIONS

    def applications(self) -> tuple[Application, ...]:
        paths, found = self.paths, {app.id: app for app in (*self.unfinished, *self.recent)}
        return tuple(_application(app, paths.get(app.queue, app.queue)) for _, app in sorted(found.items()))


def look(
    http: Http,
    started_on: int,
    retention: Retention,
    queues: tuple[LiveQueue, ...],
    deadline: Deadline,
    *,
    recent: bool,
) -> Lists:
    asked = clock.now().timestamp()
    answer = http.get_any(APPS, deadline, states=UNFINISHED)
    answered = clock.now().timestamp()
    # A gateway may drop the query.
    unfinished = [app for app in http.decode(answer, APPS, AppsAnswer).listed if not app.ended]
    since = int((time.time() - RECENT_SECONDS) * 1000) if recent else 2**63
    ended = _ended(http, deadline, finishedTimeBegin=since, limit=RECENT_APPLICATIONS) if recent else []
    date = _date(answer.headers.get("date", ""))
    return Lists(started_on, retention, queues, unfinished, asked, answered, date, ended, since)


def ended_since(http: Http, since: int, deadline: Deadline, until: int | None = None) -> list[App]:
    """A limit takes an arbitrary part and there is no offset, so a span that fills a page is split in two."""
    span = {"finishedTimeBegin": since} | ({} if until is None else {"finishedTimeEnd": until})
    page = _ended(http, deadline, **span, limit=PAGE)
    if len(page) != PAGE:
        return page
    middle = median_low(app.finished_time for app in page)
    if middle < since or (until is not None and middle >= until):
        return _ended(http, deadline, **span)
    return ended_since(http, since, deadline, middle) + ended_since(http, middle + 1, deadline, until)


def _ended(http: Http, deadline: Deadline, **query: int) -> list[App]:
    """Both ends of a span are included, and are by the ResourceManager's clock."""
    parameters = {name: str(value) for name, value in query.items()}
    listed = http.get(APPS, AppsAnswer, deadline, states=",".join(FINISHED), deSelects="resourceRequests", **parameters)
    return [app for app in listed.listed if app.ended]


def _date(header: str) -> float | None:
    """Hadoop sends it twice."""
    try:
        return parsedate_to_datetime(header[:DATE_LENGTH]).timestamp()
    except ValueError:
        return None


def _application(app: App, queue: str) -> Application:
    started = datetime.fromtimestamp(app.started_time / 1000, UTC) if app.started_time else None
    memory = app.allocated_mb * MB if app.allocated_mb >= 0 else None
    state, seconds = ApplicationState(app.state), app.elapsed_time // 60_000 * 60
    return Application(app.id, app.user, queue, state, "", app.name, app.ended, started, memory, seconds=seconds)
