"""Siblings whose shares both sides moved."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

from queueadmin.core.document import Address, Document, QueueId, Value
from queueadmin.core.merge.conflicts import Choice, Conflict
from queueadmin.core.merge.sides import Sides
from queueadmin.core.scheduler import Pool, Scheduler
from queueadmin.core.units import number

ZERO = Decimal(0)


def capacity_conflicts(
    scheduler: Scheduler[Any], sides: Sides, merged: Document, clashes: Iterable[Address]
) -> Iterator[Conflict]:
    """Pools in which a member clashes, or which no longer add up as they did on either side."""
    clashing = set(clashes)
    known = [
        {(pool.parent, pool.key): pool for pool in scheduler.pools(document)}
        for document in (sides.base, sides.ours, sides.theirs)
    ]
    for pool in scheduler.pools(merged):
        found = [pools.get((pool.parent, pool.key)) for pools in known]
        if any(other and other.unit != pool.unit for other in found):
            continue
        base, ours, theirs = (dict(other.amounts) if other else {} for other in found)
        members = [Address(*queue, pool.key) for queue in pool.amounts]
        total = _sum(pool.amounts.values())
        broken = pool.total is not None and total not in (pool.total, _sum(ours.values()), _sum(theirs.values()))
        clash = not clashing.isdisjoint(members)
        if not (broken or clash):
            continue
        both = _both_moves(pool, base, ours, theirs)
        choices = {Choice.MINE: "Keep yours", Choice.LIVE: "Keep live", Choice.VALUES: "Type the shares"}
        yield Conflict(
            "capacity",
            pool.parent,
            f"You both moved {pool.key} under {pool.parent}",
            "You both changed the same queue's share."
            if clash
            else f"No line clashes, but taking both sides' lines adds up to {number(total, 6)}{pool.unit}, "
            f"which {scheduler.title} refuses.",
            tuple(sides.row(member, _spelt(pool, merged, member, both)) for member in members),
            {Choice.BOTH: "Make both moves", **choices} if both else choices,
            pool=pool,
        )


def _spelt(pool: Pool, merged: Document, member: Address, both: dict[QueueId, Decimal] | None) -> Value | None:
    """An amount that does not change keeps its spelling."""
    if both is None:
        return None
    return merged.value(member) if both[member.owner] == pool.amounts[member.owner] else pool.write(both[member.owner])


def _both_moves(
    pool: Pool, base: dict[QueueId, Decimal], ours: dict[QueueId, Decimal], theirs: dict[QueueId, Decimal]
) -> dict[QueueId, Decimal] | None:
    if (ours.keys() & theirs.keys()) - base.keys():
        return None  # Two people asking for the same new queue do not want the sum of their requests.
    both = {queue: ours.get(queue, ZERO) + theirs.get(queue, ZERO) - base.get(queue, ZERO) for queue in pool.amounts}
    totals = (pool.total, _sum(ours.values()), _sum(theirs.values()))
    fits = pool.total is None or _sum(both.values()) in totals
    return both if fits and min(both.values()) >= 0 else None


def _sum(amounts: Iterable[Decimal]) -> Decimal:
    return sum(amounts, ZERO)
