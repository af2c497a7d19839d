from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

import msgspec
from django.db import models
from django.urls import reverse

from queueadmin import clock
from queueadmin.accounts.models import User
from queueadmin.audit.details import ReviewTerms
from queueadmin.clusters.models import Blob, Cluster, Revision
from queueadmin.core.document import QueueId
from queueadmin.core.standing.times import Recurrence

if TYPE_CHECKING:
    from queueadmin.changes.standing.models import Run

UNTITLED = "Emergency: "
"""Starts the title that an emergency gets from its reason."""
MAX_DELAY = timedelta(minutes=5)
"""How long after its time a scheduled rollout may still begin, as when another one is writing just then."""


class Change(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft", "Draft"
        IN_REVIEW = "in_review", "In review"
        APPROVED = "approved", "Approved"
        ROLLING_OUT = "rolling_out", "Rolling out"
        LIVE = "live", "Live"
        FAILED = "failed", "Failed"
        HELD = "held", "On hold"
        CANCELLED = "cancelled", "Cancelled"
        WITHDRAWN = "withdrawn", "Withdrawn"
        STANDING = "standing", "Standing"
        PAUSED = "paused", "Paused"
        ENDED = "ended", "Ended"

    cluster = models.ForeignKey(Cluster, models.PROTECT, related_name="changes")
    author = models.ForeignKey(User, models.PROTECT, related_name="changes")
    requested = models.BooleanField(default=False)
    """Whether it was made from its author's request. `owners.requester` says when they may consent to it."""
    title = models.CharField(max_length=200, blank=True)
    reason = models.TextField(blank=True)
    state = models.CharField(max_length=16, choices=State, default=State.DRAFT, db_index=True)
    current = models.ForeignKey("Version", models.PROTECT, null=True, related_name="+")
    promoted_from = models.ForeignKey("Version", models.PROTECT, null=True, related_name="+")
    """The version, on another cluster, whose edit it repeats."""
    run_of = models.ForeignKey("self", models.PROTECT, null=True, related_name="+", db_index=False)
    """The standing change of which it is a run, or a run's reversal."""
    decisions = models.JSONField(default=dict)
    """The merge decisions made so far, by conflict id."""
    deciders = models.ManyToManyField(User, related_name="+")
    """The people who resolved a conflict, and so are co-authors."""
    submissions: "models.ManyToManyField[Version, Any]" = models.ManyToManyField("Version", related_name="+")
    """The versions that reviewers may have read."""
    awaited = models.ManyToManyField(User, related_name="awaited_in")
    """For their inbox: owners who owe consent or may roll it out, and approvers whose approval no longer counts."""
    created = models.DateTimeField(default=clock.now)
    updated = models.DateTimeField(default=clock.now)

    class Meta:
        ordering = ["-id"]
        indexes = [
            models.Index(fields=["cluster", "state"]),
            # With a whole index, SQLite would find the changes that are no runs by it, and so read them all.
            models.Index(fields=["run_of"], condition=models.Q(run_of__isnull=False), name="runs_by_standing_change"),
            models.Index(fields=["cluster"], condition=models.Q(run_of__isnull=False), name="runs_by_cluster"),
        ]

    def __str__(self) -> str:
        return self.title or f"Draft {self.pk}"

    def save(self, **options: Any) -> None:
        self.updated = clock.now()
        super().save(**options)

    def get_absolute_url(self) -> str:
        return reverse("change", args=[self.pk])

    @property
    def version(self) -> "Version":
        assert self.current
        return self.current

    @property
    def editable(self) -> bool:
        return self.state in EDITABLE

    @property
    def schedule(self) -> "Schedule | None":
        return self.schedules.filter(state=Schedule.State.PENDING).first()

    @property
    def lasts_until(self) -> datetime | None:
        """The expiry time of a temporary change, for as long as it is still to be undone."""
        expiry = getattr(self, "expiry", None)
        settled = expiry and expiry.prepared and not (expiry.undo and expiry.undo.state in OPEN)
        return None if settled or self.state == self.State.WITHDRAWN else self.version.until

    @property
    def is_undo(self) -> bool:
        """Is it the prepared undo of a temporary change?"""
        return Expiry.objects.filter(undo=self).exists()

    @property
    def run(self) -> "Run | None":
        """The run that it starts or reverses."""
        own = models.Q(change=self) | models.Q(reversal=self)
        return self.run_of.runs.filter(own).first() if self.run_of else None

    @property
    def stale(self) -> bool:
        """Has live changed since the base? The change's own revisions do not count, nor those of standing changes."""
        if self.editable and self.version.start_id:
            return True
        return self._since_base().filter(change__run_of=None).exists()

    @property
    def behind(self) -> bool:
        """Have only standing changes changed live since the base? Its rollout then puts it on top of them."""
        return self._since_base().exists() and not self.stale

    def _since_base(self) -> "models.QuerySet[Revision]":
        base, live = self.version.base, self.cluster.live
        if not self.editable or live is None or live.checksum == base.checksum:
            return Revision.objects.none()
        revisions = self.cluster.revisions
        last_alike = revisions.filter(config=base.checksum).order_by("-number").values("number")[:1]
        return revisions.filter(number__gt=models.Subquery(last_alike)).exclude(change=self.pk)


UNDER_REVIEW = (Change.State.IN_REVIEW, Change.State.APPROVED)
SUBMITTED = (*UNDER_REVIEW, Change.State.FAILED, Change.State.HELD, Change.State.CANCELLED)
"""A change whose rollout did not go live can be tried again, or edited."""
EDITABLE = (Change.State.DRAFT, *SUBMITTED)
OPEN = (*EDITABLE, Change.State.ROLLING_OUT)
STARTED = (Change.State.STANDING, Change.State.PAUSED)
"""Of a standing change. It is never rolled out itself: its runs are."""


class Version(models.Model):
    """One saved state of a change. An approval applies to exactly one version."""

    append_only = True

    change = models.ForeignKey(Change, models.PROTECT, related_name="versions")
    number = models.PositiveIntegerField()
    base = models.ForeignKey(Revision, models.PROTECT, related_name="+")
    config = models.ForeignKey(Blob, models.PROTECT, related_name="+")
    start = models.ForeignKey(Blob, models.PROTECT, null=True, related_name="+")
    """For a promoted edit that is not merged yet: the file that it was made to, in place of the base's."""
    restart = models.BooleanField(default=False)
    until = models.DateTimeField(null=True)
    """When a temporary change is undone."""
    repeats = models.TextField(blank=True, default="")
    """Of a standing change: its `Recurrence`, as JSON."""
    rebase = models.BooleanField(default=False)
    """Whether it only moves the same edit onto a later revision. That does not make its editor a co-author."""
    editor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    note = models.TextField()
    queues = models.JSONField(default=list)
    """The queues that it edits, as pairs of partition and path."""
    undo_to = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    redo_to = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    """The version that was last undone, until the next edit."""
    created = models.DateTimeField(default=clock.now)

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["change", "number"], name="versions_are_numbered")]

    def __str__(self) -> str:
        return f"version {self.number}"

    @property
    def checksum(self) -> str:
        return self.config_id

    @property
    def recurrence(self) -> Recurrence | None:
        return msgspec.json.decode(self.repeats, type=Recurrence) if self.repeats else None

    @property
    def last_reviews(self) -> list["Review"]:
        """Each reviewer's last review, which replaces their earlier ones."""
        return list({review.reviewer_id: review for review in self.reviews.select_related("reviewer")}.values())

    @property
    def paths(self) -> list[str]:
        return [path for _, path in self.queues]


