from django.urls import URLPattern, URLResolver, path

from queueadmin.api.views.routing import Reservations, Route
from queueadmin.web.views import routing

pages: list[URLPattern | URLResolver] = [
    path("clusters/<str:name>/weights/", routing.grid, name="grid"),
    path("clusters/<str:name>/weights/edit/", routing.edit_grid, name="grid-edit"),
    path("clusters/<str:name>/routing/", routing.routing, name="routing"),
    path("clusters/<str:name>/reservations/", routing.reservations, name="reservations"),
]
api: list[URLPattern | URLResolver] = [
    path("clusters/<str:name>/route/", Route.as_view()),
    path("clusters/<str:name>/reservations/", Reservations.as_view()),
]
