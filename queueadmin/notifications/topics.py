"""The kinds of event that are sent, and who gets each by e-mail."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from django.db import models
from django.db.models import Q

from queueadmin.accounts.models import User
from queueadmin.audit.models import Act, Event
from queueadmin.changes.models import Change, Expiry, Review
from queueadmin.changes.owners.affected import nearest_owned
from queueadmin.changes.policy import policy_of
from queueadmin.changes.review.approvals import members
from queueadmin.changes.review.recipients import reviewers_of
from queueadmin.clusters.models import Cluster, Role
from queueadmin.clusters.names import named
from queueadmin.core.document import QueueId
from queueadmin.outcomes.queries import hurt_queues
from queueadmin.rollouts.standing.runner import REPEATED


class Topic(models.TextChoices):
    REVIEW = "review", "A change needs your review or consent"
    APPROVED = "approved", "Your change is approved"
    CHANGES_ASKED = "changes_asked", "A reviewer requests changes"
    COMMENT = "comment", "Someone comments on a change that you are involved in"
    ROLLOUT = "rollout", "A rollout finishes"
    HANDED_OVER = "handed_over", "A rollout waits for a manual step or a merge"
    SCHEDULED = "scheduled", "A rollout that concerns you is scheduled, or its schedule is cancelled"
    SCHEDULE_MISSED = "schedule_missed", "A scheduled rollout does not start, or is at risk"
    EXPIRING = "expiring", "A temporary change expires soon"
    REQUEST = "request", "Your request moves on, or a request needs you as an operator"
    DRIFT = "drift", "A cluster drifts from its config"
    WAITING = "waiting", "Applications wait for a long time in a queue that you own or operate"
    HARM = "harm", "A change that you wrote hurt jobs, or a change hurt a queue that you own"
    STANDING = "standing", "A standing change starts or stops, a run is skipped, or a reversal waits"
    POLICY = "policy", "The policy or a freeze changes on a cluster where you are an admin"
    EMERGENCY = "emergency", "Someone starts an emergency rollout"


UNMUTABLE = frozenset({Topic.EMERGENCY})
WRITING = (Act.CHANGE_OPENED, Act.CHANGE_EDITED, Act.CHANGE_SUBMITTED)
VERDICTS = (Act.CHANGE_APPROVED, Act.CONSENTED, Act.CHANGES_ASKED)
REVIEWING = (*VERDICTS, Act.COMMENTED)
LAUNCHING = (Act.SCHEDULED, Act.ROLLOUT_STARTED)

Group = Callable[[Event, Cluster], Iterable[User]]


def _those_who(*acts: Act) -> Group:
    def group(event: Event, cluster: Cluster) -> Iterable[User]:
        earlier = Event.objects.filter(change=event.change, action__in=acts, number__lte=event.number)
        return User.objects.filter(username__in=earlier.values("actor")) if event.change else ()

    return group


def _writers(event: Event, cluster: Cluster) -> Iterable[User]:
    """The undo of a temporary change has an author who never acted on it."""
    authors = User.objects.filter(changes=event.change) if event.change else ()
    requester = _requester(event, cluster)  # They follow their request instead, which is in plainer words.
    return [*(each for each in authors if each not in requester), *_those_who(*WRITING)(event, cluster)]


def _requester(event: Event, cluster: Cluster) -> list[User]:
    changes = Change.objects.filter(Q(pk=event.change or 0) | Q(expiry__undo=event.change or 0), requested=True)
    return [change.author for change in changes.select_related("author")]


def _reviewers(event: Event, cluster: Cluster) -> Iterable[User]:
    return reviewers_of(Change.objects.get(pk=event.change or 0))


def _operators(event: Event, cluster: Cluster) -> Iterable[User]:
    return _with_role(cluster, Role.OPERATOR)


def _admins(event: Event, cluster: Cluster) -> Iterable[User]:
    return _with_role(cluster, Role.ADMIN)


def _with_role(cluster: Cluster, role: Role) -> Iterable[User]:
    """Where nobody was given the role, the server's admins are the ones who can act."""
    grants = cluster.grants.filter(role__in=[role, Role.ADMIN], user__is_active=True)
    return User.objects.filter(pk__in=grants.values("user")) or User.objects.filter(is_superuser=True)


def _actor(event: Event, cluster: Cluster) -> Iterable[User]:
    return User.objects.filter(username=event.details.get("scheduled_by", event.actor))


