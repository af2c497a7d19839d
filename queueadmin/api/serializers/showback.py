"""Showback, prices, and the download of a recording."""

from typing import get_args

from rest_framework.fields import BooleanField, CharField, ChoiceField, DictField

from queueadmin.api.serializers.base import RecordSerializer, Serializer, optional_text
from queueadmin.api.serializers.period import PeriodQuery
from queueadmin.showback.prices import PriceList
from queueadmin.showback.report import By, Showback


class ShowbackQuery(PeriodQuery):
    by = ChoiceField(get_args(By), default="queue")


class ShowbackOut(RecordSerializer):
    record = Showback


class PricesOut(RecordSerializer):
    record = PriceList


class PricesIn(Serializer):
    currency = optional_text(100)
    per_hour = DictField(
        child=CharField(max_length=100, allow_blank=True),
        help_text='By resource, for one GB, core or unit: {"memory": "0.004"}. Empty to remove all prices.',
    )


class RecordingQuery(PeriodQuery):
    replace_users = BooleanField(default=False, help_text="Replace the names of users, and names that contain one.")
