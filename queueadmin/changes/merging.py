"""A stale change set against the live revision."""

from dataclasses import replace
from typing import Any

import msgspec

from queueadmin.audit.refusals import Invalid
from queueadmin.changes.appraisal import Appraisal, waivers_of
from queueadmin.changes.models import Change
from queueadmin.clusters.intake import refusing_bad_input
from queueadmin.clusters.judging import judge, loaded_checksum
from queueadmin.clusters.models import Cluster, Revision
from queueadmin.core.assessment import Assessment
from queueadmin.core.document import Document
from queueadmin.core.merge import Decision, Merge, merge


def merge_with_live(
    cluster: Cluster, base: Revision, ours: Document, decisions: dict[str, Any], start: Document | None = None
) -> Merge:
    assert cluster.live
    theirs = cluster.readable(cluster.live.checksum)
    if theirs is None:
        raise Invalid(f"The live revision, {cluster.live}, cannot be read. Roll it back first; your edit is kept.")
    foreign = start is not None
    start = start or readable_ancestor(cluster, base) or theirs
    decided = msgspec.convert(decisions, dict[str, Decision])
    with refusing_bad_input():
        return merge(cluster.scheduler, start, ours, theirs, cluster.environment, decided, foreign=foreign)


def merge_change(change: Change) -> Merge:
    with refusing_bad_input():
        ours = change.cluster.document(change.version.checksum)
        start = change.cluster.document(change.version.start_id) if change.version.start_id else None
    return merge_with_live(change.cluster, change.version.base, ours, change.decisions, start)


def appraise_merge(change: Change, merged: Merge) -> Appraisal:
    """What the result would do to the cluster."""
    cluster = change.cluster
    loaded = cluster.readable(loaded_checksum(cluster)) or merged.sides.theirs
    old = judge(cluster, loaded.checksum)
    assessment = Assessment(old, replace(old, document=merged.document), change.version.restart)
    return Appraisal(cluster, assessment, waivers=waivers_of(change))


def readable_ancestor(cluster: Cluster, revision: Revision | None) -> Document | None:
    """The revision itself, or the last one before a broken outside edit."""
    while revision:
        if document := cluster.readable(revision.checksum):
            return document
        revision = revision.parent
    return None


def without(cluster: Cluster, own: list[Revision]) -> bytes:
    """The newest of a change's revisions with all of them undone. Others' may lie between, from during a drain."""
    document = None
    for revision in own:
        before, after = readable_ancestor(cluster, revision.parent), readable_ancestor(cluster, revision)
        if before is None or after is None:
            raise Invalid(f"There is no readable revision before {revision} to go back to.")
        with refusing_bad_input():
            undone = merge(cluster.scheduler, after, before, document or after, cluster.environment)
        if undone.undecided:
            raise Invalid(f"{revision} is entangled with edits made during its drain. Roll back, or edit by hand.")
        document = undone.document
    if document is None:
        raise Invalid("It only loaded the file that was stored already, so it made no revision to undo.")
    return document.data
