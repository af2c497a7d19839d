"""Putting a change on top of the live revision, and which reviews survive that."""

from queueadmin.accounts.models import User
from queueadmin.audit.models import Act
from queueadmin.changes.appraisal import appraise
from queueadmin.changes.handing_in import hand_in
from queueadmin.changes.models import SUBMITTED, Change, Expiry, Verdict, Version
from queueadmin.changes.policy import policy_of
from queueadmin.changes.versions import add_version, log
from queueadmin.core.diff import diff
from queueadmin.core.document import Document
from queueadmin.core.merge import Merge


def rebase(change: Change, merged: Merge, *, by: User | None, note: str) -> None:
    """It goes back to review if it came from there and has no errors."""
    onto, before = change.cluster.live, change.version
    assert onto
    was_submitted, change.decisions = change.state in SUBMITTED, {}
    same = leaves_the_edit(change, merged)
    add_version(change, merged.document.data, by=by, note=note, base=onto, rebase=same, act=Act.CHANGE_MERGED)
    appraisal = appraise(change)
    if was_submitted and merged.document.checksum != onto.checksum and not appraisal.blocking:
        if same:
            _carry_reviews(change, before, appraisal.effects, by)
        hand_in(change, appraisal, by=by)


def leaves_the_edit(change: Change, merged: Merge) -> bool:
    """Is the merge clean, and the edit the same? An undo is approved to keep later changes, whatever they are."""
    if merged.conflicts:
        return False
    sides = merged.sides
    same = _edit(sides.base, sides.ours) == _edit(sides.theirs, merged.document)
    return same or Expiry.objects.filter(undo=change).exists()


def _edit(old: Document, new: Document) -> set[object]:
    return {(entry.queue, entry.status, frozenset(entry.settings)) for entry in diff(old, new)}


def _carry_reviews(change: Change, before: Version, effects: frozenset[str], by: User | None) -> None:
    """An objection to the same edit stands, whatever the policy."""
    allowed = policy_of(change.cluster).carry_over
    last = {review.reviewer_id: review for review in before.reviews.select_related("reviewer")}
    kept = [
        review
        for review in last.values()
        if review.verdict == Verdict.CHANGES_ASKED or (allowed and {*review.effects} == effects)
    ]
    for review in kept:
        change.version.reviews.create(
            reviewer=review.reviewer,
            verdict=review.verdict,
            comment=review.comment,
            effects=review.effects,
            carried_from=review.carried_from or review,
        )
        facts = {"reviewer": str(review.reviewer), "verdict": review.verdict, "comment": review.comment}
        log(Act.REVIEW_CARRIED, change, f"{review} before the merge, and that still holds", by=by, **facts)
