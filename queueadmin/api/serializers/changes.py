"""Changes: their versions, reviews, schedules, effects and merges."""

from types import SimpleNamespace
from typing import Any

from rest_framework.fields import BooleanField, CharField, DateTimeField, DictField, IntegerField, ListField
from rest_framework.serializers import ModelSerializer, SerializerMethodField

from queueadmin.api.serializers.base import (
    ObjectField,
    ReasonIn,
    RecordSerializer,
    Serializer,
    TypedField,
    config_text,
    convert,
    local_time,
    optional_text,
    positive_integer,
    strings,
)
from queueadmin.api.serializers.rollouts import LostApplicationOut, PlanOut, RolloutOut
from queueadmin.changes.models import Change, Comment, Emergency, Review, Schedule, Version
from queueadmin.changes.policy import policy_of
from queueadmin.changes.queries import overlapping
from queueadmin.changes.review.approvals import correct_state_in_memory
from queueadmin.changes.review.cautions import cautions
from queueadmin.changes.review.checklist import checklist, unmet
from queueadmin.changes.review.report import change_report
from queueadmin.core import diff
from queueadmin.core.findings import FindingJson
from queueadmin.core.impact.schema import ImpactJson
from queueadmin.core.merge import Decision
from queueadmin.core.merge.conflicts import ConflictJson
from queueadmin.core.standing.times import Recurrence
from queueadmin.refusals import CheckJson
from queueadmin.rollouts.engine.lost_applications import applications_lost
from queueadmin.schedulers.operations import AnyOperation


class ProposalIn(Serializer):
    content = config_text()
    title = CharField(max_length=200)
    reason = optional_text()
    restart = BooleanField(default=False)
    until = local_time(default="", allow_blank=True)


class DraftIn(Serializer):
    base = positive_integer(default=None, help_text="The revision to start from. By default the live revision.")
    title = optional_text(200)
    reason = optional_text()


class PromotionIn(ReasonIn):
    cluster = CharField(max_length=100)
    title = optional_text(200)


class AtVersionIn(Serializer):
    version = positive_integer(default=None, help_text="The version you last read. If it is no longer current: 409.")


class ContentIn(AtVersionIn):
    content = config_text()


class EditsIn(AtVersionIn):
    edits = ListField(child=ObjectField(AnyOperation), allow_empty=False, max_length=200)

    def validate_edits(self, edits: list[Any]) -> list[AnyOperation]:
        return convert(edits, list[AnyOperation])


class FixIn(AtVersionIn):
    fingerprint = CharField()


class LoadMethodIn(AtVersionIn):
    restart = BooleanField()


class ExpiryIn(AtVersionIn):
    until = local_time(allow_blank=True)


class SubmissionIn(AtVersionIn):
    title = optional_text(200)
    reason = optional_text()
    until = local_time(default=None, allow_blank=True)


class CommentIn(Serializer):
    text = CharField(max_length=10_000)
    queue = optional_text()
    partition = optional_text(256)


class ReviewIn(AtVersionIn):
    checksum = CharField()
    comment = optional_text()


class ApprovalIn(ReviewIn):
    effects = strings(default=None, help_text="The change's `effects`, as you read them. If there are more now: 409.")


class WaiverIn(ReasonIn):
    fingerprint = CharField()


class DecisionsIn(AtVersionIn):
    decisions = DictField(child=ObjectField(Decision), default=dict, help_text="By conflict id.")

    def validate_decisions(self, decisions: dict[str, Any]) -> dict[str, Decision]:
        return convert(decisions, dict[str, Decision])


class AcceptMergeIn(DecisionsIn):
    live = positive_integer(help_text="The live revision in the merge that you read.")


class ConfirmationIn(AtVersionIn):
    confirm = strings(default=list, help_text="The names in the change's `confirm`.")


class ScheduleIn(ConfirmationIn):
    at = local_time()


class EmergencyIn(ConfirmationIn):
    reason = CharField(max_length=10_000)
    until = local_time(default=None, allow_blank=True)
    title = optional_text(200)


class EmergencyReviewIn(Serializer):
    comment = CharField(max_length=10_000)


class ReviewOut(ModelSerializer[Review]):
    reviewer = CharField()
    carried_over = BooleanField()

    class Meta:
        model = Review
        fields = ("reviewer", "verdict", "comment", "created", "carried_over")
        extra_kwargs = {"verdict": {"source": "decision"}}


class CommentOut(ModelSerializer[Comment]):
    author = CharField()
    version = IntegerField(source="version.number")

    class Meta:
        model = Comment
        fields = ("id", "author", "version", "partition", "queue", "text", "created")


class ScheduleOut(ModelSerializer[Schedule]):
    by = CharField()

    class Meta:
        model = Schedule
        fields = ("at", "by", "state", "outcome", "rollout")


class EmergencyOut(ModelSerializer[Emergency]):
    by = CharField()
    reviewer = CharField(allow_null=True)
    skipped = strings(help_text="The checks that were skipped.")

    class Meta:
        model = Emergency
        fields = ("by", "reason", "skipped", "rollout", "created", "reviewer", "reviewed", "comment")


