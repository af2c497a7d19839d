"""What an edit of many queues would do on a cluster. Nothing is stored, and no lock is taken."""

from dataclasses import dataclass
from functools import cached_property

from queueadmin.changes.models import Change
from queueadmin.changes.review.preview import preview_of
from queueadmin.changes.review.report import ChangeReport
from queueadmin.clusters.models import Cluster
from queueadmin.clusters.uploads import refusing_bad_input
from queueadmin.core.bulk.outcome import BulkOperation, Outcome
from queueadmin.core.comparison import CheckedConfig, ConfigComparison
from queueadmin.core.findings import Finding, FindingJson, Severity
from queueadmin.core.impact.access import AccessChange


@dataclass(frozen=True)
class BulkPreview:
    start: CheckedConfig
    outcome: Outcome
    report: ChangeReport | None
    """Of the draft with this edit. None if the edit changes nothing."""

    @cached_property
    def findings(self) -> list[Finding]:
        """Without the warnings that the config has before this edit."""
        old = {each.fingerprint for each in self.start.verdict.findings if each.severity is Severity.WARNING}
        return [each for each in self.report.findings if each.fingerprint not in old] if self.report else []

    @property
    def findings_json(self) -> list[FindingJson]:
        return [finding.as_json() for finding in self.findings]

    @cached_property
    def access_changes(self) -> list[AccessChange]:
        comparison = self.report.comparison if self.report else None
        return ConfigComparison(self.start, comparison.new).access if comparison else []


def preview_bulk(cluster: Cluster, change: Change | None, start: CheckedConfig, edit: BulkOperation) -> BulkPreview:
    with refusing_bad_input():
        outcome = edit.outcome(start)
    return BulkPreview(start, outcome, preview_of(cluster, change, outcome.document) if outcome.changed else None)
