"""From the editor's forms to operations."""

from collections.abc import Callable

from django.http import QueryDict

from queueadmin.audit.refusals import Invalid
from queueadmin.core.assessment import Judged
from queueadmin.core.document import Address
from queueadmin.core.lines import words
from queueadmin.core.operations import (
    Add,
    Convert,
    DropLabel,
    GrantLabel,
    Move,
    Remove,
    SetValue,
    Share,
    Split,
    Start,
    Stop,
)
from queueadmin.core.operations.basic import Operation
from queueadmin.web.editor.fields import typed_value

SETTING = "setting:"


def operation(judged: Judged, partition: str, form: QueryDict) -> Operation:
    """Raises BadEdit."""

    def field(name: str) -> str:
        return str(form.get(name, "")).strip()

    queue, balance = str(form.get("queue", "")), field("balance")
    owner = Operation(queue=queue, partition=partition).find(judged.document)
    builders: dict[str, Callable[[], Operation]] = {
        "set": lambda: SetValue(
            queue=queue,
            partition=partition,
            key=field("key"),
            value=typed_value(judged, Address(*owner, field("key")), form),
        ),
        "stop": lambda: Stop(queue=queue, partition=partition),
        "start": lambda: Start(queue=queue, partition=partition),
        "share": lambda: Share(
            queue=queue,
            partition=partition,
            key=field("key"),
            amounts={field("member"): field("value")},
            locked=tuple(form.getlist("locked")),
            balance=balance,
        ),
        "convert": lambda: Convert(queue=queue, partition=partition, key=field("key"), unit=field("unit")),
        "add": lambda: Add(
            queue=queue,
            partition=partition,
            name=field("name"),
            share=field("share"),
            balance=balance,
            settings=_settings(judged, Address(*owner, ""), form),
            users=words(field("users")),
            groups=words(field("groups")),
            route=bool(field("route")),
        ),
        "remove": lambda: Remove(queue=queue, partition=partition, balance=balance, redirect=field("redirect")),
        "move": lambda: Move(
            queue=queue, partition=partition, name=field("name"), parent=field("parent"), share=field("share")
        ),
        "split": lambda: Split(queue=queue, partition=partition, names=words(field("names"))),
        "grant-label": lambda: GrantLabel(queue=queue, partition=partition, label=field("label")),
        "drop-label": lambda: DropLabel(partition=partition, label=field("label")),
    }
    if field("op") not in builders:
        raise Invalid("The editor has no such operation.")
    return builders[field("op")]()


def _settings(judged: Judged, parent: Address, form: QueryDict) -> dict[str, str]:
    found = {}
    for name in form:
        one = QueryDict(mutable=True)
        one["value"] = str(form[name]).strip()
        key = name.removeprefix(SETTING)
        if name.startswith(SETTING) and isinstance(value := typed_value(judged, parent._replace(key=key), one), str):
            found[key] = value
    return found
