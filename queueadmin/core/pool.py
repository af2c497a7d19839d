"""Settings that divide one whole."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal

from queueadmin.core import units
from queueadmin.core.document import Address, Document, Put, QueueId

RELATIVE = ("%", "w")
Amounts = Mapping[QueueId, Decimal]


@dataclass(frozen=True)
class Part:
    """What a pool covers of a setting that holds several resources, or that siblings write in several units."""

    name: str
    title: str
    resource: str
    """Empty where the members have one amount for all resources."""
    values: Mapping[QueueId, str]
    """Each member's whole value."""
    splice: Callable[[str, Decimal], str]
    """A value with this part changed, and the rest as it was."""
    others: frozenset[QueueId]
    """The siblings that have the resource in another unit."""


@dataclass(frozen=True)
class Pool:
    """Siblings' settings that divide one whole, so that they are edited and merged together."""

    parent: QueueId
    key: str
    amounts: Amounts
    unit: str = "%"
    """`%`, `w` for weights, `GB`, `cores`, the name of another resource, or empty for parts of 1."""
    suffix: str = ""
    """Written after an amount in the file."""
    total: Decimal | None = None
    """What they must add up to, if anything."""

    places: int = 2
    """The decimals to which shares are rounded when they are rebalanced."""
    label: str = ""
    """The node label that it divides."""
    spell: Callable[[Decimal], str] | None = None
    """How the file writes an amount, where a number and the suffix are not enough."""
    spell_exactly: Callable[[Decimal], str] | None = None
    """Where `spell` rounds."""
    grain: Decimal | None = None
    """Where the file holds only whole multiples of some amount: that amount."""
    resource: str = ""
    """As `Resources` name it. Empty where an amount stands for all resources."""
    part: Part | None = None
    inline: bool = False
    """Whether the amounts are the parent's own settings, `KEY.NAME`. A member's path is then that name."""

    def address(self, member: QueueId) -> Address:
        return Address(*self.parent, f"{self.key}.{member.path}") if self.inline else Address(*member, self.key)

    def is_in(self, document: Document, member: QueueId) -> bool:
        return (self.parent if self.inline else member) in document.queues

    @property
    def name(self) -> str:
        """Tells it from the parent's other pools."""
        return f"{self.key}:{self.part.name}" if self.part else self.key

    @property
    def is_plain(self) -> bool:
        """Is each value just its amount?"""
        return self.spell is None and self.part is None

    @property
    def has_room(self) -> bool:
        """Can one member usually gain while the others' values stay as they are?"""
        return self.total is None and (self.unit != "%" or sum(self.amounts.values()) < 100)

    def write(self, amount: Decimal, into: str = "") -> str:
        """`into` is the value that it replaces."""
        if self.part:
            return self.part.splice(into, amount)
        return self.spell(amount) if self.spell else f"{amount.normalize():f}{self.suffix}"

    def rounded(self, amount: Decimal) -> Decimal:
        return round(amount / self.grain) * self.grain if self.grain else amount

    def show(self, amount: Decimal) -> str:
        """The shortest number that stands for it: 12.3, not the 12.2998046875 GB that 12,595 MB are."""
        if self.spell:
            # 1G is no short number of GB, and stays as the file has it.
            shorter = (round(amount, places) for places in range(4))
            same = next((each for each in shorter if self.spell(each) == self.spell(amount)), None)
            return self.spell(amount) if same is None else f"{same.normalize():f}"
        shorter = (round(amount, places) for places in range(6 if self.grain else 0))
        return f"{next((each for each in shorter if self.rounded(each) == amount), amount).normalize():f}"

    def measure(self, amount: Decimal) -> str:
        """With its unit: `12.5%`, `1,948 GB`."""
        number = units.number(amount, 3) if self.spell else units.number(Decimal(self.show(amount)), 6)
        if self.unit in (*RELATIVE, ""):
            return f"{number}{self.unit}"
        return "1 core" if amount == 1 and self.unit == "cores" else f"{number} {self.unit}"

    def overlaps(self, other: "Pool") -> bool:
        """Would a queue's amount in one replace its amount in the other?"""
        resources = {pool.part.resource if pool.part else "" for pool in (self, other)}
        return self.key == other.key and (len(resources) == 1 or "" in resources)


def puts(changes: Iterable[tuple[Pool, Amounts]]) -> list[Put]:
    """The edits that give members these amounts. Those of one value's several parts become one."""
    values: dict[Address, str] = {}
    for pool, amounts in changes:
        for queue, amount in amounts.items():
            if pool.amounts.get(queue) != amount:
                address, now = pool.address(queue), pool.part.values.get(queue, "") if pool.part else ""
                values[address] = pool.write(amount, values.get(address, now))
    return [Put(address, value) for address, value in values.items()]
