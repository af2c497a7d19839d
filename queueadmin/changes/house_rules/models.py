import msgspec
from django.db import models

from queueadmin.changes.models import Version
from queueadmin.core.house_rules.waits import Waits


class KeptWaits(models.Model):
    """The replay by which house rules judge a version. The replay that pages show is renewed; this one is not."""

    version = models.OneToOneField(Version, models.CASCADE, primary_key=True, related_name="+")
    figures = models.JSONField()
    complete = models.BooleanField()
    """If not, a later replay may give what is missing."""
    made = models.DateTimeField(null=True)
    """When the last replay that was read had ended."""

    def __str__(self) -> str:
        return f"waits under {self.version}"

    @property
    def waits(self) -> Waits:
        return msgspec.convert(self.figures, Waits)