class Review(models.Model):
    class Decision(models.TextChoices):
        APPROVED = "approved", "approved"
        CONSENTED = "consented", "consented"
        CHANGES_ASKED = "changes_asked", "requested changes"

    append_only = True

    version = models.ForeignKey(Version, models.PROTECT, related_name="reviews")
    reviewer = models.ForeignKey(User, models.PROTECT, related_name="reviews")
    decision = models.CharField(max_length=16, choices=Decision, db_column="verdict")
    comment = models.TextField(blank=True)
    effects = models.JSONField(default=list)
    """The destructive effects and restart that the plan had when it was reviewed."""
    carried_from = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    """The review of an earlier version that this one repeats, after a clean merge."""
    created = models.DateTimeField(default=clock.now)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.reviewer} {self.get_decision_display()}"

    @property
    def terms(self) -> ReviewTerms:
        """What the review applies to besides the bytes, for its event."""
        version = self.version
        until = version.until.astimezone(UTC).isoformat() if version.until else None
        terms = ReviewTerms(base=version.base.number, restart=version.restart, effects=self.effects, until=until)
        if version.repeats:
            terms["repeats"] = version.repeats
        return terms

    @property
    def carried_over(self) -> bool:
        return self.carried_from_id is not None


class Waiver(models.Model):
    """An operator's statement that one predicted error is wrong."""

    change = models.ForeignKey(Change, models.PROTECT, related_name="waivers")
    fingerprint = models.CharField(max_length=16)
    reason = models.TextField()
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created = models.DateTimeField(default=clock.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["change", "fingerprint"], name="one_waiver_per_error")]

    def __str__(self) -> str:
        return f"Waived by {self.by}: {self.reason}"


