from django.urls import include, path

from queueadmin.web.views.api_docs import api_docs

urlpatterns = [
    path("api/v1/docs/", api_docs, name="api-docs"),
    path("api/v1/", include("queueadmin.api.urls")),
    path("", include("queueadmin.web.urls")),
]
