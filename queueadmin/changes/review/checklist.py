"""What must hold before a change can go live. Pages show this list, and the rollout enforces the same one."""

from collections.abc import Collection, Iterator
from datetime import datetime
from typing import NamedTuple

from queueadmin import clock
from queueadmin.audit.models import Act, Event
from queueadmin.changes.house_rules.judging import by_rule, judge
from queueadmin.changes.merge.rebase import merges_by_itself
from queueadmin.changes.models import SUBMITTED, Change
from queueadmin.changes.review.approvals import ApprovalCount, count_approvals
from queueadmin.changes.review.report import ChangeReport
from queueadmin.changes.review.running_drains import drain_in_the_way
from queueadmin.changes.standing.obstacles import closed_for_run, obstacles, timing_cautions
from queueadmin.changes.standing.on_top import on_top
from queueadmin.changes.timing.windows import local_time, next_open, why_closed
from queueadmin.clusters.models import Cluster
from queueadmin.clusters.polling.host_files import odd_hosts
from queueadmin.clusters.status import read_only, untested_version
from queueadmin.clusters.uploads import require_config
from queueadmin.core.comparison import ConfigComparison
from queueadmin.core.findings import Finding
from queueadmin.core.house_rules.judge import HOUSE_RULE
from queueadmin.core.house_rules.rule import RuleAction
from queueadmin.core.snapshot import QueueState
from queueadmin.core.wording import counted, listing
from queueadmin.refusals import CheckJson, Invalid


class Check(NamedTuple):
    code: str
    met: bool
    message: str
    caution: bool = False
    """It does not block, but it is shown as a warning."""


AWAITS_REPLAY = "awaits-replay"
SKIPPED_IN_EMERGENCY = frozenset({"approval", "consent", "changes-asked", "closed", HOUSE_RULE, AWAITS_REPLAY})
"""The checks that an emergency rollout skips."""
MOMENTARY = frozenset({"busy", AWAITS_REPLAY})
"""The checks that fail only for a moment, so that a schedule waits for them."""


def checklist(change: Change, report: ChangeReport, at: datetime | None = None) -> list[Check]:
    """For a rollout that begins `at` that time, by default now."""
    if not change.editable:
        return [Check("state", False, f"The change is {change.get_state_display().lower()}")]
    report, conflict = on_top(change, report)
    freshness = Check("stale", False, conflict) if conflict else _freshness(change)
    checks = [prediction(report), *_failed_waiver(change, report), freshness]
    checks += (Check("standing", False, why) for why in obstacles(change, report))
    checks += [*_storable(report), *house_rules(report, change, at), *approval(count_approvals(change, report, at=at))]
    if change.state not in SUBMITTED:
        checks.append(Check("state", False, f"Still a {Change.State.DRAFT.label.lower()}: submit it for review"))
    if change.cluster.hold:
        checks.append(Check("held", False, f"{change.cluster} is on hold until an operator releases it"))
    return [*checks, *_timing(change, at or clock.now()), *readiness(change.cluster, report)]


def prediction(report: ChangeReport) -> Check:
    scheduler = report.cluster.running_version
    if errors := report.blocking:
        return Check("errors", False, f"Predicted to be rejected by {scheduler}: {_first_of(errors)}")
    if errors := report.waived:
        message = f"Predicted to be rejected by {scheduler}, but waived: {_first_of(errors)}"
        return Check("errors", True, message, caution=True)
    if report.errors:
        return Check("errors", True, f"{report.cluster} has already loaded a config with the errors predicted here")
    if report.comparison and report.comparison.new.verdict.accepted is None:
        return Check("errors", True, f"No error found for {scheduler}, but part of the file was not checked")
    if not scheduler.tested:
        message = f"No error found by the rules of {scheduler.scheduler.version}, but {scheduler} is untested"
        return Check("errors", True, message, caution=True)
    return Check("errors", True, f"Predicted to load on {scheduler}")


def house_rules(report: ChangeReport, change: Change | None, at: datetime | None = None) -> Iterator[Check]:
    """One check for each rule that it breaks. A rule that asks for further approvals is among the approvals."""
    judged = judge(report.cluster, report.comparison, change, at)
    new = judged.new
    for rule in judged.awaiting:
        yield Check(AWAITS_REPLAY, False, f"The house rule “{rule.name}” is waiting for the replay of this change")
    for phrase in by_rule(each for each in new if each.blocks):
        yield Check(HOUSE_RULE, False, f"It breaks the house rule {phrase}")
    for phrase in by_rule(each for each in new if each.exception):
        yield Check(HOUSE_RULE, True, f"An exception lets it pass the house rule {phrase}", caution=True)
    for phrase in by_rule(each for each in new if each.counts and each.rule.action is RuleAction.WARN):
        yield Check(HOUSE_RULE, True, f"It breaks a house rule that only warns, {phrase}", caution=True)


def _storable(report: ChangeReport) -> Iterator[Check]:
    """A version that an earlier release took may hold what is now refused, and could then not be read back."""
    try:
        if report.comparison:
            require_config(report.cluster.scheduler, report.comparison.new.document.data)
    except Invalid as problem:
        yield Check("errors", False, str(problem).rstrip("."))


def _first_of(errors: list[Finding]) -> str:
    more = f", and {len(errors) - 1} more" if errors[1:] else ""
    return f"{str(errors[0]).rstrip('.')}{more}"


def _failed_waiver(change: Change, report: ChangeReport) -> Iterator[Check]:
    """The waiver still applies, because the failure may have had another cause."""
    failures = Event.objects.filter(change=change.pk, action=Act.ROLLOUT_FAILED, at__gte=change.version.created)
    if report.waived and (failure := failures.first()):
        message = f"Rollout {failure.details['rollout']} of the same file failed, so the prediction may be right"
        yield Check("waiver", True, f"{message}: read why before you try again", caution=True)


