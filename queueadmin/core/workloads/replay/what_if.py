"""Other nodes, or another load, than the cluster really had."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import msgspec

from queueadmin.core import paths
from queueadmin.core.document import BadEdit
from queueadmin.core.snapshot import Environment, Node
from queueadmin.core.wording import counted, of_label
from queueadmin.core.workloads.replay.jobs import Job
from queueadmin.core.workloads.replay.prediction import LoadChange, NodeChange

MOST_NODES = 100_000
MOST_FACTOR = 10


def with_nodes(environment: Environment, change: NodeChange | None) -> Environment:
    """Raises BadEdit."""
    if not change or not change.count:
        return environment
    nodes = environment.nodes or ()
    alike = [
        node
        for node in nodes
        if node.label == change.label and change.partition in ("", node.partition) and any(node.usable.values())
    ]
    where = of_label(change.label) + (f" in partition {change.partition}" if change.partition else "")
    if not alike:
        raise BadEdit(f"The cluster has no nodes{where}, so their size is unknown.")
    if change.count > MOST_NODES:
        raise BadEdit(f"At most {MOST_NODES:,} nodes can be added.")
    if -change.count >= len(alike):
        raise BadEdit(f"The cluster has {counted(len(alike), 'node')}{where}. At least one must stay.")
    sizes = Counter(map(_size, alike))
    alike.sort(key=lambda node: -sizes[_size(node)])
    if change.count < 0:
        removed = {id(node) for node in alike[: -change.count]}
        return replace(environment, nodes=tuple(node for node in nodes if id(node) not in removed))
    added = (replace(alike[0], name=f"added-{number}", allocated={}) for number in range(change.count))
    return replace(environment, nodes=(*nodes, *added))


def _size(node: Node) -> tuple[tuple[str, int], ...]:
    return tuple(sorted(node.capacity.items()))


def with_load(jobs: Sequence[Job], change: LoadChange | None) -> list[tuple[int, float | None]]:
    """The numbers of the jobs to run. A copy comes with its own time of submission. Raises BadEdit.

    Jobs are left out or copied at even steps. A copy falls between its job and the next, so busy hours stay busy.
    """
    if not change:
        return [(number, None) for number in range(len(jobs))]
    if not 0 <= change.factor <= MOST_FACTOR:
        raise BadEdit(f"The load can be scaled by a factor from 0 to {MOST_FACTOR}.")
    scaled = [
        number
        for number, job in enumerate(jobs)
        if paths.is_within(job.queue, change.queue) and change.partition in ("", job.partition)
    ]
    if not scaled:
        raise BadEdit(f"{change.queue} had no jobs in this period, so it has no load to scale. Give its full path.")
    chosen: list[tuple[int, float | None]] = [(number, None) for number in set(range(len(jobs))).difference(scaled)]
    for position, (number, following) in enumerate(zip(scaled, [*scaled[1:], scaled[-1]], strict=True)):
        times = int((position + 1) * change.factor + 0.5) - int(position * change.factor + 0.5)
        submitted, room = jobs[number].submitted, jobs[following].submitted - jobs[number].submitted
        chosen += [(number, submitted + room * copy / times if copy else None) for copy in range(times)]
    return sorted(chosen, key=lambda each: (jobs[each[0]].submitted if each[1] is None else each[1], each[0]))


def copied(job: Job, submitted: float, serial: int) -> Job:
    until = None if job.until is None else job.until + submitted - job.submitted
    return msgspec.structs.replace(job, id=f"{job.id}+{serial}", submitted=submitted, until=until, started=None)
