"""Everything about going from one config to another. Each part is computed on first use."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import Any

from queueadmin.core import diff
from queueadmin.core.document import Document, QueueId
from queueadmin.core.findings import Finding, Severity, of_severity
from queueadmin.core.impact.access import AccessChange, access_changes
from queueadmin.core.impact.placement import Rerouted, rerouted
from queueadmin.core.impact.risks import Peaks, below_use, gap
from queueadmin.core.impact.schema import ImpactJson
from queueadmin.core.impact.shares import ShareChange, share_changes
from queueadmin.core.parts.acls import Access, Acls
from queueadmin.core.parts.limits import LimitChecks
from queueadmin.core.parts.placement import PlacementRules
from queueadmin.core.parts.queue_tree import QueueTree
from queueadmin.core.parts.routing import RoutingPolicies, Shift
from queueadmin.core.plan import Action, Plan
from queueadmin.core.renames import renames
from queueadmin.core.scheduler import Scheduler, Verdict
from queueadmin.core.snapshot import Environment, Snapshot

RESTART = "restart"


@dataclass(frozen=True)
class CheckedConfig:
    """A config in its environment."""

    scheduler: Scheduler[Any]
    document: Document
    environment: Environment

    @cached_property
    def verdict(self) -> Verdict:
        return self.document.derived(self.scheduler.check, self.environment)

    def access(self) -> Mapping[QueueId, Access]:
        acls = Acls.of(self.scheduler)
        return acls.access(self.document, self.environment) if acls else {}

    def is_leaf(self, queue: QueueId) -> bool:
        tree = QueueTree.of(self.scheduler)
        return (
            tree.is_leaf(self.document, self.environment, queue) if tree else not self.document.queues[queue].children
        )

    def preempts(self, queue: QueueId) -> bool | None:
        tree = QueueTree.of(self.scheduler)
        return tree.preempts(self.document, self.environment, queue) if tree else None


@dataclass(frozen=True)
class ConfigComparison:
    old: CheckedConfig
    new: CheckedConfig
    restart: bool = False

    @cached_property
    def plan(self) -> Plan:
        old, new, environment = self.old, self.new, self.new.environment
        plan = new.scheduler.plan(old.document, new.document, environment, restart=self.restart)
        parts = (part(new.scheduler) for part in new.scheduler.parts)
        effects = (each for part in parts for each in part.effects(old.document, new.document, environment, plan))
        return replace(plan, findings=(*plan.findings, *effects))

    @cached_property
    def restore_plan(self) -> Plan:
        # The live state will be different by then, so only today's hosts are used.
        live = self.new.environment.live
        hosts = Snapshot(hosts=live.hosts) if live else None
        environment = replace(self.new.environment, live=hosts)
        return self.new.scheduler.plan(self.new.document, self.old.document, environment).as_rollback

    @cached_property
    def edited(self) -> list[diff.QueueDiff]:
        return diff.diff(self.old.document, self.new.document)

    @cached_property
    def shares(self) -> list[ShareChange]:
        return share_changes(self.old.verdict, self.new.verdict, self.edited, self.new.environment.live)

    @cached_property
    def rerouted(self) -> list[Rerouted]:
        return self._rerouted_by(self.new.document)

    def _rerouted_by(self, document: Document) -> list[Rerouted]:
        if self.old.verdict.accepted is False or self.new.verdict.accepted is False:
            return []  # A config that cannot load places nobody, and its errors say so.
        rules = PlacementRules.of(self.new.scheduler)
        return rerouted(rules, self.old.document, document, self.new.environment, rules.job_tag) if rules else []

    def _rerouted_in_drain(self) -> list[Rerouted]:
        before = takewhile(lambda step: step.action is not Action.DRAIN, self.plan.steps)
        configs = [step.config for step in before if step.config]
        return self._rerouted_by(self.new.scheduler.read(configs[-1])) if configs else []

    @cached_property
    def routes(self) -> list[Shift]:
        routing = RoutingPolicies.of(self.new.scheduler)
        queues = (entry.queue.path for entry in self.edited)
        return routing.shifts(self.old.document, self.new.document, self.new.environment, queues) if routing else []

    @cached_property
    def access(self) -> list[AccessChange]:
        old, new = self.old.access(), self.new.access()
        # Under a new parent a queue allows other users, although none of its own settings says so.
        moved = renames(self.old.document, self.new.document)
        old = {**old, **{now: old[was] for was, now in moved.items() if was in old}}
        return access_changes(old, new, self.new.document)

    @cached_property
    def findings(self) -> list[Finding]:
        """Errors first, then destructive effects, then warnings."""
        return self.findings_with({})

    def findings_with(self, peaks: Peaks) -> list[Finding]:
        """What queues used in the past can only add warnings. It changes often, so it is no part of a comparison."""
        found = [*self.plan.findings, *self._gap, *self._below_use(peaks), *self.new.verdict.findings]
        # What is a warning about the new config may be destructive as an effect of the change. The most severe wins.
        once: dict[str, Finding] = {}
        for finding in (each for severity in Severity for each in of_severity(found, severity)):
            once.setdefault(finding.fingerprint, finding)
        return list(once.values())

    @cached_property
    def overridden(self) -> list[Finding]:
        """The raised limits that another limit overrides. The plan has these findings too."""
        checks = LimitChecks.of(self.new.scheduler)
        return list(checks.overridden(self.old.document, self.new.document, self.new.environment)) if checks else []

    @cached_property
    def _gap(self) -> list[Finding]:
        return list(gap(self.plan, self.edited, self._rerouted_in_drain))

    @cached_property
    def _exceeded(self) -> list[Finding]:
        checks = LimitChecks.of(self.new.scheduler)
        return list(checks.exceeded(self.old.document, self.new.document, self.new.environment)) if checks else []

    def _below_use(self, peaks: Peaks) -> list[Finding]:
        """A smaller share lowers several limits at once. That is one cause, so a queue gets one warning for it."""
        shares = {(each.owner, each.label): each for each in below_use(self.shares, self.new.preempts, peaks)}
        others = []
        for each in self._exceeded:
            if not each.setting and (share := shares.get((each.owner, each.label))):
                shares[each.owner, each.label] = replace(share, message=f"{share.message} {each.message}")
            else:
                others.append(each)
        return [*shares.values(), *others]

    @cached_property
    def inherited(self) -> frozenset[str]:
        """Fingerprints of the findings that the old config has too."""
        return frozenset(finding.fingerprint for finding in self.old.verdict.findings)

    @cached_property
    def effects(self) -> frozenset[str]:
        """What an approval agrees to beyond the bytes: each destructive effect, and a restart."""
        destructive = [finding.fingerprint for finding in self.plan.destructive]
        return frozenset([*destructive, *([RESTART] if self.plan.restarts else [])])

    @property
    def summary(self) -> str:
        return diff.summary(self.edited, self.new.scheduler.entry)

    def impact_json(self) -> ImpactJson:
        effects: ImpactJson = {
            "shares": [
                {
                    "partition": change.queue.partition,
                    "queue": change.queue.path,
                    "label": change.label,
                    "why": change.why,
                    "gain": change.gain,
                    "fraction_gain": change.fraction_gain,
                    "limits": {name: {"old": old, "new": new} for name, old, new in change.limits},
                    "shown_limits": [
                        {"name": each.name, "old": each.old, "new": each.new, "reason": each.reason}
                        for each in change.shown_limits
                    ],
                    "used": dict(change.used),
                }
                for change in self.shares
            ],
            "placement": [
                {
                    "who": move.who,
                    "asks_for": move.asks_for,
                    "old": move.old.queue if move.old.accepted is not False else None,
                    "new": move.new.queue if move.new.accepted is not False else None,
                    "reason": move.new.reason,
                    "caveats": move.new.caveats,
                }
                for move in self.rerouted
            ],
            "access": [
                {
                    "partition": change.queue.partition,
                    "queue": change.queue.path,
                    "right": change.right,
                    "gained": change.gained,
                    "lost": change.lost,
                }
                for change in self.access
            ],
        }
        if RoutingPolicies.of(self.new.scheduler):
            effects["routing"] = [shift.as_json() for shift in self.routes]
        return effects
