"""The value that is in force on a queue, whether it is written, inherited or a default. House rules judge these."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import ClassVar, NamedTuple

from queueadmin.core import units
from queueadmin.core.document import BadEdit, QueueId
from queueadmin.core.rebalance import read_amount
from queueadmin.core.scheduler import D, SchedulerPart
from queueadmin.core.snapshot import Environment

EVERY_LABEL = "*"
UNLIMITED = math.inf
DEFAULT = "the default"


class Unit(Enum):
    NUMBER = auto()
    PERCENT = auto()
    BYTES = auto()
    MEGABYTES = auto()
    CORES = auto()
    SECONDS = auto()
    WORD = auto()

    def show(self, value: float) -> str:
        if value == UNLIMITED:
            return "unlimited"
        if self is Unit.BYTES:
            return units.size(int(value))
        suffixes = {Unit.PERCENT: "%", Unit.MEGABYTES: " MB", Unit.CORES: " cores", Unit.SECONDS: " seconds"}
        return units.number(value, 4) + suffixes.get(self, "")


class Measure(NamedTuple):
    """A setting or an effective value on which a rule can put a bound."""

    key: str
    title: str
    unit: Unit
    choices: tuple[str, ...] = ()
    by_label: bool = False
    whole: int = 0
    """Of a part of something: the value for all of it."""
    of_template: bool = False
    """Whether it is of the queues that the scheduler creates below the one that has it."""
    noun: str = ""
    """Of an effective value: what a sentence calls it. A setting goes by its key."""

    def worded(self, amount: str) -> str:
        """Follows "has" or "needs"."""
        return f"a {self.noun} of {amount}{' of the cluster' * (self.unit is Unit.PERCENT)}"


class InForce(NamedTuple):
    value: float | str | None
    """None if it depends on something that is unknown, such as the nodes."""
    origin: str = ""
    """Where it comes from, unless the queue has it just so: "the default". Of an unknown value: what it depends on."""
    label: str = ""
    setting: str | None = None
    line: int | None = None


GUARANTEED_PERCENT = Measure(
    "guaranteed-percent", "Guarantee, as a percentage of the cluster", Unit.PERCENT, whole=100, noun="guarantee"
)
GUARANTEED_MEMORY = Measure("guaranteed-memory", "Guaranteed memory", Unit.BYTES, noun="memory guarantee")
GUARANTEED_CORES = Measure("guaranteed-cores", "Guaranteed cores", Unit.CORES, noun="CPU guarantee")
CEILING_PERCENT = Measure(
    "ceiling-percent", "Ceiling, as a percentage of the cluster", Unit.PERCENT, whole=100, noun="ceiling"
)
CEILING_MEMORY = Measure("ceiling-memory", "Ceiling of memory", Unit.BYTES, noun="memory ceiling")
CEILING_CORES = Measure("ceiling-cores", "Ceiling of cores", Unit.CORES, noun="CPU ceiling")
SHARES = (GUARANTEED_PERCENT, GUARANTEED_MEMORY, GUARANTEED_CORES, CEILING_PERCENT, CEILING_MEMORY, CEILING_CORES)

_TYPED_UNITS = {Unit.PERCENT: "%", Unit.BYTES: "bytes", Unit.MEGABYTES: "bytes", Unit.CORES: "cores"}
_EXAMPLES = {Unit.PERCENT: "a percentage, such as 80", Unit.BYTES: "a size, such as “500 GB”"}


class ValuesInForce(SchedulerPart[D], ABC):
    when_missing = "has no queues that house rules could judge."
    effective: ClassVar[tuple[Measure, ...]] = SHARES

    @abstractmethod
    def settings(self) -> Iterable[Measure]:
        """Those of a queue that have a fixed key, for forms and for spelling hints."""

    @abstractmethod
    def setting(self, key: str) -> Measure | None:
        """Also for a key that has a name in it. None if this version has no such setting with a single value."""

    @abstractmethod
    def values(
        self, document: D, environment: Environment, queues: Iterable[QueueId], measure: Measure, label: str
    ) -> Iterator[tuple[QueueId, InForce]]:
        """A queue to which the measure does not apply has no value. With `EVERY_LABEL` it may have several."""

    def bound(self, measure: Measure, written: float | str) -> float:
        """A rule's `min` or `max` in the measure's unit. Raises BadEdit."""
        number, unit = (written, "") if not isinstance(written, str) else read_amount(written)
        is_bare_size = measure.unit is Unit.BYTES and not unit and 0 < number < units.MB
        if unit not in ("", _TYPED_UNITS.get(measure.unit)) or is_bare_size:
            wanted = _EXAMPLES.get(measure.unit, "a plain number")
            raise BadEdit(f"“{written}” does not fit {measure.key}. Give {wanted}.")
        return float(number) / (units.MB if unit and measure.unit is Unit.MEGABYTES else 1)
