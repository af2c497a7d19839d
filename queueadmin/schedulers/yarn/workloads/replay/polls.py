"""What polls of the ResourceManager would have seen of a replay."""

import math
from collections.abc import Iterable

from queueadmin.core.workloads.recording import Sample, Size
from queueadmin.schedulers.yarn.workloads.replay.state import Application, Ask, Batch


class Polls:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._next: int | None = None

    def take(self, applications: Iterable[Application], before: int) -> None:
        """Make the polls up to a time. Nothing has changed since the last call, so the first and last are enough."""
        first, self._next = self._next, math.ceil(before / self.seconds)
        if first is None or first >= self._next:
            return
        for application in applications:
            samples = application.result.samples = application.result.samples or []
            for number in dict.fromkeys((first, self._next - 1)):
                sample = _sample(application, number * self.seconds)
                if len(samples) > 1 and _seen(samples[-2]) == _seen(samples[-1]) == _seen(sample):
                    samples.pop()
                samples.append(sample)

    def charge(self, batch: Batch, count: int, now: int) -> None:
        result, size = batch.ask.application.result, _size(batch.ask)
        result.memory_seconds += count * size.memory_mb * (now - batch.started)
        result.vcore_seconds += count * size.vcores * (now - batch.started)


def _size(ask: Ask) -> Size:
    return ask.tasks.size if ask.tasks else ask.application.master_size


def _seen(sample: Sample) -> tuple[float, ...]:
    return sample.held_mb, sample.held_containers, sample.asked_mb, sample.asked_containers


def _sample(application: Application, at: float) -> Sample:
    is_running = application.result.started is not None
    held = [(int(is_running), application.master_size), *((ask.held, _size(ask)) for ask in application.asks)]
    asked = [(int(not is_running), application.master_size), *((ask.wanted, _size(ask)) for ask in application.asks)]
    return Sample(at, *_sums(held), *_sums(asked))


def _sums(containers: list[tuple[int, Size]]) -> tuple[float, float, int]:
    return (
        sum(count * size.memory_mb for count, size in containers),
        sum(count * size.vcores for count, size in containers),
        sum(count for count, _ in containers),
    )
