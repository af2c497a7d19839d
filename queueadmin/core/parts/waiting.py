"""Which limit keeps each application waiting."""

from abc import ABC, abstractmethod

from queueadmin.core.scheduler import D, SchedulerPart
from queueadmin.core.snapshot import Environment
from queueadmin.core.workloads.causes import Cause, Moment, Wait


class WaitingCauses(SchedulerPart[D], ABC):
    when_missing = "runs no applications of its own, so none wait in it."

    @abstractmethod
    def waits(self, document: D, environment: Environment, moment: Moment) -> list[Wait]:
        """Who waits at this moment, and why. What follows from the config alone is kept with the document."""

    @abstractmethod
    def describe(self, cause: Cause) -> str:
        """For people, without its user and holder. The config may have changed since, so only the cause is read."""

    def cannot_show(self, document: D, environment: Environment) -> tuple[str, ...]:
        """Which causes cannot be found in this environment, a sentence each."""
        return ()
