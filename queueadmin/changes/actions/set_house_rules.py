from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from queueadmin import clock
from queueadmin.accounts.models import User
from queueadmin.actions import action
from queueadmin.changes.actions.grant_exception import require_near_expiry
from queueadmin.changes.house_rules.stored import rules_number, rules_of, save_rules
from queueadmin.changes.queries import proposed_queues
from queueadmin.changes.review.approvals import members
from queueadmin.changes.review.recount import recount_afterwards
from queueadmin.clusters.models import Cluster, Role
from queueadmin.clusters.permissions import lock_cluster, require_role, roles
from queueadmin.clusters.precompute import precomputed_by, read_cluster
from queueadmin.clusters.uploads import refusing_bad_input
from queueadmin.core.findings import Unreadable
from queueadmin.core.house_rules.file import read_rules
from queueadmin.core.house_rules.rule import ROOT, Rule, RuleException, RuleSet
from queueadmin.core.house_rules.validate import MAX_RULES, BadRule, read_rule
from queueadmin.core.parts.values import ValuesInForce
from queueadmin.core.queue_names import Unresolved, resolve
from queueadmin.refusals import Invalid, Outdated

Table = Mapping[str, Any]


def _prepare(cluster_id: int, *_: Any, **__: Any) -> None:
    cluster = read_cluster(cluster_id)
    if cluster.live:
        cluster.readable(cluster.live.checksum)


@recount_afterwards
@precomputed_by(_prepare)
@action
def set_house_rules(cluster_id: int, tables: Sequence[Table], *, by: User, number: int | None = None) -> None:
    """Replace all rules. `number` is that of the rules that the person was looking at."""
    cluster = _locked(cluster_id, by, number)
    _save(cluster, [checked_rule(cluster, table) for table in tables], rules_of(cluster).exceptions, by)


@recount_afterwards
@precomputed_by(_prepare)
@action
def save_house_rule(cluster_id: int, table: Table, *, by: User, was: str = "", number: int | None = None) -> None:
    """Add a rule, or replace the one that `was` names. Its exceptions stay, also under a new name."""
    cluster = _locked(cluster_id, by, number)
    old, rule = rules_of(cluster), checked_rule(cluster, table)
    replaced = _named(old, was) if was else None
    rules = [rule if each == replaced else each for each in old.rules] if replaced else [*old.rules, rule]
    _save(cluster, rules, (replace(each, rule=rule.name) if each.rule == was else each for each in old.exceptions), by)


@recount_afterwards
@action
def switch_house_rule(cluster_id: int, name: str, *, by: User, enabled: bool) -> None:
    cluster = _locked(cluster_id, by, None)
    old = rules_of(cluster)
    rule = _named(old, name)
    rules = tuple(replace(each, enabled=enabled) if each == rule else each for each in old.rules)
    save_rules(cluster, replace(old, rules=rules), by=by)


@recount_afterwards
@action
def remove_house_rule(cluster_id: int, name: str, *, by: User) -> None:
    cluster = _locked(cluster_id, by, None)
    old = rules_of(cluster)
    rule = _named(old, name)
    _save(cluster, [each for each in old.rules if each != rule], old.exceptions, by)


@recount_afterwards
@precomputed_by(_prepare)
@action
def import_house_rules(cluster_id: int, data: bytes, *, by: User, number: int | None = None) -> None:
    """Replace all rules and exceptions. An exception that is new is granted by this person, whatever the file says."""
    cluster = _locked(cluster_id, by, number)
    try:
        found = read_rules(data, [_scheduler(cluster)])
    except Unreadable as error:
        raise Invalid(str(error), findings=[error.finding.as_json()]) from None
    had = set(rules_of(cluster).exceptions)
    current = (each for each in found.exceptions if each.expires > clock.now())
    exceptions = {each.key: each if each in had else replace(each, by=str(by)) for each in current}
    for each in exceptions.values():
        require_near_expiry(cluster, each)
    _save(cluster, [_placed(cluster, rule) for rule in found.rules], exceptions.values(), by)


def checked_rule(cluster: Cluster, table: Table) -> Rule:
    """Raises Invalid. `under` may be any name that stands for one queue."""
    under = table.get("under", ROOT)
    is_short = isinstance(under, str) and under.strip() and under.strip().partition(".")[0] != ROOT
    try:
        rule = read_rule({**table, "under": ROOT} if is_short else table, [_scheduler(cluster)])
    except BadRule as problem:
        name = table.get("name")
        raise Invalid(f"“{name[:80]}”: {problem}" if name and isinstance(name, str) else str(problem)) from None
    return _placed(cluster, replace(rule, under=under) if is_short else rule)


def _placed(cluster: Cluster, rule: Rule) -> Rule:
    """A misspelt queue would protect nothing, and a misspelt approver would block for ever. Old names may stay."""
    old = rules_of(cluster).rules
    unknown = set(rule.approvers).difference(*(each.approvers for each in old))
    for user in members(cluster).filter(username__in=unknown) if unknown else ():
        unknown -= {user.username} if Role.APPROVER in roles(user, cluster) else set()
    if unknown:
        raise Invalid(f"“{rule.name}”: {min(unknown)} is not an approver on {cluster}. Grant that role under People.")
    if (rule.partition, rule.under) in {("", ROOT), *((each.partition, each.under) for each in old)}:
        return rule
    live = cluster.readable(cluster.live.checksum) if cluster.live else None
    known = {*(live.queues if live else ()), *proposed_queues(cluster)}
    if not rule.partition:  # It applies in each partition that has the path.
        known = {queue._replace(partition="") for queue in known}
    try:
        return replace(rule, under=resolve(rule.under, known, partition=rule.partition).path)
    except Unresolved as problem:
        raise Invalid(f"“{rule.name}”: {problem}", suggestions=problem.suggestions) from None


def _scheduler(cluster: Cluster) -> ValuesInForce[Any]:
    with refusing_bad_input():
        return ValuesInForce.require(cluster.scheduler)


def _locked(cluster_id: int, by: User, number: int | None) -> Cluster:
    cluster = lock_cluster(cluster_id)
    require_role(by, Role.ADMIN, cluster)
    if number not in (None, rules_number(cluster)):
        raise Outdated("Someone saved the house rules after you opened them. Reload the page to see the new rules.")
    return cluster


def _named(rules: RuleSet, name: str) -> Rule:
    if rule := next((each for each in rules.rules if each.name == name), None):
        return rule
    raise Outdated(f"There is no house rule “{name}” any more. Reload the page.")


def _save(cluster: Cluster, rules: list[Rule], exceptions: Iterable[RuleException], by: User) -> None:
    names = [rule.name for rule in rules]
    if len(rules) > MAX_RULES:
        raise Invalid(f"A cluster can have at most {MAX_RULES} house rules.")
    if twice := next((name for name in names if names.count(name) > 1), ""):
        raise Invalid(f"Two rules have the name “{twice}”. Give each rule its own.")
    kept = tuple(each for each in exceptions if each.rule in names)
    save_rules(cluster, RuleSet(rules=tuple(rules), exceptions=kept), by=by)
