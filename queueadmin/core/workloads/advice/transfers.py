"""Remedies that give a queue a larger share: what nobody is guaranteed, or a part of a sibling's."""

from collections.abc import Iterator
from decimal import Decimal
from functools import partial

from queueadmin.core import paths
from queueadmin.core.comparison import CheckedConfig
from queueadmin.core.document import Address, Document, Put, QueueId
from queueadmin.core.parts.advising import Remedy
from queueadmin.core.pool import RELATIVE, Amounts, Pool
from queueadmin.core.rebalance import ZERO
from queueadmin.core.workloads.advice.demand import missed
from queueadmin.core.workloads.advice.resharing import (
    Resharing,
    in_unit,
    pools_by_parent,
    resources_of,
    share_of,
    step_in,
)
from queueadmin.core.workloads.advice.trials import Bench

PARTS = tuple(map(Decimal, ("0.1", "0.25", "0.5", "0.75")))
"""Of what the donor has."""


def transfers(bench: Bench, checked: CheckedConfig, leaf: QueueId, label: str) -> Iterator[Remedy]:
    """For the leaf, and then for each queue above it."""
    by_parent = pools_by_parent(checked)
    for path in paths.upwards(leaf.path):
        queue, parent = QueueId(leaf.partition, path), QueueId(leaf.partition, paths.above(path))
        pools = [pool for pool in by_parent.get(parent, ()) if pool.label == label and queue in pool.amounts]
        donors = [None] if _has_room(checked, pools) else []
        for donor in [*donors, *_donors(bench, checked, pools, queue)[:1]]:
            levels = [partial(_moved, bench, queue, label, donor, part) for part in PARTS]
            yield Remedy(Address(*queue, f"share of {label} from {donor}"), levels, moves_shares=True)


def _has_room(checked: CheckedConfig, pools: list[Pool]) -> bool:
    resharing = Resharing(checked, lambda _, __: None)
    return any(_unpromised(resharing, pool) > resharing.whole(pool) / 10 for pool in pools)


def _unpromised(resharing: Resharing, pool: Pool) -> Decimal:
    if pool.unit in RELATIVE or (pool.part and pool.part.others):
        return ZERO
    return max(ZERO, resharing.whole(pool) - sum(pool.amounts.values(), ZERO))


def _donors(bench: Bench, checked: CheckedConfig, pools: list[Pool], queue: QueueId) -> list[QueueId]:
    """First the one that would have left most unused of half its guarantee. One without figures gives nothing."""
    unjudged = {QueueId(each.partition, path) for each in bench.unchanged.unjudged for path in paths.upwards(each.path)}
    spare: dict[QueueId, float] = {}
    for pool in pools:
        whole = share_of(checked, pool.parent, pool.label).ceiling
        for sibling in (each for each, amount in pool.amounts.items() if amount and each not in {queue, *unjudged}):
            for resource in resources_of(checked, pool):
                if has := share_of(checked, sibling, pool.label).guaranteed.get(resource):
                    used = missed(bench.demand.needs(sibling, pool.label, resource), has, has / 2)
                    unused = (1 - used) * has / (whole.get(resource) or has)
                    spare[sibling] = min(unused, spare.get(sibling, unused))
    return sorted(spare, key=lambda sibling: (-spare[sibling], sibling))


def _moved(
    bench: Bench, queue: QueueId, label: str, donor: QueueId | None, part: Decimal, document: Document
) -> list[Put]:
    parent = document.queues[queue].parent
    assert parent

    def decide(resharing: Resharing, pool: Pool) -> Amounts | None:
        if (pool.parent, pool.label) != (parent, label) or queue not in pool.amounts:
            return None
        own = pool.amounts[queue]
        offered = pool.amounts.get(donor, ZERO) if donor else _unpromised(resharing, pool)
        needed = bench.demand.busy(queue, label, pool.resource)
        if not offered or (pool.resource and not needed):
            return None
        most = resharing.most(pool).get(queue, own + offered)
        step = step_in(pool, sum(pool.amounts.values(), ZERO if donor else offered), len(pool.amounts))
        if not donor:
            most = min(most, 2 * in_unit(pool, needed) + step)
        wanted = min(most, own + offered * part) // step * step
        if wanted <= own:
            return None
        return {queue: wanted, **({donor: offered - (wanted - own)} if donor else {})}

    return Resharing(bench.checked(document), decide).edits(parent)
