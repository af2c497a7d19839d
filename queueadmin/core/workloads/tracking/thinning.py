"""Fewer samples and pods for an application that has very many, in such a way that its shape stays."""

import heapq
import math
from collections import defaultdict
from collections.abc import Sequence

from queueadmin.core.workloads.recording import Pod, Sample
from queueadmin.core.workloads.tracking.track import same

MAX_ROUNDS = 24


def changes_only(samples: Sequence[Sample]) -> list[Sample]:
    """Of equal samples in a row, the first and the last."""
    last = len(samples) - 1
    return [
        sample
        for place, sample in enumerate(samples)
        if place in (0, last) or not (same(samples[place - 1], sample) and same(sample, samples[place + 1]))
    ]


def thin_samples(samples: list[Sample], most: int) -> list[Sample]:
    """Visvalingam's method: drop the sample that is nearest to a straight line between its neighbours, and repeat."""
    count = len(samples)
    if count <= most:
        return samples
    times = [sample.at for sample in samples]
    held = [sample.held_containers for sample in samples]
    wanted = [sample.held_containers + sample.asked_containers for sample in samples]
    before, after = list(range(-1, count)), list(range(1, count + 1))
    fixed = {0, count - 1, *_start(held)}

    def area(place: int) -> float:
        left, right = before[place], after[place]
        near, far = times[place] - times[left], times[right] - times[left]
        return abs((held[place] - held[left]) * far - (held[right] - held[left]) * near) + abs(
            (wanted[place] - wanted[left]) * far - (wanted[right] - wanted[left]) * near
        )

    areas = {place: area(place) for place in range(count) if place not in fixed}
    smallest = [(size, place) for place, size in areas.items()]
    heapq.heapify(smallest)
    while areas and len(areas) + len(fixed) > most:
        size, place = heapq.heappop(smallest)
        if areas.get(place) != size:
            continue
        del areas[place]
        left, right = before[place], after[place]
        after[left], before[right] = right, left
        for neighbour in (left, right):
            if neighbour in areas:
                areas[neighbour] = area(neighbour)
                heapq.heappush(smallest, (areas[neighbour], neighbour))
    return [samples[place] for place in sorted({*fixed, *areas})]


def _start(held: list[int]) -> list[int]:
    """The last sample in which it held nothing, and the first in which it held something."""
    first = next((place for place, containers in enumerate(held) if containers), 0)
    return [first - 1, first] if first else []


def thin_pods(pods: list[Pod], most: int) -> list[Pod]:
    """Ended pods that are alike and near in time become one, with their mean times. Their pod-seconds stay the same.

    Only if they are of more than `most` kinds are the oldest dropped.
    """
    ended = [pod for pod in pods if pod.ended is not None]
    if len(ended) <= most:
        return pods
    grain = max(1, (max(pod.asked for pod in ended) - min(pod.asked for pod in ended)) / most)
    for _ in range(MAX_ROUNDS):
        groups: defaultdict[object, list[Pod]] = defaultdict(list)
        for pod in ended:
            groups[_kind(pod), pod.asked // grain, (pod.started or 0) // grain, (pod.ended or 0) // grain].append(pod)
        if len(groups) <= most:
            break
        grain *= 2
    merged = sorted(map(_merged, groups.values()), key=lambda pod: pod.asked)
    return merged[-most:] + [pod for pod in pods if pod.ended is None]


def _kind(pod: Pod) -> tuple[object, ...]:
    size = pod.size
    other = tuple(sorted(size.other.items())) if size.other else ()
    return size.memory_mb, size.vcores, other, pod.placeholder, pod.preempted, pod.started is None


def _merged(pods: list[Pod]) -> Pod:
    first, count = pods[0], sum(pod.count for pod in pods)
    if len(pods) == 1:
        return first

    def mean(name: str) -> float:
        return round(math.fsum(getattr(pod, name) * pod.count for pod in pods) / count, 1)

    started = None if first.started is None else mean("started")
    return Pod(first.size, mean("asked"), started, mean("ended"), count, first.placeholder, first.preempted)
