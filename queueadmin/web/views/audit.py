"""The audit trail."""

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from queueadmin.audit.filters import EventFilter
from queueadmin.clusters.access import visible_events
from queueadmin.web.requests import SignedIn, paged


@require_safe
def audit(request: SignedIn) -> HttpResponse:
    events = EventFilter(request.GET, visible_events(request.user))
    return render(request, "audit.html", {"form": events.form, "page": paged(request, events.qs)})
