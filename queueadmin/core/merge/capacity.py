"""Siblings whose shares both sides moved."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from queueadmin.core.document import Address, Document, QueueId, Value
from queueadmin.core.merge.conflicts import PLAIN_CHOICES, Choice, Conflict
from queueadmin.core.merge.sides import Edited, Sides
from queueadmin.core.pool import Pool
from queueadmin.core.rebalance import ZERO, rebalance
from queueadmin.core.scheduler import Scheduler
from queueadmin.core.units import number

Amounts = Mapping[QueueId, Decimal]


def capacity_conflicts(
    scheduler: Scheduler[Any], sides: Sides, merged: Document, clashes: Iterable[Address]
) -> Iterator[Conflict]:
    """Pools in which a member clashes, or which no longer add up as they did on either side."""
    shared = _parents(sides.base, sides.ours, sides.mine) & _parents(sides.base, sides.theirs, sides.live)
    clashing, documents = set(clashes), (sides.base, sides.ours, sides.theirs)
    pools = [pool for pool in scheduler.pools(merged) if pool.parent in shared] if shared else []
    pools = [pool for pool in pools if _is_off(pool) or not clashing.isdisjoint(_members(pool))]
    if not pools:
        return
    known = [{(pool.parent, pool.key): pool for pool in scheduler.pools(document)} for document in documents]
    for pool in pools:
        found = [each.get((pool.parent, pool.key)) for each in known]
        if all(_is_alike(pool, other, document) for other, document in zip(found, documents, strict=True)):
            base, ours, theirs = (other.amounts if other else {} for other in found)
            moves = _Moves(sides, merged, pool, base, ours, theirs, [at for at in _members(pool) if at in clashing])
            if moves.clashes or _sum(pool.amounts) not in (_sum(ours), _sum(theirs)):
                yield moves.conflict()


@dataclass(frozen=True)
class _Moves:
    sides: Sides
    merged: Document
    pool: Pool
    base: Amounts
    ours: Amounts
    theirs: Amounts
    clashes: list[Address]

    def conflict(self) -> Conflict:
        pool, both = self.pool, self.both()
        members = [at for at in _members(pool) if pool.total or self.is_moved(at.owner)]
        choices = {Choice.BOTH: "Make both moves"} if both else {}
        adjusted = {}
        for choice, side, amounts in (
            (Choice.MINE, self.sides.ours, self.ours),
            (Choice.LIVE, self.sides.theirs, self.theirs),
        ):
            remark, adjusted[choice] = self.kept(side, amounts, members)
            choices[choice] = PLAIN_CHOICES[choice] + remark
        return Conflict(
            "capacity",
            pool.parent,
            f"You both moved {pool.key} under {pool.parent}",
            "You both changed the same queue's share."
            if self.clashes
            else f"No line clashes, but taking both sides' lines adds up to {number(_sum(pool.amounts), 6)}"
            f"{pool.unit}, not {pool.total}{pool.unit}.",
            tuple(self.sides.row(at, self.spelt(at, both[at.owner]) if both else None) for at in members),
            {**choices, Choice.VALUES: "Type the shares"},
            pool=pool,
            adjusted=adjusted,
        )

    def is_moved(self, queue: QueueId) -> bool:
        """A queue that only one side has keeps its share, where shares need not add up."""
        on_both = queue in self.sides.ours.queues and queue in self.sides.theirs.queues
        return on_both and len({each.get(queue) for each in (self.base, self.ours, self.theirs)}) > 1

    def spelt(self, member: Address, amount: Decimal) -> Value | None:
        """An amount that does not change keeps its spelling."""
        return self.merged.value(member) if amount == self.pool.amounts[member.owner] else self.pool.write(amount)

    def kept(self, side: Document, amounts: Amounts, members: list[Address]) -> tuple[str, tuple[Value | None, ...]]:
        """One side's shares among the queues that the result has, and what its label must add."""
        pool = self.pool
        if not pool.total:
            return "", tuple(map(side.value, members))
        wanted = {queue: amounts.get(queue, ZERO) for queue in pool.amounts}
        remark, lacking = "", [self.merged.queues[queue].name for queue in wanted if queue not in side.queues]
        if _sum(wanted) != _sum(amounts) or not _sum(wanted):
            remark, wanted = ", scaled to add up", rebalance(wanted, pool.total, wanted, places=pool.places)
        if lacking and not any(wanted[queue] for queue in wanted if queue not in side.queues):
            remark += f", with nothing for {', '.join(lacking)}"
        own = {at: side.value(at) for at in members if wanted[at.owner] == amounts.get(at.owner)}
        return remark, tuple(own[at] if at in own else pool.write(wanted[at.owner]) for at in members)

    def both(self) -> Amounts | None:
        sides, pool = self.sides, self.pool
        for queue in pool.amounts:
            # Two requests for the same new queue do not add up, and a queue that is kept was not emptied.
            on_both = queue in sides.ours.queues and queue in sides.theirs.queues
            if on_both != (queue in sides.base.queues):
                return None
        if any(side.value(at) is None for at in self.clashes for side in (sides.base, sides.ours, sides.theirs)):
            return None
        both = {
            queue: self.ours.get(queue, ZERO) + self.theirs.get(queue, ZERO) - self.base.get(queue, ZERO)
            for queue in pool.amounts
        }
        if pool.total is None:
            both = {queue: both[queue] if self.is_moved(queue) else amount for queue, amount in pool.amounts.items()}
        fits = pool.total is None or _sum(both) in (pool.total, _sum(self.ours), _sum(self.theirs))
        return both if fits and min(both.values()) >= 0 else None


def _parents(base: Document, side: Document, edited: Edited) -> set[QueueId | None]:
    return {(side if queue in side.queues else base).queues[queue].parent for queue in edited}


def _members(pool: Pool) -> list[Address]:
    return [Address(*queue, pool.key) for queue in pool.amounts]


def _is_off(pool: Pool) -> bool:
    return pool.total is not None and _sum(pool.amounts) != pool.total


def _is_alike(pool: Pool, other: Pool | None, document: Document) -> bool:
    """Amounts in different units, or in a form that is no pool at all, cannot be added up."""
    return other.unit == pool.unit if other else not any(map(document.value, _members(pool)))


def _sum(amounts: Amounts) -> Decimal:
    return sum(amounts.values(), ZERO)
