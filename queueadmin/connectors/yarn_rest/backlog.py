"""What waits in a leaf, as far as the ResourceManager's queue tree tells."""

from collections.abc import Iterator, Sequence

from queueadmin.connectors.yarn_rest import responses
from queueadmin.connectors.yarn_rest.responses import many
from queueadmin.core.units import MB, size
from queueadmin.schedulers.hadoop.java import INT_MAX

Lineage = Sequence[tuple[str, responses.Queue]]
"""A queue with its path, and then each one above it."""

NEARLY_FULL = 0.95
"""What is left then is mostly in pieces that are too small for a container."""


def backlog(lineage: Lineage) -> Iterator[str]:
    _, queue = lineage[0]
    if queue.max_applications is None:
        return
    # The scheduler counts these in neither of its two figures.
    if (count := queue.num_applications - queue.num_active_applications - queue.num_pending_applications) > 0:
        yield f"{_wait(count)} in ACCEPTED because of {_parallel_limit(lineage)}."
    usages = many(queue.resources.resource_usages_by_partition)
    if queue.num_pending_applications:
        yield from _masters(queue.num_pending_applications, usages)
    for usage in usages:
        full = usage.pending.memory and _full(lineage[1:], usage.partition_name)
        if full or (usage.pending.memory and not queue.num_pending_applications and count <= 0):
            ceiling = _ceiling(queue, usage.partition_name)
            where = f" on {usage.partition_name} nodes" if usage.partition_name else ""
            of = f" of its ceiling of {size(ceiling * MB)}" if ceiling and not full else ""
            wanted, used = size(usage.pending.memory * MB), size(usage.used.memory * MB)
            yield f"It requests {wanted} more{where}, and uses {used}{of}.{full or ''}"


def _wait(count: int) -> str:
    return f"{count:,} application{' waits' if count == 1 else 's wait'}"


def _masters(count: int, usages: Sequence[responses.Usage]) -> Iterator[str]:
    held, limit, per_user = (
        MB * sum(getattr(each, name).memory for each in usages) for name in ("am_used", "am_limit", "user_am_limit")
    )
    yield (
        f"{_wait(count)} in ACCEPTED for capacity to start an ApplicationMaster. "
        f"ApplicationMasters use {size(held)} of the {size(limit)} that the application master share allows."
    )
    if 0 < per_user < limit:
        way_out = "A higher user limit factor raises it."
        yield f"One user's ApplicationMasters may use only {size(per_user)} of that. {way_out}"


def _parallel_limit(lineage: Lineage) -> str:
    for path, queue in lineage:
        most = INT_MAX if queue.max_parallel_apps is None else queue.max_parallel_apps
        if most < INT_MAX and _runnable(queue) >= most:
            return f"the max-parallel-apps of {path}, which is {most:,}"
    return "max-parallel-apps: that of their user, or of a queue above"


def _runnable(queue: responses.Queue) -> int:
    own = queue.num_active_applications + queue.num_pending_applications
    return own + sum(map(_runnable, _children(queue)))


def _full(above: Lineage, label: str) -> str:
    """The highest queue that has used its ceiling. A lower one may only have the same ceiling."""
    for path, queue in reversed(above):
        ceiling, used = _ceiling(queue, label), _used(queue, label)
        if ceiling and used >= NEARLY_FULL * ceiling:
            place = f"{path} above it" if "." in path else "The cluster"
            return f" {place} is full: it uses {size(used * MB)} of {size(ceiling * MB)}."
    return ""


def _ceiling(queue: responses.Queue, label: str) -> int:
    capacities = (each for each in many(queue.capacities.queue_capacities_by_partition) if each.partition_name == label)
    return next((each.effective_max_resource.memory for each in capacities if each.effective_max_resource), 0)


def _used(queue: responses.Queue, label: str) -> int:
    """Root reports no use of its own."""
    if usages := many(queue.resources.resource_usages_by_partition):
        return sum(each.used.memory for each in usages if each.partition_name == label)
    return sum(_used(child, label) for child in _children(queue))


def _children(queue: responses.Queue) -> Sequence[responses.Queue]:
    return many(queue.queues.queue) if queue.queues else ()
