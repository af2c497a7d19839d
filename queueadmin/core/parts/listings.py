"""A scheduler's own list of applications, saved to a file, in place of a recording."""

from abc import ABC, abstractmethod

from queueadmin.core.scheduler import D, SchedulerPart
from queueadmin.core.workloads.recording import Recording


class SavedListings(SchedulerPart[D], ABC):
    @abstractmethod
    def read(self, document: D, data: bytes) -> Recording | None:
        """None if this is some other file. Raises Unreadable."""
