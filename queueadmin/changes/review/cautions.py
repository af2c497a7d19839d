"""What a change would do beyond its own edit. None of it blocks the rollout, but people should know beforehand."""

from collections.abc import Iterator

from queueadmin.changes.house_rules.judging import by_rule, judge_undo
from queueadmin.changes.models import Change
from queueadmin.changes.owners.moved_queues import owner_moves
from queueadmin.changes.review.checklist import Check
from queueadmin.changes.review.report import ChangeReport
from queueadmin.changes.review.running_drains import drains_put_at_risk
from queueadmin.changes.standing.on_top import on_top
from queueadmin.changes.standing.put_back import runs_copied_by
from queueadmin.changes.standing.reversal import reversals_put_at_risk
from queueadmin.changes.timing.schedule_risk import schedules_put_at_risk
from queueadmin.clusters.polling.awaited_merges import awaited_configs
from queueadmin.core.house_rules.rule import RuleAction
from queueadmin.core.plan import LOSES_APPLICATIONS
from queueadmin.schedulers.yarn.reservations import BROKEN_BY_REFRESH


def cautions(change: Change, report: ChangeReport) -> list[Check]:
    messages = {
        "loses-applications": _losses(change, report),
        "upsets-schedule": schedules_put_at_risk(change),
        "upsets-drain": drains_put_at_risk(change, report),
        "upsets-reversal": reversals_put_at_risk(change, on_top(change, report)[0]),
        "copies-run": runs_copied_by(change),
        "undo-breaks-rule": _undo_breaks_rules(change, report),
        "owners": owner_moves(change, report),
        "reservations": _running_reservations(change, report),
        "pull-requests": _pull_requests(change, report),
    }
    return [Check(code, True, message, caution=True) for code, found in messages.items() for message in found]


def _losses(change: Change, report: ChangeReport) -> Iterator[str]:
    if change.editable and any(each.code == LOSES_APPLICATIONS for each in report.destructive):
        yield "Its restart kills applications"


def _undo_breaks_rules(change: Change, report: ChangeReport) -> Iterator[str]:
    broken = judge_undo(change, report.comparison).new if change.editable else []
    for phrase in by_rule(each for each in broken if each.counts and each.rule.action is not RuleAction.WARN):
        yield f"Its undo will not start by itself, because that breaks the house rule {phrase}"


def _pull_requests(change: Change, report: ChangeReport) -> Iterator[str]:
    cluster = change.cluster
    if not (cluster.forge and change.editable and report.comparison):
        return
    count = sum(step.config is not None for step in report.comparison.plan.steps)
    needs = f"{count} pull requests in turn" if count > 1 else "a pull request"
    undo = ", and so does its undo at the expiry time" if change.version.until else ""
    yield f"It goes live only when someone has merged {needs} on {cluster.forge}. A restore needs a merge too{undo}"
    if awaited_configs(cluster):
        yield "Another rollout waits for its pull request. When one of the two is merged, the other is closed"


def _running_reservations(change: Change, report: ChangeReport) -> Iterator[str]:
    if change.editable and any(each.code == BROKEN_BY_REFRESH for each in report.findings):
        yield "Rolling out now breaks the reservations that have started: see the warning for a better time"
