"""Replaying for YARN."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import cycle

from msgspec.structs import replace

from queueadmin.core.parts.placement import Placement
from queueadmin.core.parts.replaying import Assumed, Replaying
from queueadmin.core.snapshot import Environment
from queueadmin.core.wording import counted
from queueadmin.core.workloads.recording import Recording, Size
from queueadmin.core.workloads.replay.inference import infer_job
from queueadmin.core.workloads.replay.jobs import ConfigFrom, Job, JobResult, NotModelled, Progress
from queueadmin.schedulers.hadoop import java
from queueadmin.schedulers.yarn.document import YarnDocument
from queueadmin.schedulers.yarn.model import Kind
from queueadmin.schedulers.yarn.reporting import INTRA_QUEUE_PREEMPTION, PREEMPTION
from queueadmin.schedulers.yarn.rules.preemption import BY_PRIORITY, EXEMPT_WITHIN, TUNING
from queueadmin.schedulers.yarn.site import PARTIAL, Site
from queueadmin.schedulers.yarn.tree import build
from queueadmin.schedulers.yarn.workloads.replay import preemption
from queueadmin.schedulers.yarn.workloads.replay.simulation import Simulation


class YarnReplaying(Replaying[YarnDocument]):
    cannot_know = (
        "Which node a container needs. Data locality, placement constraints and reserved containers are left out, and "
        "every node label is taken to be exclusive.",
    )

    def assumed(self, recording: Recording, environment: Environment) -> Assumed:
        site, preempted = Site(environment.site), sum(each.preempted_containers for each in recording.applications)
        shown = f"the recording shows {counted(preempted, 'preempted container')}"
        if site.knows(PREEMPTION):
            if site.flag(PREEMPTION) or not preempted:
                return Assumed(environment)
            return Assumed(environment, f"Why {shown}. Preemption is off in yarn-site.xml, so the replay has none.")
        if not preempted:
            return Assumed(environment, "Whether preemption is on. Nothing was preempted, so it is taken to be off.")
        return Assumed(
            dataclasses.replace(environment, site={**site.settings, PARTIAL: "true", PREEMPTION: "true"}),
            f"How preemption is set up. It is taken to be on, with the default timing, because {shown}.",
        )

    def jobs(self, recording: Recording, environment: Environment) -> list[Job]:
        seen = Counter((each.master.memory_mb, each.master.vcores) for each in recording.applications if each.master)
        smallest = Site(environment.site).minimum_allocation
        usual = Size(*seen.most_common(1)[0][0]) if seen else Size(smallest[0] or 1, smallest[1])
        jobs = [infer_job(application, recording, usual) for application in recording.applications]
        return list(_with_backlog(jobs, recording))

    def run(
        self,
        jobs: Sequence[Job],
        configs: Sequence[ConfigFrom],
        environment: Environment,
        *,
        poll_seconds: float | None = None,
        progress: Progress | None = None,
    ) -> list[JobResult]:
        trees = [
            (since, build(document, self.scheduler.version, environment))
            for since, document in configs
            if isinstance(document, YarnDocument)
        ]
        return Simulation(trees, environment.nodes or (), poll_seconds).run(jobs, progress)

    def placed(self, job: Job, was: Placement, now: Placement) -> Job:
        """A job that had its queue's default label is taken to have named none."""
        label = now.partition if job.label == was.partition else job.label
        return replace(job, queue=now.queue or job.queue, label=label)

    def not_modelled(
        self, document: YarnDocument, environment: Environment, jobs: Sequence[Job]
    ) -> Iterator[NotModelled]:
        tree = build(document, self.scheduler.version, environment)
        leaves = [queue for queue in tree.queues.values() if queue.leaf]
        if plans := frozenset(queue.id for queue in tree.queues.values() if queue.kind is Kind.RESERVABLE):
            yield NotModelled("The replay does not model reservations.", plans)
        by_size = frozenset(
            queue.id
            for queue in leaves
            if "fair" in queue.ordering_policy.lower()
            and tree.conf.flag(f"{queue.path}.ordering-policy.fair.enable-size-based-weight")
        )
        if by_size:
            yield NotModelled("The replay does not model fair ordering with size-based weights.", by_size)
        if not preemption.policy(tree):
            return
        if tree.conf.flag(BY_PRIORITY) and any(queue.priority for queue in tree.queues.values()):
            yield NotModelled("The replay does not model preemption by queue priority.")
        if java.configured_flag(tree.conf.yarn(f"{TUNING}preemption-to-balance-queue-after-satisfied.enabled")):
            yield NotModelled("The replay does not model preemption that balances queues above their guarantees.")
        if java.configured_flag(tree.conf.yarn(INTRA_QUEUE_PREEMPTION)):
            priorities: dict[str, set[int]] = {}
            for job in jobs:
                priorities.setdefault(job.queue, set()).add(job.priority)
            within = frozenset(
                queue.id
                for queue in leaves
                if (queue.user_limit < 100 or len(priorities.get(queue.path, ())) > 1)
                and not any(tree.conf.flag(f"{each.path}.{EXEMPT_WITHIN}") for each in queue.lineage())
            )
            if within:
                yield NotModelled("The replay does not model preemption within a queue.", within)


def _with_backlog(jobs: list[Job], recording: Recording) -> Iterator[Job]:
    """One that still waited for its master at the end is taken to need what its queue's finished jobs did, in turn."""
    finished: dict[tuple[str, str], list[Job]] = {}
    for job in jobs:
        if job.until is None and job.started is None:
            finished.setdefault((job.queue, job.label), []).append(job)
    examples = {key: cycle(some) for key, some in finished.items()}
    for job, application in zip(jobs, recording.applications, strict=True):
        waits = application.finished is None and application.started is None and not job.stages
        example = next(examples[job.queue, job.label]) if waits and (job.queue, job.label) in examples else None
        yield replace(job, stages=example.stages, tail=example.tail) if example else job
