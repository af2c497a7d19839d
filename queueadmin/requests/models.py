from django.db import models
from django.urls import reverse

from queueadmin import clock
from queueadmin.accounts.models import User
from queueadmin.changes.models import Change
from queueadmin.changes.timing.windows import local_time
from queueadmin.clusters.models import Cluster, Revision
from queueadmin.core.document import QueueId
from queueadmin.core.parts.acls import Principals
from queueadmin.core.requests.access import named
from queueadmin.core.requests.effects import amounts


class Kind(models.TextChoices):
    CAPACITY = "capacity", "More capacity"
    ACCESS = "access", "Access"
    QUEUE = "queue", "A new queue"


class Stage(models.TextChoices):
    WITH_OPERATOR = "with_operator", "With an operator"
    IN_REVIEW = "in_review", "Waiting for approval"
    APPROVED = "approved", "Approved"
    SCHEDULED = "scheduled", "Scheduled"
    STARTING = "starting", "Starting"
    IN_EFFECT = "in_effect", "In effect"
    """Until its end."""
    DONE = "done", "Done"
    ENDED = "ended", "Ended"
    DECLINED = "declined", "Declined"
    WITHDRAWN = "withdrawn", "Withdrawn"
    EXPIRED = "expired", "Too late"


CHANGEABLE = (Stage.WITH_OPERATOR, Stage.IN_REVIEW, Stage.APPROVED, Stage.SCHEDULED)
OPEN = (*CHANGEABLE, Stage.STARTING)
FOLLOWED = (*OPEN, Stage.IN_EFFECT)
REFUSED = (Stage.DECLINED, Stage.WITHDRAWN, Stage.EXPIRED)


class Request(models.Model):
    cluster = models.ForeignKey(Cluster, models.PROTECT, related_name="requests")
    requester = models.ForeignKey(User, models.PROTECT, related_name="requests")
    kind = models.CharField(max_length=16, choices=Kind)
    partition = models.TextField(blank=True)
    queue = models.TextField()
    """For a new queue, its parent."""
    name = models.TextField(blank=True)
    """Of a new queue."""
    resource = models.CharField(max_length=16, blank=True)
    amount = models.BigIntegerField(default=0)
    """Counted as in `Resources`."""
    users = models.JSONField(default=list)
    groups = models.JSONField(default=list)
    starts = models.DateTimeField(null=True)
    until = models.DateTimeField(null=True)
    reason = models.TextField()
    donor = models.TextField(blank=True)
    """An operator's choice."""
    locked = models.JSONField(default=list)
    """The queues that an operator has said must not give."""

    change = models.OneToOneField(Change, models.PROTECT, related_name="request")
    planned_on = models.ForeignKey(Revision, models.PROTECT, related_name="+")
    """The live revision when the request was last turned into an edit, or failed to be."""
    planned_version = models.PositiveIntegerField(default=0)
    """The change's version that this gave. A later edit is a person's own work, and is never replaced."""
    problem = models.TextField(blank=True)
    """Why it gave no edit."""
    choice = models.TextField(blank=True)
    """How the donors were chosen."""
    cautions = models.JSONField(default=list)
    stage = models.CharField(max_length=16, choices=Stage, db_index=True)
    status = models.TextField(blank=True)
    """The stage as a sentence. Both are as the requester was last told, and serve lists."""
    created = models.DateTimeField(default=clock.now)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        if self.kind == Kind.ACCESS:
            return f"Access to {self.queue} for {named(self.who)}"
        size = amounts({self.resource: self.amount})
        if self.kind == Kind.QUEUE:
            return f"A new queue {self.queue}.{self.name} with {size}"
        return f"Another {size} for {self.queue}"

    def get_absolute_url(self) -> str:
        return reverse("request", args=[self.pk])

    @property
    def period(self) -> str:
        start = f"from {local_time(self.cluster, self.starts)}" if self.starts else "as soon as possible"
        return f"{start}, until {local_time(self.cluster, self.until)}" if self.until else f"{start}, with no end"

    @property
    def in_full(self) -> str:
        people = f", for {named(self.who)}" if self.kind == Kind.QUEUE else ""
        donor = f", taken from {self.donor}" if self.donor else ""
        return f"{self}{people}{donor}, {self.period}."

    @property
    def place(self) -> QueueId:
        return QueueId(self.partition, self.queue)

    @property
    def who(self) -> Principals:
        return Principals(frozenset(self.users), frozenset(self.groups))

    @property
    def is_ahead(self) -> bool:
        return self.starts is not None and self.starts > clock.now()

    @property
    def is_edited(self) -> bool:
        """Has someone edited its change directly?"""
        return self.change.versions.filter(number__gt=self.planned_version, rebase=False).exists()

    @property
    def lacks_edit(self) -> bool:
        """An operator can supply the edit that could not be worked out."""
        return bool(self.problem) and not self.is_edited
