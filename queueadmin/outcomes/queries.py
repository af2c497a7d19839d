"""A change's outcome, as pages and the API show it. The caller checks the reader's role."""

from datetime import datetime, timedelta

import msgspec

from queueadmin import clock
from queueadmin.changes.models import Change
from queueadmin.clusters.analysis.checks import loaded_checksum
from queueadmin.core.document import QueueId
from queueadmin.outcomes.checking import DAYS
from queueadmin.outcomes.later import is_undone_in
from queueadmin.outcomes.models import Outcome
from queueadmin.outcomes.predictions import was_seen
from queueadmin.outcomes.reports import KeptPrediction, OutcomeCheck


class ChangeOutcome(msgspec.Struct):
    """It is empty for a change that is not live, cannot affect jobs, or went live before any recording."""

    prediction: KeptPrediction | None = None
    seen_by_reviewers: bool = False
    """Whether the prediction was there when the change was approved."""
    checks: list[OutcomeCheck] = []
    """Oldest first."""
    next_check: datetime | None = None
    hurt: bool = False
    """Whether any check found that it hurt."""
    undo_revision: int | None = None
    """If it hurt and is still in effect: the revision to undo."""

    @property
    def is_due(self) -> bool:
        return bool(self.next_check and self.next_check <= clock.now())


def outcome_of(change: Change) -> ChangeOutcome:
    outcome = Outcome.objects.filter(pk=change.pk).first() if change.state == Change.State.LIVE else None
    if not (outcome and outcome.since and (outcome.due or outcome.checked)):
        return ChangeOutcome()
    cluster, kept, checks = change.cluster, outcome.prediction, outcome.checks
    found = ChangeOutcome(kept, bool(kept and was_seen(change, kept)), checks, hurt=any(each.hurt for each in checks))
    if outcome.due and not cluster.archived:
        found.next_check = outcome.since + timedelta(DAYS[len(checks)])
    if found.hurt and not cluster.archived and not is_undone_in(cluster, outcome, loaded_checksum(cluster)):
        found.undo_revision = cluster.revisions.filter(change=change).values_list("number", flat=True).first()
    return found


def hurt_queues(change_id: int) -> list[QueueId]:
    """As the first check that found any says."""
    checks = (check for outcome in Outcome.objects.filter(pk=change_id) for check in outcome.checks if check.hurt)
    return next(([each.id for each in check.queues if each.harm] for check in checks), [])
