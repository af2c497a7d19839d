import zlib
from datetime import timedelta

import msgspec
from django.conf import settings
from django.db import models

from queueadmin import clock
from queueadmin.accounts.models import User
from queueadmin.clusters.models import Cluster
from queueadmin.core.workloads.recording import Period
from queueadmin.workloads.replays.questions import A, Question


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


class Calculation(models.Model):
    """A question about a period, and its answer. It is only a cache: whoever misses one asks again."""

    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=64)
    kind = models.TextField()
    """The class of its question."""
    question = models.JSONField()
    window = models.JSONField()
    configs = models.JSONField()
    by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    """Empty if the server itself needs it."""
    subject = models.CharField(max_length=64, blank=True)
    """What it was asked for, such as a change."""
    state = models.CharField(max_length=16, choices=State)
    due = models.DateTimeField(null=True, db_index=True)
    """Empty once it has ended. While it runs: when another worker may take over."""
    attempt = models.PositiveIntegerField(default=0)
    """Grows whenever a worker takes it. Only the last one may write."""
    tries = models.PositiveSmallIntegerField(default=0)
    progress = models.FloatField(default=0)

    # Of its last run. These stay while an outdated answer is worked out again.
    finished = models.DateTimeField(null=True)
    start = models.FloatField(null=True)
    end = models.FloatField(null=True)
    shortened = models.TextField(blank=True)
    """Why it covers less than was asked for."""
    basis = models.CharField(max_length=64, blank=True)
    """A checksum of the nodes and the scheduler's rules."""
    packed = models.BinaryField(default=b"")
    problem = models.TextField(blank=True)
    too_large = models.BooleanField(default=False)
    """Whether it failed at a limit that a shorter period may stay within."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["cluster", "key"], name="one_calculation_of_each_question")]

    def __str__(self) -> str:
        return f"calculation {self.pk} of {self.cluster}"

    @property
    def unfinished(self) -> bool:
        return self.due is not None

    @property
    def period(self) -> Period | None:
        return None if self.start is None or self.end is None else Period(self.start, self.end)

    def answer(self, question: Question[A]) -> A | None:
        return msgspec.json.decode(zlib.decompress(self.packed), type=question.answer_type) if self.packed else None
