"""The scheduler's REST API."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar
from urllib.parse import quote

import msgspec

from queueadmin.connectors.base import Unreachable
from queueadmin.connectors.transport.deadline import Deadline
from queueadmin.connectors.transport.http import Http
from queueadmin.core import units
from queueadmin.core.snapshot import MAX_PODS, Application, ApplicationState, LiveQueue, Node, QueueState, Work
from queueadmin.schedulers.yunikorn.quantities import total
from queueadmin.schedulers.yunikorn.shim_settings import HOT_REFRESH, OFF
from queueadmin.schedulers.yunikorn.snapshot import YuniKornSnapshot
from queueadmin.schedulers.yunikorn.versions import too_old_to_observe

T = TypeVar("T")
STATES = {"Active": QueueState.RUNNING, "Draining": QueueState.DRAINING, "Stopped": QueueState.STOPPED}
RECENT_APPLICATIONS = 500
LISTABLE_APPLICATIONS = 5000
"""Completed applications come all in one answer, so a longer list is not asked for."""


class Loaded(msgspec.Struct, rename="pascal"):
    checksum: str = ""
    """Empty until the shim has registered."""
    extra: dict[str, str] = {}
    """The ConfigMaps' other keys, as last passed on to the scheduler."""

    @property
    def hot_refresh(self) -> bool:
        return self.extra.get(HOT_REFRESH) not in OFF


class _Process(msgspec.Struct, rename="camel"):
    start_time: int = 0
    rm_build_information: list[dict[str, str]] = []


class _Validation(msgspec.Struct):
    allowed: bool
    reason: str = ""


class _Partition(msgspec.Struct):
    name: str
    applications: dict[str, int] = {}


class _Queue(msgspec.Struct, rename="camel"):
    queuename: str
    is_leaf: bool
    is_managed: bool
    status: str = ""
    allocated_resource: dict[str, int] = {}
    pending_resource: dict[str, int] = {}
    max_resource: dict[str, int] | None = None
    children: list[dict[str, Any]] = []


class _Node(msgspec.Struct):
    name: str = msgspec.field(name="nodeID")
    capacity: dict[str, int] = {}
    allocated: dict[str, int] = {}
    occupied: dict[str, int] = {}
    schedulable: bool = True


class _Tags(msgspec.Struct, frozen=True):
    namespace: str = msgspec.field(name="kubernetes.io/meta/namespace", default="")
    name: str = msgspec.field(name="kubernetes.io/meta/podName", default="")
    queue: str = msgspec.field(name="kubernetes.io/label/yunikorn.apache.org/queue", default="")
    old_queue: str = msgspec.field(name="kubernetes.io/label/queue", default="")


class _Pod(msgspec.Struct, rename="camel"):
    allocation_tags: _Tags = _Tags()
    request_time: int = 0
    resource: dict[str, int] = {}


class _Application(msgspec.Struct, rename="camel"):
    id: str = msgspec.field(name="applicationID")
    queue_name: str = ""
    application_state: str = ""
    user: str = ""
    groups: tuple[str, ...] = ()
    submission_time: int = 0
    allocations: list[_Pod] = []
    requests: list[_Pod] = []
    """Its pending pods."""


class Rest(Http):
    def __init__(self, url: str) -> None:
        super().__init__(url, "The scheduler", {})

    def _get(self, path: str, shape: type[T], deadline: Deadline) -> T:
        return self.get(f"ws/v1/{path}", shape, deadline)

    def loaded(self, deadline: Deadline) -> Loaded:
        loaded = self._get("config", Loaded, deadline)
        if not loaded.checksum:
            raise Unreachable(f"{self.name} has loaded no config yet.")
        return loaded

    def started(self, deadline: Deadline) -> str:
        return self._process(deadline)[0]

    def _process(self, deadline: Deadline) -> tuple[str, str]:
        """Its start time and version. Both are listed by partition, so they are empty while there is none."""
        for process in self._get("clusters", list[_Process], deadline):
            builds = (build.get("buildVersion", "") for build in process.rm_build_information)
            return str(process.start_time), next(builds, "")
        return "", ""

    def partitions(self, deadline: Deadline) -> set[str]:
        return set(self.application_counts(deadline))

    def application_counts(self, deadline: Deadline) -> dict[str, dict[str, int]]:
        """By partition and state."""
        return {each.name: each.applications for each in self._get("partitions", list[_Partition], deadline)}

    def objection(self, content: bytes, deadline: Deadline) -> str:
        """Why validate-conf refuses this config, if it does."""
        answer = self.post("ws/v1/validate-conf", content, _Validation, deadline)
        return "" if answer.allowed else " ".join(answer.reason.split())[:2000] or "validate-conf gave no reason"

    def snapshot(self, checksum: str, deadline: Deadline) -> YuniKornSnapshot:
        """`checksum` is read beforehand, so that the queues are never older than it."""
        started, version = self._process(deadline)
        if reason := too_old_to_observe(version):
            raise Unreachable(reason)
        queues: list[LiveQueue] = []
        nodes: list[Node] = []
        applications: list[Application] = []
        groups = {}
        for partition in sorted(self._get("partitions", list[_Partition], deadline), key=lambda each: each.name):
            name, path = partition.name, f"partition/{quote(partition.name, safe='')}"
            root = self._get(f"{path}/queues", dict[str, Any], deadline)
            active = self._get(f"{path}/applications/active", list[_Application], deadline)
            completed = []
            if 0 < partition.applications.get("Completed", 0) <= LISTABLE_APPLICATIONS:
                completed = self._get(f"{path}/applications/completed", list[_Application], deadline)
            try:
                queues += _queues(root, name, _counts(active), _users(active))
            except msgspec.ValidationError as error:
                raise Unreachable(f"{self.name} gave an unexpected answer for its queues ({error}).") from error
            nodes += _nodes(self._get(f"{path}/nodes", list[_Node], deadline), name)
            for listed, finished in ((_oldest_first(completed)[-RECENT_APPLICATIONS:], True), (active, False)):
                for app in _oldest_first(listed):
                    applications.append(_application(app, name, finished=finished))
                    if app.groups:
                        groups[app.user] = app.groups
        return YuniKornSnapshot(
            tuple(queues), tuple(nodes), tuple(applications), version, started, checksum, groups=groups
        )


