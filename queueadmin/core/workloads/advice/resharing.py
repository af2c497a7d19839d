"""Changes the shares in a subtree from the top down, in whatever units its siblings use."""

from collections import defaultdict
from collections.abc import Callable
from decimal import Decimal

from queueadmin.core import units
from queueadmin.core.comparison import CheckedConfig
from queueadmin.core.document import Put, QueueId
from queueadmin.core.operations.amounts import other_resources
from queueadmin.core.pool import RELATIVE, Amounts, Pool, puts
from queueadmin.core.rebalance import ZERO
from queueadmin.core.scheduler import Share
from queueadmin.core.workloads.advice.rounding import step_for

ONE = Decimal(1)


def pools_by_parent(checked: CheckedConfig) -> dict[QueueId, list[Pool]]:
    found = defaultdict(list)
    for pool in checked.scheduler.pools(checked.document, other_resources(checked)):
        found[pool.parent].append(pool)
    return found


def step_in(pool: Pool, total: Decimal, parts: int) -> Decimal:
    """Sizes and counts are whole, as long as there is enough for that."""
    step = step_for(total, parts)
    if pool.unit in RELATIVE:
        return step
    return max(step, ONE if total >= parts or pool.grain == 1 else ONE / 8)


def resources_of(checked: CheckedConfig, pool: Pool) -> list[str]:
    """Those that its amounts divide, and that the scheduler looks at."""
    if pool.resource:
        return [pool.resource]
    return list(share_of(checked, pool.parent, pool.label).enforced_ceiling) or [units.MEMORY]


def share_of(checked: CheckedConfig, queue: QueueId, label: str) -> Share:
    return checked.verdict.shares.get(queue, {}).get(label) or Share()


def in_unit(pool: Pool, amount: float) -> Decimal:
    """From `Resources` to the unit of a pool of sizes or counts."""
    return Decimal(amount) / {"GB": units.GB, "cores": 1000}.get(pool.unit, 1)


class Resharing:
    """`decide` gives the new amounts of a pool, or None to keep the proportions."""

    def __init__(self, checked: CheckedConfig, decide: Callable[["Resharing", Pool], Amounts | None]) -> None:
        self.checked, self._decide = checked, decide
        self._growth: dict[tuple[QueueId, str, str], Decimal] = {}
        self._given: dict[tuple[QueueId, str, str], Decimal] = {}

    def edits(self, top: QueueId) -> list[Put]:
        pools, changes = pools_by_parent(self.checked), []
        for parent in self.checked.document.subtree(top):
            for pool in pools.get(parent, ()):
                amounts = {**pool.amounts, **(self._decide(self, pool) or self._following(pool))}
                self._remember(pool, amounts)
                changes.append((pool, amounts))
        return puts(changes)

    def growth(self, pool: Pool) -> Decimal:
        """The factor by which the guarantee of its parent has changed."""
        keys = ((pool.parent, pool.label, resource) for resource in (pool.resource or units.MEMORY, ""))
        return next((self._growth[key] for key in keys if key in self._growth), ONE)

    def whole(self, pool: Pool) -> Decimal:
        """What a pool of sizes or counts can give out."""
        if given := self._given.get((pool.parent, pool.label, pool.resource)):
            return given
        share = share_of(self.checked, pool.parent, pool.label)
        had = share.guaranteed.get(pool.resource) or share.ceiling.get(pool.resource, 0)
        return in_unit(pool, had) * self.growth(pool)

    def most(self, pool: Pool) -> dict[QueueId, Decimal]:
        """For the members that have a ceiling of their own: the amount at which the guarantee reaches it."""
        found = {}
        above = share_of(self.checked, pool.parent, pool.label).ceiling
        for queue, amount in pool.amounts.items():
            share = share_of(self.checked, queue, pool.label)
            resources = [pool.resource] if pool.resource else share.ceiling
            capped = [name for name in resources if share.ceiling.get(name, 0) not in (0, above.get(name))]
            if capped and pool.unit not in RELATIVE:
                found[queue] = in_unit(pool, share.ceiling[pool.resource])
            elif room := [share.ceiling[name] / had for name in capped if (had := share.guaranteed.get(name))]:
                found[queue] = round(amount * Decimal(min(room)) / self.growth(pool), 2)
        return found

    def _following(self, pool: Pool) -> Amounts:
        """Sizes and counts must shrink with their parent's, and are meant to grow with it."""
        growth, total = self.growth(pool), sum(pool.amounts.values(), ZERO)
        if pool.unit in RELATIVE or growth == 1 or not total or not growth:
            return {}
        step, most = step_in(pool, total * growth, len(pool.amounts)), self.most(pool)
        wanted = {
            queue: min(amount * growth, most.get(queue, amount * growth)) for queue, amount in pool.amounts.items()
        }
        return {queue: amount // step * step or pool.rounded(amount) for queue, amount in wanted.items()}

    def _remember(self, pool: Pool, amounts: Amounts) -> None:
        is_relative = pool.unit in RELATIVE
        for queue, amount in amounts.items():
            key = queue, pool.label, pool.resource
            if had := pool.amounts[queue]:
                self._growth[key] = amount / had * (self.growth(pool) if is_relative else 1)
            if not is_relative:
                self._given[key] = amount
