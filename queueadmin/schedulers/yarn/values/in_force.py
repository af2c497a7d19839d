"""The values in force on YARN's queues, for house rules."""

import math
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase

from queueadmin.core import units
from queueadmin.core.catalogue import Scope, Spec, Type
from queueadmin.core.document import QueueId
from queueadmin.core.parts.values import DEFAULT, EVERY_LABEL, SHARES, UNLIMITED, InForce, Measure, Unit, ValuesInForce
from queueadmin.core.snapshot import Environment
from queueadmin.schedulers.hadoop import java
from queueadmin.schedulers.yarn import amounts, catalogue, templates
from queueadmin.schedulers.yarn.conf import LABELS, label_key
from queueadmin.schedulers.yarn.document import YarnDocument
from queueadmin.schedulers.yarn.model import ANY_LABEL, Kind, Queue, Tree
from queueadmin.schedulers.yarn.per_user.room import Room, ceiling
from queueadmin.schedulers.yarn.queue_settings import AM_PERCENT, DEFAULT_LABEL, DEFAULT_LIFETIME, MAX_LIFETIME
from queueadmin.schedulers.yarn.tree import build

CAPACITY, MAXIMUM = "capacity", "maximum-capacity"
USER_MEMORY = Measure("user-limit-memory", "Memory that one user can hold", Unit.BYTES, noun="limit per user")
_EFFECTIVE = tuple(each._replace(by_label=True) for each in (*SHARES, USER_MEMORY))
_BY_LABEL = (CAPACITY, MAXIMUM, AM_PERCENT)
_TEMPLATES = (templates.V1, templates.V2_LEAF, templates.V2_PARENT, templates.V2_ANY)
_UNITS = {"maximum-allocation-mb": Unit.MEGABYTES, MAX_LIFETIME: Unit.SECONDS, DEFAULT_LIFETIME: Unit.SECONDS}
_BY_TYPE = {Type.CAPACITY: Unit.PERCENT, Type.INTEGER: Unit.NUMBER, Type.NUMBER: Unit.NUMBER}

_FROM_MODEL: dict[str, Callable[[Tree, Queue], float | str | None]] = {
    "state": lambda tree, queue: str(queue.state),
    "minimum-user-limit-percent": lambda tree, queue: queue.user_limit,
    "user-limit-factor": lambda tree, queue: (
        UNLIMITED if queue.user_limit_factor == -1 and tree.hadoop.unlimited_user_factor else queue.user_limit_factor
    ),
    "maximum-applications": lambda tree, queue: queue.max_applications,
    "max-parallel-apps": lambda tree, queue: min(
        UNLIMITED if each.max_parallel_apps == java.INT_MAX else each.max_parallel_apps for each in queue.lineage()
    ),
    "maximum-allocation-mb": lambda tree, queue: queue.max_allocation[0],
    "maximum-allocation-vcores": lambda tree, queue: queue.max_allocation[1],
    MAX_LIFETIME: lambda tree, queue: queue.max_lifetime if queue.max_lifetime > 0 else UNLIMITED,
    DEFAULT_LIFETIME: lambda tree, queue: queue.default_lifetime if queue.default_lifetime > 0 else UNLIMITED,
    "ordering-policy": lambda tree, queue: queue.ordering_policy,
    "priority": lambda tree, queue: queue.priority,
    "default-application-priority": lambda tree, queue: queue.default_priority,
    LABELS: lambda tree, queue: ",".join(sorted(queue.labels)),
    DEFAULT_LABEL: lambda tree, queue: queue.default_label or "",
}
"""The settings that the model has already read as the scheduler does."""


