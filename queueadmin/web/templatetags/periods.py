"""What `parts/period.html` needs of the page around it."""

from django import template
from django.http import QueryDict

from queueadmin.workloads.usage.periods import TITLES

register = template.Library()


@register.simple_tag
def period_titles() -> dict[str, str]:
    return TITLES


@register.simple_tag
def other_parameters(query: QueryDict, *replaced: str) -> list[tuple[str, str]]:
    """For a form's hidden fields, so that it keeps the rest of the address. A list starts at its first page again."""
    return [(name, value) for name, values in query.lists() if name not in (*replaced, "page") for value in values]
