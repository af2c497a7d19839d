"""The share that a queue takes when it arrives among siblings, and leaves to them when it goes."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

from queueadmin.core.assessment import Judged
from queueadmin.core.document import BadEdit, Put, QueueId
from queueadmin.core.operations.shares import (
    EVENLY,
    NOBODY,
    PROPORTIONALLY,
    amount_in,
    find_member,
    fitting,
    member,
    pools_under,
    shared_out,
    usual_balance,
)
from queueadmin.core.pool import Amounts, Pool, puts
from queueadmin.core.rebalance import ZERO, apportion

_BETWEEN_AMOUNTS = re.compile(r"(?<=[A-Za-z%]),|,\s|;")


def take_share(judged: Judged, parent: QueueId, queue: QueueId, typed: str, balance: str) -> list[Put]:
    """`typed` is one amount, or one for each resource, as in `2 TB, 64 cores`."""
    if not typed.strip():
        return []
    left = [pool for pool in pools_under(judged, parent) if not pool.label and queue in pool.amounts]
    if not left:
        raise BadEdit(f"The children of {parent} have no shares in one common unit. Leave the share empty.")
    left = [pool for pool in left if find_member(judged, pool, balance)] or left
    wanted: list[tuple[Pool, Decimal]] = []
    for each in _BETWEEN_AMOUNTS.split(typed):
        if not left:
            raise BadEdit(f"“{typed}” holds more amounts than the children of {parent} have. Type one, such as 12.5.")
        pool = fitting(left, each)
        wanted.append((pool, amount_in(judged, pool, each)))
        left = [other for other in left if not other.overlaps(pool)]
    pool, amount = wanted[0]
    if pool.total and amount != pool.total and len(judged.document.queues[parent].children) == 1:
        raise BadEdit(f"{queue} would be the only child of {parent}, and so has all of it. Leave the share empty.")
    wanted += _in_step(queue, pool, amount, [other for other in left if other.key == pool.key])
    # An amount that the queue brings from another parent is not the siblings' to gain.
    return puts(
        (pool, shared_out(judged, replace(pool, amounts={**pool.amounts, queue: ZERO}), {queue: amount}, balance))
        for pool, amount in wanted
    )


def _in_step(queue: QueueId, first: Pool, amount: Decimal, left: list[Pool]) -> Iterator[tuple[Pool, Decimal]]:
    """Of each resource that was not typed, the same part of what the siblings have. With none it could run nothing."""
    whole = _whole(first, queue)
    while left and whole:
        pool = max(left, key=lambda each: len(each.amounts))
        due = _whole(pool, queue) * amount / whole
        yield pool, max(pool.rounded(due), pool.grain) if pool.grain and due else round(due, pool.places)
        left = [other for other in left if not other.overlaps(pool)]


def _whole(pool: Pool, queue: QueueId) -> Decimal:
    """What the siblings have. An only child starts with all that its parent has."""
    return sum(pool.amounts.values(), ZERO) - pool.amounts[queue] or pool.amounts[queue]


def hand_over(judged: Judged, parent: QueueId, queue: QueueId, balance: str) -> list[Put]:
    changes = []
    for pool in pools_under(judged, parent) if len(judged.document.queues[parent].children) > 1 else ():
        heirs = balance or usual_balance(pool)
        # The weights that are left share it out in proportion by themselves.
        if pool.amounts.get(queue) and (pool.unit, heirs) != ("w", PROPORTIONALLY):
            pool = _with_heirs(judged, pool, heirs)
            amounts = shared_out(judged, pool, {queue: ZERO}, heirs)
            del amounts[queue]
            changes.append((pool, amounts))
    return puts(changes)


def _with_heirs(judged: Judged, pool: Pool, balance: str) -> Pool:
    """A node label's share may have to go to siblings that have none of it yet."""
    others = pool.part.others if pool.part else frozenset()
    children = judged.document.queues[pool.parent].children
    siblings = replace(pool, amounts={child: ZERO for child in children if child not in others})
    heirs = siblings.amounts if len(pool.amounts) == 1 else {}
    if balance not in (PROPORTIONALLY, EVENLY, NOBODY):
        heirs = {member(judged, siblings, balance): ZERO}
    return replace(pool, amounts={**heirs, **pool.amounts})


def equal_shares(pool: Pool, total: Decimal) -> Amounts:
    members = dict.fromkeys(pool.amounts, ZERO)
    if pool.grain:
        return {queue: count * pool.grain for queue, count in apportion(total / pool.grain, members, 0).items()}
    return apportion(total, members, max(pool.places, 2))
