"""One cluster's queues as Prometheus metrics. They come from the last poll, and are not split by user."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import timedelta

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from queueadmin import clock
from queueadmin.clusters.models import Cluster
from queueadmin.core import paths, units
from queueadmin.core.document import QueueId
from queueadmin.core.workloads.figures.sums import add_each
from queueadmin.core.workloads.recording import Period
from queueadmin.workloads import queries
from queueadmin.workloads.models import Recorder, longest_interval
from queueadmin.workloads.now import recorder_of, waiting_now
from queueadmin.workloads.record import loaded_config

LABELS = ["cluster", "partition", "queue", "leaf"]
Amounts = Mapping[QueueId, Mapping[str, float]]


class QueueMetrics(Collector):
    """The caller checks the reader's role."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster

    def collect(self) -> Iterator[Metric]:
        cluster, recorder, now = self.cluster, recorder_of(self.cluster), clock.now()
        up = GaugeMetricFamily("queueadmin_recording_up", "1 if the last poll stands for now.", labels=["cluster"])
        up.add_metric([cluster.name], not recorder.overdue)
        yield up
        month = now.replace(day=1, hour=0, minute=0, second=0, microsecond=0)
        totals = queries.totals(cluster, Period(month.timestamp(), now.timestamp()), details=False)
        live = cluster.observed.snapshot.by_id if cluster.observed.snapshot else {}
        families = _Families(cluster.name, _parents(totals), counter=True)
        consumed = {queue: each.consumption for queue, each in totals.items()}
        yield families.by_resource("resource_seconds", "Resource-seconds used in this UTC month.", consumed)
        lost = {queue: each.waiting for queue, each in totals.items()}
        yield families.plain("waiting_seconds", "Time that applications lost in this UTC month.", lost)
        if not recorder.overdue:
            yield from self._now(recorder, live)

    def _now(self, recorder: Recorder, live: Iterable[QueueId]) -> Iterator[Metric]:
        config, observed = loaded_config(self.cluster), self.cluster.observed
        shares, waits = config.verdict.shares if config else {}, waiting_now(self.cluster, recorder)
        queues = [queue for queue in {**shares, **dict.fromkeys(live), **waits} if queue.path]
        families, none = _Families(self.cluster.name, _parents(queues)), {units.MEMORY: 0, units.VCORE: 0}
        if observed.snapshot and observed.at and clock.within(timedelta(seconds=longest_interval()), observed.at):
            used = {each.id: _added([none, *each.used.values()]) for each in observed.snapshot.queues}
            yield families.by_resource("used", "What the queue holds.", used)
        guarantees = {queue: _added(each.enforced_guarantee for each in own.values()) for queue, own in shares.items()}
        yield families.by_resource("guaranteed", "Its guarantee, where the scheduler enforces one.", guarantees)
        pending = {queue: _added([none, waits[queue].pending if queue in waits else {}]) for queue in queues}
        yield families.by_resource("pending", "What its applications ask for and do not have yet.", pending)
        nobody, now = dict.fromkeys(queues, 0.0), clock.now().timestamp()
        counts = {queue: wait.applications for queue, wait in waits.items()}
        yield families.plain("waiting_applications", "Applications that wait.", {**nobody, **counts})
        longest = {queue: max(0, now - wait.since) for queue, wait in waits.items()}
        yield families.plain("longest_wait_seconds", "The longest wait that still lasts.", {**nobody, **longest})


@dataclass(frozen=True)
class _Families:
    cluster: str
    parents: set[QueueId]
    counter: bool = False

    def plain(self, name: str, meaning: str, values: Mapping[QueueId, float]) -> Metric:
        return self._family(name, meaning, [], ((queue, [], value) for queue, value in values.items()))

    def by_resource(self, name: str, meaning: str, values: Amounts) -> Metric:
        samples = (
            (queue, [resource], amount / 1000 if resource == units.VCORE else amount)
            for queue, amounts in values.items()
            for resource, amount in amounts.items()
        )
        return self._family(name, f"{meaning} Memory is in bytes, and vcore in cores.", ["resource"], samples)

    def _family(
        self, name: str, meaning: str, more: list[str], samples: Iterable[tuple[QueueId, list[str], float]]
    ) -> Metric:
        kind = CounterMetricFamily if self.counter else GaugeMetricFamily
        family = kind(f"queueadmin_queue_{name}", meaning, labels=[*LABELS, *more])
        for queue, labels, value in samples:
            leaf = "false" if queue in self.parents else "true"
            # The last digits of a sum vary with the order of its parts. Prometheus takes any fall for a reset.
            family.add_metric([self.cluster, *queue, leaf, *labels], float(f"{value:.9g}") if self.counter else value)
        return family


def _parents(queues: Iterable[QueueId]) -> set[QueueId]:
    return {queue._replace(path=paths.above(queue.path)) for queue in queues}


def _added(parts: Iterable[Mapping[str, float]]) -> dict[str, float]:
    found: dict[str, float] = {}
    for part in parts:
        add_each(found, part)
    return found
