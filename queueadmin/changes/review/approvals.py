"""Which approvals count, when they are voided, and whose consent is still owed."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Q, QuerySet

from queueadmin.accounts.models import User
from queueadmin.changes.house_rules.judging import judge, judge_reversal
from queueadmin.changes.models import UNDER_REVIEW, Change, Expiry, Review, Version
from queueadmin.changes.owners.affected import AffectedSubtree, affected_subtrees, stays_inside
from queueadmin.changes.owners.requester import without_requester
from queueadmin.changes.policy import People, policy_of
from queueadmin.changes.review.report import ChangeReport, undo_effects, unloaded_edit
from queueadmin.clusters.models import Cluster, Role
from queueadmin.clusters.permissions import roles
from queueadmin.core.house_rules.rule import Rule


@dataclass(frozen=True)
class Consent:
    concern: AffectedSubtree
    givers: list[User]


@dataclass(frozen=True)
class ApprovalCount:
    approvals: list[Review]
    objections: list[Review]
    needed: int
    consents: list[Consent]
    exemption: str = ""
    """Why it needs no approval of its own."""
    lapsed: tuple[User, ...] = ()
    """The approvers who approved before the plan gained an effect, or who are `unconfirmed`."""
    unconfirmed: tuple[User, ...] = ()
    """People whose approval does not count until their sign-in provider confirms that they have not left."""
    rules: tuple[Rule, ...] = ()
    """The house rules that it breaks and that ask for further approvals. `needed` includes those."""

    def given_for(self, rule: Rule) -> int:
        """How many of the approvals are from the people that the rule names."""
        named = People(users=rule.approvers, groups=rule.approver_groups)
        return sum(not rule.named or named.includes(each.reviewer) for each in self.approvals)

    @property
    def owed(self) -> list[AffectedSubtree]:
        return [consent.concern for consent in self.consents if not consent.givers]

    @property
    def state(self) -> Change.State:
        enough = len(self.approvals) >= self.needed and not self.objections and not self.owed
        enough = enough and all(self.given_for(rule) >= rule.approvals for rule in self.rules)
        return Change.State.APPROVED if enough else Change.State.IN_REVIEW

    def owns_all(self, user: User) -> bool:
        return bool(self.consents) and all(consent.concern.owners.includes(user) for consent in self.consents)

    def is_owner(self, user: User) -> bool:
        return any(consent.concern.owners.includes(user) for consent in self.consents)


def is_coauthor(user: User, change: Change) -> bool:
    edited = change.versions.filter(editor=user, rebase=False).exists()
    return user.pk == change.author_id or edited or change.deciders.contains(user)


def members(cluster: Cluster) -> QuerySet[User]:
    """People with a role of their own on the cluster. An auditor has none, and so cannot review."""
    return User.objects.filter(Q(is_superuser=True) | Q(pk__in=cluster.grants.values("user")), is_active=True)


def count_approvals(
    change: Change, report: ChangeReport, effects: frozenset[str] | None = None, at: datetime | None = None
) -> ApprovalCount:
    """Count each person's last review of this version.

    An approval stops counting when the plan gains an effect that it did not show, or when the approver's groups are no
    longer confirmed. A request for changes always counts. A running rollout passes the `effects` that it started with.
    `at` is the time of the rollout, by which an exception to a house rule may have expired.
    """
    cluster, policy = change.cluster, policy_of(change.cluster)
    effects = report.effects if effects is None else effects
    run = change.run
    version = run.version if run else change.version  # A run counts the reviews of its standing change.
    reviews = version.reviews.filter(reviewer__in=members(cluster)).select_related("reviewer")
    last = list({review.reviewer_id: review for review in reviews}.values())
    approvers = {each.reviewer for each in last if Role.APPROVER in roles(each.reviewer, cluster)}
    concerned = affected_subtrees(policy, report.comparison)
    if change.requested:
        concerned = list(without_requester(concerned, change, members(cluster)))
    owners = {each.reviewer for each in last if any(concern.owners.includes(each.reviewer) for concern in concerned)}
    objections = [
        each for each in last if each.decision == Review.Decision.CHANGES_ASKED and each.reviewer in approvers | owners
    ]
    asking = judge(cluster, report.comparison, change, at).asking
    rules = (*asking, *(each for each in judge_reversal(change, report.comparison).asking if each not in asking))
    if not rules and run and run.reversal_id == change.pk:
        return ApprovalCount([], [], 0, [], f"Approved together with change {run.standing_id}, whose run it reverses")
    if not rules and (expiry := covering_expiry(change, report)):
        how = "Covered by the emergency rollout of" if expiry.change.emergencies.exists() else "Approved together with"
        return ApprovalCount([], objections, 0, [], f"{how} change {expiry.change_id}, which it undoes")
    current = [each for each in last if each.decision != Review.Decision.CHANGES_ASKED and effects <= {*each.effects}]
    agreeing = [each for each in current if each.reviewer.approvals_count]
    unconfirmed = tuple(each.reviewer for each in current if each not in agreeing)
    approvals = [
        each
        for each in agreeing
        if each.decision == Review.Decision.APPROVED
        and each.reviewer in approvers
        and not is_coauthor(each.reviewer, run.standing if run else change)
    ]
    consents = [
        Consent(concern, [each.reviewer for each in agreeing if concern.owners.includes(each.reviewer)])
        for concern in concerned
    ]
    harmless = not effects and not report.waivers and not change.version.restart and not rules
    # A standing change is not bound by the change windows, which is not for owners alone to decide.
    may_act_alone = policy.owners_act_alone and not change.requested and not (version.repeats and policy.windows)
    if may_act_alone and harmless and report.comparison and stays_inside(policy, report.comparison):
        why = "It stays inside its owners' share, so it needs only their consent"
        return ApprovalCount(approvals, objections, 0, consents, why, unconfirmed=unconfirmed)
    needed = policy.destructive_approvals if effects else policy.approvals
    needed += max((rule.approvals for rule in rules), default=0)
    lapsed = (each.reviewer for each in last if each.decision == Review.Decision.APPROVED and each not in agreeing)
    awaited = tuple(each for each in lapsed if each in approvers)
    return ApprovalCount(approvals, objections, needed, consents, lapsed=awaited, unconfirmed=unconfirmed, rules=rules)


def void_approvals(change: Change, last: Version | None) -> list[str]:
    """Make it a draft again, now that a new version replaces `last`. Returns whose reviews no longer count.

    No review is deleted: each belongs to one version, and only those of the current version are counted.
    """
    change.state = Change.State.DRAFT
    change.save()
    return sorted({str(review.reviewer) for review in last.reviews.all()}) if last else []


def covering_expiry(change: Change, report: ChangeReport) -> Expiry | None:
    """The temporary change whose approval covers this one: its undo, unedited and no more destructive than shown."""
    expiry = Expiry.objects.filter(undo=change).first()
    if expiry is None or report.comparison is None or change.deciders.exists():
        return None
    if change.editable and unloaded_edit(change.cluster):
        return None
    edited = change.versions.filter(rebase=False).exclude(editor=None).exists()
    return None if edited or not undo_effects(report.comparison.plan) <= {*expiry.effects} else expiry


def correct_state_in_memory(change: Change, report: ChangeReport) -> None:
    """Correct the state in memory alone, since a role may have been lost or an effect gained since it was stored."""
    if change.state in UNDER_REVIEW:
        change.state = count_approvals(change, report).state


def update_state(change: Change, report: ChangeReport) -> None:
    """The stored state serves lists. A rollout never trusts it: it counts again."""
    if change.state in UNDER_REVIEW:
        votes = count_approvals(change, report)
        if change.state != votes.state:
            change.state = votes.state
            change.save()
        owed = votes.owed
        people = members(change.cluster) if owed else ()
        owing = [user for user in people if any(concern.owners.includes(user) for concern in owed)]
        alone = (
            members(change.cluster)
            if votes.state == Change.State.APPROVED and votes.exemption and votes.consents
            else ()
        )
        free = [user for user in alone if votes.owns_all(user) and Role.EDITOR in roles(user, change.cluster)]
        change.awaited.set([*owing, *free, *(votes.lapsed if len(votes.approvals) < votes.needed else ())])
