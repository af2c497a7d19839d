"""Revisions, comparisons between configs, and drift."""

from typing import Any

from rest_framework.fields import BooleanField, CharField, IntegerField
from rest_framework.serializers import ModelSerializer, SerializerMethodField

from queueadmin.api.serializers.base import ReasonIn, Serializer, TypedField, positive_integer
from queueadmin.changes.house_rules.judging import drift_breaches
from queueadmin.clusters.models import Cluster, Drift, Revision, StrayFile
from queueadmin.core import diff
from queueadmin.core.findings import FindingJson
from queueadmin.core.lines import Line, hunks

ConfigPair = tuple[Cluster, str, str]
"""A cluster, and the checksums of an old and a new config of it."""


class UndoDriftIn(Serializer):
    revision = positive_integer(default=None, help_text="The drift's `after`, as you read it. If it has changed: 409.")


class KeepDriftIn(UndoDriftIn, ReasonIn):
    pass


class RevisionOut(ModelSerializer[Revision]):
    checksum = CharField()

    class Meta:
        model = Revision
        fields = ("number", "checksum", "origin", "author", "reason", "summary", "change", "created")


class RevisionDetailOut(RevisionOut):
    content = SerializerMethodField(help_text="Null if an admin has hidden it.")
    hidden = SerializerMethodField(help_text="A message, if an admin has hidden the text.")

    class Meta:
        model = Revision
        fields = (*RevisionOut.Meta.fields, "content", "hidden")

    def get_content(self, revision: Revision) -> str | None:
        return None if self.get_hidden(revision) else revision.cluster.text(revision.checksum)

    def get_hidden(self, revision: Revision) -> str | None:
        return revision.cluster.hidden.get(revision.checksum)


class ComparisonOut(Serializer):
    queues = TypedField(list[diff.QueueDiffJson] | None, help_text="Null if one of the configs cannot be parsed.")
    hunks = TypedField(list[list[Line]])

    def to_representation(self, pair: ConfigPair) -> dict[str, Any]:
        cluster, *checksums = pair
        old, new = map(cluster.readable, checksums)
        queues = diff.as_json(diff.diff(old, new)) if old and new else None
        return super().to_representation({"queues": queues, "hunks": hunks(*map(cluster.text, checksums))})


class DriftOut(ModelSerializer[Drift]):
    before = IntegerField(source="before.number")
    after = IntegerField(source="after.number")
    undecided = BooleanField(default=False)
    house_rules = SerializerMethodField(help_text="Of a drift that is undecided: the house rules that it breaks.")

    class Meta:
        model = Drift
        fields = ("id", "before", "after", "summary", "state", "undecided", "change", "found", "house_rules")

    def get_house_rules(self, drift: Drift) -> list[FindingJson]:
        breaches = drift_breaches(drift.cluster, drift) if getattr(drift, "undecided", False) else []
        return [each.finding.as_json() for each in breaches]


class HostFileOut(ModelSerializer[StrayFile]):
    checksum = CharField(source="config_id")

    class Meta:
        model = StrayFile
        fields = ("id", "host", "checksum", "found")
