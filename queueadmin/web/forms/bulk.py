"""The forms that edit many queues, and that remove a person."""

import re
from typing import Any

from django import forms
from django.db.models import TextChoices

from queueadmin.core.bulk.access import GrantAccess, RevokeAccess
from queueadmin.core.bulk.outcome import BulkOperation
from queueadmin.core.bulk.settings import SetMany
from queueadmin.core.catalogue import Type, find_spec
from queueadmin.core.house_rules.rule import Rights
from queueadmin.core.lines import group_names
from queueadmin.core.scheduler import Scheduler
from queueadmin.refusals import Invalid
from queueadmin.web.forms.base import ExactText, Form, Names, Repeated, Text


class Verb(TextChoices):
    SET = "set", "Set a setting"
    CLEAR = "clear", "Clear a setting"
    GRANT = "grant", "Grant access"
    REVOKE = "revoke", "Revoke access"


class ManyQueuesForm(Form):
    """`seen` is the checksum of the result that the preview showed."""

    queues = Names(lambda typed: tuple(filter(None, map(str.strip, re.split(r"[,\r\n]", typed)))))
    op = forms.ChoiceField(label="Action", choices=Verb)
    key = Text(label="Setting", required=False)
    value = ExactText(required=False)
    users = Names()
    groups = Names(group_names)
    grant = forms.ChoiceField(choices=[(each, each) for each in Rights], required=False)
    revoke = forms.ChoiceField(choices=[(each, each) for each in Rights], required=False)
    seen = Text(required=False, widget=forms.HiddenInput)

    def operation(self, scheduler: Scheduler[Any], partition: str) -> BulkOperation | None:
        """None while something is still to be filled in."""
        data = self.parsed()
        verb, where = data["op"], {"queues": data["queues"], "partition": partition}
        if not data["queues"]:
            return None
        if verb in (Verb.GRANT, Verb.REVOKE):
            who = {"users": data["users"], "groups": data["groups"]}
            if not any(who.values()):
                return None
            if verb == Verb.GRANT:
                return GrantAccess(**where, **who, right=Rights(data["grant"] or Rights.SUBMIT))
            return RevokeAccess(**where, **who, right=Rights(data["revoke"] or Rights.BOTH))
        # In an ACL a leading space makes users into groups, and free text may be an ACL.
        exact = find_spec(scheduler.catalogue(), data["key"]).type in (Type.ACL, Type.TEXT)
        value = data["value"] if exact else data["value"].strip()
        if not data["key"] or (verb == Verb.SET and not value):
            return None
        return SetMany(**where, key=data["key"], value=value if verb == Verb.SET else None)


class RemovePersonForm(Form):
    """Each `cluster` is the number of the revision that was previewed, a space, and the cluster's name."""

    user = Text()
    reason = Text(required=False)
    cluster = Repeated(forms.RegexField(r"\A[0-9]{1,9} \S+\Z"))

    def seen(self) -> dict[str, int]:
        chosen = {name: int(number) for number, name in map(str.split, self.parsed()["cluster"])}
        if not chosen:
            raise Invalid("Choose at least one cluster.")
        return chosen
