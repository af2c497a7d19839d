"""Where a user is named, on each cluster that someone may see."""

from dataclasses import dataclass
from functools import cache

from django.db.models import Q

from queueadmin.accounts.models import User
from queueadmin.changes.bulk.preview import BulkPreview, preview_bulk
from queueadmin.changes.house_rules.stored import rules_of
from queueadmin.changes.models import OPEN, Change
from queueadmin.changes.policy import policy_of
from queueadmin.clusters.history.queries import checked_live
from queueadmin.clusters.models import Blob, Cluster, Role
from queueadmin.clusters.permissions import roles, visible_clusters
from queueadmin.clusters.uploads import refusing_bad_input
from queueadmin.core.bulk.person import RemovePerson, name_as_word, require_user_name
from queueadmin.core.parts.access_editing import AccessEditing
from queueadmin.core.wording import listing
from queueadmin.refusals import Refusal
from queueadmin.schedulers import kinds_with


@dataclass(frozen=True)
class Removal:
    cluster: Cluster
    may_edit: bool
    on_server: list[str]
    """What names them in queueadmin itself, which this change does not remove."""
    preview: BulkPreview | None = None
    problem: str = ""
    """Why there is no preview."""
    change: Change | None = None
    """An open change that already makes exactly this edit."""

    @property
    def needed(self) -> bool:
        return bool(self.preview and self.preview.outcome.changed and self.may_edit and not self.change)

    @property
    def clean(self) -> bool:
        outcome = self.preview.outcome if self.preview else None
        return bool(outcome and not (outcome.changed or outcome.left_out or self.on_server))


def clusters_with_people(by: User) -> list[Cluster]:
    clusters = visible_clusters(by).filter(kind__in=kinds_with(AccessEditing)).order_by("name")
    return [each for each in clusters.select_related("live", "verified", "observation") if not each.archived]


def removals(user: str, *, by: User) -> list[Removal]:
    with refusing_bad_input():
        require_user_name(user)
    return [removal(cluster, user, by=by) for cluster in clusters_with_people(by)]


def removal(cluster: Cluster, user: str, *, by: User) -> Removal:
    may_edit, on_server = Role.EDITOR in roles(by, cluster), _on_server(cluster, user)
    try:
        preview = preview_bulk(cluster, None, checked_live(cluster), RemovePerson(user=user))
    except Refusal as problem:
        return Removal(cluster, may_edit, on_server, problem=str(problem))
    change = same_change(cluster, preview.outcome.document.checksum, by) if preview.outcome.changed else None
    return Removal(cluster, may_edit, on_server, preview, change=change)


def same_change(cluster: Cluster, checksum: str, by: User) -> Change | None:
    """One that lasts. Another person's draft does not count, because they may never submit it."""
    same = cluster.changes.filter(state__in=OPEN, current__config=checksum, current__until=None, current__repeats="")
    return same.filter(Q(author=by) | ~Q(state=Change.State.DRAFT), run_of=None).first()


def _on_server(cluster: Cluster, user: str) -> list[str]:
    policy, found = policy_of(cluster), []
    if held := sorted(set(cluster.grants.filter(user__username=user).values_list("role", flat=True))):
        found.append(f"The account {user} is {listing(held)} here. An admin can change that under Manage, People.")
    if owned := [str(owners.top) for owners in policy.owners if user in owners.users]:
        found.append(f"The policy names them as an owner of {listing(owned)}.")
    if rules := [f"“{rule.name}”" for rule in rules_of(cluster).rules if user in rule.approvers]:
        found.append(f"The house rules name them as an approver, in {listing(rules)}.")
    if user in policy.break_glass.users:
        found.append("The policy lets them start an emergency rollout.")
    found += (f"Change {each.pk}, “{each}”, would add the name once it is live." for each in _adding(cluster, user))
    return found


def _adding(cluster: Cluster, user: str) -> list[Change]:
    """Such as a request for access, or the undo of a temporary change that took it away."""
    word = name_as_word(user)

    @cache
    def mentions(checksum: str) -> int:
        return len(word.findall(Blob.read(checksum).decode(errors="replace")))

    changes = cluster.changes.filter(state__in=OPEN).exclude(state=Change.State.DRAFT).select_related("current__base")
    return [each for each in changes if mentions(each.version.checksum) > mentions(each.version.base.checksum)]
