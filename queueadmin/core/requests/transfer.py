"""Moving an amount from some queues to another, anywhere in the tree, so that all other queues keep what they have."""

from collections import defaultdict
from dataclasses import replace
from decimal import ROUND_CEILING, Decimal
from itertools import pairwise

from queueadmin.core import units
from queueadmin.core.comparison import CheckedConfig
from queueadmin.core.document import Address, BadEdit, Document, Put, QueueId
from queueadmin.core.operations.basic import accepted
from queueadmin.core.parts.editing import GuidedEditing
from queueadmin.core.pool import RELATIVE, Amounts, Pool, puts
from queueadmin.core.rebalance import ZERO, apportion
from queueadmin.core.requests.donors import Gifts, lineage
from queueadmin.core.workloads.advice.resharing import in_unit, pools_by_parent, share_of

TRIES = 3
"""Schedulers round down at every level of the tree, so the first try can fall a little short."""
CLOSE_ENOUGH = 0.01
SMALLEST = {units.MEMORY: 4 * units.MB, units.VCORE: 1000}
"""What a scheduler's own rounding can cost a queue."""

Gains = dict[QueueId, float]


def transferred(checked: CheckedConfig, receiver: QueueId, resource: str, gifts: Gifts) -> Document:
    """Raises BadEdit unless the scheduler's own arithmetic confirms the result."""
    amount, extra = sum(gifts.values()), 0.0
    for _ in range(TRIES):
        gains = _gains(receiver, {queue: given * (1 + extra / amount) for queue, given in gifts.items()})
        roomy = _with_ceilings(checked, receiver, resource, amount, gains)
        result = accepted(checked, roomy.document.edit(_shares(checked, receiver, resource, gains)))
        after = replace(checked, document=result)
        short = amount - (_has(after, receiver, resource) - _has(checked, receiver, resource))
        if short <= CLOSE_ENOUGH * amount:
            _require_others_kept(checked, after, resource, amount, gains)
            return result
        extra += min(short, SMALLEST[resource] / 2 + CLOSE_ENOUGH * amount)
    raise BadEdit(f"{receiver} would get {units.quantity(resource, round(short))} less than was asked for.")


def _has(checked: CheckedConfig, queue: QueueId, resource: str) -> int:
    return share_of(checked, queue, "").guaranteed.get(resource, 0)


def _gains(receiver: QueueId, gifts: Gifts) -> Gains:
    gains: defaultdict[QueueId, float] = defaultdict(float)
    for donor, amount in gifts.items():
        giving, getting = set(lineage(donor)), set(lineage(receiver))
        for queue in giving ^ getting:
            gains[queue] += amount if queue in getting else -amount
    return dict(gains)


def _with_ceilings(
    checked: CheckedConfig, receiver: QueueId, resource: str, amount: float, gains: Gains
) -> CheckedConfig:
    """Jobs that wait at the ceiling gain nothing from a guarantee, so the ceiling rises by as much."""
    editing = GuidedEditing.require(checked.scheduler)
    wanted = share_of(checked, receiver, "").ceiling.get(resource, 0) + amount
    for parent, queue in pairwise(reversed(lineage(receiver))):
        own, above = (share_of(checked, each, "").ceiling.get(resource, 0) for each in (queue, parent))
        needed = max(wanted, _has(checked, queue, resource) + gains.get(queue, 0))
        if queue in gains and 0 < own < min(needed, above):
            step = units.GB if resource == units.MEMORY else 1000
            ceiling, address = min(above, -int(-needed // step) * step), Address(*queue, editing.ceiling_key(resource))
            typed = units.quantity(resource, ceiling)
            value = editing.spell_amount(checked.document, checked.environment, address, resource, ceiling, typed)
            checked = replace(checked, document=checked.document.edit([Put(address, value)]))
    return checked


def _shares(checked: CheckedConfig, receiver: QueueId, resource: str, gains: Gains) -> list[Put]:
    by_parent, changes = pools_by_parent(checked), []
    for parent in sorted({lineage(queue)[1] for queue in gains}):
        for pool in by_parent.get(parent, ()):
            own = {queue: gain for queue, gain in gains.items() if queue in pool.amounts}
            if own and not pool.label and pool.resource in ("", resource):
                is_relative = pool.unit in RELATIVE
                amounts = _relative(checked, pool, resource, own) if is_relative else _absolute(pool, receiver, own)
                changes.append((pool, amounts))
    return puts(changes)


def _absolute(pool: Pool, receiver: QueueId, gains: Gains) -> Amounts:
    """A parent that has no guarantee of its own is not given one, which would bind its other children."""
    step = pool.grain or Decimal("0.001")
    return {
        queue: ((pool.amounts[queue] + round(in_unit(pool, gain), 6)) / step).to_integral(ROUND_CEILING) * step
        for queue, gain in gains.items()
        if pool.amounts[queue] or queue == receiver
    }


def _relative(checked: CheckedConfig, pool: Pool, resource: str, gains: Gains) -> Amounts:
    total = sum(pool.amounts.values(), ZERO)
    is_whole = not (pool.part and pool.part.others) and (pool.unit == "w" or total == 100)
    held = sum(_has(checked, queue, resource) for queue in ([pool.parent] if is_whole else pool.amounts))
    if not (total and held):
        raise BadEdit(f"The queues under {pool.parent} have no share yet, so an operator must set their shares.")
    moves = {queue: Decimal(gain) * total / held for queue, gain in gains.items()}
    places = min(6, max(2, 2 - max(map(abs, moves.values())).adjusted()))
    exact = {queue: amount + moves.get(queue, ZERO) for queue, amount in pool.amounts.items()}
    if abs(sum(gains.values())) < 1:
        return apportion(sum((pool.amounts[each] for each in gains), ZERO), {q: exact[q] for q in gains}, places)
    # The parent's own size changes. A weight then keeps its queue as it is, but a percentage does not.
    if pool.unit == "w":
        return {queue: round(exact[queue], places) for queue in gains}
    return apportion(total, exact, max(places, 3))


def _require_others_kept(
    before: CheckedConfig, after: CheckedConfig, resource: str, amount: float, gains: Gains
) -> None:
    for queue in before.document.queues:
        had = _has(before, queue, resource)
        lost = had + min(0, gains.get(queue, 0)) - _has(after, queue, resource)
        if lost > SMALLEST[resource] * (1 + (queue in gains)) + CLOSE_ENOUGH * amount + had / 10_000:
            raise BadEdit(f"{queue} would lose {units.quantity(resource, round(lost))} that it is not meant to give.")
