from django.urls import URLPattern, URLResolver, path

from queueadmin.api.views import audit as audit_api
from queueadmin.api.views import notifications as notifications_api
from queueadmin.web.views import audit, notifications

pages: list[URLPattern | URLResolver] = [
    path("audit/changes/", audit.changes, name="audit-changes"),
    path("clusters/<str:name>/access/past/", audit.past_access, name="past-access"),
    path("notifications/", notifications.notifications, name="notifications"),
    path("notifications/test/", notifications.test, name="test-notification"),
]
api: list[URLPattern | URLResolver] = [
    path("audit/export/", audit_api.Export.as_view(), name="audit-export"),
    path("audit/changes/", audit_api.Changes.as_view()),
    path("clusters/<str:name>/access/past/", audit_api.AccessOn.as_view()),
    path("notifications/", notifications_api.Preferences.as_view()),
    path("notifications/channels/", notifications_api.Channels.as_view()),
    path("notifications/deliveries/", notifications_api.Deliveries.as_view()),
    path("notifications/test/", notifications_api.Test.as_view()),
]
