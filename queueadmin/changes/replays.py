"""The replay of a change. No approval depends on it."""

from datetime import timedelta

from cachetools import TTLCache
from django.db.models import QuerySet

from queueadmin.accounts.models import User
from queueadmin.background.threads import run_in_thread
from queueadmin.changes.models import SUBMITTED, UNDER_REVIEW, Change
from queueadmin.clusters.analysis.checks import compare_configs, loaded_checksum
from queueadmin.clusters.models import Cluster
from queueadmin.core.comparison import ConfigComparison
from queueadmin.core.diff import DiffStatus
from queueadmin.core.parts.acls import Acls
from queueadmin.core.workloads.replay.prediction import Prediction, WhatIf
from queueadmin.core.workloads.replay.replayer import AS_IT_WAS
from queueadmin.workloads.models import Calculation
from queueadmin.workloads.replays import stored
from queueadmin.workloads.replays.questions import LAST_WEEK, Compare, Window

EVERY = timedelta(seconds=5)
TYPING_SECONDS = 1
"""A draft's replay waits for this long, because the next edit would drop it."""
NO_EFFECT = "This change cannot affect jobs, so there is nothing to replay."
NOT_LOADABLE = "A config that would not load cannot be replayed."
STALE = "It will be replayed when it is merged with the live config."

_reasons: TTLCache[tuple[int, Compare], str] = TTLCache(10_000, 300)
"""Why some are not replayed. It spares the sweep from checking the same configs every few seconds."""


def question_of(change: Change, what_if: WhatIf = AS_IT_WAS) -> Compare:
    return Compare(
        change.version.base.checksum if change.behind else loaded_checksum(change.cluster),
        change.version.checksum,
        what_if,
    )


def affects_jobs(comparison: ConfigComparison) -> bool:
    """It does not if it only lets more people into a queue, or changes no setting."""
    acls = Acls.of(comparison.new.scheduler)
    keys = (acls.submit_key, acls.admin_key) if acls else ()
    for entry in comparison.edited:
        if entry.status != DiffStatus.CHANGED or any(each.address.key not in keys for each in entry.settings):
            return True
    return bool(comparison.edited and (comparison.rerouted or any(each.lost for each in comparison.access)))


def why_not_replayed(change: Change) -> str:
    cluster = change.cluster
    if reason := stored.why_not(cluster):
        return reason
    if not change.editable:
        return f"This change is {change.get_state_display().lower()}. Only an open change is replayed."
    if change.stale:
        return STALE
    old, new = question_of(change).configs()
    if not (cluster.readable(old) and cluster.readable(new)):
        return NOT_LOADABLE
    comparison = compare_configs(cluster, old, new)
    if comparison.new.verdict.accepted is False:
        return NOT_LOADABLE
    return "" if affects_jobs(comparison) else NO_EFFECT


def replay_of(change: Change, window: Window = LAST_WEEK, what_if: WhatIf = AS_IT_WAS, *, by: User) -> Calculation:
    """Finds it, or asks for it. Check `why_not_replayed` first."""
    for_review = change.state in SUBMITTED and window == LAST_WEEK and not what_if
    return stored.ask(
        change.cluster,
        question_of(change, what_if),
        window,
        by=None if for_review else by,
        subject=_subject(change),
        delay=TYPING_SECONDS if change.state == Change.State.DRAFT and not what_if else 0,
    )


def ask_for(cluster: Cluster, old: str, new: str, change: Change | None = None) -> Calculation:
    """The last 7 days, for any two configs. With `change`, that change's other unfinished replays are dropped."""
    return stored.ask(cluster, Compare(old, new), by=None, subject=_subject(change) if change else "")


def stored_prediction(cluster: Cluster, old: str, new: str) -> Prediction | None:
    row = stored.find(cluster, question := Compare(old, new))
    return row.answer(question) if row else None


def sweep() -> None:
    """In a thread of its own, because it may have to parse configs."""
    if _under_review().exists():
        run_in_thread("asking for replays", ask_for_submitted, wait=False)


def ask_for_submitted() -> None:
    changes = _under_review().select_related("current__base").prefetch_related("cluster__live", "cluster__verified")
    for change in changes:
        cluster, question = change.cluster, question_of(change)
        if change.stale or (cluster.pk, question) in _reasons:
            continue
        if not stored.find(cluster, question) and (reason := why_not_replayed(change)):
            _reasons[cluster.pk, question] = reason
        else:
            ask_for(cluster, question.live, question.proposed, change)


def _under_review() -> QuerySet[Change]:
    return Change.objects.filter(
        state__in=UNDER_REVIEW, run_of=None, cluster__archived=None, cluster__recorder__at__isnull=False
    )


def _subject(change: Change) -> str:
    return f"change {change.pk}"
