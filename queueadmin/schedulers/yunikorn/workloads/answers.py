"""The parts of the scheduler's answers that a recording needs. Times are in nanoseconds."""

from collections import Counter
from enum import IntEnum

import msgspec

from queueadmin.core.workloads.recording import Size
from queueadmin.schedulers.yunikorn.workloads.reasons import REFUSED_BY_NODES, Reason, reason_of
from queueadmin.schedulers.yunikorn.workloads.sizes import size_of

SECOND = 10**9
RECOVERED_AFTER = 10 * SECOND
"""The scheduler hears of a pod within a second or two. If it took longer, the pod is older than the process."""
STALE_AFTER = 60 * SECOND
"""An entry of `allocationLog` stays for good. While it is true, it is renewed at each attempt to place the pod."""
SAME_ATTEMPT = SECOND // 20
"""A scheduler that can place nothing tries again every 100 ms."""
ENDED_STATES = frozenset({"Completed", "Failed", "Rejected", "Expired"})
_REASON_ORDER = (Reason.USER_QUOTA, Reason.QUEUE_QUOTA, *REFUSED_BY_NODES)


class Tags(msgspec.Struct, frozen=True, gc=False):
    namespace: str = msgspec.field(name="kubernetes.io/meta/namespace", default="")
    queue: str = msgspec.field(name="kubernetes.io/label/yunikorn.apache.org/queue", default="")
    old_queue: str = msgspec.field(name="kubernetes.io/label/queue", default="")


class LogEntry(msgspec.Struct, rename="camel", gc=False):
    message: str = ""
    last_occurrence: int = 0


class ListedPod(msgspec.Struct, rename="camel", gc=False):
    allocation_key: str = ""
    allocation_tags: Tags = Tags()
    request_time: int = 0
    """When Kubernetes created it, in whole seconds. For a placed member of a gang: when it created its placeholder."""
    resource: dict[str, int] = {}
    priority: int = 0
    placeholder: bool = False
    preempted: bool = False
    allocation_log: tuple[LogEntry, ...] = ()

    def reason(self, now: int) -> Reason | None:
        """What the latest attempt to place it found."""
        newest = max((entry.last_occurrence for entry in self.allocation_log), default=0)
        since = max(newest - SAME_ATTEMPT, now - STALE_AFTER)
        found = {reason_of(entry.message) for entry in self.allocation_log if entry.last_occurrence >= since}
        return next((reason for reason in _REASON_ORDER if reason in found), None)


class StateEntry(msgspec.Struct, rename="camel", gc=False):
    time: int = 0
    application_state: str = ""


class TaskGroup(msgspec.Struct, rename="camel", gc=False):
    task_group_name: str = ""
    count: int = 0
    min_resource: dict[str, int] = {}


class History(msgspec.Struct, rename="camel", frozen=True, gc=False):
    """Resource-seconds of the pods that have ended, by type of node. It is emptied when the application completes."""

    resource_usage: dict[str, dict[str, int]] = {}
    preempted_resource: dict[str, dict[str, int]] = {}
    placeholder_resource: dict[str, dict[str, int]] = {}

    def total(self) -> Counter[str]:
        found: Counter[str] = Counter()
        for part in (self.resource_usage, self.preempted_resource, self.placeholder_resource):
            for amounts in part.values():
                found.update(amounts)
        return found


class Listed(msgspec.Struct, rename="camel", gc=False):
    """An application in the list of active, completed or rejected ones."""

    id: str = msgspec.field(name="applicationID")
    partition: str = ""
    queue_name: str = ""
    application_state: str = ""
    user: str = ""
    groups: tuple[str, ...] = ()
    submission_time: int = 0
    """When Kubernetes created its oldest pod that this scheduler process has seen."""
    allocations: tuple[ListedPod, ...] = ()
    requests: tuple[ListedPod, ...] = ()
    state_log: tuple[StateEntry, ...] = ()
    placeholder_data: tuple[TaskGroup, ...] = ()
    resource_history: History | None = None
    max_used_resource: dict[str, int] = {}
    rejected_message: str = ""

    @property
    def accepted(self) -> int:
        """When this scheduler process first acted on it."""
        return self.state_log[0].time if self.state_log else self.submission_time

    @property
    def last_change(self) -> int:
        return self.state_log[-1].time if self.state_log else self.submission_time

    @property
    def first_running(self) -> int:
        return next((each.time for each in self.state_log if each.application_state == "Running"), 0)

    @property
    def started(self) -> int:
        """Zero if it has not, or if it may have started under an earlier process."""
        return self.first_running if self.accepted - self.submission_time < RECOVERED_AFTER else 0

    @property
    def idle_since(self) -> int:
        """When its last pod ended, unless it has had another since. The state Completed comes 30 seconds later."""
        for entry in reversed(self.state_log):
            if entry.application_state != "Completed":
                return entry.time if entry.application_state in ("Completing", "Failed") else 0
        return 0

    def gang(self) -> list[tuple[int, Size]] | None:
        groups = sorted(self.placeholder_data, key=lambda group: group.task_group_name)
        return [(group.count, size_of(group.min_resource)) for group in groups] or None

    def reason(self, now: int) -> str:
        """That of most of its waiting pods. A hundred are enough to tell."""
        found = Counter(pod.reason(now) for pod in self.requests[:100] if pod.allocation_log)
        return (found.most_common(1)[0][0] or "") if found else ""


class Subject(IntEnum):
    APPLICATION = 2
    QUEUE = 4
    USER = 5


class Detail(IntEnum):
    NONE = 0
    ASK_WITHDRAWN = 100
    ASK_TIMED_OUT = 102
    PLACED = 200
    ASKED = 201
    REJECTED = 202
    NEW = 203
    RUNNING = 206
    COMPLETING = 207
    COMPLETED = 208
    FAILED = 210
    QUEUE_FORBIDS = 213
    QUEUE_ALLOWS = 214
    USER_FORBIDS = 215
    USER_ALLOWS = 216
    IN_QUEUE = 405
    RELEASED = 500
    PREEMPTED = 501
    TIMED_OUT = 502
    REPLACED = 503
    NODE_REMOVED = 504
    USER_RESOURCE = 603


class _Quantity(msgspec.Struct, gc=False):
    value: int = 0


class _Resource(msgspec.Struct, gc=False):
    resources: dict[str, _Quantity] = {}


class Event(msgspec.Struct, gc=False):
    subject: int = msgspec.field(name="type", default=0)
    name: str = msgspec.field(name="objectID", default="")
    reference: str = msgspec.field(name="referenceID", default="")
    detail: int = msgspec.field(name="eventChangeDetail", default=0)
    time: int = msgspec.field(name="timestampNano", default=0)
    message: str = ""
    resource: _Resource | None = None

    @property
    def resources(self) -> dict[str, int]:
        return {name: each.value for name, each in self.resource.resources.items()} if self.resource else {}
