"""A cluster's policy and its freezes."""

from typing import Any

import msgspec
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.fields import BooleanField, CharField, ChoiceField, IntegerField, ListField, TimeField
from rest_framework.request import Request
from rest_framework.response import Response

from queueadmin.api import inputs
from queueadmin.api.base import ListView, View
from queueadmin.changes.actions.freeze import lift_freeze, set_freeze
from queueadmin.changes.actions.set_policy import set_policy
from queueadmin.changes.models import Freeze
from queueadmin.changes.policy import DAYS, MAX_APPROVALS, MAX_ROWS, policy_of, stored_policy

TIME_FORMATS = ["%H:%M", "%H:%M:%S", "%H:%M:%S.%f"]
"""DRF's default would drop an offset, and so move the window."""


class Rules(inputs.Input):
    def to_internal_value(self, data: Any) -> Any:
        rules = super().to_internal_value(data)
        # A misspelt rule would otherwise be dropped, and the caller would think that it held.
        if unknown := [name for name in data if name not in self.fields]:
            raise serializers.ValidationError({name: ["There is no such rule."] for name in unknown})
        return rules


class PeopleShape(Rules):
    users = ListField(child=CharField(max_length=150), max_length=MAX_ROWS, default=list)
    groups = ListField(child=CharField(max_length=255), max_length=MAX_ROWS, default=list)


class OwnersShape(PeopleShape):
    queue = CharField()
    partition = inputs.note(256)


class WindowShape(Rules):
    days = ListField(child=ChoiceField(DAYS), min_length=1, max_length=len(DAYS))
    start = TimeField(input_formats=TIME_FORMATS)
    end = TimeField(input_formats=TIME_FORMATS)


class PolicyShape(Rules):
    number = IntegerField(min_value=0, required=False, help_text="The one you last saw. If it is not current: 409.")
    approvals = IntegerField(min_value=1, max_value=MAX_APPROVALS, required=False)
    destructive_approvals = IntegerField(min_value=1, max_value=MAX_APPROVALS, required=False)
    carry_over = BooleanField(required=False)
    owners = ListField(child=OwnersShape(), max_length=MAX_ROWS, required=False)
    owners_act_alone = BooleanField(required=False)
    break_glass = PeopleShape(required=False)
    time_zone = CharField(max_length=64, required=False)
    windows = ListField(child=WindowShape(), max_length=MAX_ROWS, required=False)


class NewFreeze(inputs.Input):
    starts = inputs.moment(default="", allow_blank=True)
    ends = inputs.moment()
    reason = CharField(max_length=200)


class FreezeOut(serializers.ModelSerializer[Freeze]):
    by = CharField()

    class Meta:
        model = Freeze
        fields = ("id", "starts", "ends", "reason", "by", "lifted")


class OnePolicy(View):
    @extend_schema(responses=PolicyShape)
    def get(self, request: Request, name: str) -> Response:
        cluster = self.cluster()
        return Response({"number": stored_policy(cluster).number, **msgspec.to_builtins(policy_of(cluster))})

    @extend_schema(request=PolicyShape, responses=PolicyShape)
    def patch(self, request: Request, name: str) -> Response:
        """Change the rules that are given, and keep the others."""
        cluster, rules = self.cluster(), self.body(PolicyShape)
        set_policy(cluster.pk, rules, by=self.user, number=rules.pop("number", None))
        return self.get(request, name)


class Freezes(ListView):
    serializer_class = FreezeOut
    queryset = Freeze.objects.none()

    def get_queryset(self) -> QuerySet[Freeze]:
        return self.cluster().freezes.select_related("by").order_by("-id")

    @extend_schema(request=NewFreeze, responses={201: FreezeOut})
    def post(self, request: Request, name: str) -> Response:
        return Response(FreezeOut(set_freeze(self.cluster().pk, by=self.user, **self.body(NewFreeze))).data, 201)


class LiftFreeze(View):
    @extend_schema(request=None, responses=FreezeOut)
    def post(self, request: Request, name: str, number: int) -> Response:
        return Response(FreezeOut(lift_freeze(self.cluster().pk, number, by=self.user)).data)
