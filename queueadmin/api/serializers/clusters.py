"""Clusters: their status, their live config, and what was last observed on them."""

from collections.abc import Mapping
from typing import TypedDict

from rest_framework.fields import BooleanField, CharField, DateTimeField, IntegerField, ListField
from rest_framework.serializers import ModelSerializer, SerializerMethodField

from queueadmin.api.serializers.base import (
    ReasonIn,
    RecordSerializer,
    Serializer,
    TypedField,
    config_text,
    optional_text,
    positive_integer,
    strings,
)
from queueadmin.api.serializers.changes import ChangeOut, ScheduleOut
from queueadmin.api.serializers.rollouts import RolloutOut
from queueadmin.changes.models import Schedule
from queueadmin.clusters.models import Cluster
from queueadmin.clusters.polling.host_files import odd_hosts
from queueadmin.clusters.status import status
from queueadmin.core.catalogue import Spec
from queueadmin.core.snapshot import Application, Node, Resources


class UploadIn(Serializer):
    name = CharField()
    content = config_text()
    scheduler = optional_text(80)
    reason = optional_text()


class RenameIn(Serializer):
    name = CharField(max_length=100)


class ArchiveIn(ReasonIn):
    confirm = strings(default=list, help_text="The cluster's name.")


class ResumeIn(Serializer):
    seen = CharField(max_length=64, help_text="The value of `seen` in the list that you read.")
    keep = ListField(child=IntegerField(), default=list, help_text="The ids of the changes that stay scheduled.")


class ConfirmLoadIn(ReasonIn):
    revision = positive_integer(default=None, help_text="The revision that you loaded. If it is no longer live: 409.")


class OddHostJson(TypedDict):
    """A host whose file differs from the live revision. `checksum` is null if the file cannot be read."""

    host: str
    checksum: str | None
    problem: str


class ClusterOut(ModelSerializer[Cluster]):
    version = CharField(
        source="running_version.text", help_text="As the scheduler reports it, or else as it was given."
    )
    rules_version = CharField(source="scheduler.version", help_text="The version whose rules the predictions use.")
    version_tested = BooleanField(source="running_version.tested")
    offline = BooleanField()
    revision = IntegerField(source="live.number", allow_null=True)
    checksum = CharField(source="live.checksum", allow_null=True)
    verified_revision = IntegerField(source="verified.number", allow_null=True)
    observed_at = DateTimeField(source="observed.at", allow_null=True)
    mismatches = strings(source="observed.mismatches")
    misfit = CharField(source="observed.misfit", help_text="Why the guarantees do not fit the nodes, if they do not.")
    status = SerializerMethodField()
    status_detail = SerializerMethodField()
    odd_hosts = SerializerMethodField()
    stale_standbys = strings()
    former_names = strings()

    class Meta:
        model = Cluster
        fields = (
            *("name", "kind", "version", "offline", "simulated", "revision", "checksum", "verified_revision"),
            *("status", "status_detail", "observed_at", "mismatches", "mode", "odd_hosts", "stale_standbys", "misfit"),
            *("paused", "archived", "former_names", "rules_version", "version_tested"),
        )

    def get_status(self, cluster: Cluster) -> str:
        return status(cluster).code

    def get_status_detail(self, cluster: Cluster) -> str:
        return status(cluster).detail

    def get_odd_hosts(self, cluster: Cluster) -> list[OddHostJson]:
        copies = cluster.observed.odd_copies
        return [
            {"host": host, "checksum": copies[host]["checksum"] or None, "problem": problem}
            for host, problem in odd_hosts(cluster).items()
        ]


class FleetOut(ClusterOut):
    open_drift = IntegerField()
    in_review = IntegerField()
    approved = IntegerField(help_text="Approved changes that are not stale.")
    approved_stale = IntegerField(help_text="Approved changes that must be merged with the live revision.")
    stuck = IntegerField(help_text="Changes that are on hold or have failed.")
    at_risk = IntegerField(help_text="Scheduled changes that would not start at present.")
    unreviewed = IntegerField(help_text="Emergency rollouts that wait for a review.")
    rollouts = RolloutOut(many=True, source="unfinished", help_text="The unfinished rollouts.")
    waiting_now = IntegerField(
        source="last_poll.waiting", allow_null=True, help_text="Applications that wait. Null if that is not known."
    )
    waiting_since = DateTimeField(
        source="last_poll.waiting_since", allow_null=True, help_text="When the longest of those waits began."
    )

    class Meta:
        model = Cluster
        fields = (
            *ClusterOut.Meta.fields,
            *("open_drift", "in_review", "approved", "approved_stale", "stuck", "at_risk", "unreviewed", "rollouts"),
            *("waiting_now", "waiting_since"),
        )


class LiveConfigOut(Serializer):
    revision = IntegerField()
    checksum = CharField()
    content = CharField()


class NodeOut(RecordSerializer):
    record = Node
    usable = TypedField(Resources, help_text="What queues can get of this node.")


class NodesOut(Serializer):
    observed_at = DateTimeField(allow_null=True)
    nodes = NodeOut(many=True)


class ApplicationsOut(Serializer):
    observed_at = DateTimeField(allow_null=True)
    applications = TypedField(list[Application])


class SettingOut(RecordSerializer):
    record = Spec


class CatalogueOut(Serializer):
    settings = SettingOut(many=True, source="catalogue")
    shapes = TypedField(Mapping[str, str], help_text="The name and a description of each file format.")


class ScheduledChangeOut(ScheduleOut):
    change = ChangeOut()

    class Meta:
        model = Schedule
        fields = ("change", *ScheduleOut.Meta.fields)


class PendingOut(Serializer):
    seen = CharField(source="checksum")
    schedules = ScheduledChangeOut(many=True)
    changes = ChangeOut(many=True, help_text="The other changes that could be rolled out without another review.")
