"""What a cluster's house rules say about a change, the live config or a drift."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from queueadmin import clock
from queueadmin.changes.house_rules.stored import owned_queues, rules_of
from queueadmin.changes.house_rules.waits import waits_for
from queueadmin.changes.models import OPEN, Change
from queueadmin.clusters.analysis.checks import check_config, compare_configs, loaded_checksum
from queueadmin.clusters.models import Cluster, Drift, Revision
from queueadmin.core.comparison import ConfigComparison
from queueadmin.core.house_rules.judge import Breach, Judgement, Proposal, judge_change, judge_config
from queueadmin.core.house_rules.rule import ABOUT_CHANGES, RuleSet


def judge(
    cluster: Cluster,
    comparison: ConfigComparison | None,
    change: Change | None = None,
    at: datetime | None = None,
    *,
    submitting: bool = False,
) -> Judgement:
    """By today's rules, and the exceptions that still apply `at` that time. A finished change is not judged."""
    rules = rules_of(cluster)
    if not rules.enabled or comparison is None or (change and change.state not in OPEN):
        return Judgement()
    if comparison.old.document.checksum == comparison.new.document.checksum and cluster.live:
        # With nothing readable loaded, a change is planned from itself. Its breaches must not pass for old ones.
        earlier = None if cluster.readable(loaded_checksum(cluster)) else _last_readable(cluster, cluster.live)
        comparison = replace(comparison, old=check_config(cluster, earlier.checksum)) if earlier else comparison
    proposal = Proposal()
    if change:
        has_reason = submitting or change.state != Change.State.DRAFT
        waits = waits_for(change, comparison) if rules.judge_waits else None
        reason = change.reason if has_reason else None
        proposal = Proposal(change.run_of_id or change.pk, reason, _is_reversal(change), waits)
    return judge_change(rules, comparison, at or clock.now(), owned_queues(cluster), proposal)


def _is_reversal(change: Change) -> bool:
    """Is it the undo of a temporary change, as that was prepared, or the reversal of a run?"""
    if run := change.run:
        return run.reversal_id == change.pk
    edits = change.versions.filter(rebase=False).exclude(editor=None)
    return change.is_undo and not edits.exists() and not change.deciders.exists()


def judge_undo(change: Change, comparison: ConfigComparison | None) -> Judgement:
    """Of a temporary change: what today's rules would say about its undo."""
    rules, until = rules_of(change.cluster), change.version.until
    if comparison is None or until is None:
        return Judgement()
    back = ConfigComparison(comparison.new, comparison.old)
    return judge_change(rules, back, until, owned_queues(change.cluster), Proposal(reversal=True))


def judge_reversal(change: Change, comparison: ConfigComparison | None) -> Judgement:
    """Of a standing change or the start of a run: what today's rules would say about the way back."""
    rules, run = rules_of(change.cluster), change.run
    if not rules.enabled or comparison is None or not (run.change_id == change.pk if run else change.version.repeats):
        return Judgement()
    back, proposal = (
        ConfigComparison(comparison.new, comparison.old),
        Proposal(change.run_of_id or change.pk, None, True),
    )
    return judge_change(rules, back, run.ends if run else clock.now(), owned_queues(change.cluster), proposal)


def judge_live(cluster: Cluster, rules: RuleSet) -> Judgement:
    if cluster.live is None or not cluster.readable(cluster.live.checksum):
        return Judgement(not_judged={rule.name: "there is no readable live config" for rule in rules.enabled})
    return judge_config(rules, check_config(cluster, cluster.live.checksum), clock.now(), owned_queues(cluster))


def drift_breaches(cluster: Cluster, drift: Drift) -> list[Breach]:
    """What the outside edits broke or made worse, unless a later revision has put that right."""
    rules = rules_of(cluster)
    before = _last_readable(cluster, drift.before) if rules.enabled else None
    if before is None or not cluster.readable(drift.after.checksum):
        return []
    brought = judge(cluster, compare_configs(cluster, before.checksum, drift.after.checksum, now=False)).new
    if drift.after == cluster.live or not brought:
        return brought
    standing = {(each.rule, each.queue) for each in judge_live(cluster, rules).breaches}
    return [each for each in brought if each.rule.kind in ABOUT_CHANGES or (each.rule, each.queue) in standing]


def _last_readable(cluster: Cluster, revision: Revision | None) -> Revision | None:
    while revision and not cluster.readable(revision.checksum):
        revision = revision.parent
    return revision


def by_rule(breaches: Iterable[Breach]) -> list[str]:
    """One phrase for each rule, such as “Room”: root.a has ..., and 2 more queues."""
    grouped: dict[str, list[Breach]] = {}
    for breach in breaches:
        grouped.setdefault(breach.rule.name, []).append(breach)
    return [
        f"“{name}”: {first.fact}{f', and {len(others):,} more' if others else ''}"
        for name, (first, *others) in grouped.items()
    ]
