"""Advice on the shares in a subtree: each queue gets a part in proportion to what its jobs needed."""

from collections.abc import Callable, Collection
from decimal import Decimal
from functools import partial

from msgspec.structs import replace

from queueadmin.core import paths
from queueadmin.core.document import BadEdit, Document, QueueId
from queueadmin.core.operations.share_checks import require_locks
from queueadmin.core.pool import RELATIVE, Amounts, Pool
from queueadmin.core.rebalance import ZERO
from queueadmin.core.workloads.advice import wording
from queueadmin.core.workloads.advice.advice import Advice, Goal, Option, Result
from queueadmin.core.workloads.advice.demand import Demand
from queueadmin.core.workloads.advice.resharing import (
    Resharing,
    in_unit,
    pools_by_parent,
    resources_of,
    share_of,
    step_in,
)
from queueadmin.core.workloads.advice.rounding import in_steps
from queueadmin.core.workloads.advice.sizes import sizes
from queueadmin.core.workloads.advice.trials import Bench, Trial, is_within

Need = Callable[[Demand, QueueId, str, str], float]

WAYS: tuple[tuple[str, Need, Decimal], ...] = (
    ("Sized for busy times", Demand.busy, Decimal(1)),
    ("Sized for mean use", Demand.mean, Decimal(1)),
    ("Halfway to the size for busy times", Demand.busy, Decimal("0.5")),
)
"""Each with what a queue is taken to need, and how far the shares move towards that."""
ALIKE = 0.2
FITS = Decimal("0.05")
"""Siblings keep their shares if no more than this part of their total would move."""


def right_size(bench: Bench, top: QueueId, locked: Collection[QueueId] = ()) -> Advice:
    """A locked queue keeps its guarantee, and so do those below it. Raises BadEdit if there is nothing to divide."""
    answer = partial(wording.advice, bench, Goal.RIGHT_SIZE, top)
    if top not in bench.live.document.queues:
        raise BadEdit(f"The config does not list {top}, so it has no shares to size.")
    kept = _kept(bench.live.document, top, locked)
    pools = pools_by_parent(bench.live)
    below = (pool for parent in bench.live.document.subtree(top) for pool in pools.get(parent, ()))
    if not any(len(pool.amounts.keys() - kept) > 1 for pool in below):
        raise BadEdit(f"{top} has no two siblings below it whose shares could change. Choose a parent, or lock fewer.")
    if reason := bench.why_no_figures(top):
        return answer(Result.WITHHELD, reason)
    # Where the replay does not match, or only services run, it cannot say what a smaller share would cost.
    unjudged = [each for each in bench.unchanged.unjudged if each in bench.before.withheld or _has_service(bench, each)]
    kept |= {QueueId(each.partition, path) for each in unjudged for path in paths.upwards(each.path)}
    documents: dict[str, Document] = {}
    for title, need, part in WAYS:
        edits = Resharing(bench.live, partial(_shares, partial(need, bench.demand), part, kept)).edits(top)
        document = bench.live.document.edit(edits)
        if edits and not any(_is_alike(bench, document, other) for other in documents.values()):
            documents[title] = document
    if not documents:
        summary = f"The shares below {top} already fit what their jobs needed, as far as ceilings and locks allow."
        return answer(Result.NOTHING_TO_FIX, summary)
    trials = [(title, trial) for title, each in documents.items() if (trial := _tried(bench, each, locked))]
    good = [(title, trial) for title, trial in trials if trial.is_bearable and not trial.is_net_loss]
    good.sort(key=lambda each: _cost(each[1]))
    if options := [_option(bench, trial, title) for title, trial in good]:
        return answer(Result.OPTIONS, options[0].summary, options)
    why = "would have cost some queues too much time" if trials else "cannot be proposed"
    why += "" if trials or bench.rules_met else ": they would not load by a refresh, or would stop jobs or break a lock"
    return answer(Result.NO_CONFIG_HELPS, f"Keep the shares below {top}. Shares that follow the history {why}.")


def _has_service(bench: Bench, leaf: QueueId) -> bool:
    """Did one of its jobs last for most of the period?"""
    start, end = bench.replayer.recording.period
    jobs = (job.application for job in bench.replayer.recorded[leaf] if not job.rejected)
    return any(min(job.finished or end, end) - max(job.submitted, start) > (end - start) / 2 for job in jobs)


