"""The worker's part: polling each cluster when it is due."""

from datetime import timedelta
from functools import partial

from django.dispatch import Signal
from huey.contrib.djhuey import db_task

from queueadmin import clock
from queueadmin.background.due_rows import take_due, update_if_any
from queueadmin.background.threads import run_in_thread
from queueadmin.clusters.models import Cluster, Observation
from queueadmin.clusters.polling.poll import longest_pause, poll

REQUEUE_AFTER = timedelta(seconds=150)

polled = Signal()
"""Sent after each poll by the worker, with `cluster_id`. The connector may still have the scheduler's answers then."""


@db_task()  # type: ignore[untyped-decorator]
def poll_cluster(cluster_id: int) -> None:
    failing = Observation.objects.filter(cluster=cluster_id, failures__gt=0).exists()
    run_in_thread(f"poll {cluster_id}", partial(_poll_and_tell, cluster_id), wait=not failing)


def _poll_and_tell(cluster_id: int) -> None:
    poll(cluster_id)
    polled.send_robust(None, cluster_id=cluster_id)


def sweep() -> None:
    # A poll can be further off than this only if the clock was set back.
    furthest = clock.horizon() + max(REQUEUE_AFTER, longest_pause())
    update_if_any(Cluster.objects.filter(poll_due__gt=furthest), poll_due=clock.now())
    for pk in take_due(Cluster.objects.filter(archived=None).exclude(connector=""), "poll_due", REQUEUE_AFTER):
        poll_cluster(pk)
