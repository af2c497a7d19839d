"""A cluster's rules on who must agree to a change, and when it may roll out."""

from datetime import time
from functools import cache
from typing import Annotated, Any, Literal, get_args
from zoneinfo import ZoneInfo, available_timezones

import msgspec

from queueadmin.accounts.models import User
from queueadmin.audit.models import Act
from queueadmin.audit.record import SYSTEM, record
from queueadmin.changes.models import StoredPolicy
from queueadmin.clusters.models import Cluster
from queueadmin.core.document import QueueId

Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
DAYS: tuple[Day, ...] = get_args(Day)
MAX_APPROVALS = 10
MAX_ROWS = 1000
MAX_WAITING_MINUTES = 7 * 24 * 60
Count = Annotated[int, msgspec.Meta(ge=1, le=MAX_APPROVALS)]


class People(msgspec.Struct, frozen=True, kw_only=True):
    users: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    """Directory groups, as seen at each person's last sign-in."""

    def includes(self, user: User) -> bool:
        return user.username in self.users or not set(self.groups).isdisjoint(user.directory_groups)

    def __str__(self) -> str:
        return ", ".join([*self.users, *(f"group {group}" for group in self.groups)])


class Owners(People, frozen=True, kw_only=True):
    queue: str
    partition: str = ""

    @property
    def top(self) -> QueueId:
        return QueueId(self.partition, self.queue)


class Window(msgspec.Struct, frozen=True, kw_only=True):
    """It begins on each of these days. An end that is not after the start is on the next day."""

    days: tuple[Day, ...]
    start: time
    end: time

    def __str__(self) -> str:
        return f"{', '.join(day.capitalize() for day in self.days)} {self.start:%H:%M} to {self.end:%H:%M}"


class Policy(msgspec.Struct, frozen=True, kw_only=True):
    approvals: Count = 1
    destructive_approvals: Count = 1
    carry_over: bool = True
    """Whether approvals are kept after a clean merge that leaves the edit and all its effects as they were."""
    owners: Annotated[tuple[Owners, ...], msgspec.Meta(max_length=MAX_ROWS)] = ()
    owners_act_alone: bool = False
    break_glass: People = People()
    """Besides the cluster's admins."""
    time_zone: str = "UTC"
    windows: Annotated[tuple[Window, ...], msgspec.Meta(max_length=MAX_ROWS)] = ()
    """With no windows, rollouts are allowed at any time."""
    waiting_minutes: Annotated[int, msgspec.Meta(ge=0, le=MAX_WAITING_MINUTES)] = 60
    """How long work may wait in a queue before its owners are notified. With 0, they never are."""

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)


@cache
def time_zones() -> list[str]:
    return sorted(available_timezones())


def policy_of(cluster: Cluster) -> Policy:
    return msgspec.convert(stored_policy(cluster).rules, Policy)


def stored_policy(cluster: Cluster) -> StoredPolicy:
    return getattr(cluster, "policy", None) or StoredPolicy()


def as_stored(policy: Policy) -> dict[str, Any]:
    return msgspec.json.decode(msgspec.json.encode(policy), type=dict[str, Any])


def save_policy(cluster: Cluster, new: Policy, *, by: User | None = None, why: str = "") -> None:
    """The caller holds the lock, and has checked the rules."""
    old = policy_of(cluster)
    was, rules = as_stored(old), as_stored(new)
    changed = {name: {"old": was[name], "new": value} for name, value in rules.items() if value != was[name]}
    if changed:
        saved = {"rules": rules, "number": stored_policy(cluster).number + 1}
        cluster.policy, _ = StoredPolicy.objects.update_or_create(cluster=cluster, defaults=saved)
        tops = (owners.queue for owners in {*old.owners} ^ {*new.owners})
        summary = why or f"Changed: {', '.join(changed).replace('_', ' ')}"
        record(Act.POLICY_SET, summary, by=by or SYSTEM, cluster=cluster, queues=tops, changed=changed)