class YarnValues(ValuesInForce[YarnDocument]):
    effective = _EFFECTIVE

    def settings(self) -> Iterable[Measure]:
        keys = dict.fromkeys(spec.key for spec in self.scheduler.catalogue() if "*" not in spec.key)
        return filter(None, map(self.setting, keys))

    def setting(self, key: str) -> Measure | None:
        template, _, plain = _parts_of(key)
        specs = _specs(self.scheduler.version, plain)
        if not specs or specs[0].type in (Type.ACL, Type.LIST) or plain == "maximum-allocation":
            return None
        spec = specs[0]
        choices = ("true", "false") if spec.type is Type.BOOLEAN else tuple(c for each in specs for c in each.choices)
        unit = _UNITS.get(plain) or _BY_TYPE.get(spec.type, Unit.WORD)
        whole = 100 if unit is Unit.PERCENT else spec.whole
        return Measure(key, spec.label, unit, choices, key in _BY_LABEL, whole, bool(template))

    def values(
        self, document: YarnDocument, environment: Environment, queues: Iterable[QueueId], measure: Measure, label: str
    ) -> Iterator[tuple[QueueId, InForce]]:
        tree = build(document, self.scheduler.version, environment)
        template, named, key = _parts_of(measure.key)
        specs = _specs(tree.version, key)
        for queue in filter(None, (tree.queues.get(each.path) for each in queues)):
            spec = next((each for each in specs if _applies(each, queue)), None)
            if template:
                found: Iterable[InForce] = _of_created(tree, queue, template, key, measure)
            elif measure in _EFFECTIVE:
                labels = _labels(queue, label) if queue.leaf or key != USER_MEMORY.key else ()
                found = (_effective(tree, queue, measure, each) for each in labels)
            elif spec and key in _BY_LABEL:
                labels = [each for each in _labels(queue, named or label) if each or not named]
                found = (_of_label(tree, queue, key, each) for each in labels)
            else:
                found = [_plain(tree, queue, key, spec, measure)] if spec else ()
            yield from ((queue.id, each) for each in found)


def _parts_of(key: str) -> tuple[str, str, str]:
    """The template and the label that a key names, if any, and the setting itself."""
    if template := next((each for each in _TEMPLATES if key.startswith(f"{each}.")), ""):
        return template, "", key.removeprefix(f"{template}.")
    label, _, rest = key.removeprefix(f"{LABELS}.").partition(".")
    return ("", label, rest) if key.startswith(f"{LABELS}.") and rest in _BY_LABEL else ("", "", key)


def _specs(version: str, key: str) -> list[Spec]:
    """A key that ends in `*` would match any misspelling, and a `*` in place of a user would match nobody."""
    own = (spec for spec in catalogue.specs(version) if spec.scope is not Scope.PARTITION)
    return [spec for spec in own if not spec.key.endswith("*") and "*" not in key and fnmatchcase(key, spec.key)]


def _applies(spec: Spec, queue: Queue) -> bool:
    if spec.scope is Scope.LEAF:
        return queue.leaf or (queue.kind is Kind.RESERVABLE and spec.key != "maximum-applications")
    return spec.scope is Scope.QUEUE or not queue.leaf


def _labels(queue: Queue, wanted: str) -> list[str]:
    """Those on whose nodes it can run anything."""
    usable = (each for each in sorted(queue.configured_labels) if not each or {each, ANY_LABEL} & queue.labels)
    return [each for each in usable if wanted in (each, EVERY_LABEL)]


def _source(tree: Tree, queue: Queue, key: str, *, inherited: bool) -> tuple[str | None, str]:
    """The text that applies, and where it comes from."""
    for each in queue.lineage() if inherited else [queue]:
        if (text := tree.conf.value(each.path, key)) is not None:
            return text, "" if each is queue else f"inherited from {each.path}"
    general = any(spec.key == key and spec.scope is Scope.PARTITION for spec in catalogue.specs(tree.version))
    text = tree.get(key) if general else None
    return text, DEFAULT if text is None else "from the general setting"


def _plain(tree: Tree, queue: Queue, key: str, spec: Spec, measure: Measure) -> InForce:
    text, origin = _source(tree, queue, key, inherited=spec.inherited)
    value: float | str | None
    if key in _FROM_MODEL:
        value = _FROM_MODEL[key](tree, queue)
        if origin == DEFAULT and queue.parent and key == "max-parallel-apps" and value != UNLIMITED:
            origin = "from a queue above it"
    elif spec.type is Type.BOOLEAN:
        flag = spec.default == "true"
        for each in reversed(list(queue.lineage())) if spec.inherited else [queue]:
            flag = java.configured_flag(tree.conf.value(each.path, key), flag)
        value = str(flag).lower()
    else:
        value = _read(spec.default if text is None else text, measure)
    return InForce(value, origin, "", key, tree.conf.line(queue.path, key))


def _read(text: str, measure: Measure) -> float | str | None:
    if measure.unit is Unit.WORD:
        return java.trim(text)
    try:
        return java.parse_float(text)
    except ValueError:
        return None


