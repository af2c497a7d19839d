"""Stopping a cluster's rollouts where they are, after a restore or when its entry points at another cluster."""

from typing import Any

from django.dispatch import receiver

from queueadmin.changes.review.reset_on_connect import back_to_draft
from queueadmin.changes.standing.planning import forget_runs
from queueadmin.clusters.inventory import retargeted
from queueadmin.clusters.models import Cluster
from queueadmin.rollouts.engine.state import finish
from queueadmin.rollouts.models import Rollout


def abandon_rollouts(cluster: Cluster, why: str, *, hold_cluster: bool = False) -> list[Rollout]:
    """Nothing is written to the cluster. The caller holds the lock."""
    rollouts = list(cluster.rollouts.filter(finished=None).order_by("pk"))
    for rollout in rollouts:
        rollout.attempt += 1  # A worker that is running it may change nothing more.
        finish(rollout, Rollout.State.HELD, why, hold_cluster=hold_cluster or bool(rollout.written_id))
        rollout.save()
    return rollouts


@receiver(retargeted)
def abandon_when_connected(cluster: Cluster, **_: Any) -> None:
    why = f"{cluster} now points to a different cluster"
    abandon_rollouts(cluster, f"{why}. On the previous cluster, the steps that were done stay in effect.")
    forget_runs(cluster, why)
    back_to_draft(cluster, why)
