"""Numbers that a person would write."""

import math
from collections.abc import Iterator, Mapping
from decimal import Decimal

from queueadmin.core.document import QueueId
from queueadmin.core.rebalance import ZERO, apportion

FACTORS = (1.25, 1.5, 2, 3, 4, 6, 10, 20)
"""By which a limit is tried higher."""
_DECIMAL = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10)
_BINARY = (1, 1.25, 1.5, 2)


def round_up(value: float, *, binary: bool = False) -> int:
    """To a whole number such as 12, 40 or 250. With `binary`, such as 48, 128 or 320."""
    base, marks = (2, _BINARY) if binary else (10, _DECIMAL)
    scale = base ** math.floor(math.log(max(1, value), base))
    return int(next(math.ceil(mark * scale) for mark in marks if mark * scale >= value - 1e-9))


def higher_counts(now: int) -> list[int]:
    return sorted({round_up(max(1, now) * factor) for factor in FACTORS})


def step_for(total: Decimal, parts: int) -> Decimal:
    """The largest of 0.1, 0.5, 1, 5, 10 and so on, of which each part can have five."""
    return next(step for step in _steps_down(total) if step * 5 * parts <= total)


def _steps_down(total: Decimal) -> Iterator[Decimal]:
    power = Decimal(1).scaleb(total.adjusted())
    while True:
        yield from (power * 5, power)
        power /= 10


def in_steps(
    total: Decimal, weights: Mapping[QueueId, Decimal], most: Mapping[QueueId, Decimal], step: Decimal
) -> dict[QueueId, Decimal]:
    """Divides the total in proportion, in whole steps. Each gets at least one, and if possible not more than `most`."""
    left, amounts = total // step, dict[QueueId, Decimal]()
    while rest := {queue: weight for queue, weight in weights.items() if queue not in amounts}:
        shares = apportion(max(ZERO, left), rest, 0)
        fixed = {queue: max(Decimal(1), most[queue] // step) for queue in rest if queue in most}
        fixed = {queue: count for queue, count in fixed.items() if shares[queue] > count}
        fixed = fixed or {queue: Decimal(1) for queue, count in shares.items() if not count} or shares
        amounts |= fixed
        left -= sum(fixed.values(), ZERO)
    return {queue: amounts[queue] * step for queue in weights}
