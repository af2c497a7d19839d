"""The workload of a simulated cluster. Its cursor is the last report's unfinished applications."""

import math
import zlib
from collections.abc import Iterable, Iterator, Mapping

import msgspec
from msgspec.structs import replace

from queueadmin.connectors.simulated.loads import Placed
from queueadmin.connectors.simulated.work import CONTAINER, MASTER
from queueadmin.core.snapshot import Resources
from queueadmin.core.units import MB, MEMORY, VCORE
from queueadmin.core.workloads.recording import Outcome, Period, RecordedApplication, Sample, Size, WorkloadReport

START_SECONDS = 2


class _Unfinished(msgspec.Struct, array_like=True):
    application: RecordedApplication
    ends: float | None


def report(
    placed: Iterable[Placed], groups: Mapping[str, tuple[str, ...]], cursor: bytes, at: float, *, masters: bool
) -> WorkloadReport:
    earlier = {each.application.id: each for each in _decode(cursor)}
    current, last_poll = [], min((each.application.samples[0].at for each in earlier.values()), default=at)
    missed: tuple[Period, ...] = ()
    for part in placed:
        for new in _unfinished(part, at, masters):
            new.application.groups = groups.get(part.load.user)
            if before := earlier.pop(new.application.id, None):
                so_far = _until(before.application, at)
                new.application = replace(so_far, queue=part.load.queue, samples=new.application.samples)
            current.append(new)
        if part.running and at - last_poll > part.load.minutes * 60:
            missed = (Period(last_poll, at),)
    ended = [_ended(each, at) for each in earlier.values()]
    applications = [*ended, *(each.application for each in current)]
    return WorkloadReport(at=at, applications=applications, cursor=msgspec.msgpack.encode(current), missed=missed)


def _decode(cursor: bytes) -> list[_Unfinished]:
    """Another connector may have written it, before clusters.toml was changed."""
    try:
        return msgspec.msgpack.decode(cursor, type=list[_Unfinished])
    except msgspec.DecodeError:
        return []


def _unfinished(part: Placed, at: float, masters: bool) -> Iterator[_Unfinished]:
    load, length, first = part.load, part.load.minutes * 60, _size(MASTER, 1)

    def application(name: str, submitted: float, sample: Sample) -> RecordedApplication:
        return RecordedApplication(
            id=name,
            user=load.user,
            queue=load.queue,
            partition=load.partition,
            namespace=load.namespace,
            submitted=submitted,
            master=first if masters else None,
            samples=[sample],
        )

    for name in part.waiting:
        yield _Unfinished(application(name, at, Sample(at, 0, 0, 0, first.memory_mb, first.vcores, 1)), None)
    count = max(1, len(part.running))
    held, asked = _size(part.held, count), _size(load.share(load.pending_gb, count), count)
    containers = load.pods if load.namespace else _containers(held)
    sample = Sample(at, held.memory_mb, held.vcores, containers, asked.memory_mb, asked.vcores, _containers(asked))
    for name in part.running:
        phase = zlib.crc32(name.encode()) % length
        turn = int((at - phase) // length)
        started = turn * length + phase
        running = application(f"{name}-{turn}", started - START_SECONDS, sample)
        running.started = started
        running.memory_seconds, running.vcore_seconds = held.memory_mb * (at - started), held.vcores * (at - started)
        yield _Unfinished(running, started + length)


def _ended(last: _Unfinished, at: float) -> RecordedApplication:
    """One that is gone before its time was killed, or its queue was drained."""
    finished = max(min(last.ends or at, at), last.application.samples[0].at)
    outcome = Outcome.FINISHED if finished == last.ends else Outcome.KILLED
    return replace(_until(last.application, finished), finished=finished, outcome=outcome, samples=[])


def _until(application: RecordedApplication, at: float) -> RecordedApplication:
    sample = application.samples[0]
    seconds = max(0, at - sample.at)
    return replace(
        application,
        memory_seconds=application.memory_seconds + sample.held_mb * seconds,
        vcore_seconds=application.vcore_seconds + sample.held_vcores * seconds,
    )


def _size(amounts: Resources, count: int) -> Size:
    return Size(amounts[MEMORY] / MB / count, amounts[VCORE] / 1000 / count)


def _containers(size: Size) -> int:
    return math.ceil(size.memory_mb * MB / CONTAINER)
