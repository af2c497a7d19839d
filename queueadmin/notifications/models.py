from django.db import models

from queueadmin import clock
from queueadmin.accounts.models import User
from queueadmin.audit.models import Event
from queueadmin.clusters.models import Cluster


class Preference(models.Model):
    """It lists what is switched off, so that a new topic reaches everyone."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="preference")
    muted = models.JSONField(default=list)

    def __str__(self) -> str:
        return f"notifications of {self.user}"


class Cursor(models.Model):
    """The last event that was considered for a channel."""

    channel = models.CharField(max_length=64, primary_key=True)
    event = models.BigIntegerField()

    def __str__(self) -> str:
        return f"{self.channel} at event {self.event}"


class Delivery(models.Model):
    """One event for one channel, or for one person by e-mail. It holds no address and no secret."""

    class State(models.TextChoices):
        WAITING = "waiting", "Waiting"
        SENT = "sent", "Sent"
        FAILED = "failed", "Failed"

    id = models.UUIDField(primary_key=True)
    event = models.ForeignKey(Event, models.PROTECT, related_name="+")
    channel = models.CharField(max_length=64)
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    state = models.CharField(max_length=16, choices=State, default=State.WAITING)
    attempts = models.PositiveIntegerField(default=0)
    due = models.DateTimeField(null=True, db_index=True)
    """Empty once it is sent or given up. During an attempt: when another worker may take over."""
    error = models.TextField(blank=True)
    created = models.DateTimeField(default=clock.now, db_index=True)

    class Meta:
        ordering = ["-created", "id"]

    def __str__(self) -> str:
        return f"{self.event} to {self.channel}"


class LongWaits(models.Model):
    """The queues whose present spell of waiting has been reported. A cluster with none has no row."""

    cluster = models.OneToOneField(Cluster, models.CASCADE, primary_key=True, related_name="long_waits")
    queues = models.JSONField()
    """Each as its partition and path."""

    def __str__(self) -> str:
        return f"long waits on {self.cluster}"
