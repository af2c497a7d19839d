"""Whether a cluster is being recorded, and who waits in it now."""

from datetime import datetime
from typing import Literal

import msgspec

from queueadmin.clusters.models import Cluster
from queueadmin.core.document import QueueId
from queueadmin.core.parts.queue_tree import QueueTree
from queueadmin.core.workloads.waiting_now import QueueWait
from queueadmin.workloads.models import Recorder
from queueadmin.workloads.now import recorder_of, waiting_now
from queueadmin.workloads.usage.rows import parent_of

State = Literal["recording", "failing", "stopped", "not-started", "offline", "archived", "no-queues"]


class RecordingState(msgspec.Struct):
    """`stopped`: the last poll is overdue. `no-queues`: a Router, which runs no applications itself."""

    state: State
    first_poll: datetime | None
    last_poll: datetime | None
    problem: str
    cannot_show: list[str]


def recording_state(cluster: Cluster) -> RecordingState:
    recorder = recorder_of(cluster)
    states: dict[State, object] = {
        "no-queues": not QueueTree.of(cluster.scheduler),
        "archived": cluster.archived,
        "offline": cluster.offline,
        "failing": recorder.problem,
        "not-started": recorder.at is None,
        "stopped": recorder.overdue,
        "recording": True,
    }
    state = next(state for state, holds in states.items() if holds)
    return RecordingState(state, recorder.began, recorder.at, recorder.problem, recorder.cannot_show)


def waiting_leaves(cluster: Cluster, recorder: Recorder | None = None) -> dict[QueueId, QueueWait]:
    """The queues in which applications wait now, without their parents. The longest wait comes first."""
    waits = waiting_now(cluster, recorder)
    parents = {(queue.partition, parent_of(queue.path)) for queue in waits}
    return {queue: waits[queue] for queue in sorted(waits, key=lambda each: waits[each].since) if queue not in parents}
