"""The three-way view of a stale change."""

from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

import msgspec
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from queueadmin.changes.actions.merge import accept_merge, decide
from queueadmin.changes.merge.rebase import OTHER_EFFECTS, keeps_approvals, why_reviewed_again
from queueadmin.changes.merge.with_live import merge_change, merge_report
from queueadmin.changes.models import Change
from queueadmin.changes.queries import find_change
from queueadmin.clusters.analysis.checks import check_config
from queueadmin.clusters.models import Revision, Role, Touch
from queueadmin.clusters.permissions import require_role, roles
from queueadmin.clusters.uploads import refusing_bad_input
from queueadmin.core import units
from queueadmin.core.document import BadEdit, Value
from queueadmin.core.merge import Choice, Conflict, Decision, Merge, Row
from queueadmin.core.merge.conflicts import ConflictKind
from queueadmin.core.rebalance import read_amount
from queueadmin.web.forms.drafts import CANCEL, PREVIEW
from queueadmin.web.forms.merge import AcceptMergeForm, DecisionsForm, MergeForm, result_inputs
from queueadmin.web.middleware import SignedIn
from queueadmin.web.side_by_side import side_by_side


class Side(NamedTuple):
    """One side's value in a row. A share is also given with its unit, and as its move from the base."""

    value: Value | None
    moved: bool
    gone: bool
    share: str = ""
    move: str = ""


@dataclass(frozen=True)
class ShownConflict:
    """A conflict with its decision so far, and the revisions that are live's side of it."""

    conflict: Conflict
    decision: Decision | None
    causes: list[Revision]

    @property
    def rows(self) -> list[tuple[Row, str, str]]:
        """Each row with its input's id and text."""
        outcome = (
            self.conflict.outcome(self.decision) if self.decision and self.conflict.kind != ConflictKind.REMOVED else {}
        )
        return [
            (row, name, _text(outcome.get(row.address, row.theirs)))
            for name, row in result_inputs(self.conflict).items()
        ]

    @property
    def table(self) -> list[tuple[Row, str, str, list[Side]]]:
        return [(row, key, text, self._sides(row)) for row, key, text in self.rows]

    def _sides(self, row: Row) -> list[Side]:
        removed_by = self.conflict.removed_by
        return [
            self._side(row.base, row.base, gone=False),
            self._side(row.ours, row.base, gone=removed_by is Choice.MINE),
            self._side(row.theirs, row.base, gone=removed_by is Choice.LIVE),
        ]

    def _side(self, value: Value | None, base: Value | None, *, gone: bool) -> Side:
        side, pool = Side(value, value != base, gone), self.conflict.pool
        with suppress(BadEdit):
            if pool and pool.is_plain and value is not None:
                amount = read_amount(_text(value))[0]
                move = amount - read_amount(_text(base) or "0")[0]
                signed = f"{'−' if move < 0 else '+'}{units.number(abs(move), 6)}" if move else ""
                return side._replace(share=f"{units.number(amount, 6)}{pool.unit}", move=signed)
        return side

    @property
    def total(self) -> str:
        with suppress(BadEdit):
            if self.conflict.pool and self.conflict.pool.total:
                return units.number(sum((read_amount(text or "0")[0] for _, _, text in self.rows), Decimal(0)), 6)
        return ""


@require_safe
def merge(request: SignedIn, pk: int) -> HttpResponse:
    change = find_change(request.user, pk)
    if not (change.stale or change.behind):
        return redirect(change)
    context = _context(request, change, merge_change(change))
    if "files" in request.GET:
        assert change.cluster.live
        sides = {"Yours": change.version.checksum, f"Live {change.cluster.live}": change.cluster.live.checksum}
        context["files"] = {
            name: side_by_side(change.cluster, change.version.start_id or change.version.base.checksum, at)
            for name, at in sides.items()
        }
    return render(request, "change/merge.html", context)


@require_POST
def resolve_conflicts(request: SignedIn, pk: int) -> HttpResponse:
    change = find_change(request.user, pk)
    require_role(request.user, Role.EDITOR, change.cluster)
    sent, merged = MergeForm(request.POST).parsed(), merge_change(change)
    if sent["typing"] == PREVIEW:
        change.decisions |= msgspec.json.decode(msgspec.json.encode(_decisions(request, change, merged)))
        merged = merge_change(change)
    elif sent["typing"] != CANCEL:
        merged = decide(change.pk, _decisions(request, change, merged), by=request.user, version=sent["version"])
    context = _context(request, change, merged)
    moved_on = context["live"] != sent["live"]
    return render(request, "change/merge.html#outcome", {**context, "updating": True, "moved_on": moved_on})


@require_POST
def accept(request: SignedIn, pk: int) -> HttpResponse:
    change = find_change(request.user, pk)
    return redirect(accept_merge(change.pk, by=request.user, **AcceptMergeForm(request.POST).parsed()))


def _context(request: SignedIn, change: Change, merged: Merge) -> dict[str, Any]:
    later = change.cluster.revisions.filter(number__gt=change.version.base.number)
    shown = []
    for conflict in merged.conflicts:
        queues = {conflict.queue.path, *(row.address.queue for row in conflict.rows)}
        touches = Touch.objects.filter(revision__in=later, queue__in=queues)
        if conflict.kind != ConflictKind.REMOVED:
            touches = touches.filter(key__in={"", *(row.address.key for row in conflict.rows)})
        causes = list(later.filter(pk__in=touches.values("revision"))[:5])
        shown.append(ShownConflict(conflict, merged.decided.get(conflict.id), causes))
    assert change.cluster.live
    return {
        "change": change,
        "live": change.cluster.live.number,
        "carries": not merged.undecided and keeps_approvals(change, merged),
        "other_effects": not merged.undecided and why_reviewed_again(change, merged) == OTHER_EFFECTS,
        "cluster": change.cluster,
        "merged": merged,
        "shown": shown,
        "report": merge_report(change, merged),
        "roles": roles(request.user, change.cluster),
        "values": {key: text for each in shown for _, key, text in each.rows},
    }


def _text(value: Value | None) -> str:
    return "\n".join(value) if isinstance(value, tuple) else value or ""


def _decisions(request: SignedIn, change: Change, so_far: Merge) -> dict[str, Decision]:
    live = check_config(change.cluster, so_far.sides.theirs.checksum)
    with refusing_bad_input():
        return DecisionsForm(request.POST, so_far).decisions(live)
