"""Warnings about what a change does to queues that are in use."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from queueadmin.core import paths, units
from queueadmin.core.diff import DiffStatus, QueueDiff
from queueadmin.core.document import QueueId
from queueadmin.core.findings import Finding, Severity
from queueadmin.core.impact.placement import Rerouted
from queueadmin.core.impact.shares import ShareCause, ShareChange
from queueadmin.core.plan import Action, Plan
from queueadmin.core.scheduler import Share
from queueadmin.core.snapshot import Resources
from queueadmin.core.wording import listing

PEAK_DAYS = 7
Peaks = Mapping[tuple[QueueId, str], Resources]
"""The most that each queue used on each node label in those days."""

_PREEMPTION = {
    True: "Preemption is on, so it may lose running work.",
    False: "Preemption is off, so it shrinks only as its jobs finish.",
    None: "If preemption is on, it may lose running work.",
}


def gap(plan: Plan, edited: list[QueueDiff], meanwhile: Callable[[], list[Rerouted]] = list) -> Iterator[Finding]:
    """Queues that are added only after a drain cannot take over from the drained ones `meanwhile`."""
    drained = [queue for step in plan.steps[:-1] if step.action is Action.DRAIN for queue in step.queues]
    covered = {*plan.early, *plan.successors}
    added = [entry.queue for entry in edited if entry.status == DiffStatus.ADDED and entry.queue not in covered]
    if drained and added:
        message = (
            f"{drained[0]} accepts no new jobs once its drain starts, and {added[0]} is created only after the drain, "
            "which may take days. If jobs must move between them, use two changes: first add the new queue and "
            "redirect the rules, then remove the old queue."
        )
        closed = [queue.path for queue in drained]
        if paths.is_within(added[0].path, closed[0]):
            message += f" The new queues must then be outside {drained[0]}."
        strays = [
            f"{move.who[0].lower()}{move.who[1:]} is placed in {move.new.queue}"
            for move in meanwhile()
            if move.new.accepted and any(paths.is_within(move.old.queue or "", top) for top in closed)
        ]
        message += f" During the drain, {listing([*dict.fromkeys(strays)], 4)}." if strays else ""
        yield Finding(
            Severity.WARNING,
            "gap-during-drain",
            message,
            drained[0].path,
            partition=drained[0].partition,
            facts=(*drained, *added),
        )


def below_use(
    changes: list[ShareChange], preempts: Callable[[QueueId], bool | None], peaks: Peaks
) -> Iterator[Finding]:
    """The amount in use is none of its facts, so it stays the same finding by day and by night."""
    heirs = _successors(changes)
    for change in changes:
        heir = heirs.get((change.queue, change.label), change)
        if not change.old or heir.why == ShareCause.REMOVED:
            continue
        share = heir.new or Share()  # A queue that stays can lose a label altogether.
        where = f" on {change.label} nodes" if change.label else ""
        for name, gain in replace(change, new=share).gain.items():
            used, guaranteed = change.used.get(name, 0), share.guaranteed.get(name, 0)
            peak = peaks.get((change.queue, change.label), {}).get(name, 0)
            if gain < 0 and max(used, peak) > guaranteed:
                use = f"uses {units.quantity(name, used)}{where}"
                if used <= guaranteed:
                    use = f"used up to {units.quantity(name, peak)}{where} in the last {PEAK_DAYS} days"
                after = f"would be guaranteed {units.quantity(name, guaranteed) if guaranteed else 'nothing'}."
                after = f"{after} {_PREEMPTION[preempts(change.queue)]}" if heir is change else f"{heir.queue} {after}"
                message = f"{change.queue} {use} and {after}"
                message += (
                    ""
                    if heir.new
                    else " While it has access to those nodes, for example through *, it can also start new work there."
                )
                partition, path = heir.queue
                yield Finding(
                    Severity.WARNING,
                    "below-use",
                    message,
                    path,
                    partition=partition,
                    label=change.label,
                    facts=(change.label, name, guaranteed),
                )
                break


def _successors(changes: list[ShareChange]) -> dict[tuple[QueueId, str], ShareChange]:
    """Subtrees that are removed and added are treated as renames or moves, and matched queue by queue."""
    gone, come = (
        _tops([each for each in changes if each.why == why and not each.label])
        for why in (ShareCause.REMOVED, ShareCause.NEW)
    )
    origins = dict(_paired(gone, come))
    return {
        (old._replace(path=old.path + each.queue.path.removeprefix(top)), each.label): each
        for each in (changes if origins else ())
        for top in paths.upwards(each.queue.path)
        if (old := origins.get(each.queue._replace(path=top)))
    }


def _tops(changes: list[ShareChange]) -> list[QueueId]:
    """The top of each subtree, the largest first."""

    def size(change: ShareChange) -> tuple[float, int]:
        return abs(change.fraction_gain), abs(change.gain.get(units.MEMORY, 0))

    queues = dict.fromkeys(each.queue for each in sorted(changes, key=size, reverse=True))
    return [queue for queue in queues if queue._replace(path=paths.above(queue.path)) not in queues]


def _paired(gone: list[QueueId], come: list[QueueId]) -> Iterator[tuple[QueueId, QueueId]]:
    """Each new queue with its old one: namesakes, then siblings, then a last two. Among several, by size."""
    for likeness in (paths.last_part, paths.above):
        waiting: dict[tuple[str, str], list[QueueId]] = {}
        for old in reversed(gone):
            waiting.setdefault((old.partition, likeness(old.path)), []).append(old)
        alike = ((new, waiting.get((new.partition, likeness(new.path)))) for new in come)
        pairs = {new: olds.pop() for new, olds in alike if olds}
        yield from pairs.items()
        taken = set(pairs.values())
        gone, come = [old for old in gone if old not in taken], [new for new in come if new not in pairs]
    if len(gone) == len(come) == 1:
        yield come[0], gone[0]
