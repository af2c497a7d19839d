"""What actions on changes work out before they take the lock. See `precomputed_by`."""

from dataclasses import replace
from typing import Any

from queueadmin.changes.merge.rebase import why_reviewed_again
from queueadmin.changes.merge.with_live import merge_change, merge_with_live
from queueadmin.changes.models import Change
from queueadmin.changes.owners.affected import affected_subtrees
from queueadmin.changes.policy import policy_of
from queueadmin.changes.review.report import ChangeReport, change_report, config_report
from queueadmin.changes.standing.on_top import on_top
from queueadmin.clusters.analysis.checks import loaded_checksum
from queueadmin.clusters.drift import edits
from queueadmin.clusters.models import Cluster, Revision
from queueadmin.clusters.precompute import precomputed_by
from queueadmin.clusters.uploads import require_config
from queueadmin.core.document import Document


def read_change(change_id: int) -> Change:
    related = ("cluster__live", "cluster__verified", "cluster__observation", "current__base")
    return Change.objects.select_related(*related).get(pk=change_id)


def precompute_checks(report: ChangeReport) -> None:
    """For the checklist, and for counting approvals and consents."""
    _ = report.blocking, report.effects, report.house_rules
    affected_subtrees(policy_of(report.cluster), report.comparison)


def precompute_version(cluster: Cluster, document: Document, *earlier: str) -> Document:
    """For saving this document as a version, which is compared with its base and with the version before it."""
    data = cluster.remember(document)
    require_config(cluster.scheduler, data)
    document = cluster.document(document.checksum)
    for old in filter(None, map(cluster.readable, earlier)):
        edits(old, document)
    return document


def precompute_proposal(cluster: Cluster, document: Document, *, restart: bool, temporary: bool) -> None:
    """For saving it on the live revision, and submitting it."""
    assert cluster.live
    precompute_version(cluster, document, cluster.live.checksum)
    report = config_report(cluster, loaded_checksum(cluster), document.checksum, restart=restart, waivers={})
    precompute_checks(replace(report, temporary=temporary))


def precompute_draft(cluster: Cluster, base: Revision, document: Document) -> None:
    """For a new draft on that revision, which is merged with live if it can be."""
    assert cluster.live
    document = precompute_version(cluster, document, base.checksum)
    if base.checksum != cluster.live.checksum:
        precompute_version(cluster, merge_with_live(cluster, base, document).document, cluster.live.checksum)


def precompute_change(change_id: int, *_: Any, until: str | None = None, **__: Any) -> Cluster:
    change = read_change(change_id)
    report = change_report(change)
    precompute_checks(replace(report, temporary=True) if until else report)
    if (now := on_top(change, report)[0]) is not report and now.comparison:
        precompute_proposal(
            change.cluster, now.comparison.new.document, restart=now.comparison.restart, temporary=now.temporary
        )
    if document := change.cluster.readable(change.version.checksum):
        precompute_version(change.cluster, document, change.version.base.checksum)
    return change.cluster


def precompute_merge(change_id: int, *_: Any, **__: Any) -> Cluster:
    """For merging it with live if it is stale, and for all that follows."""
    change = read_change(change_id)
    if not change.stale:
        return precompute_change(change_id)
    merged, version = merge_change(change), change.version
    why_reviewed_again(change, merged)
    precompute_proposal(change.cluster, merged.document, restart=version.restart, temporary=version.until is not None)
    return change.cluster


report_precomputed = precomputed_by(precompute_change)
