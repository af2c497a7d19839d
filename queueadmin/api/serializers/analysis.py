"""What one config does: its queues, its placement rules and its ACLs."""

from collections.abc import Mapping

from rest_framework.fields import BooleanField, CharField, DateTimeField, DictField, ListField, RegexField
from rest_framework.serializers import SerializerMethodField

from queueadmin.api.serializers.base import (
    RecordSerializer,
    Serializer,
    TypedField,
    optional_text,
    positive_integer,
    strings,
)
from queueadmin.api.serializers.history import RevisionOut
from queueadmin.core.document import Value
from queueadmin.core.findings import FindingJson
from queueadmin.core.parts.acls import Principals
from queueadmin.core.parts.placement import Placement
from queueadmin.core.scheduler import Share
from queueadmin.core.snapshot import LiveQueue
from queueadmin.core.upgrade.summary import VersionComparisonJson
from queueadmin.schedulers.yunikorn.namespaces.origins import NamespaceLimits
from queueadmin.workloads.memory_use import Point


class ConfigQuery(Serializer):
    revision = positive_integer(default=None, help_text="Use this revision instead of the live one.")
    at = DateTimeField(default=None, help_text="Use the revision that was live at this time.")
    change = positive_integer(default=None, help_text="Use the config of this change.")


class FileQuery(ConfigQuery):
    shape = optional_text(40)


class QueueQuery(ConfigQuery):
    queue = CharField()
    partition = CharField(default=None, allow_blank=True)


class PlacementQuery(ConfigQuery):
    user = CharField(max_length=256)
    group = strings(default=list)
    queue = CharField(default=None)
    tag = ListField(child=RegexField("="), default=list, help_text="KEY=VALUE")
    app_name = CharField(default="app")
    partition = optional_text(256)


class QueueOut(Serializer):
    partition = CharField()
    queue = CharField(allow_null=True, help_text="Null for the general settings.")
    configured = BooleanField(help_text="False for a queue that the scheduler created.")
    settings = TypedField(dict[str, Value])
    shares = TypedField(Mapping[str, Share], help_text="By node label.")
    stopped = BooleanField()
    live = TypedField(LiveQueue | None)
    namespaces = TypedField(list[NamespaceLimits], help_text="The annotated Kubernetes namespaces that use it.")


class QueuesOut(Serializer):
    checksum = CharField()
    observed_at = DateTimeField(allow_null=True)
    accepted = BooleanField(allow_null=True, help_text="Whether the scheduler would start. Null if that is unknown.")
    findings = TypedField(list[FindingJson])
    queues = QueueOut(many=True)
    namespaces_unknown = CharField(allow_null=True, help_text="Why `namespaces` may be incomplete or out of date.")


class PlacementOut(RecordSerializer):
    record = Placement
    groups = strings(allow_null=True, help_text="The user's groups. Null if they are unknown.")


class PrincipalsOut(Serializer):
    everyone = BooleanField()
    users = SerializerMethodField()
    groups = SerializerMethodField()

    def get_users(self, who: Principals) -> list[str]:
        return sorted(who.users)

    def get_groups(self, who: Principals) -> list[str]:
        return sorted(who.groups)


class QueueAccessOut(Serializer):
    partition = CharField(source="id.partition")
    queue = CharField(source="id.path")
    submit = PrincipalsOut(source="access.submit")
    administer = PrincipalsOut(source="access.administer")
    caveats = strings(source="access.caveats")


class AccessOut(Serializer):
    checksum = CharField()
    queues = QueueAccessOut(many=True)


class UsageSampleOut(RecordSerializer):
    record = Point


class QueueHistoryOut(Serializer):
    partition = CharField(source="id.partition")
    queue = CharField(source="id.path")
    blame = DictField(child=RevisionOut(), help_text="By setting: the revision that last changed it.")
    usage = UsageSampleOut(many=True, help_text="Guaranteed and used memory, in bytes.")


class UpgradeQuery(ConfigQuery):
    to = CharField(max_length=64, help_text="The other version, such as 3.4.2.")


class UpgradeOut(RecordSerializer):
    record = VersionComparisonJson
