from django.db import models

from queueadmin.clusters.models import Cluster, Role

MAX_GROUP = 255


class GroupRole(models.Model):
    """Each member of the group has a Grant that names it."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+")
    group = models.CharField(max_length=MAX_GROUP, db_index=True)
    role = models.CharField(max_length=16, choices=Role)
    while_offline = models.BooleanField()
    """Any editor can upload under any name, so what was mapped then must give nothing once a real cluster has it."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["cluster", "group", "role"], name="one_mapping_per_role")]

    def __str__(self) -> str:
        return f"{self.group} is {self.role} of {self.cluster}"

    @classmethod
    def in_force(cls) -> "models.QuerySet[GroupRole]":
        return cls.objects.filter(models.Q(while_offline=False) | models.Q(cluster__connector=""))
