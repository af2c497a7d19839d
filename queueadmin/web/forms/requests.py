"""Asking for something, and adjusting what was asked for."""

from typing import Any

from django import forms

from queueadmin.core.lines import group_names
from queueadmin.requests.models import Kind
from queueadmin.web.forms.base import ClusterTime, ExactText, Form, Names, Text


class _TermsForm(Form):
    amount = Text(60, label="How much", required=False)
    unit = Text(10, required=False)
    name = Text(200, required=False)
    users = Names(group_names, label="People", max_length=5000)
    groups = Names(group_names, max_length=5000)
    starts = ClusterTime(label="From", required=False)
    until = ClusterTime(required=False)
    reason = Text(label="Why")

    def clean(self) -> dict[str, Any]:
        """A unit that is typed after the number wins over the one that is chosen."""
        sent = super().clean()
        if (unit := sent.pop("unit", "")) and sent.get("amount", "")[-1:].isdigit():
            sent["amount"] += f" {unit}"
        return sent


class AskForm(_TermsForm):
    kind = forms.ChoiceField(choices=Kind.choices, widget=forms.HiddenInput)
    queue = ExactText(max_length=2000)
    partition = Text(2000, required=False)


class AdjustForm(_TermsForm):
    must_be_sent = ("starts", "until")

    donor = Text(2000, label="Take it from", required=False)
    locked = Names(group_names, max_length=20_000)
    comment = Text()
