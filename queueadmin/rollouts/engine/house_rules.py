"""House rules while a rollout runs: a rule may be added, an exception may expire, and live may change under it."""

from queueadmin.changes.house_rules.stored import rules_of
from queueadmin.changes.review.approvals import count_approvals
from queueadmin.changes.review.checklist import approval, house_rules, unmet
from queueadmin.changes.review.report import config_report, waivers_of
from queueadmin.rollouts.engine.state import has_begun
from queueadmin.rollouts.models import Rollout


def broken_rules(rollout: Rollout) -> str:
    """Why they stop it, if so. The whole edit is judged, from the config that a cancellation would restore."""
    cluster, change = rollout.cluster, rollout.change
    if change is None or not rules_of(cluster).enabled or change.emergencies.filter(rollout=rollout.pk).exists():
        return ""
    report = config_report(
        cluster,
        rollout.origin_id,
        rollout.target_id,
        restart=rollout.restart,
        now=not has_begun(rollout),
        waivers=waivers_of(change),
    )
    checks = list(house_rules(report, change))
    votes = count_approvals(change, report, frozenset(rollout.effects))
    if votes.rules:
        checks += (check for check in approval(votes) if check.code == "approval")
    return "; ".join(blocker["message"] for blocker in unmet(checks))
