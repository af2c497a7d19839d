"""Keeping the prediction that a change's reviewers saw. The replay itself is renewed daily, and then expires."""

from typing import Any

import msgspec

from queueadmin.changes.models import UNDER_REVIEW, Change, Review
from queueadmin.changes.replays import question_of
from queueadmin.core.workloads.replay.wording import newly
from queueadmin.outcomes.models import Outcome
from queueadmin.outcomes.reports import KeptPrediction, PredictedQueue
from queueadmin.workloads.replays import stored
from queueadmin.workloads.replays.questions import Compare


def keep_predictions() -> None:
    changes = Change.objects.filter(state__in=UNDER_REVIEW, run_of=None, cluster__recorder__at__isnull=False)
    for change in changes.select_related("current", "outcome").prefetch_related("cluster__live", "cluster__verified"):
        keep(change, question_of(change))


def keep(change: Change, question: Compare) -> None:
    """The newest one, until somebody has agreed to the change."""
    outcome, review = getattr(change, "outcome", None), first_agreement(change)
    kept = outcome.prediction if outcome else None
    if kept and review and kept.version == review.version.number:
        return
    row = stored.find(change.cluster, question)
    if row and row.finished and kept and (kept.made, kept.version) == (row.finished, change.version.number):
        return
    predicted: Any = None
    if row and row.finished and (answer := row.answer(question)):
        queues = [
            PredictedQueue(
                each.partition,
                each.queue,
                each.before.mean_total_seconds,
                each.predicted.mean_total_seconds,
                sum(newly(each)),
                [move.queue for move in each.moved],
            )
            for each in answer.queues
            if each.before and each.predicted
        ]
        predicted = msgspec.to_builtins(KeptPrediction(row.finished, change.version.number, answer.summary, queues))
    if predicted or (kept and kept.version != change.version.number):
        Outcome.objects.get_or_create(change=change)
        Outcome.objects.filter(change=change, since=None).update(predicted=predicted)


def first_agreement(change: Change) -> Review | None:
    """For a review that was kept after a merge, the one that the person really gave."""
    review = change.version.reviews.exclude(decision=Review.Decision.CHANGES_ASKED).first()
    while review and review.carried_from:
        review = review.carried_from
    return review


def was_seen(change: Change, kept: KeptPrediction) -> bool:
    """Was it on the page when the first reviewer agreed?"""
    review = first_agreement(change)
    return bool(review and review.version.number == kept.version and kept.made <= review.created)
