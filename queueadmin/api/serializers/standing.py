"""Standing changes, their runs, and the calendar."""

from typing import Any

from rest_framework.fields import CharField, DateField, DateTimeField, IntegerField, ListField
from rest_framework.serializers import ModelSerializer

from queueadmin.api.serializers.base import ObjectField, RecordSerializer, Serializer, convert, optional_text
from queueadmin.api.serializers.changes import AtVersionIn
from queueadmin.changes.standing.models import Run
from queueadmin.core.operations import SetValue
from queueadmin.core.standing.times import MAX_PERIODS, Period
from queueadmin.core.standing.transfer import Transfer
from queueadmin.rollouts.standing.calendar import CalendarEntry

StandingOperation = Transfer | SetValue


class TimesIn(Serializer):
    periods = ListField(child=ObjectField(Period), max_length=MAX_PERIODS, help_text="In the cluster's time zone.")
    first_day = DateField(default=None, allow_null=True, help_text="By default today.")
    last_day = DateField(help_text="The last day on which a period begins.")

    def validate_periods(self, periods: list[Any]) -> list[Period]:
        return convert(periods, list[Period])


class RecurrenceIn(TimesIn, AtVersionIn):
    pass


class StandingIn(TimesIn):
    title = CharField(max_length=200)
    reason = optional_text()
    edits = ListField(child=ObjectField(StandingOperation), allow_empty=False, max_length=200)

    def validate_edits(self, edits: list[Any]) -> list[StandingOperation]:
        return convert(edits, list[StandingOperation])


class RunOut(ModelSerializer[Run]):
    state = CharField(help_text=f"One of {', '.join(Run.State.values)}.")
    change = IntegerField(source="change_id", allow_null=True, help_text="The change that started it.")
    reversal = IntegerField(source="reversal_id", allow_null=True, help_text="The change that reverses it.")
    told = DateTimeField(allow_null=True, help_text="When people were last told that its reversal waits.")

    class Meta:
        model = Run
        fields = ("id", "starts", "ends", "state", "outcome", "change", "reversal", "told")


class DaysIn(Serializer):
    first_day = DateField(default=None, help_text="By default today.")
    last_day = DateField(default=None, help_text="By default four weeks from the first day.")


class CalendarEntryOut(RecordSerializer):
    record = CalendarEntry
