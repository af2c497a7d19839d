"""An open change, on top of the runs and reversals that went live since it was drafted."""

from dataclasses import replace

from queueadmin.changes.merge.rebase import rebase, why_reviewed_again
from queueadmin.changes.merge.with_live import merge_change
from queueadmin.changes.models import Change
from queueadmin.changes.review.report import ChangeReport, change_report, config_report
from queueadmin.changes.standing.edits import edit_of
from queueadmin.clusters.analysis.checks import loaded_checksum
from queueadmin.clusters.drift import edits
from queueadmin.refusals import Invalid

WAY_OUT = "roll it out at another time, or merge it and get it approved again"


def on_top(change: Change, report: ChangeReport) -> tuple[ChangeReport, str]:
    """The report of what its rollout would really write now. Or the same report, and why it cannot be moved there."""
    cluster, version = change.cluster, change.version
    sides = report.comparison and (report.comparison.old.document.checksum, report.comparison.new.document.checksum)
    if sides != (version.base.checksum, version.checksum) or not change.behind:
        return report, ""
    try:
        merged = merge_change(change)
    except Invalid as problem:
        return report, str(problem).rstrip(".")
    if why_reviewed_again(change, merged):
        return report, f"It conflicts with what a standing change has done since {version.base}: {WAY_OUT}"
    kept = {each.address for entry in edits(merged.sides.theirs, merged.document) for each in entry.settings}
    if lost := [each for each in edit_of(cluster, version).limits if each.address not in kept]:
        # The reversal would take that value for the run's own, and remove it.
        at = lost[0].address
        return report, f"A standing change has given {at.key} of {at.owner} the same value for now: {WAY_OUT}"
    cluster.remember(merged.document)
    new = merged.document.checksum
    now = config_report(cluster, loaded_checksum(cluster), new, restart=version.restart, waivers=report.waivers)
    return replace(now, temporary=report.temporary, change=change), ""


def catch_up(change: Change) -> ChangeReport:
    """Save it on the live revision, with its reviews. The caller holds the lock, and the checklist has passed."""
    rebase(change, merge_change(change), by=None, note=f"Put on top of the standing changes in {change.cluster.live}")
    return change_report(change)
