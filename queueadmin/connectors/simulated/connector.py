"""A simulated cluster for the demo. It behaves as queueadmin predicts, so it proves nothing about a real one."""

import math
import time
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import msgspec

from queueadmin import clock
from queueadmin.connectors.base import Connector, Moved, Options, Refused, Stored
from queueadmin.connectors.simulated import namespaces, workload
from queueadmin.connectors.simulated.limits import allowed_gb
from queueadmin.connectors.simulated.loads import Load, Placed, resources
from queueadmin.connectors.simulated.reservations import Booking, booked
from queueadmin.connectors.simulated.work import with_work
from queueadmin.connectors.transport import files
from queueadmin.connectors.transport.deadline import Deadline
from queueadmin.core.document import Document, QueueId
from queueadmin.core.findings import Finding, Severity, Unreadable, of_severity
from queueadmin.core.parts.loading import Startup
from queueadmin.core.parts.queue_tree import QueueTree
from queueadmin.core.snapshot import (
    MAX_PODS,
    Application,
    ApplicationState,
    Environment,
    LiveQueue,
    Loads,
    Node,
    QueueState,
    Resources,
    Snapshot,
    SubCluster,
)
from queueadmin.core.units import MEMORY, VCORE
from queueadmin.core.workloads.recording import WorkloadReport
from queueadmin.schedulers.yarn.reservations import YarnSnapshot
from queueadmin.schedulers.yunikorn.namespaces.part import Namespaces


class SimulatedOptions(Options, frozen=True, kw_only=True):
    version: str = ""
    nodes: int = 40
    node_memory_gb: int = 256
    nodes_not_ready: int = 0
    drain_seconds: float = 6
    loads: tuple[Load, ...] = ()
    site: dict[str, str] = {}
    groups: dict[str, tuple[str, ...]] = {}
    reservations: tuple[Booking, ...] = ()
    sub_clusters: tuple[SubCluster, ...] = ()


class _Process(msgspec.Struct):
    loaded: bytes
    started: str
    closed: dict[str, float] = {}
    """When each queue that had work was stopped or removed."""
    evicted: dict[str, str] = {}
    """The queue to which each application was moved, or none if it was killed."""
    loads: int = 1
    """Its start, and each refresh."""
    allowed: dict[str, int] = {}
    """The gigabytes that the limited load of each queue gets."""


