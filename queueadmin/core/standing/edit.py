"""The edit of a standing change, which can be made to any config: amounts that move, and values that are set."""

from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, NamedTuple

from queueadmin.core.diff import SettingDiff, diff
from queueadmin.core.document import Address, BadEdit, Document, Put, QueueId, Value
from queueadmin.core.pool import Pool, puts
from queueadmin.core.scheduler import Scheduler

PoolKey = tuple[QueueId, str, str]
_NOISE = Decimal("1e-15")
"""Bytes as GB have more digits than a Decimal keeps. One byte is far more than this."""


class Move(NamedTuple):
    """What one queue gains in one pool. A loss is negative."""

    pool: PoolKey
    queue: QueueId
    address: Address
    amount: Decimal


class Applied(NamedTuple):
    document: Document
    problems: list[str]
    """Why parts of the edit were left out."""
    moved: bool = True
    """Whether it made every move."""


@dataclass(frozen=True)
class StandingEdit:
    scheduler: Scheduler[Any]
    before: Document
    after: Document
    moves: tuple[Move, ...]
    limits: tuple[SettingDiff, ...]
    whole: bool = True

    @property
    def addresses(self) -> set[Address]:
        return {*(move.address for move in self.moves), *(limit.address for limit in self.limits)}

    def moves_like(self, other: "StandingEdit") -> bool:
        """Does the other edit make every move of this one, by the same amount?"""
        theirs = {(move.pool, move.queue): move.amount for move in other.moves}
        return all(abs(theirs.get((move.pool, move.queue), 0) - move.amount) < _NOISE for move in self.moves)

    def is_within(self, other: "StandingEdit") -> bool:
        """Does the other edit make every move of this one, by that amount or more?"""
        theirs = {(move.pool, move.queue): move.amount for move in other.moves}
        return all(theirs.get((move.pool, move.queue), 0) / move.amount > 1 - _NOISE for move in self.moves)

    def without(self, settings: frozenset[Address]) -> "StandingEdit":
        moves = tuple(move for move in self.moves if move.address not in settings)
        limits = tuple(each for each in self.limits if each.address not in settings)
        return replace(self, moves=moves, limits=limits, whole=self.whole and not settings)

    def apply(self, document: Document, *, overwrite: bool = False) -> Applied:
        """A value that is no longer the one from `before` is replaced only with `overwrite`.

        Amounts are added exactly, so an edit and its reverse cancel out, whatever happens between them.
        """
        if self.whole and document.checksum == self.before.checksum:
            return Applied(self.after, [])
        problems: list[str] = []
        values = self._moved(document, problems)
        moved = not problems
        for limit in self.limits:
            at = limit.address
            if at.owner not in document.queues:
                problems.append(f"{at.owner} does not exist any more.")
            elif overwrite or document.meaning(at) == self.before.meaning(at):
                values[at] = limit.new
            elif document.meaning(at) != self.after.meaning(at):
                problems.append(f"Someone has edited {at.key} of {at.owner or 'the cluster'} in the meantime.")
        edits = [Put(at, value) for at, value in values.items() if value != document.value(at)]
        return Applied(document.edit(edits) if edits else document, problems, moved)

    def _moved(self, document: Document, problems: list[str]) -> dict[Address, Value | None]:
        """All moves among the same siblings, or none of them."""
        pools, amounts, failed = _pools(self.scheduler, document), [], set()
        for move in self.moves:
            try:
                amounts.append((move, _sum(pools.get(move.pool), move)))
            except BadEdit as problem:
                problems.append(str(problem))
                failed.add(move.pool[0])
        changes = ((pools[move.pool], {move.queue: amount}) for move, amount in amounts if move.pool[0] not in failed)
        # A setting that nobody has touched gets its exact spelling back, or is unset again.
        return {
            put.address: self.after.value(put.address)
            if document.meaning(put.address) == self.before.meaning(put.address)
            else put.value
            for put in puts(changes)
        }


def edit_between(scheduler: Scheduler[Any], before: Document, after: Document) -> StandingEdit:
    """Queues that are added or removed are no part of it."""
    changed = {each.address: each for entry in diff(before, after) for each in entry.settings}
    old, new = _pools(scheduler, before), _pools(scheduler, after)
    moves = tuple(
        Move(key, queue, pool.address(queue), amount - old[key].amounts[queue])
        for key, pool in new.items()
        if key in old
        for queue, amount in pool.amounts.items()
        if pool.address(queue) in changed and amount != old[key].amounts.get(queue, amount)
    )
    moved = {move.address for move in moves}
    return StandingEdit(scheduler, before, after, moves, tuple(each for at, each in changed.items() if at not in moved))


def _pools(scheduler: Scheduler[Any], document: Document) -> dict[PoolKey, Pool]:
    exact = (replace(pool, spell=pool.spell_exactly or pool.spell) for pool in scheduler.pools(document))
    return {(pool.parent, pool.name, pool.unit): pool for pool in exact}


def _sum(pool: Pool | None, move: Move) -> Decimal:
    if pool is None or move.queue not in pool.amounts:
        raise BadEdit(f"{move.queue} does not exist any more, or has its {move.address.key} in another unit.")
    has = pool.amounts[move.queue]
    if has + move.amount < -_NOISE:
        raise BadEdit(f"{move.queue} has only {pool.measure(has)}, so it cannot give {pool.measure(-move.amount)}.")
    return max(has + move.amount, Decimal(0))
