"""Reading and reviewing changes."""

from django.db.models import QuerySet
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from queueadmin.api import inputs
from queueadmin.api.base import ListView, View
from queueadmin.api.outputs import ChangeOut, VersionOut, change_json, plan_json
from queueadmin.audit.refusals import Invalid
from queueadmin.changes.actions.review import approve, ask_for_changes
from queueadmin.changes.actions.submit import submit
from queueadmin.changes.actions.waive import waive_error
from queueadmin.changes.actions.withdraw import withdraw
from queueadmin.changes.appraisal import appraise
from queueadmin.changes.lookup import visible_changes
from queueadmin.changes.models import Change, State, Version


class ChangeFilter(filters.FilterSet):  # type: ignore[misc]
    cluster = filters.CharFilter("cluster__name")
    author = filters.CharFilter("author__username")
    state = filters.MultipleChoiceFilter(choices=State.choices, distinct=False)


class Changes(ListView):
    serializer_class = ChangeOut
    filterset_class = ChangeFilter
    queryset = Change.objects.none()

    def get_queryset(self) -> QuerySet[Change]:
        return visible_changes(self.user)


class OneChange(View):
    @extend_schema(responses=dict)
    def get(self, request: Request, pk: int) -> Response:
        return Response(change_json(self.change()))


class Versions(ListView):
    serializer_class = VersionOut
    queryset = Version.objects.none()

    def get_queryset(self) -> QuerySet[Version]:
        return self.change().versions.select_related("base", "editor").prefetch_related("reviews__reviewer")


class Impact(View):
    @extend_schema(responses=dict)
    def get(self, request: Request, pk: int) -> Response:
        """Who gains and loses what, and the way back."""
        appraisal = appraise(self.change())
        if appraisal.assessment is None:
            raise Invalid(str(appraisal.unreadable), findings=appraisal.findings_json())
        return Response({**appraisal.assessment.impact_json(), "way_back": plan_json(appraisal.assessment.way_back)})


class Submit(View):
    @extend_schema(request=inputs.Submission, responses=dict)
    def post(self, request: Request, pk: int) -> Response:
        return Response(change_json(submit(self.change().pk, by=self.user, **self.body(inputs.Submission))))


class Approve(View):
    @extend_schema(request=inputs.Review, responses=dict)
    def post(self, request: Request, pk: int) -> Response:
        return Response(change_json(approve(self.change().pk, by=self.user, **self.body(inputs.Review))))


class AskForChanges(View):
    @extend_schema(request=inputs.Review, responses=dict)
    def post(self, request: Request, pk: int) -> Response:
        return Response(change_json(ask_for_changes(self.change().pk, by=self.user, **self.body(inputs.Review))))


class Withdraw(View):
    @extend_schema(request=inputs.Reason, responses=dict)
    def post(self, request: Request, pk: int) -> Response:
        return Response(change_json(withdraw(self.change().pk, by=self.user, **self.body(inputs.Reason))))


class Waive(View):
    @extend_schema(request=inputs.Waiver, responses=dict)
    def post(self, request: Request, pk: int) -> Response:
        """Let one predicted error through."""
        return Response(change_json(waive_error(self.change().pk, by=self.user, **self.body(inputs.Waiver))))
