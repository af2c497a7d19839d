"""Operations on the shares of siblings."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from decimal import Decimal

from queueadmin.core import units
from queueadmin.core.assessment import Judged
from queueadmin.core.document import Address, BadEdit, Document, Put, QueueId
from queueadmin.core.operations.basic import Operation, accepted
from queueadmin.core.pool import Pool
from queueadmin.core.rebalance import ZERO, apportion, read_amount, rebalance

PROPORTIONALLY, EVENLY, NOBODY = "in proportion", "evenly", "nobody"
HUNDRED = Decimal(100)
SAME_SHARE = 1e-5
"""The part of the cluster by which rounding may move a queue in a conversion."""


class Share(Operation, frozen=True, kw_only=True, tag="share"):
    """Give children of `queue` these amounts, by name, and balance with the others."""

    amounts: dict[str, str]
    key: str = ""
    locked: tuple[str, ...] = ()
    balance: str = ""
    """A sibling's name or full path, "in proportion", "evenly" or "nobody"."""

    @property
    def note(self) -> str:
        """It names all but the amounts, since typing replaces an edit that has the same note."""
        balance = f", balancing: {self.balance}" if self.balance else ""
        locked = f", with {', '.join(self.locked)} locked" if self.locked else ""
        return f"Set the {self.key or 'share'} of {', '.join(self.amounts)} under {self.where}{balance}{locked}"

    def __call__(self, judged: Judged) -> Document:
        document, parent = judged.document, self.find(judged.document)
        pool = find_pool(judged, parent, self.key)
        wanted = {member(judged, pool, name): amount_in(judged, pool, typed) for name, typed in self.amounts.items()}
        locked = {member(judged, pool, name) for name in self.locked}
        result = document.edit(puts(pool, shared_out(judged, pool, wanted, self.balance, locked)))
        # Whoever balances by hand passes through totals that do not add up.
        return result if self.balance == NOBODY else accepted(judged, result)


class Convert(Operation, frozen=True, kw_only=True, tag="convert"):
    """Write the children of `queue` in another unit, with the same shares, for every node label."""

    unit: str
    key: str = ""

    @property
    def note(self) -> str:
        return f"Converted the children of {self.queue} to {'weights' if self.unit == 'w' else 'percentages'}"

    def __call__(self, judged: Judged) -> Document:
        suffixes = judged.scheduler.share_units()
        parent = self.find(judged.document)
        if self.unit not in suffixes or find_pool(judged, parent, self.key).unit not in suffixes:
            raise BadEdit(f"{judged.scheduler.title} {judged.scheduler.version} cannot write these shares that way.")
        edits = []
        for pool in pools_under(judged, parent):
            if pool.unit != self.unit:
                scaled = self.unit == "%" and any(pool.amounts.values())
                converted = Pool(parent, pool.key, {}, self.unit, suffixes[self.unit])
                edits += puts(converted, apportion(HUNDRED, pool.amounts, 4) if scaled else pool.amounts)
        result = replace(judged, document=accepted(judged, judged.document.edit(edits)))
        for queue in judged.document.queues[parent].children if judged.verdict.accepted else ():
            for label, old in judged.verdict.shares.get(queue, {}).items():
                new = result.verdict.shares[queue].get(label, old)
                if abs((new.fraction or 0) - (old.fraction or 0)) > SAME_SHARE:
                    raise BadEdit(
                        f"The children of {parent} do not add up to 100%, so converting would change the share "
                        f"of {queue}. Make them add up first."
                    )
        return result.document


def pools_under(judged: Judged, parent: QueueId) -> list[Pool]:
    return [pool for pool in judged.scheduler.pools(judged.document) if pool.parent == parent]


def find_pool(judged: Judged, parent: QueueId, key: str = "") -> Pool:
    pool = next((pool for pool in pools_under(judged, parent) if key in ("", pool.key)), None)
    if pool is None:
        raise BadEdit(f"The children of {parent} have no {key or 'shares'} in one common unit. Set each one by itself.")
    return pool


def member(judged: Judged, pool: Pool, name: str) -> QueueId:
    for queue in (judged.document.child_id(pool.parent, name), QueueId(pool.parent.partition, name)):
        if queue in pool.amounts:
            return queue
    raise BadEdit(f"{pool.parent} has no child {name} with a {pool.key}.")


def whole_memory(judged: Judged, pool: Pool) -> int:
    """What the pool's parent has to share out; 0 when unknown."""
    share = judged.verdict.shares.get(pool.parent, {}).get(pool.label)
    return (share.guaranteed.get(units.MEMORY) or share.ceiling.get(units.MEMORY, 0)) if share else 0


def amount_in(judged: Judged, pool: Pool, typed: str) -> Decimal:
    """What was typed, in the pool's unit."""
    number, unit = read_amount(typed)
    if unit in ("", pool.unit):
        return number
    if (unit, pool.unit) == ("bytes", "GB"):
        return number / units.GB
    whole, total = whole_memory(judged, pool), pool.total or sum(pool.amounts.values(), ZERO)
    if (unit, pool.unit) == ("%", "w"):
        return round(number * total / HUNDRED, 2)
    if not whole or unit == "w" or pool.unit == "cores":
        raise BadEdit(f"“{typed}” cannot be turned into {pool.unit} under {pool.parent}. Type a plain number.")
    if pool.unit == "GB":
        return round(number * whole / HUNDRED / units.GB, 2)
    return round(number * total / whole, 2)


def usual_balance(pool: Pool) -> str:
    """Amounts of a resource need not add up to anything, so by default the siblings keep theirs."""
    return PROPORTIONALLY if pool.unit in ("%", "w") else NOBODY


def shared_out(
    judged: Judged, pool: Pool, wanted: Mapping[QueueId, Decimal], balance: str, locked: Collection[QueueId] = ()
) -> dict[QueueId, Decimal]:
    amounts = {**pool.amounts, **wanted}
    balance = balance or usual_balance(pool)
    if balance == NOBODY:
        return amounts
    if balance in (PROPORTIONALLY, EVENLY):
        donors = [queue for queue in amounts if queue not in wanted and queue not in locked]
        if pool.total is None and not locked and not any(amounts[queue] for queue in donors):
            return amounts  # Nothing has to add up, and no sibling has a share to balance with.
        if len(amounts) == 1 and pool.total and pool.total not in amounts.values():
            raise BadEdit(f"{next(iter(amounts))} has no sibling to balance its {pool.key} with, so it has all of it.")
    else:
        donors = [member(judged, pool, balance)]
        if donors[0] in wanted or donors[0] in locked:
            raise BadEdit(f"{balance} is locked, or is the queue being set. Choose another to balance with.")
    total = pool.total if pool.total is not None else sum(pool.amounts.values(), ZERO)
    return rebalance(amounts, total, donors, evenly=balance == EVENLY, places=pool.places)


def puts(pool: Pool, amounts: Mapping[QueueId, Decimal]) -> list[Put]:
    changed = (queue for queue, amount in amounts.items() if pool.amounts.get(queue) != amount)
    return [Put(Address(*queue, pool.key), pool.write(amounts[queue])) for queue in changed]
