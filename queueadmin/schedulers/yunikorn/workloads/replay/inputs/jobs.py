"""What an application needed, worked out from the times of its pods.

A pod runs as long as it did. It is asked for as it was: a fixed time after a certain number of the application's
pods have ended. That covers stages that follow each other, and a Job that keeps a few pods going.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from operator import attrgetter
from statistics import median

import msgspec

from queueadmin.core.workloads.recording import Outcome, Pod, RecordedApplication, Recording, Size
from queueadmin.core.workloads.replay.inference import infer_job
from queueadmin.core.workloads.replay.jobs import Job, Stage, Tasks
from queueadmin.schedulers.yunikorn.config import partition_name
from queueadmin.schedulers.yunikorn.workloads.reasons import REFUSED_BY_NODES
from queueadmin.schedulers.yunikorn.workloads.replay.inputs.drivers import drivers
from queueadmin.schedulers.yunikorn.workloads.replay.inputs.pauses import with_pauses

MOST_PODS = 5_000_000
"""In one replay, which follows each of them."""
RETRY_SECONDS = 60
"""An equal pod that is asked for this close to a preemption does the work of the preempted one."""
DRIVER_SECONDS = 5
"""A driver's own pods may outlast it by this much, as they do when they are deleted with it."""


class LaterTasks(Tasks, frozen=True, gc=False):
    after: int = 0
    """Their delay counts from when this many tasks of their stage have ended."""


class PodJob(Job, frozen=True, kw_only=True, gc=False):
    namespace: str = ""
    refused_by_nodes: bool = False
    """A poll saw that nodes with room refused one of its pods."""


class TooMany(Job, frozen=True, kw_only=True, gc=False):
    """Stands for each application of a recording with more pods than a replay takes."""


class _Work(msgspec.Struct, gc=False):
    """One pod, together with those that were made again after a preemption. `started` is that of the last."""

    size: Size
    asked: float
    first_started: float | None
    started: float | None
    ended: float | None


def sizes_of(job: Job) -> Iterator[Size]:
    if job.master:
        yield job.master
    yield from (size for _, size in job.gang or ())
    yield from (tasks.size for stage in job.stages for tasks in stage)


def jobs_of(recording: Recording) -> list[Job]:
    applications = recording.applications
    if sum(pod.count for each in applications for pod in each.pods or ()) <= MOST_PODS:
        jobs = [_job(each, recording, driver) for each, driver in zip(applications, drivers(applications), strict=True)]
        tasks = sum(tasks.count for job in jobs for stage in job.stages for tasks in stage)
        if tasks + sum(members for job in jobs for members, _ in job.gang or ()) <= MOST_PODS:
            return with_pauses(jobs, recording)
    return [TooMany(id=each.id, user=each.user, queue=each.queue, submitted=each.submitted) for each in applications]


def _job(application: RecordedApplication, recording: Recording, driver: Size | None) -> Job:
    if application.pods:
        job = _from_pods(application, recording)
    else:
        job = infer_job(msgspec.structs.replace(application, master=driver), recording)
    fields = msgspec.structs.asdict(job)
    fields.update(partition=partition_name(job.partition), gang=application.gang)
    refused = any(sample.reason in REFUSED_BY_NODES for sample in application.samples)
    return PodJob(**fields, namespace=application.namespace, refused_by_nodes=refused)


def _from_pods(application: RecordedApplication, recording: Recording) -> Job:
    end = recording.period.end if application.finished is None else application.finished
    works = _works([pod for pod in application.pods or () if not pod.placeholder])
    ran = [work for work in works if work.started is not None]
    stopped = application.outcome in (Outcome.KILLED, Outcome.LOST) or (application.finished is not None and not ran)
    if ran and not stopped:
        works = [work for work in works if work.started is not None or work.ended is None]
    driver = works.pop(0) if _has_driver(works, end) else None
    if driver and driver.first_started is not None:
        begin = driver.first_started
    else:
        begin = works[0].asked if works and application.gang else application.submitted
    last = max((end if work.ended is None else work.ended for work in works), default=end)
    running = application.started is not None and application.started < recording.period.start
    return Job(
        id=application.id,
        user=application.user,
        queue=application.queue,
        partition=application.partition,
        submitted=application.submitted,
        priority=application.priority,
        groups=application.groups,
        master=driver.size if driver else None,
        stages=_stages(works, begin, end, recording.poll_seconds),
        tail=max(0, end - last),
        until=application.finished if stopped else None,
        started=application.started if running else None,
    )


def _works(pods: list[Pod]) -> list[_Work]:
    """In the order in which they were asked for, and then started."""
    found: list[_Work] = []
    preempted: list[_Work] = []
    for pod in sorted(pods, key=lambda pod: (pod.asked, pod.started is None, pod.started or 0)):
        if preempted:
            preempted = [work for work in preempted if pod.asked - (work.ended or 0) <= RETRY_SECONDS]
        for _ in range(pod.count):
            if work := _repeated(pod, preempted) if preempted else None:
                work.started, work.ended = pod.started, pod.ended
            else:
                found.append(work := _Work(pod.size, pod.asked, pod.started, pod.started, pod.ended))
            if pod.preempted and pod.ended is not None:
                preempted.insert(bisect_right(preempted, pod.ended, key=attrgetter("ended")), work)
    return found


def _repeated(pod: Pod, preempted: list[_Work]) -> _Work | None:
    """Takes from the list the work that this pod does again."""
    for number, work in enumerate(preempted):
        if work.ended is None or work.ended > pod.asked + 1:
            break
        if work.size == pod.size and work.asked < pod.asked:
            return preempted.pop(number)
    return None


def _has_driver(works: list[_Work], end: float) -> bool:
    """A driver starts before any other pod is asked for, and stays until they have all ended."""
    if len(works) < 2 or works[0].first_started is None:
        return False
    first, second = works[:2]
    if second.asked < (first.first_started or 0) or (second.asked == first.asked and second.size == first.size):
        return False
    if first.ended is None:
        return True
    return all(
        work.asked < first.ended and (end if work.ended is None else work.ended) <= first.ended + DRIVER_SECONDS
        for work in works[1:]
    )


def _stages(works: list[_Work], begin: float, end: float, poll_seconds: float) -> tuple[Stage, ...]:
    lengths = [
        None if work.started is None else max(0, (end if work.ended is None else work.ended) - work.started)
        for work in works
    ]
    usual = median([each for each in lengths if each is not None] or [poll_seconds]) if None in lengths else 0
    ends = sorted(work.ended for work in works if work.ended is not None)
    asks = [work.asked for work in works]
    stages: list[list[Tasks]] = []
    before, earlier = None, 0
    for number, (work, length) in enumerate(zip(works, lengths, strict=True)):
        seconds = usual if length is None else length
        if before == (work.asked, seconds, work.size):
            stages[-1][-1] = msgspec.structs.replace(stages[-1][-1], count=stages[-1][-1].count + 1)
            continue
        # A pod that ends in the second in which it was asked for must not wait for itself.
        after = min(bisect_right(ends, work.asked), bisect_left(asks, work.asked))
        if after == number:
            stages.append([])
            earlier = number
        delay = max(0, work.asked - (ends[after - 1] if after else begin))
        stages[-1].append(LaterTasks(1, work.size, seconds, delay, after=after - earlier))
        before = (work.asked, seconds, work.size)
    return tuple(map(tuple, stages))
