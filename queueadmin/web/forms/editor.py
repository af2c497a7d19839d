"""The queue editor's forms. Each one makes an operation."""

from typing import Any

from django import forms
from django.db.models import TextChoices
from django.http import QueryDict

from queueadmin.core.catalogue import Type
from queueadmin.core.comparison import CheckedConfig
from queueadmin.core.document import Address, QueueId, Value
from queueadmin.core.lines import group_names
from queueadmin.core.operations import Add, Convert, Move, Remove, SetValue, Share, Split, Start, Stop
from queueadmin.core.operations.access import acl_for
from queueadmin.core.operations.amounts import other_resources
from queueadmin.core.operations.basic import Operation
from queueadmin.core.operations.shares import NOBODY
from queueadmin.core.operations.values import own_pool, spelt, spelt_items
from queueadmin.core.rebalance import read_amount
from queueadmin.schedulers.yarn.node_labels import DropLabel, GrantLabel
from queueadmin.web.forms.base import ExactText, Form, Names, Repeated, choose_form
from queueadmin.web.specs import spec_of

SETTING, SHARE = "setting:", "share:"


class Widget(TextChoices):
    """The kind of input that a setting has."""

    TEXT = "text"
    LINES = "lines"
    LIST = "list"
    CHOICE = "choice"
    ACL = "acl"


class OperationForm(Form):
    """Unless a subclass has its own `build`, the fields are the arguments of `makes`."""

    makes: type[Operation]

    queue = ExactText(required=False)

    def __init__(self, data: QueryDict, checked: CheckedConfig, partition: str) -> None:
        super().__init__(data)
        self.checked, self.partition = checked, partition

    def operation(self) -> Operation:
        """Raises InvalidForm or BadEdit."""
        data = dict(self.parsed(), partition=self.partition)
        document = self.checked.document
        queue = Operation(queue=data["queue"], partition=self.partition).find(document)
        if "lock" in data:
            # The browser remembers locks by full path, also for queues that the draft no longer has.
            top = QueueId(queue.partition, "")
            data["locked"] = tuple(path for path in data.pop("lock") if document.child_id(top, path) in document.queues)
        return self.build(queue, data)

    def build(self, queue: QueueId, data: dict[str, Any]) -> Operation:
        return self.makes(**data)


class SettingForm(OperationForm):
    """One setting of the scheduler's catalogue. An empty value removes it."""

    key = forms.CharField(label="Setting")
    widget = forms.ChoiceField(choices=Widget, required=False, widget=forms.HiddenInput)
    value = ExactText(required=False)
    users = Names()
    groups = Names(group_names)
    nobody = forms.BooleanField(required=False)
    lock = Repeated(ExactText())

    def clean(self) -> dict[str, Any]:
        for name in ("users", "groups") if self.cleaned_data.get("widget") == Widget.ACL else ("value",):
            self.require_sent(name)
        return self.cleaned_data

    def build(self, queue: QueueId, data: dict[str, Any]) -> Operation:
        checked, address, locked = self.checked, Address(*queue, data["key"]), data["locked"]
        amount = data["value"].strip()
        pool = own_pool(checked, address, amount)
        unit = read_amount(amount, other_resources(checked))[1] if pool else ""
        if pool and pool.unit == "w" and unit and (locked or unit != "w"):
            # Among weights, a size or a locked sibling changes the weights of all siblings.
            parent = {"queue": pool.parent.path, "partition": pool.parent.partition}
            return Share(**parent, key=pool.name, amounts={queue.path: amount}, locked=locked, balance=NOBODY)
        value: Value | None = None
        if data["widget"] != Widget.ACL:
            value = typed_value(checked, address, data["value"], as_list=data["widget"] == Widget.LIST)
        elif data["users"] or data["groups"] or data["nobody"]:
            value = acl_for(checked.scheduler, data["users"], data["groups"])
        return SetValue(queue=queue.path, partition=queue.partition, key=address.key, value=value, locked=locked)


