"""What an edit does for a team, in words for people who do not know the scheduler."""

from collections.abc import Iterator

from queueadmin.core import units
from queueadmin.core.comparison import ConfigComparison
from queueadmin.core.document import QueueId
from queueadmin.core.requests.access import named
from queueadmin.core.scheduler import Share
from queueadmin.core.snapshot import Resources
from queueadmin.core.wording import listing
from queueadmin.core.workloads.advice.resharing import share_of
from queueadmin.core.workloads.causes import CauseCode, Tally

NOTICED = {units.MEMORY: 64 * units.MB, units.VCORE: 1000}
"""Less is the scheduler's rounding."""
PLAIN_CAUSES = {
    CauseCode.USER_LIMIT: "one person's jobs had reached the most that one person may use",
    CauseCode.MASTER_LIMIT: "the queue had no room to start more jobs at once",
    CauseCode.PARALLEL_LIMIT: "only a set number of jobs may run at once",
    CauseCode.CEILING: "the queue had reached the most that it may use",
    CauseCode.CLUSTER_FULL: "the cluster was full",
    CauseCode.LABEL: "the special machines that they need were full or missing",
    CauseCode.TOO_LARGE: "they asked for more than any one machine has",
    CauseCode.GANG: "there was no room for all parts of a job at once",
}
NOT_HELPED = frozenset({CauseCode.PARALLEL_LIMIT, CauseCode.LABEL, CauseCode.TOO_LARGE})
MOST_OF_IT = 0.5


def amounts(resources: Resources) -> str:
    """Such as "64 GB of memory and 16 cores". Empty if there is neither."""
    memory, cores = resources.get(units.MEMORY, 0), resources.get(units.VCORE, 0)
    parts = [f"{units.size(memory)} of memory" * bool(memory), units.quantity(units.VCORE, cores) * bool(cores)]
    return listing(list(filter(None, parts)))


def main_cause(causes: Tally) -> CauseCode | None:
    """The one behind most of the waiting, if there is one and it is known."""
    whole = sum(causes.values())
    seconds = {code: sum(each for cause, each in causes.items() if cause.code is code) for code in PLAIN_CAUSES}
    return next((code for code, each in seconds.items() if each > MOST_OF_IT * whole), None)


def effects(comparison: ConfigComparison, queue: QueueId) -> Iterator[str]:
    """Read from the two configs, so it stays true when an operator edits the change."""
    old, new = comparison.old, comparison.new
    was, will = share_of(old, queue, ""), share_of(new, queue, "")
    if queue not in new.document.queues:
        return
    if queue not in old.document.queues:
        yield f"The new queue {queue.path} can count on {amounts(will.enforced_guarantee) or 'no capacity'}."
    else:
        for verb, before, after in (
            ("can count on", was.enforced_guarantee, will.enforced_guarantee),
            ("may use up to", was.enforced_ceiling, will.enforced_ceiling),
        ):
            if amounts(before) != amounts(after):
                yield f"{queue.path} {verb} {amounts(after) or 'nothing'}, instead of {amounts(before) or 'nothing'}."
    if access := new.access().get(queue):
        earlier = old.access().get(queue)
        gained = access.submit.without(earlier.submit) if earlier else access.submit
        if any(gained):
            yield f"{queue.path} is open to {'everyone' if gained.everyone else named(gained)}."
    for donor, place in new.document.queues.items():
        if not place.children and (lost := _lost(share_of(old, donor, ""), share_of(new, donor, ""))):
            yield f"{donor.path} gives {amounts(lost)}."


def _lost(was: Share, will: Share) -> Resources:
    lost = {name: was.enforced_guarantee.get(name, 0) - will.enforced_guarantee.get(name, 0) for name in NOTICED}
    return lost if lost[units.MEMORY] > NOTICED[units.MEMORY] or lost[units.VCORE] > NOTICED[units.VCORE] else {}


def cautions(comparison: ConfigComparison, queue: QueueId, resource: str, causes: Tally) -> Iterator[str]:
    """Where more capacity will not help, because another limit binds. `causes` is why its jobs waited lately."""
    was, will = share_of(comparison.old, queue, ""), share_of(comparison.new, queue, "")
    # The first is the general one. Those of named people and of counts follow.
    personal = next((limit for limit in will.main_limits if limit.note.per_user), None)
    stuck = personal and was.limits.get(personal.name) == personal.value
    if personal and stuck:
        yield f"A separate limit for each person or group stays at {personal.value}. One person alone gains nothing."
    cause = main_cause(causes)
    if cause and (cause in NOT_HELPED or (cause is CauseCode.USER_LIMIT and stuck)):
        yield f"More capacity will not end the waiting: lately, most jobs waited because {PLAIN_CAUSES[cause]}."
    elif cause is CauseCode.CEILING and will.ceiling.get(resource, 0) <= was.ceiling.get(resource, 0):
        yield "Lately, most jobs waited at the most that the queue may use, and a higher limit keeps that as it is."
    other = units.VCORE if resource == units.MEMORY else units.MEMORY
    if 0 < (kept := will.enforced_guarantee.get(other, 0)) <= was.enforced_guarantee.get(other, 0):
        yield f"It keeps its {amounts({other: kept})}. If your jobs need more of both, ask for {units.noun(other)} too."
