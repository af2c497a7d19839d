"""Merging a stale change with the live revision."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from threading import Lock

import msgspec
from cachetools import LRUCache, cached

from queueadmin.changes.models import Change
from queueadmin.changes.review.report import ChangeReport, waivers_of
from queueadmin.changes.standing.offsets import offsets_for, shifted
from queueadmin.changes.timing.overlapping_temporary import Others, others_since
from queueadmin.changes.timing.undo_capacity_moves import after_expiries, reverse_moves
from queueadmin.clusters.analysis.checks import check_config, loaded_checksum
from queueadmin.clusters.analysis.document_cache import LARGE, weight
from queueadmin.clusters.models import Cluster, Revision
from queueadmin.clusters.uploads import refusing_bad_input
from queueadmin.core.comparison import CheckedConfig, ConfigComparison
from queueadmin.core.document import Document
from queueadmin.core.merge import Decision, Merge, merge
from queueadmin.refusals import Invalid


def _inputs(
    cluster: Cluster,
    base: Document,
    ours: Document,
    theirs: Document,
    decisions: Mapping[str, Decision] | None = None,
    *,
    foreign: bool = False,
) -> object:
    checksums = base.checksum, ours.checksum, theirs.checksum, cluster.observed.digest
    return cluster.scheduler, checksums, frozenset((decisions or {}).items()), foreign


class _Merges(LRUCache[object, Merge]):
    def popitem(self) -> tuple[object, Merge]:
        key, merged = super().popitem()
        if merged.document not in (merged.sides.ours, merged.sides.theirs):
            merged.document.forget()
        return key, merged


# A merge holds four documents, so only one of large ones is kept.
@cached(_Merges(LARGE, lambda merged: min(LARGE, weight(merged.document))), _inputs, Lock())
def merged_documents(
    cluster: Cluster,
    base: Document,
    ours: Document,
    theirs: Document,
    decisions: Mapping[str, Decision] | None = None,
    *,
    foreign: bool = False,
) -> Merge:
    """Cached, so that a merge which was made before a lock is not made again under it. Raises BadEdit."""
    return merge(cluster.scheduler, base, ours, theirs, cluster.environment, decisions, foreign=foreign)


def live_document(cluster: Cluster) -> Document:
    assert cluster.live
    document = cluster.readable(cluster.live.checksum)
    if document is None:
        raise Invalid(f"The live revision, {cluster.live}, cannot be read. Roll it back first. Your edit is kept.")
    return document


def merge_with_live(cluster: Cluster, base: Revision, ours: Document) -> Merge:
    theirs = live_document(cluster)
    with refusing_bad_input():
        start = readable_ancestor(cluster, base)
        if start and cluster.live:
            start, ours = shifted(cluster, start, ours, offsets_for(cluster, base, ours))
        return merged_documents(cluster, start or theirs, ours, theirs)


def merge_change(change: Change, onto: Document | None = None, foreseen: Collection[Change] = ()) -> Merge:
    """By default onto the live revision. Else `onto` is what that becomes by the `foreseen` changes."""
    decisions, others = msgspec.convert(change.decisions, dict[str, Decision]), _others(change, foreseen)
    return _merge_change(change, onto, others, {**_own_decisions(change, onto, others), **decisions})


def own_decisions(change: Change) -> dict[str, Decision]:
    """The conflicts that need no person: an undo was approved to reverse a transfer of capacity in any case."""
    return _own_decisions(change, None, _others(change, ()))


def _others(change: Change, foreseen: Collection[Change]) -> Others | None:
    """None unless the change is an undo."""
    assert change.cluster.live
    return others_since(change, change.version, change.cluster.live, foreseen) if change.is_undo else None


def _own_decisions(change: Change, onto: Document | None, others: Others | None) -> dict[str, Decision]:
    return {} if others is None else _reverse_moves(change, onto or live_document(change.cluster), others)


def _undo_inputs(change: Change, onto: Document, others: Others) -> object:
    version, cluster = change.version, change.cluster
    return cluster.scheduler, version.base.checksum, version.checksum, onto.checksum, others, cluster.observed.digest


@cached(LRUCache(100), _undo_inputs, Lock())
def _reverse_moves(change: Change, onto: Document, others: Others) -> dict[str, Decision]:
    merged = _merge_change(change, onto, others, {})
    return reverse_moves(change.cluster.scheduler, merged, lasting=not others.in_force)


@cached(
    LRUCache(4), lambda cluster, *sides: (cluster.scheduler, *(each.checksum for each in sides[:2]), sides[2]), Lock()
)
def undo_sides(cluster: Cluster, changed: Document, original: Document, others: Others) -> tuple[Document, Document]:
    pairs = ((cluster.readable(old), cluster.readable(new)) for old, new in others.ended)
    return after_expiries(cluster.scheduler, changed, original, [(old, new) for old, new in pairs if old and new])


def _merge_change(
    change: Change, onto: Document | None, others: Others | None, decisions: Mapping[str, Decision]
) -> Merge:
    cluster, version = change.cluster, change.version
    with refusing_bad_input():
        ours, theirs = cluster.document(version.checksum), onto or live_document(cluster)
        start = cluster.document(version.start_id) if version.start_id else readable_ancestor(cluster, version.base)
        if start and others and others.ended:
            start, ours = undo_sides(cluster, start, ours, others)
        if start and cluster.live and not version.start_id:
            start, ours = shifted(cluster, start, ours, offsets_for(cluster, version.base, ours, change))
        return merged_documents(cluster, start or theirs, ours, theirs, decisions, foreign=bool(version.start_id))


def merge_report(change: Change, merged: Merge) -> ChangeReport:
    """What the result would do to the cluster, once that runs the config which it was merged onto."""
    cluster, version, theirs = change.cluster, change.version, merged.sides.theirs
    assert cluster.live
    old = check_config(cluster, (cluster.readable(loaded_checksum(cluster)) or live_document(cluster)).checksum)
    if theirs.checksum != cluster.live.checksum:
        old = CheckedConfig(old.scheduler, theirs, replace(old.environment, live=None))
    comparison = ConfigComparison(old, replace(old, document=merged.document), version.restart)
    temporary = version.until is not None
    return ChangeReport(cluster, comparison, waivers=waivers_of(change), temporary=temporary, change=change)


def readable_ancestor(cluster: Cluster, revision: Revision | None) -> Document | None:
    """The revision itself, or the last one before a broken outside edit."""
    while revision:
        if document := cluster.readable(revision.checksum):
            return document
        revision = revision.parent
    return None


def with_revisions_undone(cluster: Cluster, own: list[Revision]) -> Document:
    """The newest of a change's revisions with all of them undone. Others' may lie between, from during a drain."""
    return cluster.parsed(_without(cluster, own))


def _undone_inputs(cluster: Cluster, own: list[Revision]) -> object:
    revisions = tuple((each.pk, each.checksum, each.created) for each in own)
    return cluster.scheduler, cluster.observed.digest, frozenset(cluster.hidden), revisions


@cached(LRUCache(2), _undone_inputs, Lock())
def _without(cluster: Cluster, own: list[Revision]) -> bytes:
    document = None
    for revision in own:
        before, after = readable_ancestor(cluster, revision.parent), readable_ancestor(cluster, revision)
        if before is None or after is None:
            raise Invalid(f"There is no readable revision before {revision} to roll back to.")
        with refusing_bad_input():
            undone = merge(cluster.scheduler, after, before, document or after, cluster.environment)
        if undone.undecided:
            raise Invalid(
                f"{revision} conflicts with edits that were made during its drain. Roll back, or make a new change "
                "that undoes it."
            )
        document = undone.document
    if document is None:
        raise Invalid("The change only loaded a file that was already stored, so there is no revision to undo.")
    return cluster.remember(document)
