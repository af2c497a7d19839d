"""The times and the edit of a standing change, as the page asks for them."""

from datetime import time
from typing import Any

from django import forms

from queueadmin.core.comparison import CheckedConfig
from queueadmin.core.document import Address, BadEdit, Document, Put
from queueadmin.core.operations.basic import Operation
from queueadmin.core.operations.values import spelt
from queueadmin.core.standing.times import DAYS, MAX_PERIODS, MIDNIGHT, Period
from queueadmin.core.standing.transfer import Transfer
from queueadmin.web.forms.base import Day, Form, Number, Repeated, Text

MAX_LIMITS = 20
NIGHTS = Period(days=DAYS, start=time(20), end=time(6))
WEEKENDS = Period(days=("sat", "sun"))
ENDS_OF_MONTH = {"first": 1, "last": -1}


class PeriodForm(Form):
    days = forms.MultipleChoiceField(choices=[(day, day) for day in DAYS], required=False)
    month = forms.ChoiceField(choices=[(each, each) for each in ENDS_OF_MONTH], required=False)
    count = forms.IntegerField(label="Days of the month", min_value=1, max_value=31, required=False)
    month_days = Repeated(forms.IntegerField(min_value=-31, max_value=31))
    """Those that were set through the API, and that the other two fields cannot show."""
    start = forms.TimeField(label="From", required=False)
    end = forms.TimeField(label="To", required=False)

    def period(self) -> Period | None:
        sent = self.parsed()
        counted = (ENDS_OF_MONTH[sent["month"] or "last"] * number for number in range(1, (sent["count"] or 0) + 1))
        days, month_days = tuple(sent["days"]), (*sorted(counted), *sent["month_days"])
        if not (days or month_days):
            return None
        return Period(days=days, month_days=month_days, start=sent["start"] or MIDNIGHT, end=sent["end"] or MIDNIGHT)


class TimesForm(Form):
    first_day = Day(required=False)
    last_day = Day(required=False)

    def times(self) -> dict[str, Any]:
        rows = (PeriodForm(self.data, prefix=f"period{number}").period() for number in range(MAX_PERIODS))
        sent = self.parsed()
        return {"periods": [*filter(None, rows)], "first_day": sent["first_day"], "last_day": sent["last_day"]}


def period_rows(periods: tuple[Period, ...]) -> list[dict[str, Any]]:
    """What the form shows: at least two rows by weekday, and one by day of the month."""
    weekly, monthly = ([each for each in periods if bool(each.month_days) is kind] for kind in (False, True))
    empty = Period()
    rows = [(each, False) for each in [*weekly, *[empty] * max(2 - len(weekly), 0)]]
    rows += [(each, True) for each in monthly or [empty]]
    rows = [row for row in rows if row[0] is not empty or len(rows) <= MAX_PERIODS]
    return [{"period": each, "monthly": monthly, **_month_fields(each)} for each, monthly in rows]


def _month_fields(period: Period) -> dict[str, Any]:
    count = len(set(period.month_days))
    for name, sign in reversed(ENDS_OF_MONTH.items()):
        if set(period.month_days) == {sign * number for number in range(1, count + 1)}:
            return {"month": name, "count": count or ""}
    return {"other_days": period.month_days}


class TypedLimit(Operation, frozen=True, kw_only=True, tag="limit"):
    key: str
    value: str

    def __call__(self, checked: CheckedConfig) -> Document:
        if not (self.queue and self.key and self.value):
            raise BadEdit("Give each limit a queue, a setting and a value.")
        address = Address(*self.find_queue(checked.document), self.key)
        return checked.document.edit([Put(address, spelt(checked, address, self.value))])


class StandingForm(TimesForm):
    title = Text(200, required=False)
    reason = Text(required=False)
    partition = Text(required=False)
    amount = Text(100, required=False)
    giver = Text(required=False)
    taker = Text(required=False)
    limit_queue = Repeated(Text(required=False))
    limit_key = Repeated(Text(required=False))
    limit_value = Repeated(Text(required=False))

    def edits(self) -> list[Operation]:
        sent = self.parsed()
        partition, found = sent["partition"] or None, list[Operation]()
        if sent["amount"] or sent["giver"] or sent["taker"]:
            found.append(Transfer(queue=sent["giver"], to=sent["taker"], amount=sent["amount"], partition=partition))
        rows = zip(sent["limit_queue"][:MAX_LIMITS], sent["limit_key"], sent["limit_value"], strict=False)
        limits = (row for row in rows if row[0] or row[2])
        return [*found, *(TypedLimit(queue=at, key=key, value=value, partition=partition) for at, key, value in limits)]


class ChangeTimesForm(TimesForm):
    version = Number(widget=forms.HiddenInput)


class StopForm(Form):
    reason = Text(required=False)
