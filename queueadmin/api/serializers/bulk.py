"""Edits of many queues, and removing a person from every cluster."""

from typing import Any

from rest_framework.fields import BooleanField, CharField, DictField, IntegerField

from queueadmin.api.serializers.base import ObjectField, ReasonIn, Serializer, TypedField, convert, positive_integer
from queueadmin.api.serializers.changes import ChangeOut
from queueadmin.core.bulk.outcome import ChangedSetting, Remark
from queueadmin.core.findings import FindingJson
from queueadmin.schedulers.operations import AnyBulkOperation


class BulkPreviewIn(Serializer):
    edit = ObjectField(AnyBulkOperation)
    change = positive_integer(default=None, help_text="The change to start from. By default the live revision.")

    def validate_edit(self, edit: Any) -> AnyBulkOperation:
        return convert([edit], list[AnyBulkOperation])[0]


class BulkPreviewOut(Serializer):
    changed = TypedField(list[ChangedSetting], source="outcome.changed")
    left_out = TypedField(list[Remark], source="outcome.left_out")
    access = TypedField(list[Remark], source="outcome.access", help_text="Who has access whatever this edit does.")
    findings = TypedField(list[FindingJson], source="findings_json")


class PersonIn(Serializer):
    user = CharField(help_text="The name by which the schedulers know the person.")


class RemovalRequestIn(PersonIn, ReasonIn):
    clusters = DictField(
        child=positive_integer(),
        default=None,
        allow_empty=False,
        help_text="By name, the `revision` that the preview gave. By default, every cluster that you may edit.",
    )


class RemovalOut(Serializer):
    cluster = CharField(source="cluster.name")
    revision = IntegerField(source="cluster.live.number", allow_null=True)
    may_edit = BooleanField()
    preview = BulkPreviewOut(allow_null=True)
    problem = CharField(allow_blank=True, help_text="Why there is no preview.")
    on_server = TypedField(list[str], help_text="What names them in queueadmin itself.")
    change = IntegerField(source="change.pk", allow_null=True, help_text="An open change that makes this edit.")


class RemovedOut(Serializer):
    cluster = CharField(source="cluster.name")
    change = ChangeOut(allow_null=True)
    problem = CharField(allow_blank=True, help_text="Why there is no change, or why it is still a draft.")
