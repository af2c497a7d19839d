"""From what someone typed for one setting to the value that the file holds. Every field reads amounts alike."""

import json
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from queueadmin.core import units
from queueadmin.core.catalogue import Scope, Spec, Type, find_spec
from queueadmin.core.comparison import CheckedConfig
from queueadmin.core.document import Address, BadEdit, Document, Put, QueueId, Value
from queueadmin.core.list_settings import RecordsSpec
from queueadmin.core.operations.amounts import HUNDRED, advice, amount_in, counted, fitting, other_resources
from queueadmin.core.operations.basic import Operation
from queueadmin.core.operations.share_checks import require_locks
from queueadmin.core.operations.shares import NOBODY, as_typed, pools_under, sibling
from queueadmin.core.parts.editing import GuidedEditing
from queueadmin.core.pool import Pool
from queueadmin.core.rebalance import read_amount

_MOST_ROUNDS = 100


class SetValue(Operation, frozen=True, kw_only=True, tag="set"):
    key: str
    value: Value | None
    locked: tuple[str, ...] = ()
    """Queues that must not lose by it, by full path."""

    @property
    def note(self) -> str:
        return f"Set {self.key} of {self.where}" if self.where else f"Set {self.key}"

    def __call__(self, checked: CheckedConfig) -> Document:
        if not self.key.strip():
            raise BadEdit("Enter the name of the setting.")
        address = Address(*self.find(checked.document), self.key)
        result = set_all(checked, [Put(address, self.value)])
        if self.locked and (parent := checked.document.queues[address.owner].parent):
            locked = {sibling(checked, parent, name) for name in self.locked} - {address.owner}
            require_locks(checked, result, locked.intersection(result.queues[parent].children))
        return result


def spelt(checked: CheckedConfig, address: Address, typed: str) -> str:
    """`12,5`, `50 %` and `2 TB` as the scheduler spells them. What is no amount is left to its own reading.

    Raises BadEdit for an amount that the setting cannot hold.
    """
    spec = find_spec(checked.scheduler.catalogue(), address.key)
    if not (spec.resource or spec.type in (Type.CAPACITY, Type.NUMBER)) or typed == checked.document.value(address):
        return typed
    if (read := _read(checked, typed, spec.resource)) is None:
        return typed
    number, unit = read
    if unit and (pool := own_pool(checked, address, typed)) and _is_worked_out(spec, pool, unit):
        queue = address.owner
        return pool.write(_own_amount(checked, pool, queue, typed), pool.part.values[queue] if pool.part else "")
    if spec.resource:
        return _quantity(checked, address, spec, typed, number, unit)
    if unit == "%" and spec.whole:
        return f"{(number * spec.whole / HUNDRED).normalize():f}"
    if spec.type is Type.NUMBER:
        return typed if unit else f"{number:f}"
    if unit in ("", "%", "w"):
        return f"{number:f}{unit.strip('%')}"
    resource, amount = counted(number, unit)
    return _spell_amount(checked, address, resource, amount, typed)


def _own_amount(checked: CheckedConfig, pool: Pool, queue: QueueId, typed: str) -> Decimal:
    """While the siblings keep theirs. Only a weight depends on them."""
    if pool.unit != "w":
        return amount_in(checked, pool, typed)
    amounts = as_typed(checked, pool, {queue: typed}, NOBODY)
    if amounts != {**pool.amounts, queue: amounts[queue]}:
        raise BadEdit(f"{queue} gets all of {pool.parent} only if its siblings have no weight.")
    return amounts[queue]


def set_all(checked: CheckedConfig, edits: Sequence[Put]) -> Document:
    """For programs, whose values go into the file as they are. Only one that names a size or a count is worked out."""
    last = {edit.address: edit.value for edit in edits}
    sized = {at: value for at, value in last.items() if isinstance(value, str) and _names_resource(checked, value)}
    plain = [edit for edit in edits if edit.address not in sized]
    document = checked.document.edit(plain) if plain else checked.document
    # What one size comes to may depend on another, as with two weights, or with a parent and its child.
    for _ in range(_MOST_ROUNDS):
        start = document
        for at, typed in sized.items():
            if (value := spelt(replace(checked, document=document), at, typed)) != document.value(at):
                document = document.edit([Put(at, value)])
        if document is start or len(sized) == 1:
            return document
    raise BadEdit("There is not enough capacity for all these sizes. Ask for less, or type the shares directly.")


