"""The worker's part: keeping predictions, noticing changes that went live, and checking them when that is due."""

import logging
from datetime import timedelta

from queueadmin import clock
from queueadmin.background.due_rows import take_due
from queueadmin.background.threads import run_in_thread
from queueadmin.changes.models import Change
from queueadmin.changes.replays import affects_jobs
from queueadmin.clusters.analysis.checks import compare_configs
from queueadmin.outcomes.checking import DAYS, SETTLE, check
from queueadmin.outcomes.models import Outcome
from queueadmin.outcomes.predictions import keep, keep_predictions
from queueadmin.rollouts.models import Rollout
from queueadmin.workloads.models import Recorder
from queueadmin.workloads.record import as_time
from queueadmin.workloads.replays.questions import Compare
from queueadmin.workloads.replays.stored import basis_of, why_not
from queueadmin.workloads.retention import applications_from

EVERY = timedelta(seconds=10)
LOOK_AGAIN = timedelta(seconds=30)

logger = logging.getLogger(__name__)


def sweep() -> None:
    run_in_thread("checking outcomes", follow_changes, wait=False)


def follow_changes() -> None:
    keep_predictions()
    for recorder in Recorder.objects.filter(began__isnull=False, cluster__archived=None):
        assert recorder.began
        first = max(recorder.began, as_time(applications_from(recorder)))
        live = Rollout.objects.filter(cluster=recorder.pk, finished__gte=first, state=Rollout.State.LIVE)
        for rollout in live.filter(change__state=Change.State.LIVE, change__run_of=None, change__outcome__since=None):
            _begin(rollout)
    for pk in take_due(Outcome.objects.filter(change__cluster__archived=None), "due", LOOK_AGAIN):
        try:
            check(pk)
        except Exception:
            logger.exception("The outcome of change %s could not be checked", pk)
            Outcome.objects.filter(pk=pk, due__isnull=False).update(due=clock.now() + timedelta(hours=1))


def _begin(rollout: Rollout) -> None:
    change, cluster, old, new = rollout.change, rollout.cluster, rollout.origin_id, rollout.target_id
    assert change
    assert rollout.finished
    keep(change, Compare(old, new))
    readable = not why_not(cluster) and cluster.readable(old) and cluster.readable(new)
    followed = readable and affects_jobs(compare_configs(cluster, old, new, now=False))
    due = rollout.finished + timedelta(DAYS[0]) + SETTLE if followed else None
    Outcome.objects.get_or_create(change=change)
    Outcome.objects.filter(change=change, since=None).update(
        since=rollout.finished, old=old, new=new, basis=basis_of(cluster), due=due
    )
