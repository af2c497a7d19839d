"""How the showback page writes its figures, and what the Usage pages say of the demo."""

from decimal import Decimal

from django import template

from queueadmin.showback.prices import Hours, unit_of
from queueadmin.workloads.simulating import is_simulating

register = template.Library()

register.filter(is_simulating)
register.filter(unit_of)


@register.filter
def exact(amount: Decimal | None) -> str:
    return "–" if amount is None else f"{amount:,f}"


@register.filter
def hours_of(hours: Hours, resource: str) -> str:
    return exact(hours.get(resource))
