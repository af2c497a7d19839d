"""The figures by which a rule about waits judges a change."""

from queueadmin.changes.house_rules.models import KeptWaits
from queueadmin.changes.models import Change, Review
from queueadmin.changes.replays import affects_jobs
from queueadmin.core.comparison import ConfigComparison
from queueadmin.core.house_rules.waits import Waits
from queueadmin.workloads.replays.stored import why_not


def waits_for(change: Change, comparison: ConfigComparison) -> Waits | None:
    """None for a draft. A run has the figures of its standing change, because it cannot wait for a replay."""
    change = change.run_of or change
    if change.state == Change.State.DRAFT:
        return None
    if not affects_jobs(comparison):
        return Waits()
    if kept := kept_waits(change):
        return kept.waits
    why = why_not(change.cluster)
    return Waits(withheld=why, awaited=not why)


def kept_waits(change: Change) -> KeptWaits | None:
    """A merge that keeps the approvals keeps the figures too, so that a scheduled rollout needs no new replay."""
    version = change.version
    while not (kept := KeptWaits.objects.filter(version=version).first()) and version.rebase:
        carried = version.reviews.exclude(carried_from=None).exclude(decision=Review.Decision.CHANGES_ASKED)
        if version.editor_id and change.state != Change.State.ROLLING_OUT and not carried.exists():
            break
        version = change.versions.filter(number__lt=version.number)[0]
    return kept
