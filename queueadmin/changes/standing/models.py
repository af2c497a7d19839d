from django.db import models

from queueadmin import clock
from queueadmin.accounts.models import User
from queueadmin.changes.models import MAX_DELAY, Change, Version


class Run(models.Model):
    """One time that a standing change is in force. The row has all the state, so any worker can continue."""

    class State(models.TextChoices):
        PLANNED = "planned", "Planned"
        STARTING = "starting", "Starting"
        IN_FORCE = "in_force", "In force"
        REVERSING = "reversing", "Being reversed"
        DONE = "done", "Done"
        SKIPPED = "skipped", "Skipped"

    standing = models.ForeignKey(Change, models.PROTECT, related_name="runs")
    version = models.ForeignKey(Version, models.PROTECT, related_name="+")
    """Whose approvals cover it."""
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    """Who started the standing change, and in whose name it runs."""
    starts = models.DateTimeField()
    ends = models.DateTimeField(db_index=True)
    state = models.CharField(max_length=16, choices=State, default=State.PLANNED)
    change = models.OneToOneField(Change, models.PROTECT, null=True, related_name="+")
    reversal = models.OneToOneField(Change, models.PROTECT, null=True, related_name="+")
    """The latest attempt."""
    attempts = models.PositiveIntegerField(default=0)
    """How many rollouts of its reversal have failed."""
    keep_edits = models.BooleanField(default=False)
    """Whether someone has decided that what cannot be reversed stays as it is."""
    outcome = models.TextField(blank=True)
    """Why it was skipped, what it waits for, or what was not reversed."""
    told = models.DateTimeField(null=True)
    """When people were last told that its reversal waits."""
    due = models.DateTimeField(null=True)
    """When the worker looks at it next. Empty once it is finished."""

    class Meta:
        ordering = ["-starts", "-id"]
        indexes = [models.Index(fields=["due"], condition=models.Q(due__isnull=False), name="unfinished_runs")]
        constraints = [
            models.UniqueConstraint(fields=["version", "starts"], name="no_run_happens_twice"),
            models.UniqueConstraint(fields=["standing"], condition=models.Q(state="planned"), name="one_planned_run"),
        ]

    def __str__(self) -> str:
        return f"run {self.pk}"

    @property
    def late(self) -> bool:
        return clock.now() > min(self.starts + MAX_DELAY, self.ends)

    @property
    def overdue(self) -> bool:
        """Does its reversal wait for something that people were told of?"""
        return self.told is not None and self.state in UNREVERSED


UNREVERSED = (Run.State.STARTING, Run.State.IN_FORCE, Run.State.REVERSING)
