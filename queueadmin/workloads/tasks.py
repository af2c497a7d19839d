"""The worker's part: recording each cluster just after its config was polled, and deleting old data."""

from datetime import timedelta
from functools import partial

from django.dispatch import receiver

from queueadmin import clock
from queueadmin.background.due_rows import take_due, update_if_any
from queueadmin.background.threads import run_in_thread
from queueadmin.clusters.polling.poll import longest_pause
from queueadmin.clusters.polling.tasks import REQUEUE_AFTER, polled
from queueadmin.workloads.models import Recorder
from queueadmin.workloads.record import record
from queueadmin.workloads.replays import stored
from queueadmin.workloads.retention import expire

EXPIRE_EVERY = timedelta(hours=1)


@receiver(polled)
def record_cluster(cluster_id: int, *, wait: bool = True, **_: object) -> None:
    """In a thread of its own, so that a slow answer never delays the next poll of the config."""
    run_in_thread(f"recording {cluster_id}", partial(record, cluster_id), wait=wait)


def sweep() -> None:
    """Polls of a config that cannot be read become rare. The scheduler may answer all the same."""
    recorders = Recorder.objects.filter(cluster__archived=None).exclude(cluster__connector="")
    # One can be further off than this only if the clock was set back.
    update_if_any(recorders.filter(due__gt=clock.horizon() + REQUEUE_AFTER + longest_pause()), due=clock.now())
    for pk in take_due(recorders, "due", REQUEUE_AFTER):
        record_cluster(pk, wait=False)


def expire_all() -> None:
    run_in_thread("deleting old recordings", _expire_all, wait=False)


def _expire_all() -> None:
    stored.expire()
    for pk in list(Recorder.objects.values_list("pk", flat=True)):
        expire(pk)
