from django.urls import URLPattern, URLResolver, path

from queueadmin.api.views import drift as drift_api
from queueadmin.api.views import rollouts as rollouts_api
from queueadmin.web.views import drift, rollouts

pages: list[URLPattern | URLResolver] = [
    path("clusters/<str:name>/drift/", drift.drift, name="drift"),
    path("clusters/<str:name>/drift/<int:drift>/keep/", drift.keep, name="keep-drift"),
    path("clusters/<str:name>/drift/<int:drift>/undo/", drift.undo, name="undo-drift"),
    path("clusters/<str:name>/strays/<int:stray>/", drift.stray, name="stray"),
    path("changes/<int:pk>/promote/", drift.promotion, name="promote"),
    path("rollouts/<int:pk>/steps/<int:step>/answer/", rollouts.answer, name="answer-step"),
    path("rollouts/<int:pk>/hosts/", rollouts.hosts, name="confirm-hosts"),
    path("rollouts/<int:pk>/evict/", rollouts.evict, name="evict"),
]
api: list[URLPattern | URLResolver] = [
    path("fleet/", drift_api.Fleet.as_view()),
    path("clusters/<str:name>/drift/", drift_api.Drifts.as_view()),
    path("clusters/<str:name>/drift/<int:drift>/keep/", drift_api.Keep.as_view()),
    path("clusters/<str:name>/drift/<int:drift>/undo/", drift_api.Undo.as_view()),
    path("clusters/<str:name>/strays/", drift_api.Strays.as_view()),
    path("clusters/<str:name>/strays/<int:stray>/file/", drift_api.Stray.as_view(), name="stray-file"),
    path("changes/<int:pk>/promote/", drift_api.Promote.as_view()),
    path("rollouts/<int:pk>/steps/<int:step>/done/", rollouts_api.Answer.as_view()),
    path("rollouts/<int:pk>/steps/<int:step>/failed/", rollouts_api.Answer.as_view(done=False)),
    path("rollouts/<int:pk>/hosts/", rollouts_api.Hosts.as_view()),
    path("rollouts/<int:pk>/move/", rollouts_api.Move.as_view()),
    path("rollouts/<int:pk>/kill/", rollouts_api.Kill.as_view()),
]
