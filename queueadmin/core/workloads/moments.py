"""A recording as the moments in which somebody waited."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from msgspec.structs import replace

from queueadmin.core.document import Document, QueueId
from queueadmin.core.parts.waiting import WaitingCauses
from queueadmin.core.snapshot import Environment
from queueadmin.core.workloads.causes import UNSAMPLED, CauseCode, Moment, Tally, Wait, add, tally
from queueadmin.core.workloads.files.coverage import GAP_POLLS, merged
from queueadmin.core.workloads.recording import Outcome, Period, RecordedApplication, Recording, Sample, Size

MOST_MOMENTS = 20_000
MOST_SAMPLES = 500_000
"""With more than either, moments are taken at even steps, and each stands for several polls."""

_EXACT_SECONDS = 1000
"""Times that are not from polls are exact. Up to this much waiting is taken second by second."""
_UNSEEN_MASTER = Size(1024, 1)
_AT = attrgetter("at")


class Stretch(NamedTuple):
    """A time through which the samples say what an application held and asked for."""

    start: float
    end: float
    application: RecordedApplication
    samples: Sequence[Sample]
    is_estimated: bool = False

    def sample_at(self, time: float) -> Sample:
        return self.samples[max(0, bisect_right(self.samples, time, key=_AT) - 1)]


def causes_by_queue(
    part: WaitingCauses[Any], document: Document, environment: Environment, recording: Recording
) -> dict[QueueId, Tally]:
    """By the leaf in which they waited."""
    found: defaultdict[QueueId, Tally] = defaultdict(dict)
    for at, seconds, stretches in _moments(recording):
        waits = part.waits(document, environment, [(each.application, each.sample_at(at)) for each in stretches])
        if estimated := {each.application.id for each in stretches if each.is_estimated}:
            waits = [_doubted(wait) if wait.application.id in estimated else wait for wait in waits]
        for queue, causes in tally(waits, seconds).items():
            add(found[queue], causes)
    return dict(found)


def last_moment(recording: Recording) -> Moment:
    """What the poll at the end of the period saw. Empty if every application had ended by then."""
    unfinished = [(each, each.samples[-1]) for each in recording.applications if each.samples and each.finished is None]
    at = max((sample.at for _, sample in unfinished), default=0)
    is_at_end = abs(recording.period.end - at) <= recording.poll_seconds
    was_there = (each for each in recording.applications if each.samples and each.samples[-1].at == at)
    return [(each, each.samples[-1]) for each in was_there] if unfinished and is_at_end else []


def _doubted(wait: Wait) -> Wait:
    """An estimate can show that a limit was reached, but not that none was."""
    return wait._replace(cause=UNSAMPLED) if wait.cause.code is CauseCode.UNEXPLAINED else wait


def _moments(recording: Recording) -> Iterator[tuple[float, float, list[Stretch]]]:
    """Each with its time, and the seconds that it stands for. None is in a gap or outside the period."""
    poll = recording.poll_seconds
    polls = sorted({sample.at for application in recording.applications for sample in application.samples})
    stretches = sorted(
        (stretch for application in recording.applications for stretch in _stretches(application, recording, polls)),
        key=attrgetter("start"),
    )
    period = recording.period
    unseen = merged([Period(-math.inf, period.start), *recording.gaps, Period(period.end, math.inf)])
    spans = _seen(merged(span for stretch in stretches for span in _waiting(stretch, poll)), unseen)
    following, alive = 0, list[Stretch]()
    for time, seconds in _steps(spans, stretches, poll):
        # The samples of one poll agree with each other. Between two polls, an ended job and its successor overlap.
        latest = polls[max(0, bisect_right(polls, time) - 1)] if polls else time
        at = latest if 0 <= time - latest < 1.25 * poll else time
        while following < len(stretches) and stretches[following].start <= at:
            alive.append(stretches[following])
            following += 1
        alive = [stretch for stretch in alive if at < stretch.end]
        yield at, seconds, alive


def _stretches(application: RecordedApplication, recording: Recording, polls: list[float]) -> Iterator[Stretch]:
    samples, poll = application.samples, recording.poll_seconds
    if samples:
        yield Stretch(samples[0].at, samples[-1].at + poll / 2, application, samples)
    end = samples[0].at if samples else application.finished or recording.period.end
    # Polls are a fair sample even of what ends between them. Only a time without polls is estimated.
    is_unpolled = len(polls) < 2 or end - application.submitted > GAP_POLLS * poll
    if is_unpolled and application.submitted < end and application.outcome is not Outcome.REJECTED:
        yield Stretch(application.submitted, end, application, _estimated(application, end, poll), is_estimated=True)


def _estimated(application: RecordedApplication, end: float, poll: float) -> list[Sample]:
    """From its times and totals alone: it waited for its master, and then held its mean.

    Its first sample, if it has one, stands for the time of one poll before it.
    """
    master, started = application.master or _UNSEEN_MASTER, application.started
    if started is None and (application.memory_seconds or any(each.held_containers for each in application.samples)):
        started = application.submitted
    waiting = Sample(application.submitted, 0, 0, 0, master.memory_mb, master.vcores, 1)
    if started is None or started >= end:
        unplaced = [sample for sample in application.samples[:1] if not sample.held_containers]
        return [replace(unplaced[0], at=application.submitted) if unplaced else waiting]
    seconds = (application.finished or (application.samples[-1].at if application.samples else end)) - started
    held = (total / max(1, seconds) for total in (application.memory_seconds, application.vcore_seconds))
    running = Sample(started, next(held), next(held), 1, 0, 0, 0)
    seen = [replace(sample, at=max(started, end - poll)) for sample in application.samples[:1]]
    return [waiting, running, *seen]


def _waiting(stretch: Stretch, poll: float) -> Iterator[Period]:
    end = stretch.end if stretch.is_estimated else stretch.samples[-1].at + poll
    for sample, until in zip(stretch.samples, [*map(_AT, stretch.samples[1:]), end], strict=True):
        if sample.asked_containers:
            yield Period(sample.at, until)


def _seen(spans: list[Period], unseen: list[Period]) -> list[Period]:
    found = []
    for start, end in spans:
        place = bisect_right(unseen, start, key=attrgetter("start")) - 1
        while place + 1 < len(unseen) and unseen[place].end < end:
            found.append(Period(max(start, unseen[place].end), min(end, unseen[place + 1].start)))
            place += 1
    return [span for span in found if span.end > span.start]


def _steps(spans: list[Period], stretches: list[Stretch], poll: float) -> Iterator[tuple[float, float]]:
    """Even steps through the spans, as if they followed each other."""
    starts, before = [span.start for span in spans], [0.0]
    for span in spans:
        before.append(before[-1] + span.end - span.start)

    def spanned(time: float) -> float:
        place = bisect_right(starts, time) - 1
        return before[place] + min(time, spans[place].end) - starts[place] if place >= 0 else 0

    if not (total := before[-1]):
        return
    work = sum(spanned(stretch.end) - spanned(stretch.start) for stretch in stretches)
    wanted = max(round(total / poll), len(spans))
    if any(stretch.is_estimated for stretch in stretches):
        wanted = max(wanted, min(round(total), _EXACT_SECONDS))
    count = max(1, min(wanted, MOST_MOMENTS, int(MOST_SAMPLES * total / max(work, total))))
    for step in range(count):
        offset = (step + 0.5) * total / count
        place = bisect_right(before, offset) - 1
        yield starts[place] + offset - before[place], total / count