def _relying_on_the_undo(event: Event, cluster: Cluster) -> Iterable[User]:
    """Without its undo, a temporary change stays for longer than was agreed."""
    expiry = Expiry.objects.filter(undo=event.change or 0).first()
    if expiry is None:
        return ()
    agreed = expiry.change.version.reviews.exclude(decision=Review.Decision.CHANGES_ASKED).select_related("reviewer")
    return [expiry.by, *(review.reviewer for review in agreed), *_operators(event, cluster)]


def _owners_or_operators(event: Event, cluster: Cluster) -> Iterable[User]:
    """The queues of one event have the same owners. If e-mail can reach none of them, the operators must know."""
    tops = {owners.top: owners for owners in policy_of(cluster).owners}
    top = nearest_owned(tops, QueueId(event.details["partition"], event.details["queues"][0]))
    owners = list(filter(tops[top].includes, members(cluster).exclude(email=""))) if top else []
    return owners or _operators(event, cluster)


def _owners_of_hurt_queues(event: Event, cluster: Cluster) -> Iterable[User]:
    tops = {owners.top: owners for owners in policy_of(cluster).owners}
    hurt = {top for queue in hurt_queues(event.change or 0) if (top := nearest_owned(tops, queue))}
    return [user for user in members(cluster) if any(tops[top].includes(user) for top in hurt)]


def _everyone(event: Event, cluster: Cluster) -> Iterable[User]:
    return members(cluster)


@dataclass(frozen=True)
class Rule:
    topic: Topic
    headline: str
    groups: tuple[Group, ...]
    skips_actor: bool = False
    """Whether the event's actor knows of it already, and so is left out."""


_IN_CHARGE = (_writers, _those_who(*LAUNCHING), _actor)
_RELYING_ON_RUNS = (_writers, _those_who(Act.STANDING_STARTED, Act.CHANGE_APPROVED, Act.CONSENTED))
RULES: dict[str, Rule] = {
    Act.CHANGE_SUBMITTED: Rule(Topic.REVIEW, "Review requested", (_reviewers,), skips_actor=True),
    Act.CHANGE_APPROVED: Rule(Topic.APPROVED, "Approved", (_writers,), skips_actor=True),
    Act.CONSENTED: Rule(Topic.APPROVED, "An owner consents", (_writers,), skips_actor=True),
    Act.CHANGES_ASKED: Rule(Topic.CHANGES_ASKED, "Changes requested", (_writers,), skips_actor=True),
    Act.COMMENTED: Rule(Topic.COMMENT, "Comment", (_writers, _requester, _those_who(*REVIEWING)), skips_actor=True),
    Act.ROLLOUT_LIVE: Rule(Topic.ROLLOUT, "Live", _IN_CHARGE),
    Act.ROLLOUT_CANCELLED: Rule(Topic.ROLLOUT, "Rollout cancelled", _IN_CHARGE),
    Act.ROLLOUT_FAILED: Rule(Topic.ROLLOUT, "Rollout failed", (*_IN_CHARGE, _operators)),
    Act.ROLLOUT_HELD: Rule(Topic.ROLLOUT, "Rollout on hold, action needed", (*_IN_CHARGE, _operators)),
    Act.APPLICATIONS_DISPLACED: Rule(Topic.ROLLOUT, "Applications left a drain unfinished", (*_IN_CHARGE, _operators)),
    Act.HANDED_OVER: Rule(Topic.HANDED_OVER, "A manual step is waiting", (_actor, _operators)),
    Act.PULL_REQUEST_OPENED: Rule(Topic.HANDED_OVER, "A pull request is waiting", (*_IN_CHARGE, _operators)),
    Act.SCHEDULED: Rule(Topic.SCHEDULED, "Scheduled", (_writers,), skips_actor=True),
    Act.UNSCHEDULED: Rule(
        Topic.SCHEDULED, "No longer scheduled", (*_IN_CHARGE, _relying_on_the_undo), skips_actor=True
    ),
    Act.SCHEDULE_MISSED: Rule(Topic.SCHEDULE_MISSED, "Schedule missed", (*_IN_CHARGE, _operators)),
    Act.SCHEDULE_AT_RISK: Rule(Topic.SCHEDULE_MISSED, "Schedule at risk", (*_IN_CHARGE, _operators)),
    Act.EXPIRING: Rule(Topic.EXPIRING, "Expires soon", (*_IN_CHARGE, _requester)),
    Act.PUT_BACK: Rule(Topic.EXPIRING, "Undone early", _IN_CHARGE),
    Act.REQUEST_MADE: Rule(Topic.REQUEST, "New request", (_operators,), skips_actor=True),
    Act.REQUEST_ADJUSTED: Rule(Topic.REQUEST, "Request adjusted", (_requester,), skips_actor=True),
    Act.REQUEST_UPDATED: Rule(Topic.REQUEST, "News of a request", (_requester,)),
    Act.REQUEST_WAITS: Rule(Topic.REQUEST, "A request waits for an operator", (_requester, _operators)),
    Act.REQUEST_CLOSED: Rule(Topic.REQUEST, "Request closed", (_requester, _those_who(*VERDICTS)), skips_actor=True),
    Act.STANDING_STARTED: Rule(Topic.STANDING, "Standing change started", (_writers,), skips_actor=True),
    Act.STANDING_PAUSED: Rule(Topic.STANDING, "Standing change paused", _RELYING_ON_RUNS, skips_actor=True),
    Act.STANDING_ENDED: Rule(Topic.STANDING, "Standing change ended", _RELYING_ON_RUNS, skips_actor=True),
    Act.RUN_SKIPPED: Rule(Topic.STANDING, "Run skipped", (*_IN_CHARGE, _operators)),
    Act.REVERSAL_WAITS: Rule(Topic.STANDING, "Not reversed, action needed", (*_RELYING_ON_RUNS, _operators)),
    Act.RUN_REVERSED: Rule(Topic.STANDING, "Run is over", (*_RELYING_ON_RUNS, _operators)),
    Act.DRIFT_FOUND: Rule(Topic.DRIFT, "Drift found", (_operators,)),
    Act.CLUSTER_SHRUNK: Rule(Topic.DRIFT, "The guarantees no longer fit the nodes", (_operators,)),
    Act.QUEUE_WAITING: Rule(Topic.WAITING, "Applications are waiting", (_owners_or_operators,)),
    Act.CHANGE_HURT: Rule(Topic.HARM, "A change hurt jobs", (_writers, _owners_of_hurt_queues)),
    Act.POLICY_SET: Rule(Topic.POLICY, "Policy changed", (_admins,), skips_actor=True),
    Act.RULES_SET: Rule(Topic.POLICY, "House rules changed", (_admins,), skips_actor=True),
    Act.EXCEPTION_GRANTED: Rule(Topic.POLICY, "Exception granted", (_admins, _writers), skips_actor=True),
    Act.EXCEPTION_ENDED: Rule(Topic.POLICY, "Exception ended", (_admins, _writers), skips_actor=True),
    Act.FREEZE_SET: Rule(Topic.POLICY, "Freeze set", (_admins,), skips_actor=True),
    Act.FREEZE_LIFTED: Rule(Topic.POLICY, "Freeze removed", (_admins,), skips_actor=True),
    Act.GLASS_BROKEN: Rule(Topic.EMERGENCY, "Emergency rollout", (_everyone,)),
    # Not of the topic above, which may wake people.
    Act.EMERGENCY_REVIEWED: Rule(
        Topic.COMMENT, "Emergency reviewed", (_writers, _those_who(Act.GLASS_BROKEN)), skips_actor=True
    ),
}


