"""One run of the jobs of one partition."""

from collections.abc import Iterator, Sequence
from math import ceil

from queueadmin.core.snapshot import Environment
from queueadmin.core.workloads.recording import Sample
from queueadmin.core.workloads.replay.jobs import Job, JobResult
from queueadmin.schedulers.yunikorn.config import PartitionConfig
from queueadmin.schedulers.yunikorn.running import nodes_of
from queueadmin.schedulers.yunikorn.workloads.replay.allocation import Allocator
from queueadmin.schedulers.yunikorn.workloads.replay.amounts import Packing
from queueadmin.schedulers.yunikorn.workloads.replay.applications import Application
from queueadmin.schedulers.yunikorn.workloads.replay.clock import Clock
from queueadmin.schedulers.yunikorn.workloads.replay.inputs.jobs import sizes_of
from queueadmin.schedulers.yunikorn.workloads.replay.ledger import Ledger
from queueadmin.schedulers.yunikorn.workloads.replay.lifecycle import Lifecycle
from queueadmin.schedulers.yunikorn.workloads.replay.nodes import Nodes
from queueadmin.schedulers.yunikorn.workloads.replay.preemptor import Preemptor
from queueadmin.schedulers.yunikorn.workloads.replay.queues import Queues

Entry = tuple[int, Job, JobResult]
"""A job with its number, and the result to fill in."""


class Simulation:
    def __init__(
        self,
        entries: Sequence[Entry],
        configs: Sequence[tuple[float, PartitionConfig | None]],
        environment: Environment,
        poll_seconds: float | None,
    ) -> None:
        """A config without the partition rejects its new jobs. At least one has it."""
        first = next(partition for _, partition in configs if partition)
        self.environment, self.poll_seconds = environment, poll_seconds
        self.packing = Packing({name for _, job, _ in entries for size in sizes_of(job) for name in size.other or ()})
        self.clock = Clock()
        nodes = Nodes(nodes_of(first.id, environment.nodes), self.packing)
        self.ledger = Ledger(Queues(first, environment, self.packing), nodes)
        self.allocator = Allocator(self.ledger)
        self.lifecycle = Lifecycle(self.clock, self.ledger, measures_use=bool(poll_seconds))
        self.preemptor = Preemptor(self.lifecycle, first.version)
        self.exists = self.preempts = False
        self.submitted = 0
        self._load(first)
        self.exists = configs[0][1] is not None
        for since, partition in configs[1:]:
            self.clock.at(since, self._load, partition)
        for entry in entries:
            job = entry[1]
            self.clock.at(job.submitted if job.started is None else job.started, self._submit, entry)

    def run(self) -> Iterator[int]:
        """Now and then it tells how many jobs were submitted."""
        clock, allocator, preemptor, ledger = self.clock, self.allocator, self.preemptor, self.ledger
        start, steps = self.lifecycle.start, 0
        while clock.times:
            changes = ledger.changes
            clock.step()
            while True:
                while (ledger.open or ledger.reserving) and (found := allocator.next(clock.now)):
                    start(*found)
                if not (self.preempts and preemptor.due and preemptor.preempt()):
                    break
            if allocator.look_again is not None:
                clock.at(allocator.look_again, self._look_again, None)
                allocator.look_again = None
            if self.preempts and ledger.waiting and ledger.changes != changes:
                preemptor.watch()
            if self.poll_seconds and clock.times:
                self._poll(self.poll_seconds, clock.times[0])
            if not (steps := (steps + 1) % 4096):
                yield self.submitted

    def _submit(self, entry: Entry) -> None:
        self.submitted += 1
        if self.exists:
            self.lifecycle.submit(*entry)
        else:
            entry[2].rejected = True

    def _look_again(self, _: None) -> None:
        self.ledger.unblock(self.ledger.queues.root)

    def _load(self, partition: PartitionConfig | None) -> None:
        self.exists = partition is not None
        if partition:
            self.preempts = partition.section("preemption").get("enabled") is not False
            self.ledger.nodes.sort(partition.section("nodesortpolicy"))
            self.ledger.move_to(Queues(partition, self.environment, self.packing), self.lifecycle.live)

    def _poll(self, interval: float, until: float) -> None:
        """Nothing changes before `until`. Of equal samples in a row, the first and the last are enough."""
        first, last = ceil(self.clock.now / interval), ceil(until / interval) - 1
        for number in sorted({first, last}) if first <= last else ():
            for application in self.lifecycle.live:
                samples = application.result.samples
                assert samples is not None
                samples.append(self._sample(application, number * interval))

    def _sample(self, application: Application, at: float) -> Sample:
        held = self.packing.size(application.held)
        asked = self.packing.size(sum(ask.request.packed * len(ask.lengths) for ask in application.asks))
        waiting = sum(len(ask.lengths) for ask in application.asks)
        has = (held.memory_mb, held.vcores, len(application.pods))
        return Sample(at, *has, asked.memory_mb, asked.vcores, waiting, held.other, asked.other)