def _option(bench: Bench, trial: Trial, title: str) -> Option:
    return replace(wording.option(bench, trial, title), sizes=list(sizes(bench, trial.document)))


def _is_alike(bench: Bench, one: Document, other: Document) -> bool:
    """Is every guarantee nearly the same?"""
    ones, others = (bench.checked(each).verdict.shares for each in (one, other))
    pairs = (
        (amount, others[queue][label].guaranteed.get(resource, 0))
        for queue, by_label in ones.items()
        for label, share in by_label.items()
        for resource, amount in share.guaranteed.items()
        if label in others.get(queue, ())
    )
    return all(abs(left - right) <= ALIKE * max(left, right) for left, right in pairs)


def _cost(trial: Trial) -> float:
    """A second that one queue loses weighs as much as two that another gains."""
    return 2 * trial.lost - trial.gained


def _kept(document: Document, top: QueueId, locked: Collection[QueueId]) -> set[QueueId]:
    """A share is a part of the parent's, so a lock also holds the queues above it."""
    if outside := sorted(each for each in locked if each not in document.queues or not is_within(each, top)):
        raise BadEdit(f"{outside[0]} is not a queue below {top}, so it cannot be locked here.")
    above = {QueueId(each.partition, path) for each in locked for path in paths.upwards(each.path)}
    return above.union(*map(document.subtree, locked))


def _tried(bench: Bench, document: Document, locked: Collection[QueueId]) -> Trial | None:
    try:
        require_locks(bench.live, document, locked)
    except BadEdit:
        return None
    trial = bench.trial(document)
    if not (trial and trial.pays):
        return trial
    losers = [each.queue_id for each in trial.pays]
    edits = list(bench.part.keep_reach(bench.live.document, document, bench.live.environment, losers))
    eased = bench.trial(document.edit(edits)) if edits else None
    return eased if eased and _cost(eased) < _cost(trial) else trial


def _shares(
    need: Callable[[QueueId, str, str], float], part: Decimal, kept: set[QueueId], resharing: Resharing, pool: Pool
) -> Amounts | None:
    is_relative = pool.unit in RELATIVE
    needs = {queue: _need(need, resharing, pool, queue) for queue in pool.amounts if queue not in kept}
    # A parent with no guarantee may have children that have one, and they would have to fit into what it got.
    had = {
        queue: pool.amounts[queue]
        for queue in needs
        if pool.amounts[queue] or (needs[queue] and not _has_shares_below(resharing, pool, queue))
    }
    needed, total = sum((needs[queue] for queue in had), ZERO), sum(had.values(), ZERO)
    if len(had) < 2 or not needed:
        return None
    if not is_relative:
        if not any(pool.amounts.values()) and not pool.part:
            # Nothing is guaranteed yet, and nothing has to add up.
            total, part = min(needed, resharing.whole(pool)), Decimal(1)
        else:
            total *= resharing.growth(pool)
    if not total:
        return None
    before = {queue: amount / (sum(had.values(), ZERO) or 1) for queue, amount in had.items()}
    weights = {queue: before[queue] + (needs[queue] / needed - before[queue]) * part for queue in had}
    if sum(abs(needs[queue] / needed - before[queue]) for queue in had) <= 2 * FITS:
        return None
    step, most = step_in(pool, total, len(had)), resharing.most(pool)
    amounts = in_steps(total, weights, most, step)
    if rest := total - sum(amounts.values(), ZERO):
        roomiest = max(amounts, key=lambda queue: (most.get(queue, total) >= amounts[queue] + rest, amounts[queue]))
        amounts[roomiest] += rest if is_relative or rest < 0 else 0
    return amounts


def _need(need: Callable[[QueueId, str, str], float], resharing: Resharing, pool: Pool, queue: QueueId) -> Decimal:
    """In the pool's unit. Where one amount stands for all resources: the largest part of any that it needs."""
    if pool.resource:
        return in_unit(pool, need(queue, pool.label, pool.resource))
    whole = share_of(resharing.checked, pool.parent, pool.label).ceiling
    resources = resources_of(resharing.checked, pool)
    return Decimal(max(need(queue, pool.label, name) / (whole.get(name) or 1) for name in resources))


def _has_shares_below(resharing: Resharing, pool: Pool, queue: QueueId) -> bool:
    below = resharing.checked.document.subtree(queue)[1:]
    return any(share_of(resharing.checked, each, pool.label).guaranteed.get(pool.resource) for each in below)
