"""The edits that the search for advice may try. A replay then decides which of them help."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

from queueadmin.core.document import Address, Document, Edit, QueueId
from queueadmin.core.scheduler import D, SchedulerPart
from queueadmin.core.snapshot import Environment
from queueadmin.core.workloads.causes import Cause


@dataclass(frozen=True, eq=False)
class Remedy:
    """One limit, and the round values to which it could be raised."""

    limit: Address
    """Remedies for several causes are one if they have the same limit. Its key need not be that of a setting."""
    levels: Sequence[Callable[[Document], Iterable[Edit]]]
    """The smallest first. Each gives the edits for a config in which other remedies may have been applied."""
    moves_shares: bool = False


class Advising(SchedulerPart[D], ABC):
    when_missing = "runs no jobs, so there is nothing to advise on."

    @abstractmethod
    def remedies(self, document: D, environment: Environment, leaf: QueueId, cause: Cause) -> Iterable[Remedy]:
        """For jobs of this leaf that wait under this config. Core itself moves shares between siblings.

        No remedy grants access, or switches preemption on: a replay cannot say whether that is wanted.
        """

    def keep_reach(self, old: D, new: D, environment: Environment, leaves: Collection[QueueId]) -> Iterable[Edit]:
        """Edits that give these leaves back the limits that fell together with their shares."""
        return ()

    def describe_list(self, old: D, new: D, address: Address) -> Iterable[str]:
        """What a remedy changed in a setting that is a list, a sentence each."""
        return ()
