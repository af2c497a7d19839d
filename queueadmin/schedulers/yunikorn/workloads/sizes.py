"""Between the scheduler's resources and a recording's sizes. Every pod counts `pods: 1`, so a recording omits that."""

from collections.abc import Mapping

from queueadmin.core.snapshot import Resources
from queueadmin.core.units import MB, MEMORY, VCORE
from queueadmin.core.workloads.recording import Size
from queueadmin.schedulers.yunikorn.resource_names import PODS

_USUAL = frozenset({MEMORY, VCORE, PODS})
LARGEST = 2**63 - 1
"""Anyone can ask for this much in a pod. A larger sum could not be stored, which would stop the whole recording."""


def size_of(resources: Resources) -> Size:
    other = {name: min(amount, LARGEST) for name, amount in resources.items() if amount and name not in _USUAL}
    return Size(
        min(resources.get(MEMORY, 0), LARGEST) / MB, min(resources.get(VCORE, 0), LARGEST) / 1000, other or None
    )


def resources_of(memory_mb: float, vcores: float, pods: int, other: Mapping[str, int] | None) -> dict[str, int]:
    return {MEMORY: round(memory_mb * MB), VCORE: round(vcores * 1000), PODS: pods, **(other or {})}
