"""Shares in legacy mode, where siblings use percentages, weights or absolute resources."""

import math

from queueadmin.schedulers.yarn import resources
from queueadmin.schedulers.yarn.java import cast, f32
from queueadmin.schedulers.yarn.model import Portion, Queue, Tree
from queueadmin.schedulers.yarn.resources import Vector


def share_out(tree: Tree, parent: Queue) -> None:
    """Give the children their portions of the parent's, which are already known."""
    for label in parent.configured_labels:
        _normalize_weights(parent, label)
    any_absolute = any(child.absolute for child in parent.children)
    ratios = {label: _shrinkage(tree, parent, label) for label in parent.configured_labels if any_absolute}
    for child in parent.children:
        if child.absolute and not tree.modern:
            for label in parent.configured_labels:
                child.portions[label] = tree.portion(child, label)
        for label, portion in child.portions.items():
            whole = tree.portion(parent, label)
            if child.absolute and label in ratios:
                _from_resources(tree, parent, label, portion, ratios[label])
            else:
                portion.absolute_capacity, portion.absolute_maximum = fractions(portion, whole)
                portion.minimum = resources.times(tree.total(label), portion.absolute_capacity)
                portion.maximum = resources.times(tree.total(label), portion.absolute_maximum)
                portion.known = whole.known


def fractions(portion: Portion, whole: Portion) -> tuple[float, float]:
    """The capacity and maximum as fractions of the cluster. NaN counts as nothing."""
    capacity = max(portion.capacity, portion.normalized_weight)
    return (
        f32(capacity * whole.absolute_capacity) if capacity > 0 else 0.0,
        f32(portion.maximum_capacity * whole.absolute_maximum) if portion.maximum_capacity > 0 else 0.0,
    )


def _normalize_weights(parent: Queue, label: str) -> None:
    portions = [child.portions[label] for child in parent.listed if label in child.portions]
    weights = 0.0
    for portion in portions:
        if not portion.written.weight <= 0:
            weights = f32(weights + portion.written.weight)
    if weights > 1e-6:
        for portion in portions:
            portion.normalized_weight = f32(portion.written.weight / weights)


def configured_total(tree: Tree, children: list[Queue], label: str) -> Vector:
    written = (child.portions[label].written.resources for child in children if label in child.portions)
    return resources.total(filter(None, written), tree.site.zero)


def _shrinkage(tree: Tree, parent: Queue, label: str) -> tuple[float | None, ...]:
    """By resource: the factor that makes the children fit into what the parent really has."""
    wanted, available = configured_total(tree, parent.listed, label), tree.portion(parent, label).minimum
    is_empty_cluster = not parent.parent and not any(available)
    if is_empty_cluster or tree.calculator.compare(tree.cluster, available, wanted) >= 0:
        return (None,) * len(wanted)
    return tuple(f32(f32(has) / f32(wants)) if wants else None for has, wants in zip(available, wanted, strict=True))


def _from_resources(tree: Tree, parent: Queue, label: str, portion: Portion, ratios: tuple[float | None, ...]) -> None:
    whole, calculator = parent.portions[label], tree.calculator
    written = zip(portion.written.resources or tree.site.zero, ratios, strict=True)
    portion.minimum = tuple(amount if ratio is None else cast(f32(f32(amount) * ratio)) for amount, ratio in written)
    ceiling = _ceiling(tree, parent, label)
    portion.maximum = calculator.smaller(tree.total(label), portion.configured_maximum or ceiling, ceiling)
    portion.capacity = calculator.ratio(tree.cluster, portion.minimum, whole.minimum)
    portion.maximum_capacity = calculator.ratio(tree.cluster, portion.maximum, whole.maximum)
    if tree.modern:
        portion.capacity, portion.maximum_capacity = finite(portion.capacity), finite(portion.maximum_capacity)
    portion.absolute_capacity = f32(portion.capacity * whole.absolute_capacity)
    portion.absolute_maximum = f32(portion.maximum_capacity * whole.absolute_maximum)
    portion.known = tree.sized


def _ceiling(tree: Tree, parent: Queue, label: str) -> Vector:
    whole = parent.portions[label]
    if tree.modern:
        return whole.configured_maximum or whole.maximum
    if not parent.parent:
        return whole.maximum
    # 3.3 falls back on the grandparent here, not the parent.
    return whole.configured_maximum or tree.portion(parent.parent, label).maximum


def finite(ratio: float) -> float:
    return 0.0 if math.isinf(ratio) else ratio
