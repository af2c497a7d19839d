"""Simulating what the demo's clusters ran before its first start, and while it was stopped."""

from collections.abc import Iterator

from django.conf import settings
from msgspec.structs import replace

from queueadmin.clusters import inventory
from queueadmin.clusters.analysis.checks import check_config
from queueadmin.clusters.models import Cluster
from queueadmin.core.comparison import CheckedConfig
from queueadmin.core.workloads.figures.hours import HOUR
from queueadmin.core.workloads.recording import Period
from queueadmin.core.workloads.replay.jobs import ConfigFrom, Job
from queueadmin.core.workloads.replay.record import record as record_jobs
from queueadmin.demo.habits import DAY, WORKLOADS, jobs_in
from queueadmin.workloads import queries
from queueadmin.workloads.history import store_history
from queueadmin.workloads.models import Calculation
from queueadmin.workloads.record import record
from queueadmin.workloads.replays.inputs import configs_run

SHORTEST_GAP = HOUR
"""A shorter one stays, as on a real cluster."""
FIGURES_EVERY = 600
"""Working out the hourly figures from every poll would take minutes."""
SHORTEST_POLL = 15


def is_missing(days: int) -> bool:
    return any(_gaps(cluster, days) for cluster in _clusters())


def fill(days: int) -> None:
    """Each gap is stored whole or not at all, so a fill that was stopped continues at the next start."""
    inventory.load()
    for cluster in _clusters():
        record(cluster.pk)  # A gap must end at a poll, or the next poll would record it as a gap again.
        if cluster.recorder.overdue:
            continue
        for gap in _gaps(cluster, days):
            _simulate(cluster, gap)
            Calculation.objects.filter(cluster=cluster).delete()


def _clusters() -> Iterator[Cluster]:
    """A real cluster never gets a simulated past, whatever its name."""
    found = Cluster.objects.filter(name__in=WORKLOADS, connector="simulated", archived=None).exclude(live=None)
    return iter(found.order_by("name"))


def _gaps(cluster: Cluster, days: int) -> list[Period]:
    period = queries.last(min(days, settings.APPLICATION_DAYS, settings.USAGE_DAYS) * DAY)
    return [gap for gap in queries.gaps(cluster, period) if gap.end - gap.start >= SHORTEST_GAP]


def _simulate(cluster: Cluster, gap: Period) -> None:
    ran = [
        (since, check_config(cluster, checksum, now=False))
        for since, checksum in configs_run(cluster, gap)
        if cluster.readable(checksum)
    ]
    if not ran:
        return
    groups = cluster.observed.snapshot.groups if cluster.observed.snapshot else {}
    jobs = [
        replace(job, groups=groups.get(job.user))
        for job in jobs_in(WORKLOADS[cluster.name], gap)
        if _has_queue(ran, job)
    ]
    configs = [ConfigFrom(since, config.document) for since, config in ran]
    first, poll_seconds = ran[0][1], max(SHORTEST_POLL, settings.POLL_SECONDS)
    recording = record_jobs(cluster.scheduler, jobs, configs, first.environment, gap, poll_seconds)
    store_history(cluster, replace(recording, poll_seconds=FIGURES_EVERY), first, later=ran[1:])


def _has_queue(ran: list[tuple[float, CheckedConfig]], job: Job) -> bool:
    """A team stops submitting when its queue is removed. Those under `tenants` are made on first use."""
    config = next((each for since, each in reversed(ran) if since <= job.submitted), ran[0][1])
    parent = job.queue.rpartition(".")[0]
    return job.queue_id._replace(path=parent if parent == "root.tenants" else job.queue) in config.document.queues
