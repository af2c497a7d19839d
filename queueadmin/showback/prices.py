"""Resource-hours, and what they cost. Both are exact decimals with two places."""

from collections.abc import Mapping
from decimal import ROUND_HALF_UP, Decimal, localcontext
from typing import NamedTuple

import msgspec

from queueadmin.clusters.models import Cluster
from queueadmin.core import units
from queueadmin.core.workloads.figures import Figures
from queueadmin.core.workloads.figures.hours import HOUR
from queueadmin.showback.models import Prices

HUNDREDTH = Decimal("0.01")
ZERO = Decimal("0.00")
DIGITS = 60
"""Enough for any sum of products."""

Hours = dict[str, Decimal]


class PriceList(msgspec.Struct, frozen=True):
    """The price of one GB, one core, or one of any other resource, for one hour. Each is a decimal as text."""

    currency: str
    per_hour: dict[str, str]

    def cost(self, hours: Mapping[str, Decimal]) -> Decimal:
        with localcontext(prec=DIGITS):
            costs = (hours.get(name, ZERO) * Decimal(price) for name, price in self.per_hour.items())
            return _rounded(sum(costs, ZERO))


class Cost(NamedTuple):
    used: Decimal
    guaranteed: Decimal
    currency: str

    def __str__(self) -> str:
        return f"{self.used:,} {self.currency}"


def prices_of(cluster: Cluster) -> PriceList | None:
    row = Prices.objects.filter(cluster=cluster).first()
    if row is None:
        return None
    return PriceList(row.currency, {name: row.per_hour[name] for name in units.in_order(row.per_hour)})


def cost_of(prices: PriceList, figures: Figures) -> Cost:
    """Of one queue, with all queues below it."""
    guaranteed = {name: amounts.guaranteed for name, amounts in figures.resources.items()}
    return Cost(prices.cost(as_hours(figures.consumption)), prices.cost(as_hours(guaranteed)), prices.currency)


def as_hours(seconds: Mapping[str, float]) -> Hours:
    return {name: _rounded(Decimal(amount / HOUR / _unit_size(name))) for name, amount in seconds.items()}


def unit_of(resource: str) -> str:
    if resource in (units.MEMORY, units.VCORE):
        return "GB-hour" if resource == units.MEMORY else "core-hour"
    return f"{resource} {'GB-hour' if units.is_size(resource) else 'hour'}"


def _unit_size(resource: str) -> int:
    return units.GB if units.is_size(resource) else 1000 if resource == units.VCORE else 1


def _rounded(amount: Decimal) -> Decimal:
    with localcontext(prec=DIGITS):
        return amount.quantize(HUNDREDTH, ROUND_HALF_UP)
