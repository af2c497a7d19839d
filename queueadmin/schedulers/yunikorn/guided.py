"""What the guided edits need to know: siblings' guarantees, and the rules that lead to a queue."""

from collections.abc import Iterator
from decimal import Decimal

from queueadmin.core.document import Address, BadEdit, Edit, Put, QueueId
from queueadmin.core.scheduler import Pool, Principals
from queueadmin.core.units import GB, MB, MEMORY, VCORE
from queueadmin.schedulers.yunikorn import chains
from queueadmin.schedulers.yunikorn.config import ROOT, Item, PartitionConfig, Plain
from queueadmin.schedulers.yunikorn.document import YuniKornDocument
from queueadmin.schedulers.yunikorn.items import item_text
from queueadmin.schedulers.yunikorn.quantities import spell
from queueadmin.schedulers.yunikorn.schema import RULE

RULES = "placementrules"


def _memory(gigabytes: Decimal) -> str:
    # Rounding down keeps the children within their parent's guarantee.
    return spell(MEMORY, int(gigabytes * 1024) * MB)


def _cores(cores: Decimal) -> str:
    return spell(VCORE, int(cores * 1000))


def pools(document: YuniKornDocument) -> Iterator[Pool]:
    """Guarantees need not add up to anything, so these have no total."""
    for partition in document.partitions:
        for parent in partition.by_path.values():
            for resource, unit, scale, write in ((MEMORY, "GB", GB, _memory), (VCORE, "cores", 1000, _cores)):
                amounts = {child.id: Decimal(child.guaranteed.get(resource, 0)) / scale for child in parent.children}
                if amounts:
                    yield Pool(parent.id, f"resources.guaranteed.{resource}", amounts, unit, spell=write, places=0)


def route(document: YuniKornDocument, who: Principals, queue: QueueId) -> list[Edit]:
    """The rule goes before the first that would place anyone's application by itself."""
    given = {"users": sorted(who.users), "groups": sorted(who.groups)}
    for key, names in given.items():
        if bad := [name for name in names if not chains.NAMES[key].fullmatch(name) or chains.pattern_in([name])]:
            raise BadEdit(f"A placement rule's filter cannot name “{bad[0]}”. Add the queue without a rule.")
    only = {"type": "allow", **{key: names for key, names in given.items() if names}}
    # Writing any rule ends the one that is implied when there are none.
    rules: list[Plain] = [rule.data for rule in _partition(document, queue).rules] or [{"name": "provided"}]
    broad = (chains.kind(rule) != "provided" and not rule.get("filter") for rule in rules)
    at = next((position for position, is_broad in enumerate(broad) if is_broad), len(rules))
    address = Address(queue.partition, "", RULES)
    texts = tuple(document.value(address) or (item_text(rules[0], RULE),))
    added = item_text({"name": "fixed", "value": queue.path, "filter": only}, RULE)
    return [Put(address, (*texts[:at], added, *texts[at:]))]


def retarget(document: YuniKornDocument, old: QueueId, new: QueueId | None) -> list[Edit]:
    address = Address(old.partition, "", RULES)
    texts = tuple(document.value(address) or ())
    rules = zip(_partition(document, old).rules, texts, strict=True)
    changed = tuple(filter(None, (_rewritten(document, rule, text, old, new) for rule, text in rules)))
    return [Put(address, changed or None)] if changed != texts else []


def _partition(document: YuniKornDocument, queue: QueueId) -> PartitionConfig:
    return next(partition for partition in document.partitions if partition.id.partition == queue.partition)


def _rewritten(document: YuniKornDocument, rule: Item, text: str, old: QueueId, new: QueueId | None) -> str | None:
    """The fixed rules at the top of a chain spell out a path. They become one rule with the new path."""
    links, path = list(chains.chain(rule.data)), ROOT
    fixed: Plain | None = None
    while links and chains.kind(links[-1]) == "fixed":
        fixed = links.pop()
        value = str(fixed.get("value", "")).lower()
        path = value if value.startswith(ROOT) else f"{path}.{value}"
    if fixed is None or not f"{path}.".startswith(f"{old.path}."):
        return text
    if new is None:
        return None
    moved = new.path + path.removeprefix(old.path)
    exists = QueueId(new.partition, moved) in document.queues or fixed.get("create")
    result = {key: value for key, value in fixed.items() if key != "parent"} | {"value": moved if exists else new.path}
    for link in reversed(links):
        result = {**link, "parent": result}
    return item_text(result, RULE)
