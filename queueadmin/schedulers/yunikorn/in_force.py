"""The values in force on YuniKorn's queues, for house rules."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from queueadmin.core import units
from queueadmin.core.document import QueueId
from queueadmin.core.parts.values import DEFAULT, SHARES, UNLIMITED, InForce, Measure, Unit, ValuesInForce
from queueadmin.core.snapshot import Environment, Resources
from queueadmin.schedulers.yunikorn.config import QueueConfig
from queueadmin.schedulers.yunikorn.document import YuniKornDocument
from queueadmin.schedulers.yunikorn.properties import properties_of, seconds
from queueadmin.schedulers.yunikorn.quantities import amount, tightest
from queueadmin.schedulers.yunikorn.resource_names import is_never_requested
from queueadmin.schedulers.yunikorn.running import Loaded, Quota, started, usable_in
from queueadmin.schedulers.yunikorn.versions import VERSIONS

TEMPLATE, PROPERTY = "childtemplate.", "properties."
MAX, GUARANTEED, COUNT = "resources.max.", "resources.guaranteed.", "maxapplications"


class YuniKornValues(ValuesInForce[YuniKornDocument]):
    def settings(self) -> Iterable[Measure]:
        return filter(None, (self.setting(spec.key) for spec in self.scheduler.catalogue()))

    def setting(self, key: str) -> Measure | None:
        plain = key.removeprefix(TEMPLATE)
        title = next((spec.label for spec in self.scheduler.catalogue() if spec.key == plain), plain)
        of_template = plain != key
        title += " of created queues" * of_template
        if plain == COUNT:
            return Measure(key, title, Unit.NUMBER, of_template=of_template)
        if name := _resource(plain):
            unit = Unit.CORES if name == units.VCORE else Unit.BYTES if units.is_size(name) else Unit.NUMBER
            is_known = "*" not in name and not is_never_requested(name)
            return Measure(key, title, unit, of_template=of_template) if is_known else None
        known = properties_of(VERSIONS[self.scheduler.version]).get(plain.removeprefix(PROPERTY))
        if known is None or not plain.startswith(PROPERTY):
            return None
        unit = Unit.WORD if known.choices else Unit.SECONDS if known.default.endswith("s") else Unit.NUMBER
        return Measure(key, title, unit, known.choices, of_template=of_template)

    def bound(self, measure: Measure, written: float | str) -> float:
        """What YuniKorn can read means the same as in its file, where 1G is less than 1Gi."""
        if isinstance(written, str) and not written.strip().isdigit():
            if measure.unit is Unit.SECONDS and (length := seconds(written.strip())):
                return length
            if name := _resource(measure.key.removeprefix(TEMPLATE)):
                with suppress(ValueError):
                    return _in_unit(name, amount(name, written))
        return super().bound(measure, written)

    def values(
        self,
        document: YuniKornDocument,
        environment: Environment,
        queues: Iterable[QueueId],
        measure: Measure,
        label: str,
    ) -> Iterator[tuple[QueueId, InForce]]:
        partitions = {each.name: (started(each), usable_in(each.id, environment.nodes)) for each in document.partitions}
        for queue in (document.owners[each] for each in queues):
            assert isinstance(queue, QueueConfig)
            loaded, usable = partitions[queue.id.partition]
            if measure in SHARES:
                found: InForce | None = _effective(queue, loaded, usable, measure)
            else:
                found = _setting(queue, loaded, measure, document)
            if found:
                written = queue.settings.get(found.setting or "")
                yield queue.id, found._replace(line=written.line if written else queue.line)


def _resource(key: str) -> str:
    return next((key.removeprefix(start) for start in (MAX, GUARANTEED) if key.startswith(start)), "")


def _in_unit(name: str, value: float) -> float:
    return value / 1000 if name == units.VCORE else value


def _limit(quota: Quota, key: str) -> float:
    if key == COUNT:
        return quota.max_applications or UNLIMITED
    return _in_unit(_resource(key), quota.max.get(_resource(key), UNLIMITED))


def _setting(
    queue: QueueConfig, loaded: Mapping[str, Loaded], measure: Measure, document: YuniKornDocument
) -> InForce | None:
    key, own = measure.key.removeprefix(TEMPLATE), loaded[queue.id.path]
    of_created = key != measure.key
    if of_created and queue.leaf:
        return None
    quota = (own.template or Quota()) if of_created else own.quota
    if key.startswith(GUARANTEED):
        name = _resource(key)
        origin = "" if name in quota.guaranteed else DEFAULT
        return InForce(_in_unit(name, quota.guaranteed.get(name, 0)), origin, setting=measure.key)
    if key.startswith(PROPERTY):
        name = key.removeprefix(PROPERTY)
        known, text = properties_of(document.version)[name], quota.properties.get(name)
        if known.leaf_only and not (queue.leaf or of_created):
            return None
        word = known.effect(text)
        value = word if measure.unit is Unit.WORD else seconds(word) if measure.unit is Unit.SECONDS else float(word)
        origin = DEFAULT if word != (text or "").lower() else "" if measure.key in queue.settings else "inherited"
        return InForce(value, origin, setting=measure.key)
    # A limit also binds all queues below it.
    above = [queue, *queue.ancestors()] if of_created else queue.ancestors()
    limits = [(_limit(quota, key), ""), *((_limit(loaded[up.id.path].quota, key), up.id.path) for up in above)]
    limit, source = min(limits, key=lambda each: each[0])
    origin = DEFAULT if limit == UNLIMITED else source and f"inherited from {source}"
    return InForce(limit, origin, setting=measure.key)


def _effective(queue: QueueConfig, loaded: Mapping[str, Loaded], usable: Resources, measure: Measure) -> InForce:
    is_ceiling = measure.key.startswith("ceiling")
    own = loaded[queue.id.path].quota.max if is_ceiling else loaded[queue.id.path].quota.guaranteed
    for above in queue.ancestors() if is_ceiling else ():
        own = tightest(own, loaded[above.id.path].quota.max)
    if queue.parent is None:
        own = usable
    name = units.VCORE if measure.unit is Unit.CORES else units.MEMORY
    setting = f"{MAX if is_ceiling else GUARANTEED}{name}"
    if measure.unit is not Unit.PERCENT:
        value = min(own.get(name, UNLIMITED), usable.get(name) or UNLIMITED) if is_ceiling else own.get(name, 0)
        return InForce(_in_unit(name, value), setting=setting)
    # As elsewhere, a share of the cluster is that of the resource of which the queue gets the most.
    parts = [min(1, amount / usable[each]) for each, amount in own.items() if usable.get(each)]
    if is_ceiling and not own.keys() & {units.MEMORY, units.VCORE}:
        return InForce(100, "no max of memory or cores", setting=setting)
    if own and not any(usable.values()):
        return InForce(None, units.resources(own), setting=setting)
    return InForce(100 * max(parts, default=0), setting=setting)
