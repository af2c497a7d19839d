"""The limits in force on a queue, a user and a group, each with the setting that it comes from."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from queueadmin.core import units
from queueadmin.core.document import QueueId
from queueadmin.core.paths import nearest, upwards
from queueadmin.core.snapshot import Resources, Snapshot
from queueadmin.core.workloads.causes import Cause, CauseCode
from queueadmin.schedulers.yunikorn.allowances.caps import APPLICATIONS, GROUPS, Cap, Caps, Subject, in_words, whom
from queueadmin.schedulers.yunikorn.config import PartitionConfig
from queueadmin.schedulers.yunikorn.namespaces.annotations import declared
from queueadmin.schedulers.yunikorn.running import Quota, started
from queueadmin.schedulers.yunikorn.snapshot import namespaces_of
from queueadmin.schedulers.yunikorn.workloads.causes.kinds import Kind

EVERYONE_TOGETHER: Subject = ("", "")


@dataclass(frozen=True)
class Limit:
    """On one measure: a resource, or `APPLICATIONS`."""

    path: str
    subject: Subject
    """Whose use in that queue counts."""
    measure: str
    most: int
    cause: Cause


class Configured:
    """What follows from one partition's config alone."""

    def __init__(self, partition: PartitionConfig) -> None:
        self.name, self.caps, self.loaded = partition.name, Caps(partition, {}), started(partition)
        self.preempts = partition.section("preemption").get("enabled") is not False
        self.limits_groups = any(key == GROUPS for entries in self.caps.entries.values() for key, _ in entries)

    def of_subject(self, path: str, subject: Subject) -> list[Limit]:
        """The nearest first."""
        return [limit for cap in self.caps.of(path, subject) for limit in self._entry(cap, subject)]

    def _entry(self, cap: Cap, subject: Subject) -> Iterator[Limit]:
        assert cap.queue
        path, limits_resources = cap.queue.id.path, any(most for key, most in cap.most.items() if key != APPLICATIONS)
        for measure, most in cap.most.items():
            if measure == APPLICATIONS or limits_resources:
                code = CauseCode.PARALLEL_LIMIT if measure == APPLICATIONS else CauseCode.USER_LIMIT
                value = f"{in_words(measure, most)} for {whom(cap.subject)}"
                cause = Cause(code, Kind.LIMIT_ENTRY, self.name, path, cap.setting(measure), value)
                yield Limit(path, subject, measure, most, cause)


class QueueLimits:
    """Those of the queues at one moment. Only the scheduler's report has what a namespace set on a dynamic queue."""

    def __init__(self, configured: Configured, live: Snapshot | None) -> None:
        self.configured, self.live = configured, live
        self.quota = cache(self._quota)
        self.of = cache(self._of)

    def _quota(self, path: str) -> Quota:
        if loaded := self.configured.loaded.get(path):
            return loaded.quota
        if self.live and (reported := self.live.by_id.get(QueueId(self.configured.name, path))):
            return Quota.reported(reported.reported)
        return Quota()

    def is_unknown(self, path: str) -> bool:
        """Might it have limits that nothing here shows?"""
        return path not in self.configured.loaded and not (
            self.live and QueueId(self.configured.name, path) in self.live.by_id
        )

    def leaf_quota(self, path: str) -> Quota:
        return self.template(path)[1] if self.is_unknown(path) else self.quota(path)

    def template(self, path: str) -> tuple[str, Quota]:
        """What a dynamic leaf starts with, and the queue that sets it."""
        above = self.configured.loaded.get(nearest(path, self.configured.loaded))
        if above and above.template and above.template_from:
            return above.template_from.id.path, above.template
        return "", Quota()

    def _of(self, leaf: str, namespace: str) -> list[Limit]:
        """The nearest first."""
        return [
            Limit(path, EVERYONE_TOGETHER, measure, most, self._cause(path, measure, most, namespace))
            for path in upwards(leaf)
            for measure, most in _measured(self.leaf_quota(path) if path == leaf else self.quota(path)).items()
        ]

    def _cause(self, path: str, measure: str, most: int, namespace: str) -> Cause:
        partition, counts = self.configured.name, measure == APPLICATIONS
        code = CauseCode.PARALLEL_LIMIT if counts else CauseCode.CEILING
        setting, value = Cap({}).setting(measure), f"{most:,}" if counts else units.figure(measure, most)
        if path in self.configured.loaded:
            return Cause(code, Kind.OWN, partition, path, setting, value)
        annotations = (namespaces_of(self.live) or {}).get(namespace)
        if annotations and _measured(declared(annotations).quota).get(measure) == most:
            return Cause(
                code, Kind.NAMESPACE, partition, path, value=f"{in_words(measure, most)} for the namespace {namespace}"
            )
        owner, template = self.template(path)
        if _measured(template).get(measure) == most:
            return Cause(code, Kind.TEMPLATE, partition, owner, f"childtemplate.{setting}", value)
        return Cause(code, Kind.NOT_IN_CONFIG, partition, path, value=in_words(measure, most))


def _measured(quota: Quota) -> Resources:
    return {**quota.max, APPLICATIONS: quota.max_applications} if quota.max_applications else quota.max
