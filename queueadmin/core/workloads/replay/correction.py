"""Corrects a replay by the recording: what the model gets wrong about a job, it gets wrong under both configs."""

from collections.abc import Sequence
from typing import NamedTuple

from queueadmin.core.workloads.replay.figures import Fared
from queueadmin.core.workloads.replay.jobs import Job, JobResult


class Known(NamedTuple):
    """A job as it was recorded, and in the replay of what really ran."""

    job: Job
    recorded: Fared
    replayed: JobResult


def corrected(pairs: Sequence[tuple[Known, str, JobResult]]) -> list[Fared]:
    """Takes the jobs of one queue, each with the queue that it ran in and its result under another config.

    A job's error counts in full unless the queue waits less than before. Most of the error is in the waiting, so it
    then shrinks with that. An unchanged config gives back the recording exactly.
    """
    old_delay = new_delay = old_wait = new_wait = 0.0
    old_preempted = new_preempted = 0
    for (job, recorded, old), _, new in pairs:
        old_preempted, new_preempted = old_preempted + old.preempted, new_preempted + new.preempted
        if recorded.total is not None and old.finished is not None and new.finished is not None:
            earliest = min(job.submitted + job.shortest, old.finished, new.finished)
            old_delay += old.finished - earliest
            new_delay += new.finished - earliest
            old_wait += _wait(job, old)
            new_wait += _wait(job, new)
    kept, kept_of_wait = _kept(old_delay, new_delay), _kept(old_wait, new_wait)
    kept_of_preempted = _kept(old_preempted, new_preempted)
    found, preempted, counted = [], 0.0, 0
    for (job, recorded, old), queue, new in pairs:
        preempted += new.preempted + (recorded.preempted - old.preempted) * kept_of_preempted
        fared = Fared(recorded.application, queue, recorded.wait, recorded.total, round(preempted) - counted)
        counted = round(preempted)
        if new.finished is None:
            # Where the model also stops a job that really ran, the change is not to blame.
            if old.finished is not None or new.rejected > old.rejected:
                fared.wait = fared.total = None
                fared.rejected, fared.never_finished = new.rejected, not new.rejected
        elif recorded.total is not None:
            total, wait = new.finished - job.submitted, _wait(job, new)
            if old.finished is not None:
                error = recorded.total - (old.finished - job.submitted)
                total = max(total + error * kept, min(total, recorded.total) / 2)
                wait = max(0, wait + ((recorded.wait or 0) - _wait(job, old)) * kept_of_wait)
            fared.total, fared.wait = total, None if recorded.wait is None else min(wait, total)
        found.append(fared)
    return found


def _kept(old: float, new: float) -> float:
    return new / old if new < old else 1


def _wait(job: Job, result: JobResult) -> float:
    """One that ended without starting waited all its time."""
    start = result.finished if result.started is None else result.started
    return 0 if start is None else start - job.submitted
