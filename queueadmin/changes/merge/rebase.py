"""Putting a change on top of the live revision, and deciding which reviews are kept."""

from queueadmin.accounts.models import User
from queueadmin.audit.details import Details
from queueadmin.audit.models import Act
from queueadmin.changes.merge.same_effects import same_effects
from queueadmin.changes.merge.with_live import merge_change
from queueadmin.changes.models import SUBMITTED, Change, Review, Version
from queueadmin.changes.policy import policy_of
from queueadmin.changes.review.report import change_report, unloaded_edit
from queueadmin.changes.review.submission import submit_version
from queueadmin.changes.versions import add_version, record_event
from queueadmin.clusters.drift import edits
from queueadmin.core.document import Document
from queueadmin.core.merge import Merge

OTHER_EFFECTS = "has different effects after later changes: merge it and get it approved again"


def rebase(change: Change, merged: Merge, *, by: User | None, note: str) -> None:
    """It goes back to review if it came from there and has no errors."""
    onto, before = change.cluster.live, change.version
    assert onto
    was_submitted, change.decisions = change.state in SUBMITTED, {}
    same = edit_is_unchanged(change, merged)
    carries = not why_reviewed_again(change, merged)
    data = change.cluster.remember(merged.document)
    add_version(change, data, by=by, note=note, base=onto, rebase=same, act=Act.CHANGE_MERGED)
    report = change_report(change)
    returns = was_submitted and merged.document.checksum != onto.checksum and not report.blocking
    if same:
        _carry_reviews(change, before, report.effects if carries and returns else None, by)
    if returns:
        submit_version(change, report, by=by)


def merge_if_clean(draft: Change, *, by: User) -> None:
    """A new draft that starts from elsewhere stays stale if it conflicts with live."""
    live = draft.cluster.live
    if draft.stale and (merged := merge_change(draft)).settled:
        add_version(draft, merged.document.data, by=by, note=f"Merged with {live}", base=live, act=Act.CHANGE_MERGED)


def edit_is_unchanged(change: Change, merged: Merge) -> bool:
    """Is the merge clean, and the edit the same? An undo is approved to keep later changes, whatever they are."""
    if _is_as_prepared(change):
        return all(each.id in merged.decided and each.id not in change.decisions for each in merged.conflicts)
    return not merged.conflicts and _same_edit(merged)


def merges_by_itself(change: Change) -> bool:
    return policy_of(change.cluster).carry_over or _is_as_prepared(change)


def _is_as_prepared(change: Change) -> bool:
    """Is it an undo that nobody has edited? An edited undo is merged like any other change."""
    return change.is_undo and not change.versions.filter(rebase=False).exclude(editor=None).exists()


def why_reviewed_again(change: Change, merged: Merge) -> str:
    """Why this merge voids the approvals, if it does. The text follows the word "it"."""
    cluster = change.cluster
    if not (merges_by_itself(change) or change.behind):
        return "is stale: merge it and get it approved again"
    if not edit_is_unchanged(change, merged):
        return "conflicts with later changes: merge it and get it reviewed"
    if unloaded_edit(cluster):
        return f"would also load {cluster.live}, an outside edit that nobody has reviewed and that may not be loaded"
    reviewed = not _is_as_prepared(change) and change.version.reviews.exists()
    if reviewed and not same_effects(cluster, merged, restart=change.version.restart):
        return OTHER_EFFECTS
    return ""


def keeps_approvals(change: Change, merged: Merge) -> bool:
    return change.state in SUBMITTED and not why_reviewed_again(change, merged)


def _same_edit(merged: Merge) -> bool:
    sides = merged.sides
    return _edit(sides.base, sides.ours) == _edit(sides.theirs, merged.document)


def _edit(old: Document, new: Document) -> set[object]:
    return {(entry.queue, entry.status, frozenset(entry.settings)) for entry in edits(old, new)}


def _carry_reviews(change: Change, before: Version, effects: frozenset[str] | None, by: User | None) -> None:
    """An approval is kept if it covered these `effects`. A request for changes to the same edit is always kept."""
    kept = [
        review
        for review in before.last_reviews
        if review.decision == Review.Decision.CHANGES_ASKED or (effects is not None and effects <= {*review.effects})
    ]
    for review in kept:
        copy = change.version.reviews.create(
            reviewer=review.reviewer,
            decision=review.decision,
            comment=review.comment,
            effects=review.effects,
            carried_from=review.carried_from or review,
        )
        facts: Details = {
            "reviewer": str(review.reviewer),
            "verdict": review.decision,
            "comment": review.comment,
            "terms": copy.terms,
        }
        record_event(Act.REVIEW_CARRIED, change, f"{review} before the merge, and that review is kept", by=by, **facts)
