"""What a change to a cluster's queues does to the jobs that a router sends there."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from queueadmin.core.findings import Finding, Severity
from queueadmin.core.snapshot import Door, Feeder, Intake

Intakes = Callable[[str], Intake]


def stranded(feeders: Iterable[Feeder], paths: Sequence[str], old: Intakes, new: Intakes) -> Iterator[Finding]:
    """The wording holds no weights, so an approval outlives any change of policy that adds no harm."""
    # Each stands for the queues that a parent may create on demand.
    parents = {f"{path}.*": path for path in paths if old(path).door is Door.PARENT}
    for feeder in feeders:
        for name in dict.fromkeys([*paths, *parents, *feeder.names]):
            before, after = old(name), new(name)
            if before == after or not (loss := _loss(before, after)) or not feeder.sends(name):
                continue
            code, effect = loss
            what, policy = (f"each new queue under {parents[name]}", "*") if name in parents else (name, name)
            message = (
                f"A Router still sends {what} to this cluster, its sub-cluster {feeder.sub_cluster}, where {effect}. "
                f"First give {feeder.sub_cluster} a weight of 0 for {policy} in the federation."
            )
            yield Finding(Severity.DESTRUCTIVE, code, message, before.path or parents.get(name, name))


def _loss(before: Intake, after: Intake) -> tuple[str, str] | None:
    if not after.takes_jobs and (before.takes_jobs or (before.door is Door.STOPPED and after.door is not before.door)):
        return "still-routed", f"it would be {after.door}, so those jobs would fail"
    if before.reservable and not after.reservable:
        return "still-routed-reservations", "it would not be reservable, so those reservations would be refused"
    return None
