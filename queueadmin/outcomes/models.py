import msgspec
from django.db import models

from queueadmin.changes.models import Change
from queueadmin.clusters.models import Blob
from queueadmin.outcomes.reports import KeptPrediction, OutcomeCheck


class Outcome(models.Model):
    """Until its change is live, it has only the prediction."""

    change = models.OneToOneField(Change, models.CASCADE, primary_key=True, related_name="outcome")
    predicted = models.JSONField(null=True)
    since = models.DateTimeField(null=True)
    """When the change went live."""
    old = models.ForeignKey(Blob, models.PROTECT, null=True, related_name="+")
    new = models.ForeignKey(Blob, models.PROTECT, null=True, related_name="+")
    basis = models.CharField(max_length=64, blank=True)
    """A checksum of the nodes and the scheduler's rules at that time."""
    checked = models.JSONField(default=list)
    due = models.DateTimeField(null=True, db_index=True)
    """When to look next. Empty after the last check, and for a change that cannot affect jobs."""
    told = models.BooleanField(default=False)
    """Whether people were told that it hurt."""

    def __str__(self) -> str:
        return f"outcome of change {self.change_id}"

    @property
    def prediction(self) -> KeptPrediction | None:
        return msgspec.convert(self.predicted, KeptPrediction) if self.predicted else None

    @property
    def checks(self) -> list[OutcomeCheck]:
        """Oldest first."""
        return msgspec.convert(self.checked, list[OutcomeCheck])
