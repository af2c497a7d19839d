import hashlib
import json
from typing import Any

from django.db import models

GENESIS = "0" * 64


class Act(models.TextChoices):
    SIGNED_IN = "user.signed-in", "Signed in"
    SIGN_IN_FAILED = "user.sign-in-failed", "Sign-in failed"
    SIGNED_OUT = "user.signed-out", "Signed out"
    USER_SAVED = "user.saved", "Account saved"
    TOKEN_CREATED = "token.created", "Token created"
    TOKEN_REVOKED = "token.revoked", "Token revoked"
    ROLES_SET = "cluster.roles-set", "Roles set"
    CLUSTER_SAVED = "cluster.saved", "Cluster saved"
    CLUSTER_RELEASED = "cluster.released", "Hold released"
    CLUSTER_RESUMED = "cluster.resumed", "Cluster resumed"
    CLUSTER_RENAMED = "cluster.renamed", "Cluster renamed"
    CLUSTER_ARCHIVED = "cluster.archived", "Cluster archived"
    CLUSTER_UNARCHIVED = "cluster.unarchived", "Cluster unarchived"
    LOAD_CONFIRMED = "cluster.load-confirmed", "Load confirmed"
    WRITES_OVERLAPPED = "cluster.writes-overlapped", "Two writes at once"
    KEPT_STOPPED = "cluster.queue-kept-stopped", "Queue kept stopped"
    BACKUP_RESTORED = "server.restored", "Backup restored"
    IMPORTED = "revision.imported", "Config imported"
    OUTSIDE_EDIT = "revision.outside-edit", "Outside edit"
    ROLLED_OUT = "revision.rolled-out", "Revision rolled out"
    SEEN_LOADED = "revision.seen-loaded", "Revision verified as loaded"
    CHANGE_OPENED = "change.opened", "Change opened"
    CHANGE_EDITED = "change.edited", "Change edited"
    CONFLICT_DECIDED = "change.conflict-decided", "Conflict resolved"
    CHANGE_MERGED = "change.merged", "Change merged"
    CHANGE_SUBMITTED = "change.submitted", "Change submitted"
    CHANGE_APPROVED = "change.approved", "Change approved"
    CONSENTED = "change.consented", "Owner consented"
    REVIEW_CARRIED = "change.review-carried", "Review kept after a merge"
    CHANGES_ASKED = "change.changes-asked", "Changes requested"
    CHANGE_WITHDRAWN = "change.withdrawn", "Change withdrawn"
    ERROR_WAIVED = "change.error-waived", "Error waived"
    FINGERPRINTS_REPLACED = "change.fingerprints-replaced", "Approvals kept in an upgrade"
    ROLLOUT_STARTED = "rollout.started", "Rollout started"
    CANCEL_ASKED = "rollout.cancel-asked", "Cancel requested"
    ROLLOUT_LIVE = "rollout.live", "Rollout live"
    ROLLOUT_FAILED = "rollout.failed", "Rollout failed"
    ROLLOUT_CANCELLED = "rollout.cancelled", "Rollout cancelled"
    ROLLOUT_HELD = "rollout.held", "Rollout on hold"
    SIGN_IN_THROTTLED = "user.sign-in-throttled", "Sign-in throttled"
    GROUP_MAPPED = "cluster.group-mapped", "Group's roles set"
    POLICY_SET = "cluster.policy-set", "Policy set"
    RULES_SET = "cluster.rules-set", "House rules set"
    EXCEPTION_GRANTED = "cluster.exception-granted", "Exception granted"
    EXCEPTION_ENDED = "cluster.exception-ended", "Exception ended"
    PRICES_SET = "cluster.prices-set", "Prices set"
    RECORDING_DOWNLOADED = "cluster.recording-downloaded", "Recording downloaded"
    FREEZE_SET = "cluster.freeze-set", "Freeze set"
    FREEZE_LIFTED = "cluster.freeze-lifted", "Freeze removed"
    DRIFT_FOUND = "cluster.drift-found", "Drift found"
    DRIFT_KEPT = "cluster.drift-kept", "Drift kept"
    CLUSTER_SHRUNK = "cluster.shrunk", "Cluster too small"
    QUEUE_WAITING = "cluster.queue-waiting", "Long wait in a queue"
    NAMESPACE_CHANGED = "cluster.namespace-changed", "Namespace annotations changed"
    COMMENTED = "change.commented", "Comment"
    CHANGE_PROMOTED = "change.promoted", "Change promoted"
    GLASS_BROKEN = "change.glass-broken", "Emergency rollout"
    EMERGENCY_REVIEWED = "change.emergency-reviewed", "Emergency reviewed"
    SCHEDULED = "rollout.scheduled", "Rollout scheduled"
    UNSCHEDULED = "rollout.unscheduled", "Schedule cancelled"
    SCHEDULE_AT_RISK = "rollout.schedule-at-risk", "Schedule at risk"
    SCHEDULE_MISSED = "rollout.schedule-missed", "Schedule missed"
    EXPIRING = "change.expiring", "Temporary change expires soon"
    PUT_BACK = "change.put-back", "Temporary change undone early"
    CHANGE_HURT = "change.hurt", "Change hurt jobs"
    STANDING_STARTED = "standing.started", "Standing change started"
    STANDING_PAUSED = "standing.paused", "Standing change paused"
    STANDING_ENDED = "standing.ended", "Standing change ended"
    RUN_SKIPPED = "standing.run-skipped", "Run skipped"
    REVERSAL_WAITS = "standing.reversal-waits", "Reversal is waiting"
    REVERSAL_DECIDED = "standing.reversal-decided", "Later edits kept"
    RUN_REVERSED = "standing.run-reversed", "Run reversed late or in part"
    REQUEST_MADE = "request.made", "Request made"
    REQUEST_ADJUSTED = "request.adjusted", "Request adjusted"
    REQUEST_UPDATED = "request.updated", "Request moved on"
    REQUEST_WAITS = "request.waits", "Request waits for an operator"
    REQUEST_CLOSED = "request.closed", "Request closed"
    APPLICATION_IN_DOUBT = "application.result-unknown", "Move or kill with unknown result"
    APPLICATIONS_LOST = "application.lost", "Applications lost in a restart"
    APPLICATIONS_DISPLACED = "application.displaced", "Applications left a drain unfinished"
    HANDED_OVER = "rollout.handed-over", "Manual step requested"
    PULL_REQUEST_OPENED = "rollout.pull-request-opened", "Pull request opened"
    PULL_REQUEST_MERGED = "rollout.pull-request-merged", "Pull request merged"
    PULL_REQUEST_CLOSED = "rollout.pull-request-closed", "Pull request closed"
    OWN_FILE_DOWNLOADED = "rollout.own-file-downloaded", "Wrapping file downloaded"
    STEP_CONFIRMED = "rollout.step-confirmed", "Step confirmed"
    EVICTION_ASKED = "application.eviction-asked", "Move or kill requested"
    COPY_REPLACED = "cluster.copy-replaced", "Host's file replaced"
    APPLICATION_MOVED = "application.moved", "Application moved"
    APPLICATION_KILLED = "application.killed", "Application killed"
    TEXT_HIDDEN = "text.hidden", "Text hidden"
    TEXT_SHOWN = "text.shown", "Text shown again"
    AUDIT_EXPORTED = "audit.exported", "Audit exported"
    NOTIFICATIONS_SET = "user.notifications-set", "Notifications set"
    NOTIFICATION_TESTED = "notification.tested", "Test notification"
    REFUSED = "refused", "Refused"


