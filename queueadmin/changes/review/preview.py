"""What a config would do if it were saved in a draft. Nothing is stored, and no lock is taken."""

from queueadmin.changes.models import Change
from queueadmin.changes.review.report import ChangeReport, planned_from, waivers_of
from queueadmin.clusters.analysis.checks import check_config, loaded_checksum
from queueadmin.clusters.models import Cluster
from queueadmin.clusters.router_links import links, with_links
from queueadmin.core.comparison import CheckedConfig, ConfigComparison
from queueadmin.core.document import Document
from queueadmin.core.findings import Unreadable


def preview_of(cluster: Cluster, change: Change | None, document: Document) -> ChangeReport:
    """As for a saved version: planned from what is loaded or, for a stale change, from its base."""
    new = CheckedConfig(cluster.scheduler, document, with_links(cluster.environment, links(cluster)))
    start = planned_from(change) if change else loaded_checksum(cluster)
    old = check_config(cluster, start) if cluster.readable(start) else new
    comparison = ConfigComparison(old, new, bool(change and change.version.restart))
    return ChangeReport(cluster, comparison, waivers=waivers_of(change) if change else {}, change=change)


def preview_of_file(cluster: Cluster, change: Change | None, data: bytes) -> ChangeReport:
    try:
        document = cluster.scheduler.read(data)
    except Unreadable as error:
        return ChangeReport(cluster, None, error.finding)
    return preview_of(cluster, change, document)
