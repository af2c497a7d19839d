from datetime import timedelta

from django.conf import settings
from django.db import models

from queueadmin import clock
from queueadmin.clusters.models import Cluster


def longest_interval() -> float:
    """If two polls are more seconds apart than this, the time between them is a gap."""
    return 2.0 * settings.POLL_SECONDS + 30


class Recorder(models.Model):
    """How the recording of one cluster is going. It has nothing large, so a list of all clusters can load it."""

    cluster = models.OneToOneField(Cluster, models.CASCADE, primary_key=True)
    serial = models.BigIntegerField(default=0)
    """Grows with each write. Of two polls that began with the same one, only the first is stored."""
    due = models.DateTimeField(default=clock.now)
    """When to record, if no poll of the config has led to it by then."""
    began = models.DateTimeField(null=True)
    at = models.DateTimeField(null=True)
    """The last poll that was recorded."""
    unbroken_since = models.DateTimeField(null=True)
    """The first poll after the last gap."""
    problem = models.TextField(blank=True)
    """Why the last poll failed, if it did."""
    cannot_show = models.JSONField(default=list)
    waiting = models.PositiveIntegerField(default=0)
    """How many applications waited at the last poll."""
    waiting_since = models.DateTimeField(null=True)
    """When the one that has waited longest began to wait."""
    edition = models.CharField(max_length=32, blank=True)
    """Changes whenever its blocks do. What is read from them is cached by this."""
    first_hour = models.IntegerField(default=0)
    """Figures before this hour have been deleted."""
    closed_until = models.IntegerField(default=0)
    """No block has figures of this hour, or of a later one."""
    aged_until = models.DateTimeField(default=clock.now)
    """The time from which the age of its data is counted. It follows the clock, but never by a large jump."""

    def __str__(self) -> str:
        return f"recorder of {self.cluster}"

    @property
    def version(self) -> object:
        """What is read from its current rows is cached by this. A restore can bring back an earlier serial."""
        return self.serial, self.due

    @property
    def overdue(self) -> bool:
        """True unless the last poll can stand for now."""
        return not (self.at and not self.problem and clock.within(timedelta(seconds=longest_interval()), self.at))


class Current(models.Model):
    """What each poll replaces."""

    class Kind(models.TextChoices):
        APPLICATIONS = "applications"
        HOURS = "hours"
        WAITING = "waiting"

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+", db_index=False)
    kind = models.CharField(max_length=16, choices=Kind)
    packed = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["cluster", "kind"], name="one_current_row_of_each_kind")]

    def __str__(self) -> str:
        return f"current {self.kind} of {self.cluster}"


class Block(models.Model):
    """The figures of some queues, for an hour or for a longer run of hours."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+", db_index=False)
    hours = models.PositiveSmallIntegerField()
    start = models.IntegerField()
    """In hours since 1970."""
    shard = models.PositiveSmallIntegerField()
    packed = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["cluster", "hours", "start", "shard"], name="one_block")]

    def __str__(self) -> str:
        return f"{self.hours} hours of {self.cluster} from {self.start}"


class Chunk(models.Model):
    """Applications that ended at about the same time. Times are in seconds since 1970."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+", db_index=False)
    first_submitted = models.FloatField()
    last_finished = models.FloatField()
    packed = models.BinaryField()

    class Meta:
        indexes = [models.Index(fields=["cluster", "last_finished", "first_submitted"])]

    def __str__(self) -> str:
        return f"applications of {self.cluster} until {self.last_finished}"


class Gap(models.Model):
    """A time between two recorded polls that was not seen, or not all of it. Times are in seconds since 1970."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+", db_index=False)
    start = models.FloatField()
    end = models.FloatField()

    class Meta:
        indexes = [models.Index(fields=["cluster", "end", "start"])]

    def __str__(self) -> str:
        return f"gap of {self.cluster} until {self.end}"
