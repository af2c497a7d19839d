"""How much of its guarantee a change takes from each queue."""

from collections.abc import Iterator, Mapping

from queueadmin.core import units
from queueadmin.core.comparison import ConfigComparison
from queueadmin.core.document import QueueId
from queueadmin.core.house_rules.breaches import Fault, covered
from queueadmin.core.house_rules.rule import Rule
from queueadmin.core.house_rules.validate import loss_bound
from queueadmin.core.parts.values import Unit
from queueadmin.core.scheduler import Share
from queueadmin.core.wording import of_label

_NOTHING = Share(fraction=0.0)


def losses(rule: Rule, comparison: ConfigComparison, moved: Mapping[QueueId, QueueId]) -> Iterator[Fault]:
    """A removed queue loses everything. One that is renamed or moved is compared with its new self."""
    most, unit = loss_bound(rule)
    inside, new = set(covered(rule, comparison.old)), comparison.new
    for change in comparison.shares:
        if change.old is None or change.queue not in inside:
            continue
        queue = moved.get(change.queue, change.queue)
        after = new.verdict.shares.get(queue, {}).get(change.label, _NOTHING)
        lost = _percent(change.old, after) if unit is Unit.PERCENT else _amount(change.old, after, unit)
        place, what = new.document.queues.get(queue), f"its guarantee{of_label(change.label)}"
        line = place.line if place else None
        if lost is None:
            yield Fault(change.queue, change.label, f"may lose an unknown part of {what}", line=line, certain=False)
        elif (lost := round(lost, 2)) > most:
            yield Fault(change.queue, change.label, f"loses {unit.show(lost)} of {what}", lost - most, line=line)


def _percent(old: Share, new: Share) -> float | None:
    """Of the resource of which it loses the most. Fractions come first, because amounts are rounded."""
    if old.fraction is not None and new.fraction is not None and not (old.parts or new.parts):
        return 100 * (1 - new.fraction / old.fraction) if old.fraction else 0
    if _lacks_amounts(old) or _lacks_amounts(new):
        return 100 if new is _NOTHING else None
    had = old.enforced_guarantee.items()
    return max((100 * (1 - new.guaranteed.get(name, 0) / amount) for name, amount in had if amount), default=0)


def _amount(old: Share, new: Share, unit: Unit) -> float | None:
    if _lacks_amounts(old) or _lacks_amounts(new):
        keeps = old.fraction is not None and new.fraction is not None and new.fraction >= old.fraction
        return 0 if keeps else None
    name, scale = (units.VCORE, 1000) if unit is Unit.CORES else (units.MEMORY, 1)
    return (old.guaranteed.get(name, 0) - new.guaranteed.get(name, 0)) / scale


def _lacks_amounts(share: Share) -> bool:
    """It has a share, but what that comes to depends on nodes that are unknown."""
    return not share.guaranteed and bool(share.capacity) and share.fraction != 0