class Simulated(Connector[SimulatedOptions]):
    """Its stored config is a plain file, so editing that file simulates an outside edit."""

    options_type = SimulatedOptions
    simulated = True
    can_end_applications = True

    @property
    def can_restart(self) -> bool:
        return True

    @property
    def file(self) -> Path:
        return self.target.home / "simulated" / self.target.name / self.target.scheduler.filename

    def read(self, known: Iterable[bytes] = ()) -> Stored:
        content, stamp = files.read_stamped(self.file, Deadline(self.options.timeout))
        return Stored(content, stamp=stamp, loaded=not Startup.of(self.target.scheduler))

    def write(self, content: bytes, expected: Stored) -> None:
        if self.read() != expected:
            raise Moved(f"{self.file.name} was edited in the meantime.")
        _replace(self.file, content)

    def refresh(self) -> None:
        process, new = self._process(), self._acceptable()
        environment = Environment.of(self.observe())
        plan = self.target.scheduler.plan(self.target.scheduler.read(process.loaded), new, environment)
        if plan.direct is False:
            raise Refused(_reason(plan.findings))
        self._run(new, process)

    def restart(self) -> None:
        process = self._process()
        process.started, process.loads = str(time.time()), 0
        self._run(self._acceptable(), process)

    def observe(self, users: frozenset[str] = frozenset()) -> Snapshot:
        process, scheduler, environment = self._process(), self.target.scheduler, self._environment()
        idle = scheduler.simulate(scheduler.read(process.loaded), environment)
        queues = dict(idle.by_id)
        applications: list[Application] = []
        for part in self._placed(process, idle):
            _add_load(queues, part, draining=part.load.queue in process.closed)
            applications += [_application(each, part.load, ApplicationState.RUNNING) for each in part.running]
            applications += [_application(each, part.load, ApplicationState.ACCEPTED) for each in part.waiting]
        if isinstance(idle, YarnSnapshot):
            idle = replace(idle, reservations=booked(self.options.reservations))
        queues = with_work(queues, applications)
        counts_loads = Startup.of(scheduler) and not idle.checksum
        snapshot = replace(
            idle,
            queues=tuple(queues.values()),
            nodes=_spread(environment.nodes or (), [queue for queue in queues.values() if "." not in queue.path]),
            applications=tuple(applications),
            version=self.options.version or self.target.version or scheduler.version,
            started=process.started,
            site=environment.site,
            groups=self.options.groups,
            sub_clusters=self.options.sub_clusters,
            loads=Loads("", process.started, process.loads - 1) if counts_loads else None,
        )
        if Namespaces.of(scheduler):
            return namespaces.with_namespaces(snapshot, self.file.with_name(namespaces.FILENAME))
        return snapshot

    def workload(self, cursor: bytes) -> WorkloadReport | None:
        scheduler = self.target.scheduler
        if not QueueTree.of(scheduler):
            return None
        process, at = self._process(), clock.now().timestamp()
        idle = scheduler.simulate(scheduler.read(process.loaded), self._environment())
        placed = self._placed(process, idle)
        return workload.report(placed, self.options.groups, cursor, at, masters=isinstance(idle, YarnSnapshot))

    def move_application(self, application: str, queue: str) -> None:
        process = self._process()
        process.evicted[application] = queue
        self._save(process)

    def kill_application(self, application: str) -> None:
        self.move_application(application, "")

    def _placed(self, process: _Process, idle: Snapshot) -> Iterator[Placed]:
        taken: Counter[str] = Counter()
        for wanted in self.options.loads:
            load = wanted.within(process.allowed.get(wanted.queue))
            parts: dict[str, Placed] = {}
            for number in range(self._applications_left(load, process)):
                application = f"app-{zlib.crc32(load.queue.encode())}-{taken[load.queue] + number}"
                if queue := process.evicted.get(application, load.queue):
                    there = load if queue == load.queue else msgspec.structs.replace(load, queue=queue, dynamic=False)
                    part = parts.setdefault(queue, Placed(there, [], []))
                    (part.running if number < load.applications - load.waiting else part.waiting).append(application)
            taken[load.queue] += load.applications
            for queue, part in parts.items():
                if queue in process.closed or part.load.listed_queue in idle.by_id:
                    yield part

    def _environment(self) -> Environment:
        options = self.options
        size = resources(options.node_memory_gb)
        nodes = (
            Node(f"node-{number + 1:02}", size, ready=number < options.nodes)
            for number in range(options.nodes + options.nodes_not_ready)
        )
        return Environment(tuple(nodes), options.site)

    def _acceptable(self) -> Document:
        try:
            document: Document = self.target.scheduler.read(self.read().content)
        except Unreadable as error:
            raise Refused(str(error)) from error
        verdict = self.target.scheduler.check(document, self._environment())
        if verdict.accepted is False:
            raise Refused(_reason(verdict.findings))
        return document

    def _process(self) -> _Process:
        path = self.file.with_name("process.json")
        if not path.exists():
            self._run(self._acceptable(), _Process(b"", str(time.time()), loads=0))
        return msgspec.json.decode(path.read_bytes(), type=_Process)

    def _run(self, document: Document, process: _Process) -> None:
        stopped = self.target.scheduler.check(document, self._environment()).stopped
        for load in self.options.loads:
            queue = load.listed_queue
            place = document.queues.get(queue)
            if place and queue not in stopped and (load.dynamic or not place.children):
                process.closed.pop(load.queue, None)
                if load.limited:
                    process.allowed[load.queue] = allowed_gb(self.target.scheduler, document, self._environment(), load)
            else:
                process.closed.setdefault(load.queue, time.time() if process.loaded else 0)
        process.loaded, process.loads = document.data, process.loads + 1
        self._save(process)

    def _save(self, process: _Process) -> None:
        _replace(self.file.with_name("process.json"), msgspec.json.encode(process))

    def _applications_left(self, load: Load, process: _Process) -> int:
        if load.queue not in process.closed:
            return load.applications
        left = 1 - (time.time() - process.closed[load.queue]) / self.options.drain_seconds
        return max(0, math.ceil(load.applications * left))


def _replace(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}.{time.monotonic_ns()}")
    draft.write_bytes(content)
    draft.replace(path)


def _reason(findings: tuple[Finding, ...]) -> str:
    reasons = of_severity(findings, Severity.ERROR) or of_severity(findings, Severity.DESTRUCTIVE)
    return reasons[0].message if reasons else "A refresh cannot load this config."


def _application(name: str, load: Load, state: ApplicationState) -> Application:
    count = load.pods if load.namespace else 0
    return Application(
        name,
        load.user,
        load.queue,
        state,
        load.partition,
        namespace=load.namespace,
        pods=tuple(f"{load.namespace}/{name}-{number + 1}" for number in range(min(count, MAX_PODS))),
        pod_count=count,
    )


def _add_load(queues: dict[QueueId, LiveQueue], part: Placed, *, draining: bool) -> None:
    load, amount, count = part.load, part.held, len(part.running) + len(part.waiting)
    names = load.queue.split(".")
    for depth in range(1, len(names) + 1):
        at = QueueId(load.partition, ".".join(names[:depth]))
        leaf, unlisted = at.path == load.queue, QueueState.DRAINING if draining else QueueState.RUNNING
        queue = queues.get(at) or LiveQueue(at.path, at.partition, unlisted, leaf, dynamic=leaf and load.dynamic)
        closing = draining and (queue.state == QueueState.STOPPED or (leaf and queue.leaf))
        used: Resources = {name: queue.used.get("", {}).get(name, 0) + more for name, more in amount.items()}
        state = QueueState.DRAINING if closing else queue.state
        queues[at] = replace(queue, state=state, applications=queue.applications + count, used={"": used})


def _spread(nodes: tuple[Node, ...], roots: list[LiveQueue]) -> tuple[Node, ...]:
    ready = sum(bool(node.ready) for node in nodes) or 1
    each = {name: sum(root.used.get("", {}).get(name, 0) for root in roots) // ready for name in (MEMORY, VCORE)}
    return tuple(replace(node, allocated=each) if node.ready else node for node in nodes)
