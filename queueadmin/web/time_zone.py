"""A page about one cluster, or about one of its changes or rollouts, gives its times in that cluster's zone."""

from collections.abc import Callable
from typing import Any

from django.db.models import Q
from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone
from django.utils.deprecation import MiddlewareMixin

from queueadmin.changes.models import StoredPolicy
from queueadmin.clusters.names import named

SUBJECTS: dict[str, Callable[[dict[str, Any]], Q]] = {
    "clusters/<str:name>/": lambda parts: named(parts["name"], "cluster__"),
    "changes/<int:pk>/": lambda parts: Q(cluster__changes=parts["pk"]),
    "requests/<int:pk>/": lambda parts: Q(cluster__requests=parts["pk"]),
    "rollouts/<int:pk>/": lambda parts: Q(cluster__rollouts=parts["pk"]),
}


class ClusterZone(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: Callable[..., Any], args: Any, parts: dict[str, Any]) -> None:
        route = request.resolver_match.route if request.resolver_match else ""
        for start, subject in SUBJECTS.items():
            if route.startswith(start):
                policies = StoredPolicy.objects.filter(subject(parts))
                timezone.activate(policies.values_list("rules__time_zone", flat=True).first() or "UTC")

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        timezone.deactivate()
        return response
