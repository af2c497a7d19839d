"""From an application as a ResourceManager lists it to a recorded one."""

from collections import Counter
from collections.abc import Iterable, Mapping

from queueadmin.core.workloads.recording import Outcome, RecordedApplication, Sample, Size
from queueadmin.schedulers.hadoop.java import LONG_MAX
from queueadmin.schedulers.yarn.workloads.apps_answer import App, Request, Resource, Usage, many
from queueadmin.schedulers.yarn.workloads.reasons import reason_of, rejection_of

OUTCOMES = {"FAILED": Outcome.FAILED, "KILLED": Outcome.KILLED}


def paths_by_name(leaves: Iterable[str]) -> dict[str, str]:
    """Up to 3.3, an application's queue may be given by its last name."""
    named = [(path.rpartition(".")[2], path) for path in leaves]
    counts = Counter(name for name, _ in named)
    return {name: path for name, path in named if counts[name] == 1}


class Converter:
    def __init__(
        self, paths: Mapping[str, str], default_labels: Mapping[str, str], at: float, ahead: float = 0
    ) -> None:
        """`at` is the time of the list. The ResourceManager's clock is `ahead` of the recording's by that much."""
        self._paths, self._default_labels, self._at, self._ahead = paths, default_labels, at, ahead

    def running(self, app: App) -> RecordedApplication:
        recorded = self._known_of_all(app)
        requests = [each for each in many(app.resource_requests) if each.resource_name == "*" and each.num_containers]
        usages = many(app.resource_info.resource_usages_by_partition if app.resource_info else None)
        waits = app.running_containers <= 0 and app.state != "RUNNING" and not app.unmanaged_application
        recorded.samples = [self._sample(app, requests, usages, reason_of(app) if waits and requests else "")]
        if not app.unmanaged_application:
            recorded.master = _master(app, usages, requests if waits else [])
        if (label := _containers_label([] if waits else requests, usages)) is not None:
            recorded.label = label
        return _with_master_label(recorded, app)

    def ended(self, app: App) -> RecordedApplication:
        recorded = self._known_of_all(app)
        recorded.finished = max(recorded.started or recorded.submitted, self._time(app.finished_time))
        recorded.rejection = rejection_of(app)
        outcome = OUTCOMES.get(app.state) or OUTCOMES.get(app.final_status, Outcome.FINISHED)
        recorded.outcome = Outcome.REJECTED if recorded.rejection else outcome
        return _with_master_label(recorded, app)

    def _known_of_all(self, app: App) -> RecordedApplication:
        queue, label = self._paths.get(app.queue, app.queue), app.app_node_label_expression
        if label is None:
            # It gets its queue's default. So does its master, unless that asks for a label of its own.
            label = self._default_labels.get(queue, app.am_node_label_expression or "")
        launched = app.launch_time or (app.started_time if app.unmanaged_application else 0)
        return RecordedApplication(
            id=app.id,
            user=app.user,
            queue=queue,
            submitted=self._time(app.started_time),
            started=self._time(max(launched, app.started_time)) if launched else None,
            memory_seconds=max(0, app.memory_seconds),
            vcore_seconds=max(0, app.vcore_seconds),
            other_seconds=app.other_seconds or None,
            preempted_containers=app.preempted_masters + app.preempted_others,
            label=label,
            priority=app.priority,
        )

    def _sample(self, app: App, requests: list[Request], usages: list[Usage], reason: str) -> Sample:
        return Sample(
            self._at,
            max(0, app.allocated_mb),
            max(0, app.allocated_v_cores),
            max(0, app.running_containers),
            sum(each.capability.memory * each.num_containers for each in requests),
            sum(each.capability.v_cores * each.num_containers for each in requests),
            sum(each.num_containers for each in requests),
            _others((each.used, 1) for each in usages),
            _others((each.capability, each.num_containers) for each in requests),
            reason,
        )

    def _time(self, milliseconds: int) -> float:
        return round(milliseconds / 1000 - self._ahead, 3)


def _others(counted: Iterable[tuple[Resource, int]]) -> dict[str, int] | None:
    total: dict[str, int] = {}
    for resource, count in counted:
        for name, amount in resource.other.items():
            total[name] = min(LONG_MAX, total.get(name, 0) + amount * count)
    return total or None


def _master(app: App, usages: list[Usage], its_requests: list[Request]) -> Size | None:
    for size in (*(each.am_used for each in usages), *(each.capability for each in its_requests)):
        if size.memory:
            return Size(size.memory, size.v_cores, size.other or None)
    return Size(app.allocated_mb, app.allocated_v_cores) if app.running_containers == 1 else None


def _containers_label(requests: list[Request], usages: list[Usage]) -> str | None:
    """Where it asks for the most or, if it asks for nothing, where it holds the most besides its master."""
    if requests:
        largest = max(requests, key=lambda each: each.capability.memory * each.num_containers)
        if largest.node_label_expression is not None:
            return largest.node_label_expression
    memory, label = max(
        ((each.used.memory - each.am_used.memory, each.partition_name) for each in usages), default=(0, "")
    )
    return label if memory > 0 else None


def _with_master_label(recorded: RecordedApplication, app: App) -> RecordedApplication:
    if app.am_node_label_expression not in (None, recorded.label):
        recorded.master_label = app.am_node_label_expression
    return recorded
