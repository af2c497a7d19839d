from django.db import models

from queueadmin.clusters.models import Cluster


class Prices(models.Model):
    """A cluster with no prices has no row."""

    cluster = models.OneToOneField(Cluster, models.CASCADE, primary_key=True, related_name="+")
    currency = models.CharField(max_length=16)
    per_hour = models.JSONField()
    """By resource, as text, so that no digit is lost."""

    def __str__(self) -> str:
        return f"prices of {self.cluster}"
