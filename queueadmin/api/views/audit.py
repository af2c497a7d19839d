"""The audit trail."""

from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema

from queueadmin.api.base import ListView
from queueadmin.api.outputs import EventOut
from queueadmin.audit.filters import EventFilter
from queueadmin.audit.models import Event
from queueadmin.clusters.access import visible_events


@extend_schema(parameters=[OpenApiParameter("queue", str, description="Only revisions that changed this queue.")])
class Audit(ListView):
    serializer_class = EventOut
    filterset_class = EventFilter
    queryset = Event.objects.none()

    def get_queryset(self) -> QuerySet[Event]:
        return visible_events(self.user)
