"""Running recorded jobs again, on a model of the scheduler."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import ClassVar, NamedTuple

from msgspec.structs import replace

from queueadmin.core.parts.placement import Placement, Submission
from queueadmin.core.scheduler import D, SchedulerPart
from queueadmin.core.snapshot import Environment
from queueadmin.core.workloads.recording import RecordedApplication, Recording
from queueadmin.core.workloads.replay.jobs import ConfigFrom, Job, JobResult, NotModelled, Progress


class Assumed(NamedTuple):
    environment: Environment
    cannot_know: str = ""
    """What had to be assumed, as a sentence like those of `Replaying.cannot_know`."""


class Replaying(SchedulerPart[D], ABC):
    when_missing = "runs no jobs, so there is nothing to replay."
    cannot_know: ClassVar[tuple[str, ...]] = ()
    """What every replay of this scheduler leaves out, a sentence each."""

    def assumed(self, recording: Recording, environment: Environment) -> Assumed:
        """With the unknown settings that the recording gives away."""
        return Assumed(environment)

    @abstractmethod
    def jobs(self, recording: Recording, environment: Environment) -> list[Job]:
        """One for each application, in the same order. None of them was rejected."""

    @abstractmethod
    def run(
        self,
        jobs: Sequence[Job],
        configs: Sequence[ConfigFrom],
        environment: Environment,
        *,
        poll_seconds: float | None = None,
        progress: Progress | None = None,
    ) -> list[JobResult]:
        """Run each job in the queue that it names, until none can go on. The same input gives the same results.

        Jobs are in the order of their submission, and so are the results. The scheduler accepts every config, and
        the nodes are known. With `poll_seconds`, each result has what a poll at each multiple of it would have seen.
        """

    def not_modelled(self, document: D, environment: Environment, jobs: Sequence[Job]) -> Iterable[NotModelled]:
        return ()

    def submission(self, application: RecordedApplication, queue: str | None) -> Submission:
        """What the placement rules see of an application that names this queue, or none."""
        return Submission(application.user, application.groups, queue, partition=application.partition)

    def placed(self, job: Job, was: Placement, now: Placement) -> Job:
        """The job under rules that accept it, and that place it otherwise than those that it really met."""
        return replace(job, queue=now.queue or job.queue)