class ShareForm(OperationForm):
    key = forms.CharField(required=False)
    member = forms.CharField(widget=forms.HiddenInput)
    value = forms.CharField(label="Share", required=False)
    locked = Repeated(ExactText())
    balance = forms.CharField(required=False)

    def build(self, queue: QueueId, data: dict[str, Any]) -> Operation:
        amounts = {data.pop("member"): data.pop("value")}
        return Share(amounts=amounts, **data)


class ConvertForm(OperationForm):
    makes = Convert

    key = forms.CharField(required=False)
    unit = forms.CharField(widget=forms.HiddenInput)


class AddForm(OperationForm):
    """It also has a field `setting:KEY` for each limit, and `share:UNIT` for each further resource."""

    name = forms.CharField()
    share = forms.CharField(required=False)
    balance = forms.CharField(required=False)
    lock = Repeated(ExactText())
    users = Names()
    groups = Names(group_names)
    route = forms.BooleanField(required=False)

    def __init__(self, data: QueryDict, checked: CheckedConfig, partition: str) -> None:
        super().__init__(data, checked, partition)
        for name in data:
            if name.startswith(SETTING):
                label = spec_of(checked.scheduler, name.removeprefix(SETTING)).label
                self.fields[name] = forms.CharField(label=label, required=False)
            elif name.startswith(SHARE):
                self.fields[name] = forms.CharField(label=f"Share of {name.removeprefix(SHARE)}", required=False)

    def build(self, queue: QueueId, data: dict[str, Any]) -> Operation:
        def take(prefix: str) -> dict[str, str]:
            typed = {name.removeprefix(prefix): data.pop(name) for name in self.fields if name.startswith(prefix)}
            return {name: text for name, text in typed.items() if text}

        # In a resource's own field, a plain number counts that resource.
        amounts = [f"{text} {unit}" if text[-1].isdigit() else text for unit, text in take(SHARE).items()]
        share, settings = "; ".join(filter(None, [data.pop("share"), *amounts])), take(SETTING)
        return Add(share=share, settings=settings, **data)


class RemoveForm(OperationForm):
    makes = Remove

    balance = forms.CharField(required=False)
    lock = Repeated(ExactText())
    redirect = forms.CharField(label="Redirect its placement rules to", required=False)


class MoveForm(OperationForm):
    makes = Move

    name = forms.CharField()
    parent = forms.CharField(required=False)
    share = forms.CharField(required=False)
    lock = Repeated(ExactText())


class SplitForm(OperationForm):
    makes = Split

    names = Names(required=True)


class StopForm(OperationForm):
    makes = Stop


class StartForm(OperationForm):
    makes = Start


class GrantLabelForm(OperationForm):
    makes = GrantLabel

    label = forms.CharField()


class DropLabelForm(OperationForm):
    makes = DropLabel

    label = forms.CharField()


FORMS: dict[str, type[OperationForm]] = {
    "set": SettingForm,
    "share": ShareForm,
    "convert": ConvertForm,
    "add": AddForm,
    "remove": RemoveForm,
    "move": MoveForm,
    "split": SplitForm,
    "stop": StopForm,
    "start": StartForm,
    "grant-label": GrantLabelForm,
    "drop-label": DropLabelForm,
}


def operation_form(data: QueryDict, checked: CheckedConfig, partition: str) -> OperationForm:
    return choose_form(data, FORMS)(data, checked, partition)


def typed_value(checked: CheckedConfig, address: Address, typed: str, *, as_list: bool) -> Value | None:
    """What a setting's input means, by the setting's type in the catalogue. Raises BadEdit."""
    if as_list:
        return spelt_items(checked, address, tuple(filter(None, map(str.strip, typed.splitlines())))) or None
    spec, text = spec_of(checked.scheduler, address.key), typed.replace("\r\n", "\n")
    # In an ACL a leading space makes users into groups, and free text, as in a template, may be an ACL.
    exact = spec.type in (Type.ACL, Type.TEXT)
    return (text if exact else spelt(checked, address, text.strip())) or text[:1] or None


class PlacementForm(Form):
    """A job whose placement is tried."""

    user = forms.CharField(required=False)
    groups = Names(group_names)
    asks = forms.CharField(required=False)
    tags = Names()
    app = ExactText(required=False)
    nodes = ExactText(required=False)
