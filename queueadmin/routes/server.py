from django.urls import URLPattern, URLResolver, path

from queueadmin.web.views import server

pages: list[URLPattern | URLResolver] = [
    path("healthz", server.health, name="health"),
    path("readyz", server.readiness, name="readiness"),
    path("metrics", server.metrics, name="metrics"),
]
api: list[URLPattern | URLResolver] = []
