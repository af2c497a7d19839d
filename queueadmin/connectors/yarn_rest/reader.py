"""What one ResourceManager says about itself."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from queueadmin.connectors.base import Unreachable
from queueadmin.connectors.deadline import Deadline
from queueadmin.connectors.http import BadStatus, Http
from queueadmin.connectors.yarn_rest import shapes, site
from queueadmin.connectors.yarn_rest.queues import live_queues, resources
from queueadmin.connectors.yarn_rest.shapes import many
from queueadmin.core.snapshot import Application, LiveQueue, Node, Snapshot

API = "ws/v1/cluster"
UNFINISHED = "NEW,NEW_SAVING,SUBMITTED,ACCEPTED,RUNNING"
FINISHED = "FINISHED,FAILED,KILLED"
RECENT_APPLICATIONS = 500
RECENT_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Status:
    role: str
    """ACTIVE, STANDBY or INITIALIZING."""
    version: str
    started: str
    """When the JVM started. The API's own `startedOn` also changes at a takeover."""


class Reader(Http):
    def __init__(self, url: str, user: str = "") -> None:
        super().__init__(url, "The ResourceManager", {"user.name": user} if user else {})

    def status(self, deadline: Deadline) -> Status:
        # In this order, an ACTIVE from an old process is never paired with the start time of a new one.
        runtime = self.get("jmx", shapes.RuntimeAnswer, deadline, get="java.lang:type=Runtime::StartTime")
        info = self.get(f"{API}/info", shapes.InfoAnswer, deadline).cluster_info
        return Status(info.ha_state, info.resource_manager_version, str(runtime.beans[0].start_time))

    def active_status(self, deadline: Deadline) -> Status:
        status = self.status(deadline)
        if status.role != "ACTIVE":
            raise Unreachable(f"{self.name} is {status.role}, not ACTIVE.")
        return status

    def snapshot(self, deadline: Deadline) -> Snapshot:
        status = self.active_status(deadline)
        try:
            settings = site.kept(self.get("conf", shapes.SiteAnswer, deadline).properties)
            notices = tuple(_notices(settings))
        except BadStatus as error:
            settings, notices = None, (f"Site settings are unknown. {error}",)
        scheduler = (settings or {}).get("yarn.resourcemanager.scheduler.class", "")
        if scheduler.endswith((".FairScheduler", ".FifoScheduler")):
            raise Unreachable(f"{self.name} runs the {scheduler.rpartition('.')[2]}, not the CapacityScheduler.")
        queues = live_queues(self.get(f"{API}/scheduler", shapes.SchedulerAnswer, deadline).scheduler.scheduler_info)
        return Snapshot(
            queues=queues,
            nodes=self._nodes(deadline),
            applications=self._applications(queues, deadline),
            version=status.version,
            started=status.started,
            site=settings,
            notices=notices,
        )

    def _nodes(self, deadline: Deadline) -> tuple[Node, ...]:
        listed = self.get(
            f"{API}/nodes", shapes.NodesAnswer, deadline, states="RUNNING,DECOMMISSIONING,UNHEALTHY"
        ).nodes
        return tuple(
            Node(
                node.id,
                resources(node.total_resource),
                label=next(iter(many(node.node_labels)), ""),
                allocated=resources(node.used_resource),
                ready=node.state != "UNHEALTHY",
                schedulable=node.state == "RUNNING",
            )
            for node in sorted(many(listed.node if listed else None), key=lambda node: node.id)
        )

    def _applications(self, queues: tuple[LiveQueue, ...], deadline: Deadline) -> tuple[Application, ...]:
        # 3.3 names an application's queue as it was submitted, which may be a short name.
        leaves = [(queue.path.rpartition(".")[2], queue.path) for queue in queues if queue.leaf]
        counts = Counter(name for name, _ in leaves)
        paths = {name: path for name, path in leaves if counts[name] == 1}
        since = str(int((time.time() - RECENT_SECONDS) * 1000))
        recent = {"states": FINISHED, "finishedTimeBegin": since, "limit": str(RECENT_APPLICATIONS)}
        found = {}
        for finished, query in ((False, {"states": UNFINISHED}), (True, recent)):
            listed = self.get(f"{API}/apps", shapes.AppsAnswer, deadline, deSelects="resourceRequests", **query).apps
            for app in many(listed.app if listed else None):
                queue = paths.get(app.queue, app.queue)
                found[app.id] = Application(app.id, app.user, queue, app.state, name=app.name, finished=finished)
        return tuple(found[each] for each in sorted(found))


def _notices(settings: Mapping[str, str]) -> Iterator[str]:
    if settings.get("yarn.resourcemanager.recovery.enabled", "").strip().lower() != "true":
        yield "Recovery is off, so a restart of the ResourceManager ends every application."
