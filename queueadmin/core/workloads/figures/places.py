"""Where an application counts, and its amounts in the units of `Resources`."""

from collections.abc import Container, Mapping
from functools import lru_cache

from queueadmin.core.document import QueueId
from queueadmin.core.paths import is_within, nearest, upwards
from queueadmin.core.units import MB, MEMORY, VCORE
from queueadmin.core.workloads.recording import Outcome, RecordedApplication

ROOT = "root"


def queue_of(application: RecordedApplication, known: Container[QueueId] = ()) -> QueueId:
    """A rejected application can name any queue, and a new one may have none yet. They count further up."""
    partition, path = application.partition, application.queue
    if application.outcome is Outcome.REJECTED:
        path = nearest(path, {each for each in upwards(path) if QueueId(partition, each) in known})
    return _placed(partition, path)


@lru_cache(maxsize=50_000)
def _placed(partition: str, path: str) -> QueueId:
    return QueueId(partition, path if is_within(path, ROOT) else ROOT)


@lru_cache(maxsize=50_000)
def with_ancestors(queue: QueueId) -> tuple[QueueId, ...]:
    return tuple(QueueId(queue.partition, path) for path in upwards(queue.path))


def amounts(memory_mb: float, vcores: float, other: Mapping[str, float] | None) -> dict[str, float]:
    found = {MEMORY: memory_mb * MB, VCORE: vcores * 1000}
    return found | dict(other) if other else found


def totals_of(application: RecordedApplication) -> dict[str, float]:
    return amounts(application.memory_seconds, application.vcore_seconds, application.other_seconds)
