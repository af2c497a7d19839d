"""What is known of a proposal on its cluster: the findings, the plan, and which errors block it."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from queueadmin.changes.house_rules.judging import judge
from queueadmin.changes.models import Change
from queueadmin.clusters.analysis.checks import compare_configs, disproved, loaded_checksum
from queueadmin.clusters.analysis.setting_faults import fault_findings
from queueadmin.clusters.models import Cluster
from queueadmin.core.comparison import ConfigComparison
from queueadmin.core.findings import Finding, FindingJson, Severity, Unreadable, of_severity
from queueadmin.core.house_rules.judge import Judgement
from queueadmin.core.plan import Plan
from queueadmin.workloads.past_use import peaks

DISPROVED = "The cluster has already loaded a config with this error, so the error does not block the change."


@dataclass(frozen=True)
class ChangeReport:
    cluster: Cluster
    comparison: ConfigComparison | None
    unreadable: Finding | None = None
    """Why there is no comparison."""
    waivers: dict[str, str] = field(default_factory=dict)
    temporary: bool = False
    current: bool = True
    """False for a past or stale change, which the cluster's present state does not concern."""
    change: Change | None = None
    """For the house rules, which read its reason and may have an exception for it."""

    @cached_property
    def findings(self) -> list[Finding]:
        """With the new breaches of house rules. Those are not among `errors`, so they cannot be waived."""
        broken = [each.finding for each in self.house_rules.new]
        return [*of_severity(broken, Severity.ERROR), *self._with_past_use, *of_severity(broken, Severity.WARNING)]

    @cached_property
    def house_rules(self) -> Judgement:
        return judge(self.cluster, self.comparison, self.change)

    @cached_property
    def _predicted(self) -> list[Finding]:
        found = self.comparison.findings if self.comparison else [self.unreadable] if self.unreadable else []
        return [*self._setting_faults, *found, *self.cluster.running_version.warnings()]

    @cached_property
    def _with_past_use(self) -> list[Finding]:
        """It adds only warnings, so nothing that blocks a change or binds an approval reads the recording."""
        if not (self.comparison and self.current and (past := peaks(self.cluster, self.comparison.shares))):
            return self._predicted
        return [*self._setting_faults, *self.comparison.findings_with(past), *self.cluster.running_version.warnings()]

    @cached_property
    def _setting_faults(self) -> list[Finding]:
        if not (self.comparison and self.current):
            return []
        return fault_findings(self.cluster, restart=self.comparison.plan.restarts)

    @cached_property
    def disproved(self) -> frozenset[str]:
        return disproved(self.cluster) if self.errors else frozenset()

    @cached_property
    def excused(self) -> dict[str, str]:
        """Why an error does not block, by fingerprint."""
        return {**self.waivers, **dict.fromkeys(self.disproved, DISPROVED)} if self.comparison and self.errors else {}

    @property
    def errors(self) -> list[Finding]:
        return of_severity(self._predicted, Severity.ERROR)

    @property
    def blocking(self) -> list[Finding]:
        return [error for error in self.errors if error.fingerprint not in self.excused]

    @property
    def waived(self) -> list[Finding]:
        """The errors that pass only because of an operator's waiver."""
        waived = self.excused.keys() - self.disproved
        return [error for error in self.errors if error.fingerprint in waived]

    @property
    def destructive(self) -> list[Finding]:
        return of_severity(self._predicted, Severity.DESTRUCTIVE)

    @cached_property
    def new_warnings(self) -> list[Finding]:
        inherited = self.comparison.inherited if self.comparison else frozenset()
        return [each for each in self._warnings if each.fingerprint not in inherited]

    @property
    def old_warnings(self) -> list[Finding]:
        new = set(self.new_warnings)
        return [each for each in self._warnings if each not in new]

    @property
    def _warnings(self) -> list[Finding]:
        return of_severity(self._with_past_use, Severity.WARNING)

    @property
    def effects(self) -> frozenset[str]:
        """A temporary change is approved together with its undo, so that one's effects count too."""
        if self.comparison is None:
            return frozenset()
        return self.comparison.effects | (undo_effects(self.comparison.restore_plan) if self.temporary else frozenset())

    @property
    def undo_destructive(self) -> list[Finding]:
        return self.comparison.restore_plan.destructive if self.comparison and self.temporary else []

    @property
    def harmed(self) -> list[str]:
        return [each.queue or each.partition or self.cluster.name for each in self.destructive + self.undo_destructive]

    @property
    def to_confirm(self) -> list[str]:
        """What must be typed before a destructive rollout, and the hosts whose own copy it replaces or leaves out."""
        return list(dict.fromkeys([*self.harmed, *self.cluster.observed.odd_copies]))

    def findings_json(self) -> list[FindingJson]:
        return [
            {
                **each.as_json(),
                "fingerprint": each.fingerprint,
                "excused": self.excused.get(each.fingerprint),
                "fix": each.fix.label if each.fix else None,
            }
            for each in self.findings
        ]


def change_report(change: Change) -> ChangeReport:
    """An open change is judged from what the scheduler has loaded; a stale or past one from its base."""
    cluster, version = change.cluster, change.version
    current = change.editable and not change.stale
    old, waivers = planned_from(change), waivers_of(change)
    report = config_report(cluster, old, version.checksum, restart=version.restart, now=current, waivers=waivers)
    return replace(report, temporary=version.until is not None, change=change)


def planned_from(change: Change) -> str:
    """One that is only behind standing changes is shown as it was drafted. The checklist judges it on top of them."""
    cluster, base = change.cluster, change.version.base.checksum
    from_base = not change.editable or change.stale or change.behind
    return base if from_base and cluster.readable(base) else loaded_checksum(cluster)


def unloaded_edit(cluster: Cluster) -> str:
    """Why a rollout would load more than its own edit, if so. No earlier approval covers the rest."""
    if cluster.offline or cluster.live is None or cluster.live.checksum == loaded_checksum(cluster):
        return ""
    return f"It would also load {cluster.live}, an outside edit that nobody has reviewed and that may not be loaded"


def undo_effects(plan: Plan) -> frozenset[str]:
    """By kind and queue: an undo is planned again at its time, when the config may have changed."""
    harms = [f"undo:{each.code}:{each.partition}:{each.queue or ''}" for each in plan.destructive]
    return frozenset([*harms, *(["undo:restart"] if plan.restarts else [])])


def waivers_of(change: Change) -> dict[str, str]:
    return {waiver.fingerprint: str(waiver) for waiver in change.waivers.select_related("by")}


def config_report(
    cluster: Cluster, old: str, new: str, *, restart: bool = False, now: bool = True, waivers: dict[str, str]
) -> ChangeReport:
    try:
        cluster.document(new)
    except Unreadable as error:
        return ChangeReport(cluster, None, error.finding)
    # When nothing readable is known to be loaded, there is nothing to plan from but the new config itself.
    start = old if cluster.readable(old) else new
    comparison = compare_configs(cluster, start, new, restart=restart, now=now)
    return ChangeReport(cluster, comparison, waivers=waivers, current=now)