def _application(app: _Application, partition: str, *, finished: bool) -> Application:
    """The scheduler names the pods of each application, so Kubernetes is never asked for pods."""
    listed = sorted((*app.allocations, *app.requests), key=lambda pod: (pod.request_time, pod.allocation_tags.name))
    pods = list(dict.fromkeys(pod.allocation_tags for pod in listed if pod.allocation_tags.name))
    return Application(
        app.id,
        app.user,
        app.queue_name,
        ApplicationState(app.application_state.upper()),
        partition,
        finished=finished,
        namespace=pods[0].namespace if pods else "",
        asked_queue=(pods[0].queue or pods[0].old_queue or None) if pods else None,
        pods=tuple(f"{pod.namespace}/{pod.name}" for pod in pods[:MAX_PODS]),
        pod_count=len(pods),
    )


def _oldest_first(applications: Sequence[_Application]) -> list[_Application]:
    return sorted(applications, key=lambda app: (app.submission_time, app.id))


def _counts(applications: Sequence[_Application]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for app in applications:
        path = app.queue_name
        while path:
            counts[path] += 1
            path = path.rpartition(".")[0]
    return counts


def _users(applications: Sequence[_Application]) -> dict[str, list[Work]]:
    """By leaf. All users are kept, because a group's use is their sum. Placeholders count, as they do for limits."""
    by_user: dict[tuple[str, str], list[_Application]] = {}
    for app in applications:
        by_user.setdefault((app.queue_name, app.user), []).append(app)
    found: dict[str, list[Work]] = {}
    for (queue, user), own in sorted(by_user.items()):
        used = total([pod.resource for app in own for pod in app.allocations])
        running = sum(bool(app.allocations) for app in own)
        waiting = sum(bool(app.requests) and not app.allocations for app in own)
        found.setdefault(queue, []).append(Work(user, running, waiting, used={"": used} if used else {}))
    return found


def _queues(
    root: dict[str, Any], partition: str, counts: Counter[str], users: dict[str, list[Work]]
) -> Iterator[LiveQueue]:
    waiting: list[tuple[dict[str, Any], tuple[_Queue, ...]]] = [(root, ())]
    while waiting:
        fields, above = waiting.pop()
        queue = msgspec.convert(fields, _Queue)
        yield LiveQueue(
            queue.queuename,
            partition,
            state=STATES.get(queue.status, QueueState.UNKNOWN),
            leaf=queue.is_leaf,
            dynamic=not queue.is_managed,
            applications=counts[queue.queuename],
            used={"": queue.allocated_resource},
            ceiling=queue.max_resource or {},
            reported={name: value for name, value in fields.items() if name not in ("children", "childNames")},
            backlog=tuple(_backlog(queue, above)),
            users=tuple(users.get(queue.queuename, ())),
        )
        children = sorted(queue.children, key=lambda child: str(child.get("queuename")), reverse=True)
        waiting += [(child, (queue, *above)) for child in children]


def _backlog(queue: _Queue, above: Sequence[_Queue]) -> Iterator[str]:
    wanted = {name: amount for name, amount in queue.pending_resource.items() if amount > 0}
    if not (queue.is_leaf and wanted):
        return
    yield f"Pods wait for {units.resources(wanted)}."
    for each in (queue, *above):
        ceiling, used = each.max_resource or {}, each.allocated_resource
        if tight := [name for name in wanted if name in ceiling and used.get(name, 0) + wanted[name] > ceiling[name]]:
            room = {name: max(0, ceiling[name] - used.get(name, 0)) for name in tight}
            most = units.resources({name: ceiling[name] for name in tight})
            # The max of root is the sum of the nodes, which no setting raises.
            limit = f"The max of {each.queuename} ({most})" if "." in each.queuename else f"The cluster ({most})"
            yield f"{limit} has only {units.resources(room)} left." if all(room.values()) else f"{limit} is used up."
            if not each.is_managed:
                yield "It was auto-created, so that max is from a template or from a namespace's annotation."
            return


def _nodes(listed: Sequence[_Node], partition: str) -> Iterator[Node]:
    for node in sorted(listed, key=lambda each: each.name):
        yield Node(node.name, node.capacity, "", partition, node.allocated, node.occupied, None, node.schedulable)
