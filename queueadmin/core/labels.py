"""How a scheduler that has node labels writes them into its config."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar

from queueadmin.core.document import Address, Document, Edit, QueueId


class NodeLabels(ABC):
    pattern: ClassVar[str]
    """What a label's name must match, in a form that both Python and a browser read."""

    @abstractmethod
    def share(self, queue: QueueId, label: str) -> Address:
        """The setting that holds a queue's share of the label."""

    @abstractmethod
    def opening(self, document: Document, queue: QueueId, label: str) -> Iterable[Edit]:
        """The edits that let a queue use the label, given that its parent may."""

    @abstractmethod
    def removal(self, document: Document, label: str) -> Iterable[Edit]:
        """The edits after which no setting names the label."""
