from django.urls import URLPattern, URLResolver, include, path, re_path
from drf_spectacular.views import SpectacularAPIView

from queueadmin.api.errors import Missing
from queueadmin.api.views import audit, clusters, drafts, history, policy, questions, reviews, rollouts, timing

app_name = "api"

cluster_routes = [
    path("", clusters.OneCluster.as_view()),
    path("config/", clusters.Config.as_view()),
    path("nodes/", clusters.Nodes.as_view()),
    path("applications/", clusters.Applications.as_view()),
    path("catalogue/", clusters.Catalogue.as_view()),
    path("release/", clusters.Release.as_view()),
    path("policy/", policy.OnePolicy.as_view()),
    path("freezes/", policy.Freezes.as_view()),
    path("freezes/<int:number>/lift/", policy.LiftFreeze.as_view()),
    path("people/", clusters.People.as_view()),
    path("people/<str:username>/", clusters.Person.as_view()),
    path("file/", questions.File.as_view(), name="file"),
    path("queues/", questions.Queues.as_view()),
    path("place/", questions.Place.as_view()),
    path("access/", questions.Access.as_view()),
    path("reports/", questions.Reports.as_view()),
    path("queue-history/", questions.QueueHistory.as_view()),
    path("changes/", drafts.Drafts.as_view()),
    path("revisions/", history.Revisions.as_view()),
    path("revisions/<int:number>/", history.OneRevision.as_view()),
    path("revisions/<int:number>/compare/<int:other>/", history.Compare.as_view()),
    path("revisions/<int:number>/rollback/", history.RollBack.as_view()),
    path("revisions/<int:number>/undo/", history.Undo.as_view()),
    path("refresh/", rollouts.Reload.as_view()),
    path("restart/", rollouts.Reload.as_view(restart=True)),
    path("rollouts/", rollouts.Rollouts.as_view()),
]

change_routes = [
    path("", reviews.OneChange.as_view()),
    path("content/", drafts.Content.as_view()),
    path("import/", drafts.Import.as_view()),
    path("edits/", drafts.Edits.as_view()),
    path("fix/", drafts.Fix.as_view()),
    path("job/", drafts.Job.as_view()),
    path("undo/", drafts.Undo.as_view()),
    path("merge/", drafts.Merging.as_view()),
    path("versions/", reviews.Versions.as_view()),
    path("versions/<int:number>/since/", reviews.SinceVersion.as_view()),
    path("comments/", reviews.Comments.as_view()),
    path("consent/", reviews.Consent.as_view()),
    path("end/", timing.End.as_view()),
    path("schedule/", timing.Schedule.as_view()),
    path("break-glass/", timing.BreakGlass.as_view()),
    path("review-emergency/", timing.ReviewEmergency.as_view()),
    path("impact/", reviews.Impact.as_view()),
    path("submit/", reviews.Submit.as_view()),
    path("approve/", reviews.Approve.as_view()),
    path("ask-for-changes/", reviews.AskForChanges.as_view()),
    path("withdraw/", reviews.Withdraw.as_view()),
    path("waive/", reviews.Waive.as_view()),
    path("rollout/", rollouts.RollOut.as_view()),
]

urlpatterns: list[URLPattern | URLResolver] = [
    path("clusters/", clusters.Clusters.as_view()),
    path("clusters/<str:name>/", include(cluster_routes)),
    path("changes/", reviews.Changes.as_view()),
    path("inbox/", reviews.Inbox.as_view()),
    path("changes/<int:pk>/", include(change_routes)),
    path("rollouts/<int:pk>/", rollouts.OneRollout.as_view()),
    path("rollouts/<int:pk>/cancel/", rollouts.Cancel.as_view()),
    path("rollouts/<int:pk>/steps/<int:step>/file/", rollouts.StepFile.as_view(), name="step-file"),
    path("rollouts/<int:pk>/reproducer/", rollouts.Reproducer.as_view(), name="reproducer"),
    path("audit/", audit.Audit.as_view()),
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    re_path("", Missing.as_view()),
]
