"""Whether an edit that was drafted during a run is meant to undo that run. It must then not add to the reversal."""

from collections.abc import Iterator
from enum import Enum
from typing import Any

from django.db.models import Q, QuerySet

from queueadmin.changes.models import Change
from queueadmin.changes.standing.edits import stored_edit
from queueadmin.changes.standing.models import UNREVERSED, Run
from queueadmin.clusters.models import Cluster, Revision
from queueadmin.core.document import Document
from queueadmin.core.scheduler import Scheduler
from queueadmin.core.standing.edit import StandingEdit, edit_between


class PutBack(Enum):
    EXACTLY = "had moved the capacity back already"
    AND_MORE = "moved all of the capacity back and more, so it may have reversed the run already"
    OLDER_FILE = "restored a file from before the run, so it may have reversed the run already"


def in_force_at(revision: Revision) -> QuerySet[Run]:
    """The runs whose edit that revision has."""
    number = revision.number
    begun = Run.objects.filter(standing__cluster=revision.cluster_id, change__current__base__number__lt=number)
    reversed_later = Q(reversal__current__base__number__gte=number) | Q(reversal=None, ends__gt=revision.created)
    return begun.filter(Q(state__in=UNREVERSED) | (Q(state=Run.State.DONE) & reversed_later))


def has_run_of(revision: Revision, standing_id: int) -> bool:
    return in_force_at(revision).filter(standing=standing_id).exists()


def drafted_on(change: Change) -> Revision:
    """What its author saw. A merge that keeps the edit does not count."""
    return change.versions.filter(rebase=False).select_related("base")[0].base


def is_readable(cluster: Cluster, run: Run) -> bool:
    """An admin may have hidden its files."""
    assert run.change
    return bool(cluster.readable(run.change.version.checksum) and cluster.readable(run.change.version.base.checksum))


def way_back(cluster: Cluster, run: Run) -> StandingEdit:
    assert run.change
    return stored_edit(cluster, run.change.version.checksum, run.change.version.base.checksum)


def puts_back(cluster: Cluster, run: Run, edit: StandingEdit) -> PutBack | None:
    """What the edit does to the capacity that the run moved. Moving back only a part is another change."""
    assert run.change
    back = way_back(cluster, run)
    moved = {move.address for move in back.moves}
    if not moved & edit.addresses:
        return None
    if back.moves_like(edit) or all(edit.after.meaning(at) == back.after.meaning(at) for at in moved):
        return PutBack.EXACTLY
    if back.is_within(edit):
        return PutBack.AND_MORE
    older = cluster.revisions.filter(config=edit.after.checksum, number__lte=run.change.version.base.number).first()
    return PutBack.OLDER_FILE if older and not has_run_of(older, run.standing_id) else None


def opposed(cluster: Cluster, base: Revision, edited: Document) -> Iterator[int]:
    """The standing changes that have a run in `base`, and whose move the edit puts back or whose limit it edits."""
    for run in in_force_at(base).select_related("change__current__base"):
        if (start := cluster.readable(base.checksum)) and is_readable(cluster, run):
            edit = edited.derived(_edit_from, cluster.scheduler, start)
            limits = {each.address for each in way_back(cluster, run).limits}
            if limits & edit.addresses or puts_back(cluster, run, edit):
                yield run.standing_id


def _edit_from(edited: Document, scheduler: Scheduler[Any], start: Document) -> StandingEdit:
    return edit_between(scheduler, start, edited)


def runs_copied_by(change: Change) -> Iterator[str]:
    """A roll back restores exact bytes, also those that a run had put there for some hours."""
    version = change.version
    if not change.editable or change.run_of_id or version.repeats or change.is_undo:
        return
    if copied := change.cluster.revisions.filter(config=version.checksum).first():
        for run in in_force_at(copied).select_related("standing"):
            if not has_run_of(version.base, run.standing_id):
                yield (
                    f"This is the file of {copied}, which has a run of “{run.standing}” in it. Nothing will reverse "
                    "that run's edit, and later runs add to it"
                )
