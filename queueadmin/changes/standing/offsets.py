"""What standing changes have done to live since some revision. Other changes are put on top of that."""

from collections.abc import Collection
from threading import Lock

from cachetools import LRUCache, cached
from django.db.models import Q

from queueadmin.changes.models import Change
from queueadmin.changes.standing.edits import stored_edit
from queueadmin.changes.standing.models import Run
from queueadmin.changes.standing.put_back import drafted_on, has_run_of, opposed
from queueadmin.clusters.models import Cluster, Revision
from queueadmin.core.document import Document

Offsets = tuple[tuple[str, str], ...]
"""The checksums before and after each run or reversal."""


def offsets(cluster: Cluster, base: Revision, last: Revision, without: Collection[int] = ()) -> Offsets:
    """A run and its reversal cancel out, so there are at most two for each standing change."""
    if not cluster.changes.filter(run_of__isnull=False).exists():
        return ()
    revisions = cluster.revisions.filter(number__gt=base.number, number__lte=last.number, change__run_of__isnull=False)
    revisions = revisions.exclude(change__run_of__in=without)
    steps: dict[int | None, tuple[str, str]] = {}
    for change, before, after in revisions.order_by("number").values_list("change", "parent__config", "config"):
        steps[change] = (steps[change][0] if change in steps else before), after  # A rollout may undo its own step.
    if not steps:
        return ()
    changes = revisions.values("change")
    runs = Run.objects.filter(Q(change__in=changes) | Q(reversal__in=changes))
    for start, reversal, state in runs.values_list("change", "reversal", "state"):
        if start in steps and (reversal in steps or (state == Run.State.DONE and reversal is None)):
            del steps[start]
            steps.pop(reversal, None)
    return tuple((before, after) for before, after in steps.values() if before != after)


def offsets_for(cluster: Cluster, base: Revision, edited: Document, change: Change | None = None) -> Offsets:
    """Up to live. An edit that opposes a run is not moved past that run's reversal: it conflicts with it.

    An undo and a standing change oppose no run, and nor does a change that was drafted while there was none.
    """
    assert cluster.live
    found = offsets(cluster, base, cluster.live)
    if not found or (change and (change.version.repeats or change.is_undo)):
        return found
    without = [each for each in opposed(cluster, base, edited) if not change or has_run_of(drafted_on(change), each)]
    return offsets(cluster, base, cluster.live, without) if without else found


def shifted(cluster: Cluster, base: Document, edited: Document, by: Offsets) -> tuple[Document, Document]:
    """Both sides of an edit, as they would be if it had been drafted after these runs and reversals."""
    return _shifted(cluster, base, edited, by) if by else (base, edited)


@cached(
    LRUCache(4), lambda cluster, *sides: (cluster.scheduler, sides[0].checksum, sides[1].checksum, sides[2]), Lock()
)
def _shifted(cluster: Cluster, base: Document, edited: Document, by: Offsets) -> tuple[Document, Document]:
    for before, after in by:
        if cluster.readable(before) and cluster.readable(after):
            old, new = map(stored_edit(cluster, before, after).apply, (base, edited))
            # With a move on one side only, the edit would seem to reverse it. The merge reports that conflict.
            if old.moved and new.moved:
                base, edited = old.document, new.document
    return base, edited
