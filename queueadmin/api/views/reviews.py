"""Reading and reviewing changes."""

from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django_filters import rest_framework as filters

from queueadmin.api.serializers import changes as serializers
from queueadmin.api.serializers.base import ReasonIn
from queueadmin.api.serializers.changes import ChangeDetailOut
from queueadmin.api.serializers.history import ComparisonOut, ConfigPair
from queueadmin.api.views.base import ListView, View, endpoint
from queueadmin.changes.actions.comment import comment
from queueadmin.changes.actions.review import approve, ask_for_changes, consent
from queueadmin.changes.actions.submit import submit
from queueadmin.changes.actions.waive import waive_error
from queueadmin.changes.actions.withdraw import withdraw
from queueadmin.changes.models import Change, Comment, Version
from queueadmin.changes.queries import emergency_changes, standing_changes, visible_changes, without_runs
from queueadmin.changes.review.inbox import with_next_action
from queueadmin.changes.review.report import change_report
from queueadmin.clusters.names import cluster_named
from queueadmin.refusals import Invalid


class ChangeFilter(filters.FilterSet):  # type: ignore[misc]
    cluster = filters.CharFilter(method="by_cluster")
    author = filters.CharFilter("author__username")
    state = filters.MultipleChoiceFilter(choices=Change.State.choices, distinct=False)
    emergency = filters.ChoiceFilter(choices=[("any", "any"), ("unreviewed", "unreviewed")], method="by_emergency")
    standing = filters.BooleanFilter(method="by_standing")

    def by_standing(self, changes: QuerySet[Change], _: str, wanted: bool) -> QuerySet[Change]:
        return standing_changes(changes) if wanted else changes.filter(current__repeats="")

    def by_cluster(self, changes: QuerySet[Change], _: str, name: str) -> QuerySet[Change]:
        return changes.filter(cluster=cluster_named(name))

    def by_emergency(self, changes: QuerySet[Change], _: str, which: str) -> QuerySet[Change]:
        return emergency_changes(changes, unreviewed=which == "unreviewed")


class Changes(ListView):
    """List the changes on all clusters on which you have a role. A standing change stands for its runs."""

    serializer_class = serializers.ChangeOut
    filter_backends = (filters.DjangoFilterBackend,)
    filterset_class = ChangeFilter
    queryset = Change.objects.none()

    def get_queryset(self) -> QuerySet[Change]:
        return without_runs(visible_changes(self.user))


class Inbox(Changes):
    """List the changes that wait for you, each with your task."""

    serializer_class = serializers.InboxItemOut

    def get_queryset(self) -> QuerySet[Change]:
        return with_next_action(self.user)


class OneChange(View):
    @endpoint(ChangeDetailOut)
    def get(self, pk: int) -> Change:
        """Get a change, with its findings, its plan, its reviews and what blocks its rollout."""
        return self.change()


class Versions(ListView):
    """List the saved versions of the change, each with its reviews."""

    serializer_class = serializers.VersionOut

    def get_queryset(self) -> QuerySet[Version]:
        return self.change().versions.select_related("base", "editor").prefetch_related("reviews__reviewer")


class SinceVersion(View):
    @endpoint(ComparisonOut)
    def get(self, pk: int, number: int) -> ConfigPair:
        """Get the differences from this version to the current version, by queue and by line."""
        change = self.change()
        return change.cluster, get_object_or_404(change.versions, number=number).checksum, change.version.checksum


class Comments(ListView):
    """List the comments on the change, newest first."""

    serializer_class = serializers.CommentOut

    def get_queryset(self) -> QuerySet[Comment]:
        return self.change().comments.select_related("author", "version").reverse()

    @endpoint(serializers.CommentOut, body=serializers.CommentIn, status=201)
    def post(self, pk: int) -> Comment:
        """Comment on the change, or on one of its queues."""
        return comment(self.change().pk, by=self.user, **self.body)


class Impact(View):
    @endpoint(serializers.ImpactOut)
    def get(self, pk: int) -> dict[str, Any]:
        """Get the change's effects on shares, placement, access and routing, and its rollback plan."""
        report = change_report(self.change())
        if report.comparison is None:
            raise Invalid(str(report.unreadable), findings=report.findings_json())
        return {**report.comparison.impact_json(), "way_back": report.comparison.restore_plan}


class Submit(View):
    @endpoint(ChangeDetailOut, body=serializers.SubmissionIn)
    def post(self, pk: int) -> Change:
        """Submit a draft for review."""
        return submit(self.change().pk, by=self.user, **self.body)


class Approve(View):
    @endpoint(ChangeDetailOut, body=serializers.ApprovalIn)
    def post(self, pk: int) -> Change:
        """Approve the config that has this checksum. You cannot approve your own change."""
        return approve(self.change().pk, by=self.user, **self.body)


class Consent(View):
    @endpoint(ChangeDetailOut, body=serializers.ApprovalIn)
    def post(self, pk: int) -> Change:
        """Give your consent as an owner of queues that the change affects."""
        return consent(self.change().pk, by=self.user, **self.body)


class RequestChanges(View):
    @endpoint(ChangeDetailOut, body=serializers.ReviewIn)
    def post(self, pk: int) -> Change:
        """Ask the author to edit the change."""
        return ask_for_changes(self.change().pk, by=self.user, **self.body)


class Withdraw(View):
    @endpoint(ChangeDetailOut, body=ReasonIn)
    def post(self, pk: int) -> Change:
        """Withdraw the change."""
        return withdraw(self.change().pk, by=self.user, **self.body)


class Waive(View):
    @endpoint(ChangeDetailOut, body=serializers.WaiverIn)
    def post(self, pk: int) -> Change:
        """Waive one predicted error, so that it no longer blocks the change."""
        return waive_error(self.change().pk, by=self.user, **self.body)
