from django.urls import include, path

urlpatterns = [
    path("api/v1/", include("queueadmin.api.urls")),
    path("", include("queueadmin.web.urls")),
]
