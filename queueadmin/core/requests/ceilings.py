"""A request names no ceiling, so the ceilings that it sets or raises are lowered to what the house rules allow."""

from collections.abc import Iterable
from dataclasses import replace

from queueadmin.core import units
from queueadmin.core.comparison import CheckedConfig
from queueadmin.core.document import Address, BadEdit, Document, Put, QueueId
from queueadmin.core.house_rules.judge import Breach
from queueadmin.core.house_rules.rule import Rule, RuleKind
from queueadmin.core.house_rules.validate import bounds, measure_of
from queueadmin.core.operations.basic import accepted
from queueadmin.core.parts.editing import GuidedEditing
from queueadmin.core.parts.values import CEILING_CORES, CEILING_MEMORY, CEILING_PERCENT, Unit, ValuesInForce
from queueadmin.core.requests.donors import lineage
from queueadmin.core.workloads.advice.resharing import share_of

STEPS = {units.MEMORY: units.GB, units.VCORE: 1000}
EFFECTIVE = {
    units.MEMORY: (CEILING_PERCENT.key, CEILING_MEMORY.key),
    units.VCORE: (CEILING_PERCENT.key, CEILING_CORES.key),
}


def with_allowed_ceilings(
    before: CheckedConfig, after: CheckedConfig, receiver: QueueId, breaches: Iterable[Breach]
) -> Document | None:
    """None if no lower ceiling of the receiver, or of a queue above it, answers a breach."""
    result, editing = after, GuidedEditing.require(after.scheduler)
    own = [(each.queue, each.rule) for each in breaches if each.queue and each.queue in lineage(receiver)[:-1]]
    try:
        for queue, rule in sorted(own, key=lambda each: each[0]):
            for resource, step in STEPS.items():
                most = _most_allowed(result, queue, resource, rule)
                if most is None or share_of(result, queue, "").enforced_ceiling.get(resource, 0) <= most:
                    continue
                address, amount = Address(*queue, editing.ceiling_key(resource)), int(most // step * step)
                if amount < share_of(after, queue, "").guaranteed.get(resource, 0):
                    return None
                if queue in before.document.queues and _ceiling(before, queue, resource) >= amount:
                    written = before.document.settings.get(address)
                    value = written and written.value
                else:
                    typed = units.quantity(resource, amount)
                    value = editing.spell_amount(result.document, result.environment, address, resource, amount, typed)
                result = replace(result, document=result.document.edit([Put(address, value)]))
        return None if result is after else accepted(before, result.document)
    except BadEdit:
        return None


def _ceiling(checked: CheckedConfig, queue: QueueId, resource: str) -> int:
    return share_of(checked, queue, "").ceiling.get(resource, 0)


def _most_allowed(checked: CheckedConfig, queue: QueueId, resource: str, rule: Rule) -> float | None:
    """None unless the rule limits the ceiling of this resource."""
    key = GuidedEditing.require(checked.scheduler).ceiling_key(resource)
    if rule.kind is not RuleKind.BOUND or rule.max is None:
        return None
    part = ValuesInForce.require(checked.scheduler)
    if not ((rule.setting == key or rule.effective in EFFECTIVE[resource]) and (measure := measure_of(rule, part))):
        return None
    most = bounds(rule, measure, part)[1]
    if measure.unit is Unit.PERCENT:
        return most / 100 * _ceiling(checked, lineage(queue)[-1 if rule.effective else 1], resource)
    return most * 1000 if measure.unit is Unit.CORES else most
