"""The config that reverses a run. It keeps everything that other changes have done since the run started."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from django.db.models import Exists, OuterRef

from queueadmin.changes.models import UNREVERSED, Change, Run
from queueadmin.changes.review.report import ChangeReport
from queueadmin.changes.standing.edits import applied, edit_of, stored_edit
from queueadmin.clusters.models import Cluster, Revision, Touch
from queueadmin.core.document import Address, Document
from queueadmin.refusals import Invalid


class Reversal(NamedTuple):
    document: Document
    problems: list[str]
    """What it cannot reverse. A person must decide about that."""
    remarks: list[str]
    """What it need not reverse."""


class LeftOut(NamedTuple):
    why: str
    sure: bool = True


def reversal_of(cluster: Cluster, run: Run, onto: str) -> Reversal:
    assert run.change
    version, settled = run.change.version, _settled(cluster, run.change)
    result = applied(cluster, version.checksum, version.base.checksum, onto, frozenset(settled), False)
    problems, remarks = ([*{each.why: 0 for each in settled.values() if each.sure is sure}] for sure in (False, True))
    return Reversal(result.document, [*result.problems, *problems], remarks)


def _settled(cluster: Cluster, start: Change) -> dict[Address, LeftOut]:
    """The settings that a later revision has put back, or has given a value for all times of day."""
    version = start.version
    forward, back = edit_of(cluster, version), stored_edit(cluster, version.checksum, version.base.checksum)
    moved, found = {move.address for move in back.moves}, dict[Address, LeftOut]()
    for revision in _lasting_since(cluster, start):
        assert revision.parent
        if not (cluster.readable(revision.checksum) and cluster.readable(revision.parent.checksum)):
            continue
        edit = stored_edit(cluster, revision.parent.checksum, revision.checksum)
        written = revision.change and revision.change.versions.filter(rebase=False).first()
        if written and written.base.number <= version.base.number:
            # Its author did not see this run, so the edit is no answer to it.
            seen = cluster.readable(written.base.checksum)
            for at in (each.address for each in back.limits if each.address in edit.addresses):
                if seen and seen.meaning(at) == forward.before.meaning(at):
                    found[at] = LeftOut(f"{at.key} of {at.owner} keeps the value that {revision} gave it.")
        elif back.moves_like(edit) or all(edit.after.meaning(at) == back.after.meaning(at) for at in moved):
            found |= dict.fromkeys(moved, LeftOut(f"{revision} had moved the capacity back already."))
        elif back.is_within(edit):
            why = f"{revision} moved all of the capacity back and more, so it may have reversed the run already."
            found |= dict.fromkeys(moved, LeftOut(why, sure=False))
        elif forward.moves_like(edit):
            found = {at: why for at, why in found.items() if at not in moved}
    return found


def _lasting_since(cluster: Cluster, start: Change) -> list[Revision]:
    """Temporary changes and other standing changes reverse themselves."""
    touches = Touch.objects.filter(revision=OuterRef("pk"), queue__in=start.version.paths)
    later = cluster.revisions.filter(Exists(touches), number__gt=start.version.base.number)
    lasting = later.filter(change__run_of=None, change__current__until=None, change__ends=None)
    return list(lasting.select_related("parent", "change").order_by("number"))


def unreversed(cluster: Cluster) -> list[Run]:
    runs = Run.objects.filter(due__isnull=False, standing__cluster=cluster, state__in=UNREVERSED)
    return list(runs.select_related("standing", "change__current__base"))


def reversals_put_at_risk(change: Change, report: ChangeReport) -> Iterator[str]:
    """`report` is that of the change on top of the runs that are in force."""
    cluster, comparison = change.cluster, report.comparison
    if not (change.editable and comparison and report.current) or change.run_of_id or change.version.repeats:
        return
    for run in unreversed(cluster):
        assert run.change
        version = run.change.version
        with suppress(Invalid):
            limits = edit_of(cluster, version).limits if change.version.base.number <= version.base.number else ()
            left_out = frozenset([*_settled(cluster, run.change), *(each.address for each in limits)])
            sides = version.checksum, version.base.checksum, comparison.new.document.checksum
            for problem in applied(cluster, *sides, left_out, False).problems[:1]:
                yield f"Once live, the run of “{run.standing}” cannot be reversed by itself. {problem.rstrip('.')}"
