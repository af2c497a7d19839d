"""The panel in which siblings are edited together."""

from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from queueadmin.core.assessment import Judged
from queueadmin.core.document import QueueId
from queueadmin.core.findings import Finding
from queueadmin.core.impact import ShareChange
from queueadmin.core.operations.shares import pools_under
from queueadmin.core.pool import Pool
from queueadmin.web.editor.tree import COLOURS, Bar
from queueadmin.web.workspace import Workspace


class Member(NamedTuple):
    name: str
    amount: str
    change: ShareChange | None


@dataclass(frozen=True)
class Siblings:
    pool: Pool
    keys: list[str]
    members: list[Member]
    bars: list[Bar]
    units: list[str]
    """Those that they can be converted to."""
    findings: list[Finding]

    @property
    def names(self) -> list[str]:
        return [member.name for member in self.members]

    @property
    def total(self) -> Decimal:
        return sum(self.pool.amounts.values(), Decimal(0))

    @property
    def values(self) -> dict[str, str]:
        return {f"share-{number}": member.amount for number, member in enumerate(self.members)}


def siblings(workspace: Workspace, judged: Judged, queue: QueueId) -> Siblings | None:
    """A parent's children, or a leaf and its siblings."""
    place = judged.document.queues[queue]
    parent = queue if place.children or place.parent is None else place.parent
    pools = [pool for pool in pools_under(judged, parent) if pool.label == workspace.label]
    pool = next((pool for pool in pools if pool.key == workspace.query.get("key")), next(iter(pools), None))
    if pool is None:
        return None
    before = workspace.before or judged
    was = next((each.amounts for each in pools_under(before, parent) if each.key == pool.key), {})
    assessment = workspace.appraisal.assessment if workspace.appraisal else None
    changes = {each.queue: each for each in assessment.shares if each.label == pool.label} if assessment else {}
    members = [
        Member(judged.document.queues[member].name, f"{amount.normalize():f}", changes.get(member))
        for member, amount in pool.amounts.items()
    ]
    convertible = judged.scheduler.share_units()
    units = [unit for unit in convertible if unit != pool.unit] if pool.unit in convertible else []
    bars = [*_bars(dict(was), 0), *_bars(dict(pool.amounts), 1)]
    inherited = assessment.inherited if assessment else {each.fingerprint for each in workspace.findings}
    near = [each for each in workspace.findings if each.owner == parent or each.owner in pool.amounts]
    findings = [each for each in near if each.fingerprint not in inherited]
    return Siblings(pool, [each.key for each in pools], members, bars, units, findings)


def _bars(amounts: dict[QueueId, Decimal], level: int) -> list[Bar]:
    total, x, bars = sum(amounts.values(), Decimal(0)), Decimal(0), []
    for number, (queue, amount) in enumerate(amounts.items()):
        if amount > 0 and total > 0:
            name, colour = queue.path.rpartition(".")[2], number % COLOURS if level else COLOURS
            bars.append(
                Bar(name, f"{name}: {amount:f}", "", f"{x / total:.3%}", f"{amount / total:.3%}", level, colour)
            )
            x += amount
    return bars
