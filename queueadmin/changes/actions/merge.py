from collections.abc import Mapping
from typing import Any

import msgspec

from queueadmin.accounts.models import User
from queueadmin.actions import action
from queueadmin.audit.models import Act
from queueadmin.changes.merge.rebase import rebase
from queueadmin.changes.merge.with_live import merge_change, own_decisions
from queueadmin.changes.models import Change
from queueadmin.changes.permissions import require_may_change_undo
from queueadmin.changes.precompute import precompute_merge, read_change
from queueadmin.changes.queries import lock_for_editing
from queueadmin.changes.versions import record_event
from queueadmin.clusters.models import Cluster
from queueadmin.clusters.precompute import precomputed_by
from queueadmin.core.merge import Conflict, Decision, Merge
from queueadmin.refusals import Invalid, Outdated, Refusal


def _prepare_decisions(change_id: int, decisions: Mapping[str, Decision], **_: Any) -> Cluster:
    change = read_change(change_id)
    change.decisions = _with_decisions(change, decisions)
    merge_change(change)
    return change.cluster


def _with_decisions(change: Change, decisions: Mapping[str, Decision]) -> dict[str, Any]:
    """A conflict that is resolved automatically makes nobody a co-author."""
    earlier, settled = change.decisions, own_decisions(change)
    chosen = {name: each for name, each in decisions.items() if name in earlier or each != settled.get(name)}
    return {**earlier, **msgspec.json.decode(msgspec.json.encode(chosen))}


@precomputed_by(_prepare_decisions)
@action
def decide(change_id: int, decisions: Mapping[str, Decision], *, by: User, version: int | None = None) -> Merge:
    """Keep decisions by conflict id. The proposal stays as it is until the merge is accepted."""
    change = _lock_stale(change_id, by, version)
    earlier, settled = change.decisions, own_decisions(change)
    if any(settled.get(name, decision) != decision for name, decision in decisions.items()):
        require_may_change_undo(by, change)
    change.decisions = _with_decisions(change, decisions)
    merged = merge_change(change)
    for conflict in merged.undecided:
        if conflict.id in decisions:
            raise Invalid(f"{conflict.title}: choose one of {', '.join(conflict.choices)}, with a value for each row.")
    if made := [each for each in merged.conflicts if change.decisions.get(each.id) != earlier.get(each.id)]:
        change.save()
        change.deciders.add(by)
        record_event(Act.CONFLICT_DECIDED, change, _decided(merged, made), by=by)
    return merged


@precomputed_by(precompute_merge)
@action
def accept_merge(change_id: int, *, by: User, live: int, version: int | None = None, result: str = "") -> Change:
    """Put the change on top of revision `live`. It goes back to review if it came from there and has no errors.

    `result`, if given, is the checksum of the merged file that the person was shown.
    """
    change = _lock_stale(change_id, by, version)
    onto = change.cluster.live
    assert onto
    if onto.number != live:
        raise Outdated(f"The live revision has changed again, to {onto}. Your choices are kept. Review the new result.")
    merged = merge_change(change)
    if merged.undecided:
        raise Refusal("Resolve every conflict first.", conflicts=merged.conflicts_json())
    if result not in ("", merged.document.checksum):
        raise Outdated("The choices were changed in another tab or by someone else. Review the result again.")
    rebase(change, merged, by=by, note=f"Merged with {onto}. {_decided(merged, merged.conflicts)}".rstrip(". "))
    return change


def _decided(merged: Merge, conflicts: list[Conflict]) -> str:
    return ". ".join(f"{each.title}: {each.choices[merged.decided[each.id].choice]}" for each in conflicts)


def _lock_stale(change_id: int, by: User, version: int | None) -> Change:
    change = lock_for_editing(change_id, by, version, merging=True)
    if not (change.stale or change.behind):
        raise Refusal("This change is based on the live revision, so there is nothing to merge.")
    return change
