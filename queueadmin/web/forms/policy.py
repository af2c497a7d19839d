"""A cluster's policy and its freezes."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from django import forms
from django.http import QueryDict
from msgspec.structs import asdict

from queueadmin.changes.policy import DAYS, MAX_APPROVALS, MAX_ROWS, MAX_WAITING_MINUTES, Policy, time_zones
from queueadmin.core.lines import words
from queueadmin.web.forms.base import ClusterTime, Form, InvalidForm, Names, Number, Text

SPARE_ROWS = 2


def _users(typed: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(words(typed)))


def _groups(typed: str) -> tuple[str, ...]:
    """A group's name may contain spaces, so only commas separate the names."""
    return tuple(dict.fromkeys(filter(None, map(str.strip, typed.split(",")))))


class OwnersForm(Form):
    must_be_sent = ("queue", "users", "groups")

    partition = Text(required=False)
    queue = Text(required=False, widget=forms.TextInput({"list": "queues", "spellcheck": "false"}))
    users = Names(_users, max_length=10_000)
    groups = Names(_groups, max_length=10_000)


class WindowForm(Form):
    days = forms.MultipleChoiceField(
        choices={day: day.capitalize() for day in DAYS}, required=False, widget=forms.CheckboxSelectMultiple
    )
    start = forms.TimeField(label="From", required=False, widget=forms.TimeInput({"type": "time"}, "%H:%M"))
    end = forms.TimeField(label="To", required=False, widget=forms.TimeInput({"type": "time"}, "%H:%M"))

    def clean(self) -> dict[str, Any]:
        """Clearing its days removes a saved window. A spare row is cleaned only if something was entered in it."""
        data = super().clean()
        if self.errors:
            return data
        if data["days"] and None in (data["start"], data["end"]):
            raise forms.ValidationError("Enter a start time and an end time. For whole days, make both 00:00.")
        if self.empty_permitted and not data["days"]:
            self.add_error("days", "Select at least one day.")
        return data


OwnersFormSet = forms.formset_factory(OwnersForm, extra=SPARE_ROWS, max_num=MAX_ROWS)
WindowFormSet = forms.formset_factory(WindowForm, extra=SPARE_ROWS, max_num=MAX_ROWS)


class TimeZone(forms.ChoiceField):
    widget = forms.TextInput({"list": "zones", "spellcheck": "false"})
    default_error_messages = {
        "invalid_choice": "“%(value)s” is not a time zone. Write one such as Europe/Paris or UTC."
    }

    def __init__(self) -> None:
        super().__init__(choices=lambda: [(zone, zone) for zone in time_zones()])

    def to_python(self, value: Any) -> str:
        return str(super().to_python(value)).strip()


class PolicyForm(Form):
    must_be_sent = ("emergency_users", "emergency_groups")

    number = Number(0, label="Policy number", widget=forms.HiddenInput)
    approvals = forms.IntegerField(label="For an ordinary change", min_value=1, max_value=MAX_APPROVALS)
    destructive_approvals = forms.IntegerField(
        label="For a destructive change or a restart", min_value=1, max_value=MAX_APPROVALS
    )
    carry_over = forms.BooleanField(required=False)
    owners_act_alone = forms.BooleanField(required=False)
    emergency_users = Names(_users, label="Users allowed in an emergency", max_length=10_000)
    emergency_groups = Names(_groups, label="Groups allowed in an emergency", max_length=10_000)
    time_zone = TimeZone()
    waiting_minutes = forms.IntegerField(label="Notify after, in minutes", min_value=0, max_value=MAX_WAITING_MINUTES)

    def __init__(self, data: QueryDict | None = None, initial: dict[str, Any] | None = None) -> None:
        super().__init__(data, initial=initial)
        errors = {"missing_management_form": "The number of rows was not sent. Reload the page and try again."}
        self.owners = OwnersFormSet(data, prefix="owner", initial=self.initial.get("owners"), error_messages=errors)
        self.windows = WindowFormSet(data, prefix="window", initial=self.initial.get("windows"), error_messages=errors)

    @classmethod
    def showing(cls, policy: Policy, number: int) -> "PolicyForm":
        rows = {"owners": [*map(asdict, policy.owners)], "windows": [*map(asdict, policy.windows)]}
        emergency = {"emergency_users": policy.break_glass.users, "emergency_groups": policy.break_glass.groups}
        return cls(initial={**asdict(policy), **rows, **emergency, "number": number})

    def parsed(self) -> dict[str, Any]:
        """The policy's rules and its `number`, without the rows that were cleared."""
        if not (self.is_valid() and self.owners.is_valid() and self.windows.is_valid()):
            rows = chain(_row_errors("Owners", self.owners), _row_errors("Change windows", self.windows))
            raise InvalidForm(chain(self.error_lines(), rows))
        data = dict(self.cleaned_data)
        data["break_glass"] = {"users": data.pop("emergency_users"), "groups": data.pop("emergency_groups")}
        data["owners"] = [row for row in self.owners.cleaned_data if any(map(row.get, ("queue", "users", "groups")))]
        data["windows"] = [row for row in self.windows.cleaned_data if row.get("days")]
        return data


def _row_errors(title: str, formset: "forms.BaseFormSet[Any]") -> Iterator[str]:
    yield from (f"{title}: {error}" for error in formset.non_form_errors())
    for number, row in enumerate(formset, 1):
        yield from (f"{title}, row {number}: {error}" for error in row.error_lines())


class FreezeForm(Form):
    reason = Text(200)
    starts = ClusterTime(required=False)
    ends = ClusterTime()
