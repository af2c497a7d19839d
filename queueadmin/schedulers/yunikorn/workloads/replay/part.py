"""YuniKorn's part in a replay."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from queueadmin.core.parts.placement import Submission
from queueadmin.core.parts.replaying import Replaying
from queueadmin.core.snapshot import Environment
from queueadmin.core.workloads.recording import RecordedApplication, Recording
from queueadmin.core.workloads.replay.jobs import ConfigFrom, Job, JobResult, NotModelled, Progress
from queueadmin.schedulers.yunikorn.config import partition_name
from queueadmin.schedulers.yunikorn.document import YuniKornDocument
from queueadmin.schedulers.yunikorn.namespaces.annotations import NAMESPACE_TAG
from queueadmin.schedulers.yunikorn.workloads.replay.inputs.jobs import TooMany, jobs_of
from queueadmin.schedulers.yunikorn.workloads.replay.inputs.left_out import left_out
from queueadmin.schedulers.yunikorn.workloads.replay.simulation import Entry, Simulation


class YuniKornReplaying(Replaying[YuniKornDocument]):
    cannot_know = (
        "Node selectors, taints and affinities, which YuniKorn does not report. Any pod may use any node with room.",
        "Whether an autoscaler would add nodes for the pods that wait.",
        "Whether a job survives a preemption. Its pod is made again, and starts its work from the beginning.",
    )

    def jobs(self, recording: Recording, environment: Environment) -> list[Job]:
        return jobs_of(recording)

    def run(
        self,
        jobs: Sequence[Job],
        configs: Sequence[ConfigFrom],
        environment: Environment,
        *,
        poll_seconds: float | None = None,
        progress: Progress | None = None,
    ) -> list[JobResult]:
        if any(isinstance(job, TooMany) for job in jobs):
            return [JobResult(is_unknown=True) for _ in jobs]
        results = [JobResult(samples=[] if poll_seconds else None) for _ in jobs]
        by_partition: dict[str, list[Entry]] = defaultdict(list)
        for number, (job, result) in enumerate(zip(jobs, results, strict=True)):
            by_partition[partition_name(job.partition)].append((number, job, result))
        done = 0
        for name, entries in by_partition.items():
            partitions = []
            for since, document in configs:
                assert isinstance(document, YuniKornDocument)
                partitions.append((since, document.partition(name)))
            if any(partition for _, partition in partitions):
                for submitted in Simulation(entries, partitions, environment, poll_seconds).run():
                    if progress:
                        progress((done + submitted) / len(jobs))
            else:
                for _, _, result in entries:
                    result.rejected = True
            done += len(entries)
        return results

    def not_modelled(
        self, document: YuniKornDocument, environment: Environment, jobs: Sequence[Job]
    ) -> Iterable[NotModelled]:
        return left_out(document, environment, jobs)

    def submission(self, application: RecordedApplication, queue: str | None) -> Submission:
        tags = {NAMESPACE_TAG: application.namespace} if application.namespace else {}
        return Submission(application.user, application.groups, queue, tags=tags, partition=application.partition)
