from django.urls import include, path

from queueadmin.api import urls as api
from queueadmin.routes import audit, federation, identity, operations, server

AREAS = (identity, audit, operations, federation, server)

urlpatterns = [
    path("api/v1/", include(([each for area in AREAS for each in area.api] + [*api.urlpatterns], "api"))),
    path("", include([each for area in AREAS for each in area.pages])),
    path("", include("queueadmin.web.urls")),
]