def is_worth_sending(event: Event) -> bool:
    """A submission is, if it waits for a review or has had one since. An emergency or an undo asks for none."""
    if event.action == Act.RUN_SKIPPED:
        return bool(event.details.get("code") != REPEATED)
    if event.action in (Act.ROLLOUT_LIVE, Act.ROLLOUT_CANCELLED, Act.ROLLOUT_FAILED):
        # A standing change reports by itself, and only what went wrong.
        return not Change.objects.filter(pk=event.change or 0, run_of__isnull=False).exists()
    if event.action != Act.CHANGE_SUBMITTED:
        return True
    answers = Event.objects.filter(
        change=event.change, number__gt=event.number, action__in=VERDICTS, details__version=event.details.get("version")
    )
    waiting = Change.objects.filter(pk=event.change or 0, state=Change.State.IN_REVIEW)
    return waiting.exists() or answers.exclude(actor=event.actor).exists()


def recipients(event: Event) -> list[User]:
    """Those with a role on the cluster and an address, who are concerned and have not opted out."""
    rule, cluster = RULES[event.action], Cluster.objects.get(named(event.cluster))
    concerned = {user.pk for group in rule.groups for user in group(event, cluster)}
    people = members(cluster).exclude(email="").select_related("preference").order_by("username")
    if rule.skips_actor:
        people = people.exclude(username=event.actor)
    return [user for user in people if user.pk in concerned and rule.topic in topics_of(user)]


def topics_of(user: User) -> list[Topic]:
    preference = getattr(user, "preference", None)
    return [topic for topic in Topic if topic in UNMUTABLE or preference is None or topic not in preference.muted]
