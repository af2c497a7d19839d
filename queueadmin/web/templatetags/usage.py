"""How the Usage pages write their figures."""

from django import template

from queueadmin import clock
from queueadmin.core import units
from queueadmin.core.wording import listing
from queueadmin.core.workloads.causes import CauseCode, Tally
from queueadmin.core.workloads.explanation import TITLES
from queueadmin.workloads.usage import rows
from queueadmin.workloads.usage.rows import ResourceUsage

register = template.Library()

register.filter("noun", units.noun)


@register.filter
def amount(value: float | None, resource: str) -> str:
    """Without the resource's name. A mean has no more places than a person reads."""
    if value is None:
        return "–"
    if units.is_size(resource):
        return units.size(round(value))
    value /= 1000 if resource == units.VCORE else 1
    return units.number(value, 0 if value >= 100 else 1 if value >= 1 else 2)


@register.filter
def quantity(value: float | None, resource: str) -> str:
    figure = amount(value, resource).replace(" ", "\N{NO-BREAK SPACE}")
    return figure if resource == units.MEMORY or value is None else f"{figure} {units.noun(resource)}"


@register.filter
def resource_hours(seconds: float, resource: str) -> str:
    figure = amount(seconds / 3600, resource)
    return f"{figure}-hours" if units.is_size(resource) else f"{figure} hours"


@register.filter
def lasting(seconds: float | None) -> str:
    return "–" if seconds is None else units.duration(seconds)


@register.filter
def lasting_since(moment: float) -> str:
    return units.duration(max(0, clock.now().timestamp() - moment))


@register.filter
def whole_percent(fraction: float | None) -> str:
    if fraction is None:
        return "–"
    return "under 1%" if 0 < fraction < 0.005 else units.percent(fraction, 0)


@register.filter
def gauge(amounts: ResourceUsage) -> dict[str, str]:
    """Where the mean, the peak and the guarantee are on a bar that has room for all three."""
    parts = {"used": amounts.used or 0, "peak": amounts.peak or 0, "guarantee": amounts.guarantee or 0}
    most = max(parts.values())
    return {name: f"{98 * part / most:.1f}%" for name, part in parts.items() if part}


@register.filter
def count(number: int) -> str:
    return f"{number:,}"


@register.filter
def some_of(users: dict[str, int]) -> str:
    """Those with the most applications."""
    return listing(sorted(users, key=users.__getitem__, reverse=True), 3)


@register.filter
def cause_name(code: CauseCode | None) -> str:
    return TITLES[code] if code else ""


@register.filter
def main_cause(causes: Tally) -> str:
    return cause_name(rows.main_cause(causes))
