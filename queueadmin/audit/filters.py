import django_filters
from django import forms
from django.db.models import Q, QuerySet

from queueadmin.audit.models import Act, Event, EventQueue

DATE = forms.DateInput({"type": "date"})


class EventFilter(django_filters.FilterSet):  # type: ignore[misc]
    cluster = django_filters.CharFilter(label="Cluster")
    queue = django_filters.CharFilter(method="under_queue", label="Queue")
    actor = django_filters.CharFilter(label="Person")
    action = django_filters.ChoiceFilter(choices=Act.choices, label="Action", empty_label="Any")
    change = django_filters.NumberFilter(label="Change", min_value=1, max_value=2**62, decimal_places=0)
    since = django_filters.DateFilter("at", "date__gte", label="Since", widget=DATE)
    until = django_filters.DateFilter("at", "date__lte", label="Until", widget=DATE)

    def under_queue(self, events: QuerySet[Event], name: str, path: str) -> QuerySet[Event]:
        matching = EventQueue.objects.filter(
            Q(path=path) | Q(path__startswith=f"{path}.") | Q(path__endswith=f".{path}")
        )
        return events.filter(number__in=matching.values("event"))


class ChangeFilter(EventFilter):
    """For lists of changes, in which one row stands for many people's actions."""

    actor = action = change = None
