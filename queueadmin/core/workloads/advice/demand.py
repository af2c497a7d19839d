"""How much each queue needed over time, and so which queue would miss a part of its guarantee least."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from queueadmin.core import paths, units
from queueadmin.core.document import QueueId
from queueadmin.core.workloads.recording import RecordedApplication
from queueadmin.core.workloads.replay.replayer import Replayer

MOST_STEPS = 336
SHORTEST_STEP = 300
BUSY = 0.95


def missed(needs: Sequence[float], guarantee: float, amount: float) -> float:
    """The mean part of this amount, from 0 to 1, that a queue with these needs used of its guarantee."""
    return fmean(min(amount, max(0, need - guarantee + amount)) for need in needs) / amount if needs and amount else 0


class Demand:
    """Each job's work counts at the time when it would have run without waiting. Use alone would hide a shortage."""

    def __init__(self, replayer: Replayer) -> None:
        self._period = start, end = replayer.recording.period
        self._count = max(1, min(MOST_STEPS, int((end - start) / SHORTEST_STEP)))
        self._step = (end - start) / self._count
        self._needs: defaultdict[tuple[QueueId, str, str], list[float]] = defaultdict(lambda: [0.0] * self._count)
        for job, recorded, _ in replayer.known():
            until = job.submitted + job.shortest if job.until is None else min(job.until, job.submitted + job.shortest)
            for resource, work in _work(recorded.application).items():
                self._spread(self._needs[job.queue_id, job.label, resource], work, job.submitted, until)
        for (leaf, label, resource), needs in [(key, list(needs)) for key, needs in self._needs.items()]:
            for path in paths.upwards(paths.above(leaf.path)):
                above = self._needs[QueueId(leaf.partition, path), label, resource]
                above[:] = map(sum, zip(above, needs, strict=True))

    def needs(self, queue: QueueId, label: str, resource: str) -> Sequence[float]:
        """For equal steps of the period, in the units of `Resources`."""
        return self._needs.get((queue, label, resource), (0.0,))

    def mean(self, queue: QueueId, label: str, resource: str) -> float:
        return fmean(self.needs(queue, label, resource))

    def busy(self, queue: QueueId, label: str, resource: str) -> float:
        """What was enough nearly all of the time. A queue that runs rarely needs at least its mean."""
        needs = sorted(self.needs(queue, label, resource))
        return max(fmean(needs), needs[math.ceil(BUSY * len(needs)) - 1])

    def _spread(self, needs: list[float], work: float, start: float, end: float) -> None:
        first, last = ((time - self._period.start) / self._step for time in (start, max(end, start + 1)))
        level = work / self._step / (last - first)
        for index in range(max(0, int(first)), min(self._count, math.ceil(last))):
            needs[index] += level * (min(last, index + 1) - max(first, index))


def _work(application: RecordedApplication) -> dict[str, float]:
    usual = {units.MEMORY: application.memory_seconds * units.MB, units.VCORE: application.vcore_seconds * 1000}
    return usual | (application.other_seconds or {})
