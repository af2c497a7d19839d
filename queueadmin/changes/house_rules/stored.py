"""A cluster's house rules and their exceptions. They are kept beside its policy, and read with it."""

from typing import Any

import msgspec
from django.http import HttpResponse

from queueadmin import clock
from queueadmin.accounts.models import User
from queueadmin.audit.details import PolicyValue
from queueadmin.audit.models import Act
from queueadmin.audit.record import record
from queueadmin.changes.models import StoredPolicy
from queueadmin.changes.policy import policy_of, stored_policy
from queueadmin.changes.timing.windows import local_time
from queueadmin.clusters.history.download import attachment
from queueadmin.clusters.models import Cluster
from queueadmin.core.document import QueueId
from queueadmin.core.house_rules.file import as_toml, write_rules
from queueadmin.core.house_rules.rule import STARTERS, Rule, RuleSet
from queueadmin.core.parts.values import ValuesInForce
from queueadmin.core.wording import listing


def rules_of(cluster: Cluster) -> RuleSet:
    """The starter set, which is switched off, until an admin first saves. An expired exception is left out."""
    stored = stored_policy(cluster).house_rules
    if not stored:
        return RuleSet(rules=STARTERS if ValuesInForce.of(cluster.scheduler) else ())
    found, now = msgspec.convert(stored, RuleSet), clock.now()
    return RuleSet(rules=found.rules, exceptions=tuple(each for each in found.exceptions if each.expires > now))


def rules_number(cluster: Cluster) -> int:
    """Grows with each save."""
    return int(stored_policy(cluster).house_rules.get("number", 0))


def rules_file(cluster: Cluster) -> HttpResponse:
    return attachment(write_rules(rules_of(cluster)).encode(), f"{cluster.name}-rules.toml")


def owned_queues(cluster: Cluster) -> frozenset[QueueId]:
    return frozenset(owners.top for owners in policy_of(cluster).owners)


def save_rules(cluster: Cluster, new: RuleSet, *, by: User) -> None:
    """The caller holds the lock, and has checked the rules."""
    old = rules_of(cluster)
    if new == old:
        return
    stored = msgspec.json.decode(msgspec.json.encode(new), type=dict[str, Any]) | {"number": rules_number(cluster) + 1}
    cluster.policy, _ = StoredPolicy.objects.update_or_create(cluster=cluster, defaults={"house_rules": stored})
    _record_rules(cluster, old, new, by)
    had, has, granted = set(old.exceptions), set(new.exceptions), {each.key for each in new.exceptions}
    events = [(Act.EXCEPTION_ENDED, each) for each in old.exceptions if each not in has and each.key not in granted]
    for act, each in [*events, *((Act.EXCEPTION_GRANTED, each) for each in new.exceptions if each not in had)]:
        until = f", until {local_time(cluster, each.expires)}" * (act == Act.EXCEPTION_GRANTED)
        record(
            act,
            f"The exception to “{each.rule}” for {each.scope}{until}",
            by=by,
            cluster=cluster,
            change=each.change,
            queues=[each.queue.removesuffix(".*")],
            reason=each.reason,
            at=each.expires.isoformat(),
        )


def _record_rules(cluster: Cluster, old: RuleSet, new: RuleSet, by: User) -> None:
    was, now = ({rule.name: rule for rule in each.rules} for each in (old, new))
    pairs = {name: (was.get(name), now.get(name)) for name in was | now if was.get(name) != now.get(name)}
    changed: dict[str, dict[str, PolicyValue]] = {
        name: {"old": as_toml(before) if before else "", "new": as_toml(after) if after else ""}
        for name, (before, after) in pairs.items()
    }
    if changed:
        summary = listing([f"{_verb(*pair)} “{name}”" for name, pair in pairs.items()])
        queues = (rule.under for pair in pairs.values() for rule in pair if rule)
        record(Act.RULES_SET, summary[0].upper() + summary[1:], by=by, cluster=cluster, queues=queues, changed=changed)


def _verb(old: Rule | None, new: Rule | None) -> str:
    if old is None or new is None:
        return "added" if new else "removed"
    if msgspec.structs.replace(old, enabled=new.enabled) == new:
        return "switched on" if new.enabled else "switched off"
    return "changed"
