"""House rules on the pages of a change and of a drift."""

from django import template

from queueadmin.changes.house_rules.judging import drift_breaches
from queueadmin.clusters.models import Cluster, Drift
from queueadmin.core.house_rules.judge import Breach, Judgement
from queueadmin.core.house_rules.rule import Rule, RuleAction

register = template.Library()


@register.filter
def broken_by(cluster: Cluster, drift: Drift) -> list[Breach]:
    return drift_breaches(cluster, drift)


@register.filter
def in_need_of_exception(judged: Judgement) -> list[tuple[Rule, list[str]]]:
    """Each rule that holds the change up, with the paths of the queues that break it."""
    found: dict[Rule, list[str]] = {}
    for each in judged.new:
        if each.counts and each.rule.action is not RuleAction.WARN:
            found.setdefault(each.rule, []).append(each.queue.path if each.queue else "")
    return list(found.items())
