from typing import Any

import django_filters
from django import forms
from django.db.models import Q, QuerySet

from queueadmin.audit.models import Act, Event, EventQueue

DATE = forms.DateInput({"type": "date"})


class _Period(forms.Form):
    def clean(self) -> dict[str, Any]:
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        if since and until and until < since:
            self.add_error("until", f"{until} is before the first day, {since}. Swap the two dates.")
        return self.cleaned_data


class EventFilter(django_filters.FilterSet):  # type: ignore[misc]
    cluster = django_filters.CharFilter(method="named", label="Cluster")
    queue = django_filters.CharFilter(method="under_queue", label="Queue")
    actor = django_filters.CharFilter(method="named", label="Person")
    action = django_filters.ChoiceFilter(choices=Act.choices, label="Action", empty_label="Any")
    change = django_filters.NumberFilter(label="Change", min_value=1, max_value=2**62, decimal_places=0)
    since = django_filters.DateFilter("at", "date__gte", label="Since", widget=DATE)
    until = django_filters.DateFilter("at", "date__lte", label="Until", widget=DATE)

    class Meta:
        form = _Period

    def named(self, events: QuerySet[Event], name: str, value: str) -> QuerySet[Event]:
        return self._as_typed(events, Q((name, value)), Q((f"{name}__iexact", value)))

    def under_queue(self, events: QuerySet[Event], name: str, path: str) -> QuerySet[Event]:
        exact = Q(path=path) | Q(path__startswith=f"{path}.") | Q(path__endswith=f".{path}")
        loose = Q(path__iexact=path) | Q(path__istartswith=f"{path}.") | Q(path__iendswith=f".{path}")
        matching = (Q(number__in=EventQueue.objects.filter(each).values("event")) for each in (exact, loose))
        return self._as_typed(events, *matching)

    def _as_typed(self, events: QuerySet[Event], exact: Q, in_any_case: Q) -> QuerySet[Event]:
        """Two names can differ in case alone, so case is ignored only for one that the trail does not have."""
        return events.filter(exact if self.queryset.filter(exact).exists() else in_any_case)


class ChangeFilter(EventFilter):
    """For lists of changes, in which one row stands for many people's actions."""

    actor = action = change = None
