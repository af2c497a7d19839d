"""The config that reverses a run. It keeps everything that other changes have done since the run started."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from django.db.models import Exists, OuterRef

from queueadmin.changes.models import Change, Expiry
from queueadmin.changes.review.report import ChangeReport
from queueadmin.changes.standing.edits import applied, edit_of, stored_edit
from queueadmin.changes.standing.models import UNREVERSED, Run
from queueadmin.changes.standing.put_back import PutBack, drafted_on, has_run_of, is_readable, puts_back, way_back
from queueadmin.clusters.models import Cluster, Revision, Touch
from queueadmin.clusters.uploads import refusing_bad_input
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
    if not is_readable(cluster, run):
        with refusing_bad_input():
            return Reversal(cluster.document(onto), ["The files of the run are hidden, so reverse it by hand."], [])
    version, settled = run.change.version, _settled(cluster, run)
    result = applied(cluster, version.checksum, version.base.checksum, onto, frozenset(settled), False)
    problems, remarks = ([*{each.why: 0 for each in settled.values() if each.sure is sure}] for sure in (False, True))
    return Reversal(result.document, [*result.problems, *problems], remarks)


def _settled(cluster: Cluster, run: Run) -> dict[Address, LeftOut]:
    """The settings that a later revision has put back, or has given a value for all times of day."""
    assert run.change
    forward, back = edit_of(cluster, run.change.version), way_back(cluster, run)
    moved, found = {move.address for move in back.moves}, dict[Address, LeftOut]()
    for revision in _edits_since(cluster, run.change):
        assert revision.parent
        if not (cluster.readable(revision.checksum) and cluster.readable(revision.parent.checksum)):
            continue
        edit, change = stored_edit(cluster, revision.parent.checksum, revision.checksum), revision.change
        temporary = change and change.lasts_until
        if change and not has_run_of(base := drafted_on(change), run.standing_id):
            # Its author saw no run, so the edit is no answer to one.
            seen = cluster.readable(base.checksum)
            for at in (each.address for each in back.limits if each.address in edit.addresses):
                if seen and not temporary and seen.meaning(at) == forward.before.meaning(at):
                    found[at] = LeftOut(f"{at.key} of {at.owner} keeps the value that {revision} gave it.")
        elif change and change.is_undo:
            continue
        elif how := puts_back(cluster, run, edit):
            why = f"{revision} has moved the capacity back until its own undo." if temporary else ""
            sure = how is PutBack.EXACTLY and not temporary
            found |= dict.fromkeys(moved, LeftOut(why or f"{revision} {how.value}.", sure))
        elif forward.moves_like(edit):
            found = {at: why for at, why in found.items() if at not in moved}
    return found


def _edits_since(cluster: Cluster, start: Change) -> list[Revision]:
    """Without other standing changes, which reverse themselves, and temporary changes that have been undone."""
    touches = Touch.objects.filter(revision=OuterRef("pk"), queue__in=start.version.paths)
    undone = Expiry.objects.filter(change=OuterRef("change"), undo__state=Change.State.LIVE)
    later = cluster.revisions.filter(Exists(touches), ~Exists(undone), number__gt=start.version.base.number)
    return list(later.filter(change__run_of=None).select_related("parent", "change").order_by("number"))


def unreversed(cluster: Cluster) -> list[Run]:
    """A filter by cluster would make SQLite read all of its changes."""
    runs = Run.objects.filter(due__isnull=False, state__in=UNREVERSED).select_related(
        "standing", "change__current__base"
    )
    return [run for run in runs if run.standing.cluster_id == cluster.pk]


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
            left_out = frozenset([*_settled(cluster, run), *(each.address for each in limits)])
            sides = version.checksum, version.base.checksum, comparison.new.document.checksum
            for problem in applied(cluster, *sides, left_out, False).problems[:1]:
                yield f"Once live, the run of “{run.standing}” cannot be reversed by itself. {problem.rstrip('.')}"