class Event(models.Model):
    """Copies names rather than pointing at rows, so it reads the same whatever happens to them."""

    append_only = True

    number = models.BigIntegerField(primary_key=True)
    at = models.DateTimeField(db_index=True)
    actor = models.CharField(max_length=150)
    source = models.CharField(max_length=64)
    action = models.CharField(max_length=40)
    cluster = models.CharField(max_length=64)
    change = models.BigIntegerField(null=True)
    summary = models.TextField()
    details = models.JSONField()
    canonical = models.TextField()
    hash = models.CharField(max_length=64)

    class Meta:
        ordering = ["-number"]
        indexes = [models.Index(fields=[name, "-number"]) for name in ("cluster", "actor", "action", "change")]

    def __str__(self) -> str:
        return f"event {self.number}"

    @property
    def label(self) -> str:
        return Act(self.action).label if self.action in Act.values else self.action

    @property
    def why(self) -> str:
        return str(self.details.get("reason") or self.details.get("comment") or "")

    def fields(self) -> dict[str, Any]:
        names = ("number", "actor", "source", "action", "cluster", "change", "summary", "details")
        return {"at": self.at.isoformat(), **{name: getattr(self, name) for name in names}}

    def seal(self, previous: str) -> None:
        self.canonical = json.dumps(self.fields(), sort_keys=True, separators=(",", ":"))
        self.hash = link(previous, self.canonical)


class EventQueue(models.Model):
    """An index of the queues in an event's details, for filtering."""

    append_only = True

    event = models.ForeignKey(Event, models.PROTECT, related_name="queues")
    path = models.TextField(db_index=True)

    def __str__(self) -> str:
        return self.path


class Head(models.Model):
    """The one row that says where the chain ends. Locking it puts events in order."""

    number = models.BigIntegerField(default=0)
    hash = models.CharField(max_length=64, default=GENESIS)

    def __str__(self) -> str:
        return f"{self.number}:{self.hash}"


def link(previous: str, canonical: str) -> str:
    return hashlib.sha256(f"{previous}\n{canonical}".encode()).hexdigest()