def readiness(cluster: Cluster, report: ChangeReport) -> Iterator[Check]:
    if cluster.paused:
        yield Check("paused", False, f"{cluster} is paused until an operator resumes it")
    if why := read_only(cluster):
        yield Check("read-only", False, why)
    if why := untested_version(cluster):
        yield Check("untested-version", False, why)
    for why in odd_hosts(cluster).values():
        yield Check("hosts", True, why, caution=True)
    yield from busy(cluster)
    if report.comparison and (unknown := _unknown_queues(cluster, report.comparison)):
        names = ", ".join(unknown[:5])
        yield Check(
            "unknown-queues",
            False,
            f"The scheduler runs {names}, which the stored file does not have: add them back first",
        )
    if report.comparison and report.comparison.plan.restarts:
        if not cluster.can_restart:
            yield Check(
                "restart", False, f"It needs a restart, and clusters.toml does not configure a restart for {cluster}"
            )
        if why := drain_in_the_way(cluster):
            yield Check("draining", False, why)


def busy(cluster: Cluster) -> list[Check]:
    return [Check("busy", False, f"Rollout {cluster.writer_id} is writing to {cluster}")] if cluster.writer_id else []


def confirmation(cluster: Cluster, needed: Collection[str], typed: Collection[str]) -> Iterator[Check]:
    """`HOST=CHECKSUM` beside a host's name says which of its files the person saw."""
    if missing := [name for name in needed if name not in typed]:
        yield Check("confirm", False, f"Type {', '.join(missing)} to confirm")
    for host, copy in cluster.observed.odd_copies.items():
        seen = [each for each in typed if each.startswith(f"{host}=")]
        if host not in missing and seen and f"{host}={copy['checksum']}" not in seen:
            message = f"The file on {host} is not the one that was confirmed: check it under History and confirm again"
            yield Check("confirm", False, message)


def _unknown_queues(cluster: Cluster, comparison: ConfigComparison) -> list[str]:
    """With no revision known to be loaded, the plan cannot see queues that only the scheduler has."""
    snapshot = cluster.observed.snapshot
    if cluster.verified or snapshot is None or cluster.observed.error:
        return []
    listed = {*comparison.old.document.queues, *comparison.new.document.queues}
    return [
        each.path
        for each in snapshot.queues
        if each.id not in listed and each.state == QueueState.RUNNING and not each.dynamic
    ]


def unmet(checks: list[Check]) -> list[CheckJson]:
    return [{"code": check.code, "message": check.message} for check in checks if not check.met]


def _freshness(change: Change) -> Check:
    live = change.cluster.live
    if change.version.start_id:
        return Check("stale", False, "Promoted from a cluster with different settings: merge first")
    if change.stale:
        waits = change.schedule and merges_by_itself(change)
        way = "it is merged automatically at its scheduled time if there is no conflict" if waits else "merge first"
        return Check("stale", False, f"Based on {change.version.base}, but the live revision is now {live}: {way}")
    if change.behind:
        return Check("stale", True, f"Based on {change.version.base}. Only standing changes have gone live since")
    return Check("stale", True, f"Based on the live revision, {live}")


def approval(votes: ApprovalCount) -> Iterator[Check]:
    names = ", ".join(str(review.reviewer) for review in votes.approvals)
    count = f"{len(votes.approvals)} of {votes.needed} approval{'s' * (votes.needed != 1)}"
    message = votes.exemption or (f"{count} ({names})" if names else count)
    if votes.unconfirmed and len(votes.approvals) < votes.needed:
        message += f". The approval of {', '.join(map(str, votes.unconfirmed))} counts again once they sign in"
    if votes.rules:
        message += f", because it breaks the house rule {listing([f'“{rule.name}”' for rule in votes.rules])}"
    yield Check("approval", len(votes.approvals) >= votes.needed, message)
    for rule in (each for each in votes.rules if each.named):
        given = min(votes.given_for(rule), rule.approvals)
        message = f"{given} of {counted(rule.approvals, 'approval')} from {rule.named}, for “{rule.name}”"
        yield Check("approval", given == rule.approvals, message)
    for each in votes.consents:
        owners, why = each.concern
        if each.givers:
            yield Check("consent", True, f"{each.givers[0]} consents for {owners.top}")
        else:
            yield Check("consent", False, f"An owner of {owners.top} ({owners}) must consent: {why}")
    for review in votes.objections:
        yield Check("changes-asked", False, f"{review.reviewer} requested changes")


def expired(change: Change, at: datetime) -> str:
    until = change.version.until
    return (
        f"Its expiry time, {local_time(change.cluster, until)}, is too early: set a later one"
        if until and until <= at
        else ""
    )


def closed_for(change: Change, at: datetime) -> str:
    run = change.run
    return closed_for_run(run, change, at) if run else why_closed(change.cluster, at)


def _timing(change: Change, at: datetime) -> Iterator[Check]:
    cluster, until = change.cluster, change.version.until
    if recurrence := change.version.recurrence:
        yield from (Check("closed", True, each, caution=True) for each in timing_cautions(cluster, recurrence))
    elif why := closed_for(change, at):
        yield Check("closed", False, why)
    if why := expired(change, at):
        yield Check("until", False, why)
    elif until and why_closed(cluster, until):
        later = local_time(cluster, next_open(cluster, until))
        yield Check(
            "until",
            False,
            f"Rollouts are not allowed at its expiry time, {local_time(cluster, until)}: choose {later} or later",
        )