class VersionOut(ModelSerializer[Version]):
    checksum = CharField()
    base = IntegerField(source="base.number")
    editor = CharField(allow_null=True)
    reviews = ReviewOut(many=True)

    class Meta:
        model = Version
        fields = ("number", "checksum", "base", "restart", "until", "editor", "note", "created", "reviews")


class ContentOut(Serializer):
    version = IntegerField(source="number")
    checksum = CharField()
    content = SerializerMethodField()

    def get_content(self, version: Version) -> str:
        return version.change.cluster.text(version.checksum)


class VersionDetailOut(VersionOut, ContentOut):
    class Meta:
        model = Version
        fields = (*VersionOut.Meta.fields, "content")


class ChangeOut(ModelSerializer[Change]):
    cluster = CharField()
    author = CharField()
    checksum = CharField(source="version.checksum")
    version = IntegerField(source="version.number")
    base = IntegerField(source="version.base.number")
    restart = BooleanField(source="version.restart")
    until = DateTimeField(source="version.until", allow_null=True)
    repeats = TypedField(Recurrence | None, source="version.recurrence", allow_null=True)
    run_of = IntegerField(
        source="run_of_id", allow_null=True, help_text="The standing change that it runs or reverses."
    )
    stale = BooleanField()

    class Meta:
        model = Change
        fields = (
            *("id", "cluster", "title", "reason", "author", "state", "checksum", "version", "base", "restart"),
            *("until", "repeats", "run_of", "stale", "created", "updated"),
        )


class InboxItemOut(ChangeOut):
    errand = CharField(source="next_action", help_text="Your task.")

    class Meta:
        model = Change
        fields = (*ChangeOut.Meta.fields, "errand")


class OverlapOut(Serializer):
    id = IntegerField(help_text="Another open change.")
    queues = strings(help_text="The queues that both changes edit.")


class ChangeDetailOut(ChangeOut):
    time_zone = CharField(source="computed.time_zone")
    findings = TypedField(list[FindingJson], source="computed.report.findings_json")
    plan = PlanOut(source="computed.report.comparison.plan", allow_null=True)
    diff = TypedField(list[diff.QueueDiffJson] | None, source="computed.diff")
    blockers = TypedField(list[CheckJson], source="computed.blockers", help_text="What blocks a rollout now.")
    cautions = TypedField(list[CheckJson], source="computed.cautions", help_text="These do not block a rollout.")
    effects = strings(source="computed.effects", help_text="What an approval agrees to, besides the file.")
    confirm = strings(source="computed.report.to_confirm", help_text="What a rollout needs in its `confirm`.")
    applications_lost = LostApplicationOut(many=True, source="computed.applications_lost")
    reviews = ReviewOut(many=True, source="version.reviews")
    overlaps = OverlapOut(many=True, source="computed.overlaps")
    rollout = RolloutOut(source="rollouts.first", allow_null=True, help_text="The latest rollout.")
    schedule = ScheduleOut(source="schedules.first", allow_null=True, help_text="The latest schedule.")
    undo = IntegerField(source="expiry.undo_id", allow_null=True, help_text="The change that undoes this one.")
    undoes = IntegerField(source="ends.change_id", allow_null=True, help_text="The temporary change that it undoes.")
    emergencies = EmergencyOut(many=True)

    class Meta:
        model = Change
        fields = (
            *ChangeOut.Meta.fields,
            *("time_zone", "findings", "plan", "diff", "blockers", "cautions", "effects", "confirm"),
            *("applications_lost", "reviews", "overlaps", "rollout", "schedule", "undo", "undoes", "emergencies"),
        )

    def to_representation(self, change: Change) -> dict[str, Any]:
        report = change_report(change)
        correct_state_in_memory(change, report)
        comparison, checks = report.comparison, [*checklist(change, report), *cautions(change, report)]
        live = comparison.new.environment.live if comparison else None
        change.computed = SimpleNamespace(  # type: ignore[attr-defined]
            report=report,
            time_zone=policy_of(change.cluster).time_zone,
            diff=diff.as_json(comparison.edited) if comparison else None,
            blockers=unmet(checks),
            cautions=[CheckJson(code=check.code, message=check.message) for check in checks if check.caution],
            effects=sorted(report.effects),
            applications_lost=applications_lost(report.destructive, live),
            overlaps=[{"id": other.pk, "queues": queues} for other, queues in overlapping(change)],
        )
        return super().to_representation(change)


class ImpactOut(RecordSerializer):
    record = ImpactJson
    way_back = PlanOut(help_text="The rollback plan.")


class MergeOut(Serializer):
    base = IntegerField()
    live = IntegerField()
    conflicts = TypedField(list[ConflictJson])
    undecided = IntegerField(help_text="The number of unresolved conflicts.")
    merged = CharField(allow_null=True, help_text="The merged config. Null while a conflict is unresolved.")
    findings = TypedField(list[FindingJson])
    plan = PlanOut()
