"""Looking at a change a day and a week after it went live."""

from datetime import timedelta

import msgspec
from django.db import transaction

from queueadmin import clock
from queueadmin.audit.models import Act
from queueadmin.audit.record import record
from queueadmin.clusters.analysis.checks import loaded_checksum
from queueadmin.clusters.models import Cluster, Revision
from queueadmin.clusters.permissions import lock_cluster
from queueadmin.clusters.precompute import read_cluster
from queueadmin.core.document import QueueId
from queueadmin.core.paths import is_within
from queueadmin.core.wording import listing
from queueadmin.core.workloads.recording import Period
from queueadmin.core.workloads.replay.wording import duration
from queueadmin.outcomes import harm
from queueadmin.outcomes.later import edited_by, is_undone_in, later_configs
from queueadmin.outcomes.measure import Measure, Measured
from queueadmin.outcomes.models import Outcome
from queueadmin.outcomes.reports import OutcomeCheck
from queueadmin.workloads import queries
from queueadmin.workloads.replays import stored
from queueadmin.workloads.replays.questions import DAY, Window

DAYS = (1, 7)
SETTLE = timedelta(minutes=5)
"""The last polls of a period are stored by then."""
TOO_LATE = timedelta(days=3)
"""Nobody is told about a period that ended longer ago."""
MOST_QUEUES = 200
SHORT_GAP = 0.01
BUSIER = 1.5


def check(change_id: int) -> None:
    """Asks for its replay, or stores the result if that has ended."""
    outcome = Outcome.objects.select_related("change").get(pk=change_id)
    if not (outcome.due and outcome.since and outcome.old_id and outcome.new_id):
        return
    cluster, days, start = read_cluster(outcome.change.cluster_id), DAYS[len(outcome.checked)], outcome.since
    end = start + timedelta(days)
    if clock.now() < end + SETTLE:  # Another worker has just stored the check that this one came for.
        return
    others, undone = later_configs(cluster, outcome, Period(start.timestamp(), end.timestamp()))
    period, question = Period(start.timestamp(), (undone or end).timestamp()), Measure(outcome.old_id, outcome.new_id)
    window = Window(fixed=period)
    # Asking again would renew an answer that has waited for a while, although its period is over.
    row = stored.find(cluster, question, window) or stored.ask(cluster, question, window, by=None)
    if row.unfinished:
        return
    found = OutcomeCheck(days=days, start=start, end=undone or end, undone=bool(undone), summary="")
    if measured := row.answer(question):
        found.caveats = [*_caveats(cluster, outcome, period, others), *filter(None, [row.shortened])]
        _judge(found, measured, outcome, {} if others else _usual_rejected(cluster, outcome, row.period or period))
    else:
        found.summary = f"What happened could not be worked out. {row.problem}"
    _store(cluster, outcome, found)


def _judge(found: OutcomeCheck, measured: Measured, outcome: Outcome, rejected: dict[QueueId, float]) -> None:
    predicted = outcome.prediction.by_queue() if outcome.prediction else {}
    # The undo of a temporary change takes back what was lent, as everyone agreed.
    for queue in () if outcome.change.is_undo else measured.queues:
        queue.harm = harm.harm_to(queue, predicted.get(queue.id, ()), rejected.get(queue.id))
    queues = sorted(measured.queues, key=lambda each: (not each.harm, -abs(harm.seconds_lost(each)), -each.jobs))
    found.summary, found.match = harm.summary(queues, measured.withheld), measured.match
    found.queues, found.hurt = queues[:MOST_QUEUES], any(each.harm for each in queues)


def _usual_rejected(cluster: Cluster, outcome: Outcome, period: Period) -> dict[QueueId, float]:
    """For the queues that the change edited, from the week before. No replay can say what a rejected job needed.

    A queue that also ran many more jobs is left out: it may only have met a limit that was there before.
    """
    edited = [entry.queue for entry in edited_by(cluster, outcome)]
    assert outcome.since
    before = outcome.since.timestamp() // 3600 * 3600
    length, since = period.end - period.start, queries.totals(cluster, period, details=False)
    return {
        queue: figures.rejected * length / figures.seen
        for queue, figures in queries.totals(cluster, Period(before - 7 * DAY, before), details=False).items()
        if figures.seen >= DAY / 2
        and (queue not in since or since[queue].finished <= BUSIER * figures.finished * length / figures.seen)
        and any(
            each.partition == queue.partition and (not each.path or is_within(queue.path, each.path)) for each in edited
        )
    }


def _caveats(cluster: Cluster, outcome: Outcome, period: Period, others: list[Revision]) -> list[str]:
    found = []
    if others:
        names = listing([str(each) for each in others], 5)
        found.append(f"The config changed again in this period ({names}). What happened includes those effects.")
    unseen = sum(gap.end - gap.start for gap in queries.gaps(cluster, period))
    if unseen > SHORT_GAP * (period.end - period.start):
        found.append(f"Nothing was recorded for {duration(unseen)} of this period.")
    if outcome.basis != stored.basis_of(cluster):
        found.append(
            "The nodes, or the scheduler's version or other settings, changed after it went live. The replay used "
            "the later ones for the whole period."
        )
    return found


def _store(cluster: Cluster, outcome: Outcome, found: OutcomeCheck) -> None:
    later = [days for days in DAYS if days > found.days and not found.undone]
    tell = (
        found.hurt
        and not (outcome.told or found.undone)
        and clock.within(TOO_LATE, found.end)
        and not is_undone_in(cluster, outcome, loaded_checksum(cluster))
    )
    with transaction.atomic():
        lock_cluster(cluster.pk)
        stored_now = Outcome.objects.get(pk=outcome.pk)
        if len(stored_now.checked) != len(outcome.checked):  # Another worker was first.
            return
        stored_now.checked.append(msgspec.to_builtins(found))
        stored_now.due = found.start + timedelta(later[0]) + SETTLE if later else None
        stored_now.told |= tell
        stored_now.save()
        if tell:
            record(
                Act.CHANGE_HURT,
                f"In its first {'day' if found.days == 1 else 'week'}, compared with the old config: {found.summary} "
                "The change's page has the figures, and offers the undo.",
                cluster=cluster,
                change=outcome.pk,
                queues=[each.queue for each in found.queues if each.harm],
            )
