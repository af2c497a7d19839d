"""Settings that share out one whole."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal

from queueadmin.core.document import QueueId


@dataclass(frozen=True)
class Pool:
    """Siblings' settings that share out one whole, so that they are edited and merged together."""

    parent: QueueId
    key: str
    amounts: Mapping[QueueId, Decimal]
    unit: str = "%"
    """`%`, `w` for weights, `GB` or `cores`."""
    suffix: str = ""
    """Written after an amount in the file."""
    total: Decimal | None = None
    """What they must add up to, if anything."""

    places: int = 2
    """The decimals to which shares are rounded when they are rebalanced."""
    label: str = ""
    """The node label that it shares out."""
    spell: Callable[[Decimal], str] | None = None
    """How the file writes an amount, where a number and the suffix will not do."""

    def write(self, amount: Decimal) -> str:
        return self.spell(amount) if self.spell else f"{amount.normalize():f}{self.suffix}"
