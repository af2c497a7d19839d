"""Works out what an application needed from what polls saw of it.

A stage begins wherever the containers that it holds or asks for become more, or of another size. The tasks of a stage
share the container-seconds that were seen, and the application's own total corrects what the polls missed.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from queueadmin.core.workloads.recording import Outcome, Period, RecordedApplication, Recording, Sample, Size
from queueadmin.core.workloads.replay.jobs import Job, Stage, Tasks

_NOTHING = Size(0, 0)
_OTHER_SIZE = 1.15
_SMALLEST_MB = 256
_SHORTEST_TASK = 2
"""Seconds. Shorter ones would be distorted by a replay that moves in whole seconds."""
_LOST_PART = 0.4
"""How much of its work a preempted container has done. Schedulers take the youngest first."""


class _Stretch(NamedTuple):
    """A time in which the polls saw no change. The master is not counted."""

    start: float
    end: float
    held: int
    asked: int
    megabytes: float
    """Of each container."""
    sample: Sample


@dataclass(slots=True)
class _Found:
    """The stretches of one stage."""

    stretches: list[_Stretch]
    delay: float
    unseen_work: float = 0
    """Of the containers that it still asked for when it was last seen."""

    @property
    def count(self) -> int:
        return self.stretches[0].held + self.stretches[0].asked

    @property
    def work(self) -> float:
        return self.unseen_work + sum([each.held * (each.end - each.start) for each in self.stretches])

    @property
    def waited(self) -> float:
        return sum([each.end - each.start for each in self.stretches if each.asked])


def infer_job(application: RecordedApplication, recording: Recording, usual_master: Size | None = None) -> Job:
    """`usual_master` is for a scheduler whose applications have one, and counts where no poll saw it."""
    period = recording.period
    master = application.master or usual_master
    end = _end(application, period)
    started = _start(application)
    is_cut = application.finished is None or application.outcome in (Outcome.KILLED, Outcome.LOST)
    stages: tuple[Stage, ...] = ()
    tail = recording.poll_seconds if application.finished is None else end - application.submitted
    if started is not None:
        begin = min(max(started, period.start), end)
        stretches = _stretches(application.samples, master, begin, end)
        master_seconds = (master.memory_mb if master else 0) * (end - started)
        total = (application.memory_seconds - master_seconds) if application.memory_seconds else None
        if found := _stages(stretches, begin, recording.poll_seconds):
            # The totals also cover any time before the period.
            scale = _scale(found, total, recording.poll_seconds) if total is not None and begin == started else 1
            stages = _tasks(found, application, master, scale, recording.poll_seconds)
            tail = end - found[-1].stretches[-1].end
            if is_cut and not tail:
                stages = (*stages[:-1], (_cut_short(stages[-1][0], found[-1], application),))
        else:
            stages = _unseen(application, master, total or 0, end - started, end - begin)
            tail = 0 if stages else end - begin
    return Job(
        id=application.id,
        user=application.user,
        queue=application.queue,
        submitted=max(application.submitted, period.start),
        master=master,
        stages=stages,
        tail=max(0, tail),
        until=end if is_cut or started is None else None,
        started=started if started is not None and started < period.start else None,
        partition=application.partition,
        label=application.label,
        master_label=application.master_label,
        priority=application.priority,
        groups=application.groups,
        gang=application.gang,
    )


def stage_ends(application: RecordedApplication, recording: Recording) -> list[float]:
    """When each stage of its job ended in the recording, to within half a poll. For one that has no master."""
    end = _end(application, recording.period)
    begin = min(max(_start(application) or 0, recording.period.start), end)
    stages = _stages(_stretches(application.samples, None, begin, end), begin, recording.poll_seconds)
    return [stage.stretches[-1].end for stage in stages]


def _end(application: RecordedApplication, period: Period) -> float:
    return max(period.end if application.finished is None else application.finished, period.start)


def _start(application: RecordedApplication) -> float | None:
    """Some versions do not report it."""
    if application.started is not None:
        return application.started
    last_waiting = application.submitted
    for sample in application.samples:
        if sample.held_containers:
            return last_waiting if last_waiting == application.submitted else (last_waiting + sample.at) / 2
        last_waiting = sample.at
    return last_waiting if application.memory_seconds else None


def _stretches(samples: list[Sample], master: Size | None, begin: float, end: float) -> list[_Stretch]:
    """A change is taken to have come halfway between the polls before and after it."""
    masters, master_mb = (1, master.memory_mb) if master else (0, 0)
    firsts: list[tuple[float, Sample]] = []
    last = None
    for sample in samples:
        if begin <= sample.at <= end and sample.held_containers >= masters:
            if last is None:
                firsts.append((begin, sample))
            elif (
                sample.held_mb != last.held_mb
                or sample.asked_mb != last.asked_mb
                or sample.held_containers != last.held_containers
            ):
                firsts.append(((last.at + sample.at) / 2, sample))
            last = sample
    found = []
    for (start, sample), (until, _) in pairwise([*firsts, (end, last)] if last else []):
        held, asked = sample.held_containers - masters, sample.asked_containers
        if held + asked and until > start:
            megabytes = max(1, sample.held_mb + sample.asked_mb - master_mb) / (held + asked)
            found.append(_Stretch(start, until, held, asked, megabytes, sample))
    return found


def _stages(stretches: list[_Stretch], begin: float, poll_seconds: float) -> list[_Found]:
    found: list[_Found] = []
    first_start = all_started = length = None
    for stretch in stretches:
        last = found[-1].stretches[-1] if found else None
        is_new = last is None or _begins_stage(last, stretch)
        if last and not is_new and stretch.held + stretch.asked < last.held + last.asked:
            length = length or stretch.start - (stretch.start if first_start is None else first_start)
            # Fewer containers can also be a new stage. They are, if they outlast what is left of the old one.
            is_new = all_started is not None and stretch.end > all_started + length + poll_seconds
            is_new = is_new or all_started == first_start
        if is_new:
            found.append(_Found([], stretch.start - (last.end if last else begin)))
            first_start = all_started = length = None
        found[-1].stretches.append(stretch)
        if first_start is None and stretch.held:
            first_start = stretch.start
        if stretch.asked:
            all_started = None
        elif all_started is None:
            all_started = stretch.start
    return found


def _begins_stage(last: _Stretch, stretch: _Stretch) -> bool:
    return (
        stretch.held + stretch.asked > last.held + last.asked
        or stretch.start > last.end
        or not 1 / _OTHER_SIZE < stretch.megabytes / last.megabytes < _OTHER_SIZE
    )


def _scale(found: list[_Found], total: float, poll_seconds: float) -> float:
    """By how much the real memory-seconds exceed those that were seen, after some went to tasks between two polls."""
    seen = sum([stage.work * stage.stretches[0].megabytes for stage in found])
    if total > seen and (asked := sum([stage.stretches[-1].asked * stage.stretches[0].megabytes for stage in found])):
        seconds = min((total - seen) / asked, poll_seconds)
        seen += seconds * asked
        for stage in found:
            stage.unseen_work = seconds * stage.stretches[-1].asked
    return min(max(total / seen, 0.25), 4) if seen else 1


def _tasks(
    found: list[_Found],
    application: RecordedApplication,
    master: Size | None,
    scale: float,
    poll_seconds: float,
) -> tuple[Stage, ...]:
    contended = sum(stage.count for stage in found if stage.waited > poll_seconds)
    repeats = _LOST_PART * application.preempted_containers / contended if contended else 0
    stages = []
    for stage in found:
        count, last, delay = stage.count, stage.stretches[-1], stage.delay
        span, is_elastic = last.end - stage.stretches[0].start, False
        if last.asked or stage.waited > poll_seconds:
            seconds = stage.work * scale / count / (1 + repeats)
            # It still asked for more than it could have run before the next poll, so it did without them.
            is_elastic = last.asked * seconds > last.held * poll_seconds and last.asked + last.held > count / 2
            is_elastic = (is_elastic and last.held > 0) or seconds < _SHORTEST_TASK
        else:
            # It got what it asked for, so its length is known better than its work.
            seconds = span if len(stage.stretches) == 1 else min(span, stage.work * scale / count)
            seconds = seconds * min(1, scale / 0.9)
            delay += span - seconds
        stages.append((Tasks(count, _size(stage.stretches[0], master or _NOTHING), seconds, delay, is_elastic),))
    return tuple(stages)


def _cut_short(tasks: Tasks, stage: _Found, application: RecordedApplication) -> Tasks:
    """The last tasks of an application that was killed, or that still ran when the period ended."""
    first, last = stage.stretches[0], stage.stretches[-1]
    if last.asked and last.held + last.asked < tasks.count:
        seconds = stage.work / (tasks.count - last.asked - last.held / 2)
    elif application.finished is None:
        seconds = stage.work / max(1, last.held) if last.asked else last.end - first.start
    else:
        # Nothing shows that they would have ended by themselves.
        seconds = last.end - application.submitted
    return Tasks(tasks.count, tasks.size, seconds, stage.delay, seconds < _SHORTEST_TASK)


def _size(stretch: _Stretch, master: Size) -> Size:
    sample, count = stretch.sample, stretch.held + stretch.asked
    other = None
    if sample.held_other or sample.asked_other:
        held, asked, own = sample.held_other or {}, sample.asked_other or {}, master.other or {}
        sums = {name: held.get(name, 0) + asked.get(name, 0) - own.get(name, 0) for name in {**held, **asked}}
        other = {name: round(amount / count) for name, amount in sums.items()}
    vcores = max(0, sample.held_vcores + sample.asked_vcores - master.vcores) / count
    return Size(round(stretch.megabytes), round(vcores, 3), other)


def _unseen(
    application: RecordedApplication, master: Size | None, total: float, length: float, within: float
) -> tuple[Stage, ...]:
    """No poll saw a task. They are taken to have run side by side, each about as large as its master."""
    if total <= 0 or length <= 0 or within <= 0:
        return ()
    megabytes = max(master.memory_mb, _SMALLEST_MB) if master else 1024
    count = max(1, round(total / length / megabytes))
    seconds = min(length, total / megabytes) if count == 1 else length
    size = total / count / seconds
    vcores = max(0, application.vcore_seconds - (master.vcores if master else 0) * length) / count / seconds
    other = {name: round(each / count / seconds) for name, each in (application.other_seconds or {}).items()}
    seconds = min(seconds, within)
    return ((Tasks(count, Size(round(size), round(vcores, 3), other or None), seconds, within - seconds),),)
