"""Operations on the shares of siblings."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from decimal import Decimal

from queueadmin.core import units
from queueadmin.core.assessment import Judged
from queueadmin.core.document import BadEdit, Document, QueueId
from queueadmin.core.operations.basic import Operation, accepted
from queueadmin.core.pool import RELATIVE, Pool, puts
from queueadmin.core.rebalance import ZERO, apportion, read_amount, rebalance

PROPORTIONALLY, EVENLY, NOBODY = "in proportion", "evenly", "nobody"
HUNDRED = Decimal(100)
SAME_SHARE = 1e-5
"""The part of the cluster by which rounding may move a queue in a conversion."""


class Share(Operation, frozen=True, kw_only=True, tag="share"):
    """Give children of `queue` these amounts, by name, and balance with the others."""

    amounts: dict[str, str]
    key: str = ""
    """The setting, or one part of it, as in `capacity:vcores`. By default, the first that the amounts fit."""
    locked: tuple[str, ...] = ()
    balance: str = ""
    """A sibling's name or full path, "in proportion", "evenly" or "nobody"."""

    @property
    def note(self) -> str:
        """It names all but the amounts, since typing replaces an edit that has the same note."""
        how = balancing_note(self.balance, self.locked)
        return f"Set the {self.key or 'share'} of {', '.join(self.amounts)} under {self.where}{how}"

    def __call__(self, judged: Judged) -> Document:
        document, parent = judged.document, self.find(judged.document)
        pools, named = find_pools(judged, parent, self.key), {*self.amounts}
        holding = [pool for pool in pools if all(find_member(judged, pool, name) for name in named)]
        pool = fitting(holding or pools, next(iter(self.amounts.values()), "0"))
        wanted = {member(judged, pool, name): amount_in(judged, pool, typed) for name, typed in self.amounts.items()}
        locked = {member(judged, pool, name) for name in self.locked}
        result = document.edit(puts([(pool, shared_out(judged, pool, wanted, self.balance, locked))]))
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
        if self.unit not in suffixes or not is_convertible(judged, find_pools(judged, parent, self.key)[0]):
            raise BadEdit(f"{judged.scheduler.title} {judged.scheduler.version} cannot write these shares that way.")
        edits = []
        for pool in pools_under(judged, parent):
            if pool.unit != self.unit and is_convertible(judged, pool):
                scaled = self.unit == "%" and any(pool.amounts.values())
                converted = Pool(parent, pool.key, {}, self.unit, suffixes[self.unit])
                edits += puts([(converted, apportion(HUNDRED, pool.amounts, 4) if scaled else pool.amounts)])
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


def balancing_note(balance: str, locked: tuple[str, ...]) -> str:
    return (f", balancing: {balance}" if balance else "") + (f", with {', '.join(locked)} locked" if locked else "")


def pools_under(judged: Judged, parent: QueueId) -> list[Pool]:
    return [pool for pool in judged.scheduler.pools(judged.document) if pool.parent == parent]


def is_convertible(judged: Judged, pool: Pool) -> bool:
    return pool.is_plain and pool.unit in judged.scheduler.share_units()


def find_pools(judged: Judged, parent: QueueId, key: str = "") -> list[Pool]:
    pools = pools_under(judged, parent)
    if found := [pool for pool in pools if key in (pool.key, pool.name) or (not key and pool.label == pools[0].label)]:
        return found
    raise BadEdit(f"The children of {parent} have no {key or 'shares'} in one common unit. Set each one by itself.")


def fitting(pools: Iterable[Pool], typed: str) -> Pool:
    """The first that counts what was typed, or else the first."""
    unit = read_amount(typed)[1]
    return min(pools, key=lambda pool: pool.unit != ("GB" if unit == "bytes" else unit))


def member(judged: Judged, pool: Pool, name: str) -> QueueId:
    if queue := find_member(judged, pool, name):
        return queue
    if pool.part and not pool.part.others.isdisjoint(_readings(judged, pool, name)):
        raise BadEdit(f"{name} does not have its {pool.key} in {pool.unit}. Choose a sibling that does, or nobody.")
    raise BadEdit(f"{pool.parent} has no child {name} with a {pool.key}.")


def find_member(judged: Judged, pool: Pool, name: str) -> QueueId | None:
    return next((queue for queue in _readings(judged, pool, name) if queue in pool.amounts), None)


def _readings(judged: Judged, pool: Pool, name: str) -> tuple[QueueId, QueueId]:
    return judged.document.child_id(pool.parent, name), QueueId(pool.parent.partition, name)


def whole_memory(judged: Judged, pool: Pool, total: Decimal) -> Decimal:
    """The memory that `total` of the pool's unit stands for; 0 when unknown, or if it shares out something else."""
    shares = judged.verdict.shares
    if pool.unit not in (*RELATIVE, "GB") or (pool.part and not pool.part.has_memory):
        return ZERO
    if pool.part and pool.part.others and pool.unit in RELATIVE:
        # They share what the siblings in other units leave over.
        held = (shares.get(queue, {}).get(pool.label) for queue in pool.amounts)
        memory = sum(share.guaranteed.get(units.MEMORY, 0) for share in held if share)
        return memory * total / sum(pool.amounts.values(), ZERO) if any(pool.amounts.values()) else ZERO
    share = shares.get(pool.parent, {}).get(pool.label)
    return Decimal(share.guaranteed.get(units.MEMORY) or share.ceiling.get(units.MEMORY, 0)) if share else ZERO


def amount_in(judged: Judged, pool: Pool, typed: str) -> Decimal:
    """What was typed, in the pool's unit."""
    amount = _converted(judged, pool, typed)
    if pool.grain == 1 and amount != pool.rounded(amount):
        raise BadEdit(f"{judged.scheduler.title} counts whole {pool.unit}. Type a whole number instead of “{typed}”.")
    return pool.rounded(amount)


def _converted(judged: Judged, pool: Pool, typed: str) -> Decimal:
    number, unit = read_amount(typed)
    if unit in ("", pool.unit):
        return number
    if (unit, pool.unit) == ("bytes", "GB"):
        return number / units.GB
    if (unit, pool.unit) == ("%", ""):
        return number / HUNDRED
    total = HUNDRED if pool.unit == "%" else sum(pool.amounts.values(), ZERO)
    if (unit, pool.unit) == ("%", "w"):
        return round(number * total / HUNDRED, 2)
    if unit in ("w", "cores") or not (whole := whole_memory(judged, pool, total)):
        raise BadEdit(f"“{typed}” cannot be turned into {pool.unit} under {pool.parent}. Type a plain number.")
    if pool.unit == "GB":
        return round(number * whole / HUNDRED / units.GB, 2)
    return round(number * total / whole, 2)


def usual_balance(pool: Pool) -> str:
    """Amounts of a resource need not add up to anything, so by default the siblings keep theirs."""
    return PROPORTIONALLY if pool.unit in (*RELATIVE, "") else NOBODY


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
    called, evenly = f"weights of {pool.parent}" if pool.inline else "queues", balance == EVENLY
    return rebalance(
        amounts, total, donors, evenly=evenly, places=pool.places, grain=pool.grain, called=called, show=pool.measure
    )
