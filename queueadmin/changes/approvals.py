"""Which approvals count."""

from dataclasses import dataclass

from queueadmin.accounts.models import User
from queueadmin.changes.appraisal import Appraisal
from queueadmin.changes.models import UNDER_REVIEW, Change, Review, State, Verdict
from queueadmin.clusters.access import roles
from queueadmin.clusters.models import Role

NEEDED = 1


@dataclass(frozen=True)
class Tally:
    approvals: list[Review]
    objections: list[Review]
    needed: int

    @property
    def enough(self) -> bool:
        return len(self.approvals) >= self.needed and not self.objections


def had_a_hand(user: User, change: Change) -> bool:
    edited = change.versions.filter(editor=user).exists()
    return user.pk == change.author_id or edited or change.deciders.contains(user)


def tally(change: Change, appraisal: Appraisal) -> Tally:
    """Each approver's last word on this version. An approval lapses when the plan gains an effect it did not show."""
    last = {review.reviewer_id: review for review in change.version.reviews.select_related("reviewer")}
    standing = [review for review in last.values() if Role.APPROVER in roles(review.reviewer, change.cluster)]
    approvals = [each for each in standing if each.verdict == Verdict.APPROVED and appraisal.effects <= {*each.effects}]
    return Tally(approvals, [each for each in standing if each.verdict == Verdict.CHANGES_ASKED], NEEDED)


def update_state(change: Change, appraisal: Appraisal) -> None:
    if change.state in UNDER_REVIEW:
        change.state = State.APPROVED if tally(change, appraisal).enough else State.IN_REVIEW
        change.save()
