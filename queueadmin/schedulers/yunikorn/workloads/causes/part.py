"""YuniKorn behind the interface for the causes of waiting."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from math import inf

from queueadmin.core.document import QueueId
from queueadmin.core.parts.waiting import WaitingCauses
from queueadmin.core.snapshot import Environment, Node
from queueadmin.core.workloads.causes import Cause, CauseCode, Moment, Wait, lost_share
from queueadmin.core.workloads.recording import Pod, RecordedApplication, Sample
from queueadmin.schedulers.yunikorn.config import partition_name
from queueadmin.schedulers.yunikorn.document import YuniKornDocument
from queueadmin.schedulers.yunikorn.running import nodes_of
from queueadmin.schedulers.yunikorn.workloads.causes import kinds
from queueadmin.schedulers.yunikorn.workloads.causes.blame import Judge
from queueadmin.schedulers.yunikorn.workloads.causes.kinds import Kind
from queueadmin.schedulers.yunikorn.workloads.causes.limits import Configured, QueueLimits
from queueadmin.schedulers.yunikorn.workloads.causes.nodes import Nodes, Request
from queueadmin.schedulers.yunikorn.workloads.causes.usage import Usage
from queueadmin.schedulers.yunikorn.workloads.sizes import resources_of

MOST_PODS = 500
"""A file can have all the pods of a month in one application. Past this many, the mean of the sample is used."""
POLL_TAKES = 5
"""A sample has the time at which its poll began, so it can show pods that were asked for a few seconds later."""


class YuniKornWaiting(WaitingCauses[YuniKornDocument]):
    def waits(self, document: YuniKornDocument, environment: Environment, moment: Moment) -> list[Wait]:
        by_partition: defaultdict[str, list[tuple[RecordedApplication, Sample]]] = defaultdict(list)
        for each in moment:
            by_partition[each[0].partition].append(each)
        found: list[Wait] = []
        for name, own in by_partition.items():
            if waiting := [each for each in own if each[1].asked_containers]:
                judge = _judge(document, environment, partition_name(name), own)
                for application, sample in waiting:
                    found += _waits(judge, application, sample)
        return found

    def describe(self, cause: Cause) -> str:
        return kinds.describe(cause)

    def cannot_show(self, document: YuniKornDocument, environment: Environment) -> tuple[str, ...]:
        if environment.nodes is None:
            return (
                "Without --nodes, a pod that fits no node is not found, and a full cluster only if YuniKorn said so.",
            )
        return ()


def _configured(document: YuniKornDocument) -> dict[str, Configured]:
    return {partition.name: Configured(partition) for partition in document.partitions}


def _nodes(document: YuniKornDocument, nodes: tuple[Node, ...], live: bool) -> dict[str, Nodes]:
    return {each.name: Nodes(nodes_of(QueueId(each.name, ""), nodes), live=live) for each in document.partitions}


def _judge(document: YuniKornDocument, environment: Environment, partition: str, moment: Moment) -> Judge | None:
    if not (configured := document.derived(_configured).get(partition)):
        return None
    nodes = None
    if environment.nodes is not None:
        nodes = document.derived(_nodes, environment.nodes, environment.live is not None)[partition]
    return Judge(Usage(QueueLimits(configured, environment.live), moment), nodes)


def _waits(judge: Judge | None, application: RecordedApplication, sample: Sample) -> Iterator[Wait]:
    if judge is None:
        cause = Cause(CauseCode.UNKNOWN, Kind.NO_PARTITION, application.partition)
        yield Wait(application, cause, lost_share(sample))
        return
    pods = _waiting_pods(application, sample)
    unstarted = application.started is None or application.started > sample.at
    gathering = application.gang and (any(pod.placeholder for pod in pods) if pods else unstarted)
    # Placeholders do no work, so a gang loses all of its time until it is complete.
    weight = 1 if gathering else lost_share(sample)
    who = application.queue, application.user, application.groups, application.namespace
    for request, count in _requests(pods, sample).items():
        for cause, part in judge.blame(*who, request, sample.reason, unstarted and not sample.held_containers).items():
            told = cause
            if gathering:
                needed = sum(members for members, _ in application.gang or ())
                told = kinds.of_gang(cause, min(sample.held_containers, needed), needed)
            yield Wait(application, told, weight * part * count / sample.asked_containers)


def _waiting_pods(application: RecordedApplication, sample: Sample) -> list[Pod]:
    """Empty unless they agree with the sample."""
    if not application.pods or len(application.pods) > MOST_PODS:
        return []
    pods = [pod for pod in application.pods if pod.asked <= sample.at + POLL_TAKES and sample.at < _end_of_wait(pod)]
    return pods if sum(pod.count for pod in pods) == sample.asked_containers else []


def _end_of_wait(pod: Pod) -> float:
    return pod.started if pod.started is not None else inf if pod.ended is None else pod.ended


def _requests(pods: list[Pod], sample: Sample) -> Counter[Request]:
    found: Counter[Request] = Counter()
    for pod in pods:
        found[_request(pod.size.memory_mb, pod.size.vcores, pod.size.other)] += pod.count
    if not pods:
        count = sample.asked_containers
        other = {name: -(-amount // count) for name, amount in (sample.asked_other or {}).items()}
        found[_request(sample.asked_mb / count, sample.asked_vcores / count, other)] = count
    return found


def _request(memory_mb: float, vcores: float, other: dict[str, int] | None) -> Request:
    return tuple(each for each in resources_of(memory_mb, vcores, 1, other).items() if each[1])
