"""Moving an amount of capacity from one queue to its sibling."""

from queueadmin.core import units
from queueadmin.core.comparison import CheckedConfig
from queueadmin.core.document import BadEdit, Document
from queueadmin.core.operations.amounts import amount_in, fitting, other_resources
from queueadmin.core.operations.basic import Operation
from queueadmin.core.operations.shares import pools_under
from queueadmin.core.pool import RELATIVE, puts
from queueadmin.core.rebalance import read_amount
from queueadmin.core.workloads.advice.resharing import in_unit


class Transfer(Operation, frozen=True, kw_only=True, tag="transfer"):
    """`queue` gives `amount` to `to`. A percentage is of what their parent has."""

    to: str
    amount: str

    @property
    def note(self) -> str:
        return f"Moved {self.amount} from {self.queue} to {self.to}"

    def __call__(self, checked: CheckedConfig) -> Document:
        if not (self.queue and self.to and self.amount):
            raise BadEdit("Give the move an amount, the queue that gives it, and the queue that gets it.")
        document, resources = checked.document, other_resources(checked)
        giver, taker = self.find_queue(document), self.find_queue(document, self.to)
        parent = document.queues[giver].parent
        if giver == taker or parent is None or parent != document.queues[taker].parent:
            raise BadEdit(f"Capacity moves between two queues that have the same parent. {giver} and {taker} do not.")
        pools = [pool for pool in pools_under(checked, parent) if not pool.label and {giver, taker} <= {*pool.amounts}]
        if not pools:
            raise BadEdit(f"{giver} and {taker} do not have their shares in the same unit.")
        first, unit = fitting(pools, self.amount, resources), read_amount(self.amount, resources)[1]
        if not unit and first.unit not in RELATIVE:
            raise BadEdit(f"“{self.amount}” has no unit. Type a percentage, or an amount such as 100 GB or 8 cores.")
        changes = []
        # Where each resource is shared out by itself, a percentage moves each one that the giver has.
        for pool in ([pool for pool in pools if pool.amounts[giver]] if unit == "%" else []) or [first]:
            amount, has = amount_in(checked, pool, self.amount), pool.amounts[giver]
            if pool.unit not in RELATIVE and amount != has:
                # Only whole MB and millicores are written. With a fraction, both queues would be rounded down.
                amount -= amount % in_unit(pool, units.MB if pool.resource == units.MEMORY else 1)
            if amount > has:
                raise BadEdit(f"{giver} has only {pool.measure(has)}, so it cannot give {pool.measure(amount)}.")
            changes.append((pool, {giver: has - amount, taker: pool.amounts[taker] + amount}))
        if not (edits := puts(changes)):
            raise BadEdit(f"“{self.amount}” moves nothing. Type a larger amount.")
        return document.edit(edits)
