from typing import Any

from django.db import models
from django.urls import reverse

from queueadmin import clock
from queueadmin.accounts.models import User
from queueadmin.clusters.models import Blob, Cluster, Revision


class State(models.TextChoices):
    DRAFT = "draft", "Draft"
    IN_REVIEW = "in_review", "In review"
    APPROVED = "approved", "Approved"
    ROLLING_OUT = "rolling_out", "Rolling out"
    LIVE = "live", "Live"
    FAILED = "failed", "Failed"
    HELD = "held", "Held"
    CANCELLED = "cancelled", "Cancelled"
    WITHDRAWN = "withdrawn", "Withdrawn"


UNDER_REVIEW = (State.IN_REVIEW, State.APPROVED)
SUBMITTED = (*UNDER_REVIEW, State.FAILED, State.HELD, State.CANCELLED)
"""One whose rollout did not go live can be tried again, or edited."""
EDITABLE = (State.DRAFT, *SUBMITTED)
OPEN = (*EDITABLE, State.ROLLING_OUT)


class Change(models.Model):
    cluster = models.ForeignKey(Cluster, models.PROTECT, related_name="changes")
    author = models.ForeignKey(User, models.PROTECT, related_name="changes")
    title = models.CharField(max_length=200, blank=True)
    reason = models.TextField(blank=True)
    state = models.CharField(max_length=16, choices=State, default=State.DRAFT, db_index=True)
    current = models.ForeignKey("Version", models.PROTECT, null=True, related_name="+")
    decisions = models.JSONField(default=dict)
    """The merge decisions made so far, by conflict id."""
    deciders = models.ManyToManyField(User, related_name="+")
    """Those who decided a conflict, and so had a hand in it."""
    submissions: "models.ManyToManyField[Version, Any]" = models.ManyToManyField("Version", related_name="+")
    """The versions that reviewers may have read."""
    created = models.DateTimeField(default=clock.now)
    updated = models.DateTimeField(default=clock.now)

    class Meta:
        ordering = ["-id"]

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
    def stale(self) -> bool:
        """Has live moved on from the base? The change's own revisions do not count."""
        base, live = self.version.base, self.cluster.live
        if not self.editable or live is None or live.checksum == base.checksum:
            return False
        return self.cluster.revisions.filter(number__gt=base.number).exclude(change=self.pk).exists()


class Version(models.Model):
    """One saved state of a change. An approval binds exactly one."""

    append_only = True

    change = models.ForeignKey(Change, models.PROTECT, related_name="versions")
    number = models.PositiveIntegerField()
    base = models.ForeignKey(Revision, models.PROTECT, related_name="+")
    config = models.ForeignKey(Blob, models.PROTECT, related_name="+")
    restart = models.BooleanField(default=False)
    editor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    note = models.TextField()
    queues = models.JSONField(default=list)
    """The queues that it edits, as pairs of partition and path."""
    undo_to = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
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
    def paths(self) -> list[str]:
        return [path for _, path in self.queues]


class Verdict(models.TextChoices):
    APPROVED = "approved", "approved"
    CHANGES_ASKED = "changes_asked", "asked for changes"


class Review(models.Model):
    append_only = True

    version = models.ForeignKey(Version, models.PROTECT, related_name="reviews")
    reviewer = models.ForeignKey(User, models.PROTECT, related_name="reviews")
    verdict = models.CharField(max_length=16, choices=Verdict)
    comment = models.TextField(blank=True)
    effects = models.JSONField(default=list)
    """The destructive effects and restart that the plan had when it was reviewed."""
    created = models.DateTimeField(default=clock.now)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.reviewer} {self.get_verdict_display()}"


class Waiver(models.Model):
    """An operator's word that one predicted error is wrong."""

    change = models.ForeignKey(Change, models.PROTECT, related_name="waivers")
    fingerprint = models.CharField(max_length=16)
    reason = models.TextField()
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created = models.DateTimeField(default=clock.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["change", "fingerprint"], name="one_waiver_per_error")]

    def __str__(self) -> str:
        return f"Waived by {self.by}: {self.reason}"
