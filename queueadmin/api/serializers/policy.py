"""A cluster's policy, which is read and written in the same form, and its freezes."""

from typing import Any

from rest_framework.exceptions import ValidationError
from rest_framework.fields import BooleanField, CharField, ChoiceField, IntegerField, ListField, TimeField
from rest_framework.serializers import ModelSerializer

from queueadmin.api.serializers.base import Serializer, local_time, optional_text
from queueadmin.changes.models import Freeze
from queueadmin.changes.policy import DAYS, MAX_APPROVALS, MAX_ROWS, MAX_WAITING_MINUTES

TIME_FORMATS = ["%H:%M", "%H:%M:%S", "%H:%M:%S.%f"]
"""DRF's default would drop an offset, and so move the window."""


class StrictSerializer(Serializer):
    def to_internal_value(self, data: Any) -> Any:
        rules = super().to_internal_value(data)
        # A misspelt rule would otherwise be dropped, and the caller would think that it applies.
        if unknown := [name for name in data if name not in self.fields]:
            raise ValidationError({name: ["There is no such rule."] for name in unknown})
        return rules


class PeopleRule(StrictSerializer):
    users = ListField(child=CharField(max_length=150), max_length=MAX_ROWS, default=list)
    groups = ListField(child=CharField(max_length=255), max_length=MAX_ROWS, default=list)


class OwnersRule(PeopleRule):
    queue = CharField()
    partition = optional_text(256)


class WindowRule(StrictSerializer):
    days = ListField(child=ChoiceField(DAYS), min_length=1, max_length=len(DAYS))
    start = TimeField(input_formats=TIME_FORMATS)
    end = TimeField(input_formats=TIME_FORMATS)


class PolicyRules(StrictSerializer):
    number = IntegerField(min_value=0, required=False, help_text="As you last read it. If it has changed: 409.")
    approvals = IntegerField(min_value=1, max_value=MAX_APPROVALS, required=False)
    destructive_approvals = IntegerField(min_value=1, max_value=MAX_APPROVALS, required=False)
    carry_over = BooleanField(required=False)
    owners = ListField(child=OwnersRule(), max_length=MAX_ROWS, required=False)
    owners_act_alone = BooleanField(required=False)
    break_glass = PeopleRule(required=False)
    time_zone = CharField(max_length=64, required=False)
    windows = ListField(child=WindowRule(), max_length=MAX_ROWS, required=False)
    waiting_minutes = IntegerField(min_value=0, max_value=MAX_WAITING_MINUTES, required=False, help_text="0 is never.")


class NewFreezeIn(Serializer):
    starts = local_time(default="", allow_blank=True)
    ends = local_time()
    reason = CharField(max_length=200)


class FreezeOut(ModelSerializer[Freeze]):
    by = CharField()

    class Meta:
        model = Freeze
        fields = ("id", "starts", "ends", "reason", "by", "lifted")
