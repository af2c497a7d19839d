from django.urls import include, path

from queueadmin.web.views import accounts, audit, changes, clusters, editor, edits, history, merge, rollouts

cluster_routes = [
    path("", editor.queues, name="cluster"),
    path("draft/", editor.draft_bar, name="draft-bar"),
    path("file/", editor.file, name="file"),
    path("placement/", editor.placement, name="placement"),
    path("edit/", edits.apply, name="edit"),
    path("edit/text/", edits.text, name="edit-text"),
    path("edit/file/", edits.replace, name="edit-file"),
    path("edit/fix/", edits.fix, name="edit-fix"),
    path("edit/undo/", edits.undo, name="edit-undo"),
    path("access/", clusters.access, name="access"),
    path("nodes/", clusters.nodes, name="nodes"),
    path("reports/<slug:slug>/", clusters.report, name="report"),
    path("people/", clusters.people, name="people"),
    path("release/", clusters.release, name="release"),
    path("history/", history.history, name="history"),
    path("compare/", history.comparison, name="compare"),
    path("revisions/<int:revision>/", history.revision, name="revision"),
    path("revisions/<int:revision>/back/", history.go_back, name="go-back"),
    path("rollouts/", rollouts.rollouts, name="rollouts"),
    path("reload/", rollouts.reload, name="reload"),
]

change_routes = [
    path("", changes.change, name="change"),
    path("progress/", changes.progress, name="change-progress"),
    path("steps/<int:position>/", changes.step_file, name="step-file"),
    path("submit/", changes.submit_change, name="submit"),
    path("review/", changes.review_change, name="review"),
    path("withdraw/", changes.withdraw_change, name="withdraw"),
    path("waive/", changes.waive, name="waive"),
    path("fix/", changes.fix, name="fix"),
    path("job/", changes.job, name="job"),
    path("rollout/", changes.start_rollout, name="roll-out"),
    path("merge/", merge.merge, name="merge"),
    path("merge/decide/", merge.keep_decisions, name="decide"),
    path("merge/accept/", merge.accept, name="accept"),
]

urlpatterns = [
    path("", clusters.clusters, name="clusters"),
    path("upload/", clusters.upload, name="upload"),
    path("clusters/<str:name>/", include(cluster_routes)),
    path("changes/", changes.changes, name="changes"),
    path("changes/<int:pk>/", include(change_routes)),
    path("inbox/", changes.inbox, name="inbox"),
    path("rollouts/<int:pk>/", rollouts.rollout, name="rollout"),
    path("rollouts/<int:pk>/cancel/", rollouts.cancel, name="cancel"),
    path("audit/", audit.audit, name="audit"),
    path("account/", accounts.account, name="account"),
    path("account/password/", accounts.password, name="password"),
    path("account/tokens/<int:pk>/revoke/", accounts.revoke, name="revoke"),
    path("users/", accounts.users, name="users"),
    path("healthz", accounts.health, name="health"),
]