def _names_resource(checked: CheckedConfig, value: str) -> bool:
    read = _read(checked, value, "")
    return read is not None and read[1] not in ("", "%", "w")


def spelt_items(checked: CheckedConfig, address: Address, items: tuple[str, ...]) -> tuple[str, ...]:
    """A list such as user limits, with the amounts that were just typed as the scheduler spells them."""
    spec = find_spec(checked.scheduler.catalogue(), address.key)
    if not isinstance(spec, RecordsSpec) or not spec.amounts:
        return items
    old = checked.document.value(address)
    known = {pair for item in (old if isinstance(old, tuple) else ()) for pair in spec.amounts_in(item).items()}

    def respelt(item: str) -> str:
        amounts: dict[str, Any] = spec.amounts_in(item)
        new = dict(amounts)
        for name, typed in amounts.items():
            if (name, typed) not in known and (read := _read(checked, typed, name)):
                new[name] = _quantity(checked, address, Spec("", name, "", Type.QUANTITY, resource=name), typed, *read)
        return item if new == amounts else json.dumps({**(spec.read(item) or {}), spec.amounts: new})

    return tuple(map(respelt, items))


def own_pool(checked: CheckedConfig, address: Address, typed: str) -> Pool | None:
    """The pool in which this setting is the queue's share."""
    place = checked.document.queues.get(address.owner)
    pools = pools_under(checked, place.parent) if place and place.parent else []
    own = [pool for pool in pools if pool.key == address.key and address.owner in pool.amounts]
    return fitting(own, typed, other_resources(checked)) if own and _read(checked, typed, "") else None


def _is_worked_out(spec: Spec, pool: Pool, unit: str) -> bool:
    """Is it in another unit than the setting? A weight, or a percentage among amounts, changes the setting's unit."""
    if spec.resource:
        return unit == "%"
    return pool.unit == "w" if unit == "%" else unit != "w"


def _read(checked: CheckedConfig, typed: str, resource: str) -> tuple[Decimal, str] | None:
    try:
        return read_amount(typed, (*other_resources(checked), resource))
    except BadEdit:
        return None


def _quantity(checked: CheckedConfig, address: Address, spec: Spec, typed: str, number: Decimal, unit: str) -> str:
    resource, amount = spec.resource, number
    if unit == "%":
        amount = number * _ceiling_above(checked, address, spec, typed) // HUNDRED
    elif resource == units.VCORE and unit in ("", "cores"):
        amount = number * 1000
    elif not unit and spec.type is Type.INTEGER:
        return typed  # Its label names its unit.
    elif not unit and units.is_size(resource) and 0 < number < units.MB:
        raise BadEdit(f"“{typed}” has no unit, so it would mean bytes. Type a size, such as {number:f} GB.")
    elif unit not in ("", resource) and (unit != "bytes" or resource == units.VCORE):
        hint = "Type a size, such as 64 GB." if resource == units.MEMORY and "m" not in typed else advice(typed)
        raise BadEdit(f"“{typed}” is not an amount of {units.noun(resource)}. {hint}")
    if amount % 1 and not units.is_size(resource):
        step = "thousandths of a core" if resource == units.VCORE else resource
        raise BadEdit(f"{checked.scheduler.title} counts whole {step}, so “{typed}” is not valid.")
    return _spell_amount(checked, address, resource, amount, typed)


def _spell_amount(checked: CheckedConfig, address: Address, resource: str, amount: Decimal, typed: str) -> str:
    if not (editing := GuidedEditing.of(checked.scheduler)):
        raise BadEdit(f"“{typed}” is not valid for {address.key}. Type a plain number.")
    return editing.spell_amount(checked.document, checked.environment, address, resource, int(amount), typed)


def _ceiling_above(checked: CheckedConfig, address: Address, spec: Spec, typed: str) -> int:
    """What a percentage is of: the parent's ceiling, or the queue's own for its limits and the queues it creates."""
    place = checked.document.queues.get(address.owner)
    above = place.parent if place and spec.key and spec.scope is not Scope.PARENT else address.owner
    share = checked.verdict.shares.get(above, {}).get("") if above and spec.type is Type.QUANTITY else None
    if not (share and (whole := share.ceiling.get(spec.resource))):
        raise BadEdit(f"The total is not known here, so “{typed}” cannot be converted. Type an amount.")
    return whole
