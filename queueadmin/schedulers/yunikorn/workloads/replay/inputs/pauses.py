"""Finds the pauses between stages that no poll saw, in applications whose pods were not recorded.

Without a driver, an application has no pod during such a pause, so a limit on applications lets one more in. That one
gives the pause away: it starts after waiting, at a moment when no application of its queue has ended.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from queueadmin.core.document import QueueId
from queueadmin.core.workloads.recording import RecordedApplication, Recording
from queueadmin.core.workloads.replay.inference import stage_ends
from queueadmin.core.workloads.replay.jobs import Job

MOMENT = 1
"""Seconds."""


def with_pauses(jobs: Sequence[Job], recording: Recording) -> list[Job]:
    """Takes a job for each application. A start explains one pause, first where the pods change their size."""
    starts, found = _unexplained_starts(recording.applications), list(jobs)
    for _, end, number, following in sorted(_stage_changes(jobs, recording)):
        times, reach = starts[recording.applications[number].queue_id], recording.poll_seconds / 2 + MOMENT
        if (place := _first_near(times, end, reach)) is not None:
            del times[place]
            stages = list(found[number].stages)
            stages[following] = tuple(replace(tasks, delay=max(tasks.delay, MOMENT)) for tasks in stages[following])
            found[number] = replace(found[number], stages=tuple(stages))
    return found


def _stage_changes(jobs: Sequence[Job], recording: Recording) -> Iterator[tuple[bool, float, int, int]]:
    """Whether the size stays, the time, and the numbers of the job and of its next stage."""
    for number, (job, application) in enumerate(zip(jobs, recording.applications, strict=True)):
        if len(job.stages) > 1 and not (job.master or application.pods):
            for following, end in enumerate(stage_ends(application, recording)[:-1], 1):
                yield job.stages[following][0].size == job.stages[following - 1][0].size, end, number, following


def _unexplained_starts(applications: Sequence[RecordedApplication]) -> dict[QueueId, list[float]]:
    ends: dict[QueueId, list[float]] = defaultdict(list)
    for end, queue in sorted((each.finished, each.queue_id) for each in applications if each.finished is not None):
        ends[queue].append(end)
    late = [
        (each.started, each.queue_id)
        for each in applications
        if each.started and each.started > each.submitted + MOMENT
    ]
    starts: dict[QueueId, list[float]] = defaultdict(list)
    for start, queue in sorted(late):
        if _first_near(ends[queue], start, MOMENT) is None:
            starts[queue].append(start)
    return starts


def _first_near(ordered: list[float], time: float, reach: float) -> int | None:
    place = bisect_left(ordered, time - reach)
    return place if place < len(ordered) and ordered[place] <= time + reach else None
