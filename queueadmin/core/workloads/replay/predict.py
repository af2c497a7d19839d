"""Replays a period under the live and the proposed config, and says what differs."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

from msgspec.structs import replace

from queueadmin.core.document import Document, QueueId
from queueadmin.core.scheduler import Scheduler
from queueadmin.core.snapshot import Environment
from queueadmin.core.wording import counted
from queueadmin.core.workloads.recording import Recording
from queueadmin.core.workloads.replay import wording
from queueadmin.core.workloads.replay.figures import Fared, figures_of, in_progress
from queueadmin.core.workloads.replay.jobs import ConfigFrom, Progress
from queueadmin.core.workloads.replay.prediction import Move, Prediction, QueuePrediction, Series, UserLoss, WhatIf
from queueadmin.core.workloads.replay.replayer import AS_IT_WAS, Replay, Replayer

MOST_LOSERS = 10
MOST_STEPS = 170
_STEPS = (60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, 86_400)
_CANNOT_KNOW = (
    "Whether jobs wait for each other. Each is submitted when it really was, even if an earlier one now ends sooner "
    "or later.",
    "Whether people would submit other jobs, and whether tasks run more slowly on busier nodes.",
    "Which nodes the cluster had at each time. The same nodes are used for the whole period.",
)
_UNSAMPLED = "The recording does not show what running jobs asked for, so a higher limit may gain more than this."


def predict(
    scheduler: Scheduler[Any],
    recording: Recording,
    *,
    ran: Sequence[ConfigFrom],
    live: Document,
    proposed: Document,
    environment: Environment,
    what_if: WhatIf = AS_IT_WAS,
    progress: Progress | None = None,
) -> Prediction:
    """The what-if applies to the proposed config. Raises BadEdit for a bad one, or if the scheduler runs no jobs."""
    return prediction_of(Replayer(scheduler, recording, ran, environment), live, proposed, what_if, progress)


def prediction_of(
    replayer: Replayer,
    live: Document,
    proposed: Document,
    what_if: WhatIf = AS_IT_WAS,
    progress: Progress | None = None,
) -> Prediction:
    runs = 2 if replayer.has_always_run(live) else 3
    if not replayer.cannot_run:
        replayer.known(_part_of(progress, 0, runs))
    before = replayer.replay(live, progress=_part_of(progress, 1, runs))
    after = replayer.replay(proposed, what_if, _part_of(progress, runs - 1, runs))
    period = replayer.recording.period
    least = (period.end - period.start) / MOST_STEPS
    step = next((each for each in _STEPS if each >= least), math.ceil(least / _STEPS[-1]) * _STEPS[-1])
    queues = [_queue(replayer, queue, before, after, step) for queue in replayer.recorded]
    queues.sort(key=_largest_change_first)
    trusted = [queue for queue in after.queues if queue in before.queues]
    withheld = "" if trusted else replayer.withheld or queues[0].withheld
    summary = withheld or wording.summary(queues, what_if)
    if trusted and _is_unsampled(replayer):
        summary += f" {_UNSAMPLED}"
    charted = [queue.series for queue in queues if queue.series]
    return Prediction(
        summary=summary,
        period=period,
        jobs=sum(map(len, replayer.recorded.values())),
        what_if=what_if,
        withheld=withheld,
        match=replayer.match,
        queues=queues,
        losers=_losers(*([job for queue in trusted for job in each.queues[queue]] for each in (before, after))),
        step_seconds=step,
        series=Series(_sums([each.before for each in charted]), _sums([each.predicted for each in charted]))
        if charted
        else None,
        cannot_know=list(dict.fromkeys(_cannot_know(replayer, after))),
    )


def _part_of(progress: Progress | None, index: int, runs: int) -> Progress | None:
    return (lambda done: progress((index + done) / runs)) if progress else None


def _queue(replayer: Replayer, queue: QueueId, before: Replay, after: Replay, step: float) -> QueuePrediction:
    withheld = after.withheld.get(queue) or before.withheld.get(queue, "")
    old, new = ([], []) if withheld else (before.queues[queue], after.queues[queue])
    was = {id(job.application): job.queue for job in old}
    moved = Counter(job.queue for job in new if not job.rejected and job.queue != was[id(job.application)])
    period = replayer.recording.period
    return QueuePrediction(
        queue=queue.path,
        partition=queue.partition,
        recorded=figures_of(replayer.recorded[queue]),
        before=None if withheld else figures_of(_comparable(old, new)),
        predicted=None if withheld else figures_of(new),
        withheld=withheld,
        match=replayer.matches.get(queue),
        moved=[Move(*each) for each in moved.most_common()],
        series=None if withheld else Series(in_progress(old, period, step), in_progress(new, period, step)),
    )


def _comparable(old: list[Fared], new: list[Fared]) -> list[Fared]:
    """Only the jobs that have a time afterwards keep theirs, so that losing the slow ones does not look like a gain."""
    timed = {id(job.application) for job in new if job.total is not None}
    if not timed:
        return old
    return [job if id(job.application) in timed else replace(job, wait=None, total=None) for job in old]


def _largest_change_first(queue: QueuePrediction) -> tuple[int, float, str, str]:
    """By the time that all its jobs gain or lose."""
    old, new = wording.times(queue) or (0, 0)
    return -sum(wording.newly(queue)), -abs(new - old) * queue.recorded.jobs, queue.partition, queue.queue


def _sums(series: list[list[float]]) -> list[float]:
    return [round(sum(values), 2) for values in zip(*series, strict=True)]


def _losers(before: list[Fared], after: list[Fared]) -> list[UserLoss]:
    """A job that is stopped counts even if it had no time, as it does for its queue."""
    earlier = {id(job.application): job for job in before}
    by_user: dict[str, list[tuple[float | None, float | None]]] = {}
    for job in after:
        was = earlier[id(job.application)]
        if was.total is not None or job.rejected > was.rejected or job.never_finished > was.never_finished:
            by_user.setdefault(job.application.user, []).append((was.total, job.total))
    losers = []
    for user, pairs in by_user.items():
        ended = [(old, new) for old, new in pairs if old is not None and new is not None]
        timed = ended or [(old, old) for old, _ in pairs if old is not None] or [(0, 0)]
        old, new = (round(fmean(each), 1) for each in zip(*timed, strict=True))
        if (stopped := len(pairs) - len(ended)) or (new > old and wording.is_noticeable(old, new)):
            losers.append(
                UserLoss(user=user, jobs=len(pairs), before_seconds=old, predicted_seconds=new, stopped=stopped)
            )
    losers.sort(key=lambda each: (-each.stopped, (each.before_seconds - each.predicted_seconds) * each.jobs, each.user))
    return losers[:MOST_LOSERS]


def _is_unsampled(replayer: Replayer) -> bool:
    """Did no poll see most of the jobs that ran for long enough?"""
    shortest = 2 * replayer.recording.poll_seconds
    long = [job.application for jobs in replayer.recorded.values() for job in jobs if (job.total or 0) > shortest]
    return sum(not each.samples and not each.pods for each in long) > len(long) / 2


def _cannot_know(replayer: Replayer, after: Replay) -> Iterator[str]:
    recording = replayer.recording
    yield from _CANNOT_KNOW
    yield from replayer.part.cannot_know
    yield from filter(None, [replayer.assumption])
    yield from recording.cannot_show
    if unseen := sum(gap.end - gap.start for gap in recording.gaps):
        yield f"What happened in the {wording.duration(unseen)} for which nothing was recorded."
    if rejected := sum(job.rejected for jobs in replayer.recorded.values() for job in jobs):
        yield f"What {counted(rejected, 'rejected job')} would have needed. Such jobs count as rejected again."
    if after.undecided:
        yield (
            f"Where the new rules send {counted(after.undecided, 'job')}. That depends on something that was not "
            "recorded, such as a user's groups. Such jobs stay in their queues."
        )
