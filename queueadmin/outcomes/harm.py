"""Whether a change hurt, and the outcome in a sentence.

The same jobs are compared under both configs, so a busier week is not blamed on the change. A loss must also be
larger than the reviewers were told, and shared by enough jobs that one odd job cannot cause it.
"""

from collections.abc import Sequence

from queueadmin.core.wording import counted
from queueadmin.core.workloads.replay.wording import instead_of, is_noticeable
from queueadmin.outcomes.measure import MeasuredQueue, is_slower
from queueadmin.outcomes.reports import PredictedQueue

FEWEST_JOBS = 10
SLOWER_PART = 0.1
REJECTED_FACTOR = 3
MOST_TOLD = 3


def harm_to(queue: MeasuredQueue, predicted: Sequence[PredictedQueue], usual_rejected: float | None) -> str:
    """`usual_rejected` is for an equally long time before the change. None if the change cannot be blamed for more."""
    if not any(each.stopped for each in predicted):
        if queue.stuck >= FEWEST_JOBS:
            return f"{queue.stuck:,} jobs of {queue.id} could not start, and would have under the old config."
        if usual_rejected is not None and queue.rejected >= max(
            FEWEST_JOBS, SLOWER_PART * queue.jobs, REJECTED_FACTOR * usual_rejected
        ):
            usual = counted(round(usual_rejected), "job")
            return (
                f"{queue.id} rejected {queue.rejected:,} jobs. Before the change, it rejected {usual} in such a time."
            )
    if queue.seconds is None or queue.old_seconds is None or queue.new_seconds is None:
        return ""
    accepted = queue.old_seconds * max([1, *(each.factor for each in predicted)])
    # With the smaller of the two, a later change can neither be blamed on this one, nor have cured it.
    if queue.slower >= max(FEWEST_JOBS, SLOWER_PART * queue.timed) and is_slower(
        min(queue.seconds, queue.new_seconds), accepted
    ):
        return f"{queue.id}'s jobs took {instead_of(queue.seconds, queue.old_seconds)}."
    return ""


def seconds_lost(queue: MeasuredQueue) -> float:
    """By all its jobs. Negative for a gain, and 0 if the difference is too small to tell."""
    if queue.seconds is None or queue.old_seconds is None or not is_noticeable(queue.old_seconds, queue.seconds):
        return 0
    return (queue.seconds - queue.old_seconds) * queue.timed


def summary(queues: Sequence[MeasuredQueue], withheld: str) -> str:
    """`queues` has those that changed most first."""
    if harms := [each.harm for each in queues if each.harm]:
        more = len(harms) - MOST_TOLD
        return " ".join([*harms[:MOST_TOLD], *([f"It hurt {counted(more, 'more queue')} too."] if more > 0 else [])])
    if withheld:
        return f"There is no comparison with the old config. {withheld}"
    firsts: dict[bool, MeasuredQueue] = {}
    for queue in filter(seconds_lost, queues):
        firsts.setdefault(seconds_lost(queue) > 0, queue)
    parts = [
        f"{each.id}'s {verb} {instead_of(each.seconds or 0, each.old_seconds or 0)}"
        for each, verb in zip(firsts.values(), ("jobs finished in", "in"), strict=False)
    ]
    which = "In the queues that have figures, jobs" if any(each.withheld for each in queues) else "Jobs"
    return "; ".join(parts) + "." if parts else f"{which} took about as long as they would have under the old config."
