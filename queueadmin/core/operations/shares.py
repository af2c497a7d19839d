"""Operations on the shares of siblings."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from decimal import Decimal

from queueadmin.core.comparison import CheckedConfig
from queueadmin.core.document import BadEdit, Document, QueueId
from queueadmin.core.operations.amounts import HUNDRED, amount_in, fitting, is_count, other_resources, part_of, short
from queueadmin.core.operations.basic import Operation, accepted
from queueadmin.core.operations.share_checks import require_locks, require_memory
from queueadmin.core.parts.editing import GuidedEditing
from queueadmin.core.pool import RELATIVE, Pool, puts
from queueadmin.core.rebalance import ZERO, apportion, read_amount, rebalance

PROPORTIONALLY, EVENLY, NOBODY = "in proportion", "evenly", "nobody"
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
        how = balancing_note(self.balance, self.locked)
        return f"Set the {self.key or 'share'} of {amounts_note(self.amounts)} under {self.where}{how}"

    def __call__(self, checked: CheckedConfig) -> Document:
        document, parent = checked.document, self.find(checked.document)
        pools, named = find_pools(checked, parent, self.key), {*self.amounts}
        holding = [pool for pool in pools if all(find_member(checked, pool, name) for name in named)]
        pool = fitting(holding or pools, next(iter(self.amounts.values()), "0"), other_resources(checked))
        typed = {member(checked, pool, name): text for name, text in self.amounts.items()}
        locked = {find_member(checked, pool, name) or sibling(checked, parent, name) for name in self.locked}
        result = document.edit(puts([(pool, as_typed(checked, pool, typed, self.balance, locked))]))
        require_locks(checked, result, locked - typed.keys())
        for queue, text in typed.items() if pool.unit in RELATIVE else ():
            size, unit = read_amount(text, other_resources(checked))
            if unit == "bytes":
                require_memory(checked, result, queue, pool.label, size)
        # Whoever balances manually passes through totals that do not add up.
        return result if self.balance == NOBODY else accepted(checked, result)


class Convert(Operation, frozen=True, kw_only=True, tag="convert"):
    """Write the children of `queue` in another unit, with the same shares, for every node label."""

    unit: str
    key: str = ""

    @property
    def note(self) -> str:
        return f"Converted the children of {self.queue} to {'weights' if self.unit == 'w' else 'percentages'}"

    def __call__(self, checked: CheckedConfig) -> Document:
        suffixes = share_units(checked)
        parent = self.find(checked.document)
        if self.unit not in suffixes or not is_convertible(checked, find_pools(checked, parent, self.key)[0]):
            raise BadEdit(f"{checked.scheduler.title} {checked.scheduler.version} cannot write these shares that way.")
        edits = []
        for pool in pools_under(checked, parent):
            if pool.unit != self.unit and is_convertible(checked, pool):
                scaled = self.unit == "%" and any(pool.amounts.values())
                converted = Pool(parent, pool.key, {}, self.unit, suffixes[self.unit])
                edits += puts([(converted, apportion(HUNDRED, pool.amounts, 4) if scaled else pool.amounts)])
        result = replace(checked, document=accepted(checked, checked.document.edit(edits)))
        for queue in checked.document.queues[parent].children if checked.verdict.accepted else ():
            for label, old in checked.verdict.shares.get(queue, {}).items():
                new = result.verdict.shares[queue].get(label, old)
                if abs((new.fraction or 0) - (old.fraction or 0)) > SAME_SHARE:
                    raise BadEdit(
                        f"The children of {parent} do not add up to 100%, so converting would change the share "
                        f"of {queue}. Make them add up first."
                    )
        return result.document


def amounts_note(amounts: Mapping[str, str]) -> str:
    return ", ".join(f"{name} to {typed.strip()}" for name, typed in amounts.items())


def balancing_note(balance: str, locked: tuple[str, ...]) -> str:
    return (f", balancing: {balance}" if balance else "") + (f", with {', '.join(locked)} locked" if locked else "")


def pools_under(checked: CheckedConfig, parent: QueueId) -> list[Pool]:
    return [
        pool for pool in checked.scheduler.pools(checked.document, other_resources(checked)) if pool.parent == parent
    ]


def share_units(checked: CheckedConfig) -> Mapping[str, str]:
    editing = GuidedEditing.of(checked.scheduler)
    return editing.share_units() if editing else {}


def is_convertible(checked: CheckedConfig, pool: Pool) -> bool:
    return pool.is_plain and pool.unit in share_units(checked)


def find_pools(checked: CheckedConfig, parent: QueueId, key: str = "") -> list[Pool]:
    pools = pools_under(checked, parent)
    if found := [pool for pool in pools if key in (pool.key, pool.name) or (not key and pool.label == pools[0].label)]:
        return found
    raise BadEdit(
        f"The children of {parent} do not use the same unit for their {key or 'shares'}. Set each one separately."
    )


def member(checked: CheckedConfig, pool: Pool, name: str) -> QueueId:
    if queue := find_member(checked, pool, name):
        return queue
    if pool.part and not pool.part.others.isdisjoint(_readings(checked, pool, name)):
        raise BadEdit(f"{name} does not have its {pool.key} in {pool.unit}. Choose a sibling that does, or nobody.")
    raise BadEdit(f"{pool.parent} has no child {name} with a {pool.key}.")


def find_member(checked: CheckedConfig, pool: Pool, name: str) -> QueueId | None:
    return next((queue for queue in _readings(checked, pool, name) if queue in pool.amounts), None)


def _readings(checked: CheckedConfig, pool: Pool, name: str) -> tuple[QueueId, QueueId]:
    return checked.document.child_id(pool.parent, name), QueueId(pool.parent.partition, name)


def sibling(checked: CheckedConfig, parent: QueueId, name: str) -> QueueId:
    """A queue to lock, by its name under `parent` or by its full path."""
    document = checked.document
    for queue in (document.child_id(parent, name), document.child_id(QueueId(parent.partition, ""), name)):
        if queue in document.queues:
            return queue
    raise BadEdit(f"{parent} has no child {name} to lock.")


def as_typed(
    checked: CheckedConfig, pool: Pool, typed: Mapping[QueueId, str], balance: str, locked: Collection[QueueId] = ()
) -> dict[QueueId, Decimal]:
    """All members' amounts, once these have what was typed for them."""
    wanted = {queue: amount_in(checked, pool, text) for queue, text in typed.items()}
    parts = {queue: part for queue, text in typed.items() if (part := part_of(checked, pool, text)) is not None}
    if pool.unit != "w" or not any(parts.values()):
        return shared_out(checked, pool, wanted, balance, locked)
    # A weight gives a part only of the sum of all weights, itself included.
    rest = sum({**pool.amounts, **wanted, **dict.fromkeys(parts, ZERO)}.values(), ZERO)
    left = 1 - sum(parts.values(), ZERO)
    if left < 0:
        raise BadEdit(f"That is more than the children of {pool.parent} have to share. Ask for less.")
    if not rest and left:
        if balance in ("", PROPORTIONALLY, EVENLY, NOBODY) or not any(wanted.values()):
            raise BadEdit(
                f"No sibling of {next(iter(parts))} has a weight, so with any weight it gets all that "
                f"{pool.parent} has. Type a weight, such as 1."
            )
    elif not any(pool.amounts.values()):
        return {**pool.amounts, **{queue: short(part) for queue, part in parts.items()}}
    elif balance == NOBODY and not _holds_weight(pool, wanted, locked):
        if left:
            wanted |= {q: short(part * rest / left, upwards=is_count(checked, typed[q])) for q, part in parts.items()}
        balance = NOBODY if left else PROPORTIONALLY
    return shared_out(checked, pool, wanted, balance, locked)


