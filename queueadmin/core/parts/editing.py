"""What the guided operations, such as adding or moving a queue, need to know of a scheduler's file."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping

from queueadmin.core.document import Address, Edit, Put, QueueId
from queueadmin.core.scheduler import D, SchedulerPart
from queueadmin.core.snapshot import Environment


class GuidedEditing(SchedulerPart[D], ABC):
    when_missing = "cannot add, move or split queues."

    @abstractmethod
    def initial_settings(self, document: D, queue: QueueId) -> Iterable[Edit]:
        """The settings with which a queue that was just added loads beside its siblings."""

    @abstractmethod
    def spell_amount(
        self, document: D, environment: Environment, address: Address, resource: str, amount: int, typed: str
    ) -> str:
        """The value that gives a setting this amount, counted as in `Resources`. Raises BadEdit."""

    @abstractmethod
    def ceiling_key(self, resource: str) -> str:
        """The setting that limits how much of this resource a queue may use, on the nodes without a label."""

    @abstractmethod
    def relocated(self, document: D, old: QueueId, parent: QueueId, name: str) -> D:
        """A rough text in which `old` has another name or parent and keeps its layout. The caller corrects the rest.

        The document itself where that cannot be done. Raises BadEdit or Unreadable.
        """

    def require_free_names(
        self, document: D, environment: Environment, names: Iterable[str], leaving: QueueId | None = None
    ) -> None:
        """Raises BadEdit if a new queue cannot have one of these names, although no sibling has it.

        `leaving` is a queue that gives up its name in the same edit.
        """

    def kept_settings(self, old: D, new: D, environment: Environment, queue: QueueId) -> Iterable[Put]:
        """The settings with which a queue that was just added keeps the limits that it had as an auto-created one."""
        return ()

    def require_read(self, keys: Iterable[str]) -> None:
        """Raises BadEdit for a queue's setting that only a later version of the scheduler reads."""

    def divided(self, value: str, parts: int) -> str:
        """One of the `initial_settings` of an only child, for each of so many children."""
        return value

    def share_units(self) -> Mapping[str, str]:
        """The units between which siblings can be converted, each with its suffix in the file."""
        return {}
