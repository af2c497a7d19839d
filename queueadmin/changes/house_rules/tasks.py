"""The worker's part: getting a replay for each submitted change that a rule about waits must judge."""

import logging

import msgspec

from queueadmin.background.threads import run_in_thread
from queueadmin.changes.house_rules.models import KeptWaits
from queueadmin.changes.house_rules.stored import rules_of
from queueadmin.changes.house_rules.waits import kept_waits
from queueadmin.changes.models import STARTED, SUBMITTED, UNDER_REVIEW, Change
from queueadmin.changes.replays import affects_jobs, ask_for
from queueadmin.changes.review.recount import recount
from queueadmin.changes.review.report import change_report
from queueadmin.clusters.models import Cluster
from queueadmin.core.house_rules.waits import Waits, waits_of
from queueadmin.workloads.replays.questions import Compare
from queueadmin.workloads.replays.stored import why_not

JUDGED = (*SUBMITTED, *STARTED)

logger = logging.getLogger(__name__)


def sweep() -> None:
    if Change.objects.filter(state__in=JUDGED).exists():
        run_in_thread("judging waits", keep_waits, wait=False)


def keep_waits() -> None:
    submitted = Change.objects.filter(state__in=JUDGED, run_of=None)
    for cluster in Cluster.objects.filter(pk__in=submitted.values("cluster")).select_related("policy"):
        if not rules_of(cluster).judge_waits or why_not(cluster):
            continue
        for change in submitted.filter(cluster=cluster).select_related("current__base"):
            change.cluster = cluster
            try:
                _keep(change)
            except Exception:
                logger.exception("The waits under change %s could not be judged", change.pk)


def _keep(change: Change) -> None:
    kept = kept_waits(change)
    if kept and (kept.complete or change.state not in (*UNDER_REVIEW, *STARTED)):
        return
    comparison = change_report(change).comparison
    if comparison is None:
        return
    waits, made = Waits(), None
    if affects_jobs(comparison):
        question = Compare(comparison.old.document.checksum, comparison.new.document.checksum)
        row = ask_for(change.cluster, question.live, question.proposed)
        if row.unfinished or (kept and kept.made == row.finished):
            return
        prediction, made = row.answer(question), row.finished
        waits = waits_of(prediction) if prediction else Waits(withheld=row.problem)
    waits = kept.waits.filled_from(waits) if kept else waits
    fields = {"figures": msgspec.to_builtins(waits), "complete": waits.complete, "made": made}
    if kept:
        KeptWaits.objects.filter(pk=kept.pk, made=kept.made).update(**fields)
    else:
        KeptWaits.objects.get_or_create(version=change.version, defaults=fields)
    recount(change.pk)