class Comment(models.Model):
    append_only = True

    change = models.ForeignKey(Change, models.PROTECT, related_name="comments")
    version = models.ForeignKey(Version, models.PROTECT, related_name="+")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    partition = models.TextField(blank=True)
    queue = models.TextField(blank=True)
    """Empty for a comment on the whole change."""
    text = models.TextField()
    created = models.DateTimeField(default=clock.now)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.text

    @property
    def about(self) -> QueueId:
        return QueueId(self.partition, self.queue)


class StoredPolicy(models.Model):
    cluster = models.OneToOneField(Cluster, models.CASCADE, primary_key=True, related_name="policy")
    number = models.PositiveIntegerField(default=0)
    """Grows with each save."""
    rules = models.JSONField(default=dict)
    house_rules = models.JSONField(default=dict)
    """The rules, their exceptions, and a `number` of their own. Empty until they are first saved."""

    def __str__(self) -> str:
        return f"policy {self.number}"


class Freeze(models.Model):
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="freezes")
    starts = models.DateTimeField()
    ends = models.DateTimeField()
    reason = models.TextField()
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    lifted = models.DateTimeField(null=True)

    class Meta:
        ordering = ["starts", "id"]

    def __str__(self) -> str:
        return self.reason


class Schedule(models.Model):
    class State(models.TextChoices):
        PENDING = "pending"
        FIRED = "fired"
        MISSED = "missed"
        CANCELLED = "cancelled"

    change = models.ForeignKey(Change, models.PROTECT, related_name="schedules")
    at = models.DateTimeField(db_index=True)
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    confirm = models.JSONField(default=list)
    """The names that were typed for its destructive effects."""
    hosts = models.JSONField(default=dict)
    """By host: the checksum of the differing file that it may replace, or none for a host that it may skip."""
    state = models.CharField(max_length=16, choices=State, default=State.PENDING, db_index=True)
    outcome = models.TextField(blank=True)
    """Why it was missed or cancelled, or what it is waiting for."""
    rollout = models.ForeignKey("rollouts.Rollout", models.PROTECT, null=True, related_name="+", db_column="rollout")
    due = models.DateTimeField()

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["change"], condition=models.Q(state="pending"), name="one_pending_schedule_per_change"
            )
        ]

    def __str__(self) -> str:
        return f"schedule {self.pk}"

    @property
    def late(self) -> bool:
        return clock.now() > self.at + MAX_DELAY


class Expiry(models.Model):
    """Links a temporary change that has been rolled out to its undo."""

    change = models.OneToOneField(Change, models.PROTECT, primary_key=True)
    undo = models.OneToOneField(Change, models.PROTECT, null=True, related_name="ends")
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    """Who rolled it out, and in whose name it is undone."""
    effects = models.JSONField()
    """What was agreed to, which includes the destructive effects of the undo."""
    prepared = models.BooleanField(default=False)
    put_back = models.ForeignKey(Revision, models.PROTECT, null=True, related_name="+")
    """The revision in which someone undid the change manually, before its expiry time."""
    remind_at = models.DateTimeField(null=True)
    due = models.DateTimeField(null=True, default=clock.now, db_index=True)

    def __str__(self) -> str:
        return f"expiry of change {self.change_id}"


class StoppedQueue(models.Model):
    """A queue that a rollout stopped and then left so, because its change never went live."""

    change = models.ForeignKey(Change, models.PROTECT, related_name="stopped_queues")
    revision = models.ForeignKey(Revision, models.PROTECT, related_name="+")
    """The one that stopped it."""
    partition = models.TextField()
    path = models.TextField()
    kept = models.BooleanField(default=False)
    """Whether an operator has decided that it stays stopped."""
    reopening = models.ForeignKey(Change, models.PROTECT, null=True, related_name="+")
    """The change that was last opened to reopen it."""

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return str(self.queue)

    @property
    def queue(self) -> QueueId:
        return QueueId(self.partition, self.path)


class Emergency(models.Model):
    """An emergency rollout. It stays listed until an approver has reviewed it."""

    change = models.ForeignKey(Change, models.PROTECT, related_name="emergencies")
    rollout = models.ForeignKey("rollouts.Rollout", models.PROTECT, related_name="+", db_column="rollout")
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    reason = models.TextField()
    skipped = models.JSONField()
    """The unmet checks that it skipped."""
    created = models.DateTimeField(default=clock.now)
    reviewer = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    reviewed = models.DateTimeField(null=True, db_index=True)
    comment = models.TextField(blank=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.reason
