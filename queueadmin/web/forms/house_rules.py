"""A house rule and an exception as the pages send them. The actions check the values, as they do for the API."""

import re
from typing import Any

import msgspec
from django import forms

from queueadmin.core.house_rules.rule import Rule, RuleAction, RuleKind
from queueadmin.core.house_rules.validate import APPROVAL_KEYS, COMMON_KEYS, KEYS_OF
from queueadmin.web.forms.base import ClusterTime, ConfigFile, ExactText, Form, Names, Number, Text

EFFECTIVE = "effective:"
"""Before the name of an effective value, in the list that also has the settings."""


def _comma_separated(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split(","))))


class RuleForm(Form):
    number = Number(min_value=0, required=False, widget=forms.HiddenInput)
    was = Text(required=False)
    kind = forms.ChoiceField(choices=[(kind, kind) for kind in RuleKind], required=False)
    name = Text(required=False)
    under = Text(required=False)
    partition = Text(required=False)
    itself = forms.BooleanField(required=False)
    leaves_only = forms.BooleanField(required=False)
    value = Text(required=False)
    other = Text(required=False)
    label = Text(required=False)
    min = Text(required=False)
    max = Text(required=False)
    ignore_seconds = Number(min_value=0, required=False)
    allowed = Names(_comma_separated)
    pattern = ExactText(required=False)
    rights = Text(required=False)
    action = Text(required=False)
    approvals = Number(required=False)
    approvers = Names()
    approver_groups = Names(_comma_separated)
    advice = Text(required=False)
    enabled = forms.BooleanField(required=False)

    def table(self) -> dict[str, Any]:
        """As in a rules file, without the empty fields and those that the kind and the action do not use."""
        sent = dict(self.parsed())
        chosen = sent["other"] or sent["value"]
        sent["effective" if chosen.startswith(EFFECTIVE) else "setting"] = chosen.removeprefix(EFFECTIVE)
        for key in ("min", "max"):
            if re.fullmatch(r"-?[0-9]{1,18}(\.[0-9]+)?", sent[key]):
                sent[key] = float(sent[key]) if "." in sent[key] else int(sent[key])
        used = {*COMMON_KEYS, *KEYS_OF[RuleKind(sent["kind"] or RuleKind.BOUND)]}
        used -= set() if sent["action"] == RuleAction.APPROVE else {*APPROVAL_KEYS}
        return {key: value for key, value in sent.items() if key in used and value not in ("", None, ())}


def typed_values(rule: Rule) -> dict[str, Any]:
    """What the form's fields show for a rule."""
    values = {key: "" if value is None else value for key, value in msgspec.structs.asdict(rule).items()}
    lists = {key: ", ".join(value) for key, value in values.items() if isinstance(value, tuple)}
    return values | lists | {"value": f"{EFFECTIVE}{rule.effective}" if rule.effective else rule.setting}


class RuleNameForm(Form):
    name = Text()


class SwitchForm(RuleNameForm):
    enabled = forms.BooleanField(required=False)


class ExceptionKeyForm(Form):
    rule = Text(required=False)
    queue = Text(required=False)
    partition = Text(required=False)
    for_change = Number(required=False, label="Change")
    """Not `change`, in which a cluster's pages send the draft in view."""

    def clean(self) -> dict[str, Any]:
        self.cleaned_data["change"] = self.cleaned_data.pop("for_change", None)
        return self.cleaned_data


class ExceptionForm(ExceptionKeyForm):
    reason = Text()
    expires = ClusterTime(required=False, label="Expiry time")


class RulesFileForm(Form):
    number = Number(min_value=0, required=False, widget=forms.HiddenInput)
    file = ConfigFile()
