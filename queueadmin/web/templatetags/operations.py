from django import template

from queueadmin.changes.drift import undecided_drift
from queueadmin.clusters.judging import stored_fault
from queueadmin.clusters.models import Cluster, Drift

register = template.Library()

SHOWN = 3

register.filter("stored_fault", stored_fault)


@register.filter
def drift_to_decide(cluster: Cluster) -> list[Drift]:
    return list(undecided_drift().filter(cluster=cluster).select_related("before", "after")[:SHOWN])
