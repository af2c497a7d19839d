"""Between the scheduler's resources and a recording's sizes. Every pod counts `pods: 1`, so a recording omits that."""

from collections.abc import Mapping

from queueadmin.core.snapshot import Resources
from queueadmin.core.units import MB, MEMORY, VCORE
from queueadmin.core.workloads.recording import Size
from queueadmin.schedulers.yunikorn.resource_names import PODS

_USUAL = frozenset({MEMORY, VCORE, PODS})


def size_of(resources: Resources) -> Size:
    other = {name: amount for name, amount in resources.items() if amount and name not in _USUAL}
    return Size(resources.get(MEMORY, 0) / MB, resources.get(VCORE, 0) / 1000, other or None)


def resources_of(memory_mb: float, vcores: float, pods: int, other: Mapping[str, int] | None) -> dict[str, int]:
    return {MEMORY: round(memory_mb * MB), VCORE: round(vcores * 1000), PODS: pods, **(other or {})}
