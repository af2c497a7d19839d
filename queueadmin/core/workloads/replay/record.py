"""The recording that polls would have made of some jobs. It gives a simulated cluster a history."""

from collections.abc import Sequence
from typing import Any

from queueadmin.core.parts.replaying import Replaying
from queueadmin.core.scheduler import Scheduler
from queueadmin.core.snapshot import Environment
from queueadmin.core.workloads.recording import Outcome, Period, RecordedApplication, Recording
from queueadmin.core.workloads.replay.jobs import ConfigFrom, Job, JobResult


def record(
    scheduler: Scheduler[Any],
    jobs: Sequence[Job],
    configs: Sequence[ConfigFrom],
    environment: Environment,
    period: Period,
    poll_seconds: float,
) -> Recording:
    """Jobs are in the order of their submission. Those that have not ended with the period are unfinished."""
    jobs = [job for job in jobs if job.submitted <= period.end]
    results = Replaying.require(scheduler).run(jobs, configs, environment, poll_seconds=poll_seconds)
    applications = [_application(job, result, period.end) for job, result in zip(jobs, results, strict=True)]
    return Recording(applications=applications, period=period, poll_seconds=poll_seconds)


def _application(job: Job, result: JobResult, end: float) -> RecordedApplication:
    application = RecordedApplication(
        id=job.id,
        user=job.user,
        queue=job.queue,
        submitted=job.submitted,
        started=result.started if result.started is not None and result.started <= end else None,
        master=job.master,
        preempted_containers=result.preempted,
        partition=job.partition,
        label=job.label,
        master_label=job.master_label,
        priority=job.priority,
        groups=job.groups,
        gang=job.gang,
    )
    samples = result.samples or []
    application.samples = [each for each in samples if job.submitted <= each.at <= end]
    if result.rejected:
        application.finished, application.outcome = job.submitted, Outcome.REJECTED
    elif result.finished is not None and result.finished <= end:
        was_killed = job.until is not None and result.finished >= job.until - 1
        application.finished, application.outcome = result.finished, Outcome.KILLED if was_killed else Outcome.FINISHED
        application.memory_seconds, application.vcore_seconds = result.memory_seconds, result.vcore_seconds
    else:
        seen = application.samples
        for sample, until in zip(seen, [*(each.at for each in seen[1:]), end], strict=False):
            application.memory_seconds += sample.held_mb * (until - sample.at)
            application.vcore_seconds += sample.held_vcores * (until - sample.at)
    return application