def _holds_weight(pool: Pool, wanted: Collection[QueueId], locked: Collection[QueueId]) -> bool:
    """A locked weight keeps its capacity only while the sum of all weights stays the same."""
    return pool.unit == "w" and any(pool.amounts.get(queue) for queue in locked if queue not in wanted)


def usual_balance(pool: Pool) -> str:
    """Amounts of a resource need not add up to anything, so by default the siblings keep theirs."""
    return PROPORTIONALLY if pool.unit in (*RELATIVE, "") else NOBODY


def shared_out(
    checked: CheckedConfig,
    pool: Pool,
    wanted: Mapping[QueueId, Decimal],
    balance: str,
    locked: Collection[QueueId] = (),
) -> dict[QueueId, Decimal]:
    amounts = {**pool.amounts, **wanted}
    balance = balance or usual_balance(pool)
    if balance == NOBODY and _holds_weight(pool, wanted, locked):
        balance = PROPORTIONALLY
    if balance == NOBODY:
        return amounts
    if balance in (PROPORTIONALLY, EVENLY):
        donors = [queue for queue in amounts if queue not in wanted and queue not in locked]
        if pool.total is None and not any(amount for queue, amount in amounts.items() if queue not in wanted):
            return amounts  # Nothing has to add up, and no sibling has a share to balance with.
        if len(amounts) == 1 and pool.total and pool.total not in amounts.values():
            raise BadEdit(f"{next(iter(amounts))} has no sibling to balance its {pool.key} with, so it has all of it.")
    else:
        donors = [member(checked, pool, balance)]
        if donors[0] in wanted or donors[0] in locked:
            raise BadEdit(f"{balance} is locked, or is the queue being set. Choose another queue to balance with.")
    total = pool.total if pool.total is not None else sum(pool.amounts.values(), ZERO)
    called, evenly = f"weights of {pool.parent}" if pool.inline else "queues", balance == EVENLY
    return rebalance(
        amounts, total, donors, evenly=evenly, places=pool.places, grain=pool.grain, called=called, show=pool.measure
    )
