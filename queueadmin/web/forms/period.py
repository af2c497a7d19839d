"""What `parts/period.html` sends."""

from dataclasses import replace
from typing import Any

from django import forms
from django.utils import timezone

from queueadmin.refusals import Refusal
from queueadmin.web.forms.base import Day, Form
from queueadmin.workloads.usage.periods import TITLES, ChosenPeriod, choose_period


class PeriodForm(Form):
    period = forms.ChoiceField(choices=TITLES, required=False)
    to = Day(required=False)

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["from"] = Day(required=False)

    def chosen(self, default: str = "week") -> ChosenPeriod:
        """In the active time zone, which is the cluster's. After a mistake, the default with its `problem`."""
        zone = timezone.get_current_timezone()
        try:
            sent = self.parsed()
            return choose_period(zone, sent["period"] or default, sent["from"], sent["to"])
        except Refusal as problem:
            return replace(choose_period(zone, default), problem=str(problem))