def _of_created(tree: Tree, parent: Queue, template: str, key: str, measure: Measure) -> Iterator[InForce]:
    if parent.kind is not (Kind.V1 if template == templates.V1 else Kind.V2):
        return
    kinds = [template] if template == templates.V1 else [templates.V2_ANY, template]
    text = {name: text for kind in kinds for name, text in tree.templates.of(parent.path, kind).items()}.get(key)
    yield _in_template(tree, parent, text, key, measure)
    # The templates for leaves and for parents override the one for both.
    for kind in (templates.V2_LEAF, templates.V2_PARENT) if template == templates.V2_ANY else ():
        if (text := tree.templates.of(parent.path, kind).get(key)) is not None:
            found = _in_template(tree, parent, text, key, measure._replace(key=f"{kind}.{key}"))
            yield found._replace(origin=found.origin or f"from {kind}.{key}")


def _in_template(tree: Tree, parent: Queue, text: str | None, key: str, measure: Measure) -> InForce:
    value = None if text is None else _read(text, measure)
    if key == MAXIMUM and (text is None or value == -1):
        value = 100
    elif value == -1:
        value = UNLIMITED if key in ("user-limit-factor", MAX_LIFETIME, DEFAULT_LIFETIME) else None
    origin = DEFAULT if text is None else "" if value is not None else text
    return InForce(value, origin, "", measure.key, tree.conf.line(parent.path, measure.key))


def _of_label(tree: Tree, queue: Queue, key: str, label: str) -> InForce:
    portion, full_key = queue.portions[label], label_key(label, key)
    text, origin = _source(tree, queue, full_key, inherited=False)
    if key == AM_PERCENT:
        value: float | None = portion.am_percent
    else:
        fraction = _of_parent(tree, queue, label, maximum=key == MAXIMUM) if queue.parent else 1
        value = None if fraction is None else 100 * fraction
        if text is not None and not java.trim(text).replace(".", "", 1).isdigit():
            origin = f"written as {java.trim(text)[:80]}"
    return InForce(value, origin, label, full_key, tree.conf.line(queue.path, full_key))


def _of_parent(tree: Tree, queue: Queue, label: str, *, maximum: bool) -> float | None:
    """A weight or an amount counts as the part of the parent's that it comes to."""
    assert queue.parent
    portion = queue.portions[label]
    written = portion.written_maximum if maximum else portion.written
    if tree.legacy and not queue.absolute:
        return written.fraction if maximum else max(written.fraction, portion.normalized_weight)
    entries = set(written.vector.values())
    if not tree.legacy and len(entries) == 1 and (only := entries.pop()).unit is amounts.Unit.PERCENT and only.value:
        return only.value / 100
    if maximum and not (written.resources if tree.legacy else written.has_vector):
        return 1
    if portion.known:
        return portion.maximum_capacity if maximum else portion.capacity
    above = tree.portion(queue.parent, label)
    whole = above.configured_maximum if maximum else above.written.resources
    if written.resources and whole and queue.parent.parent:
        return min(1, tree.calculator.ratio(whole, written.resources, whole))
    return None


def _effective(tree: Tree, queue: Queue, measure: Measure, label: str) -> InForce:
    portion, is_ceiling = queue.portions[label], measure.key.startswith("ceiling")
    key = label_key(label, MAXIMUM if is_ceiling else CAPACITY)
    own = ceiling(tree, queue, label) if is_ceiling else portion.minimum
    fraction = portion.absolute_maximum if is_ceiling else portion.absolute_capacity
    value: float | None = None
    if measure.unit is Unit.PERCENT:
        if tree.sized and queue.absolute:
            fraction = tree.calculator.ratio(tree.cluster, own, tree.total(label))
        value = 100 * fraction if portion.known and math.isfinite(fraction) else None
    elif tree.sized and measure.key == USER_MEMORY.key:
        key, value = "user-limit-factor", Room(tree, queue, label).limit()[0] * units.MB
    elif measure.key != USER_MEMORY.key:
        written = portion.configured_maximum if is_ceiling else portion.written.resources
        if vector := own if tree.sized else written if queue.absolute else None:
            value = vector[0] * units.MB if measure.unit is Unit.BYTES else vector[1]
    origin = ""
    if value is None:
        texts = (tree.conf.value(each.path, key) for each in queue.lineage() if each.parent)
        origin = f"{key} {' of '.join(java.trim(text or 'unset')[:80] for text in texts)}"
    return InForce(value, origin, label, key, tree.conf.line(queue.path, key))
