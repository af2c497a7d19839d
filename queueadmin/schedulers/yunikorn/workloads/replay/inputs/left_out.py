"""What a replay leaves out, where it would change the figures of a config and its jobs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from queueadmin.core.document import QueueId
from queueadmin.core.paths import nearest, upwards
from queueadmin.core.snapshot import Environment
from queueadmin.core.workloads.replay.jobs import Job, NotModelled
from queueadmin.schedulers.yunikorn.allowances.caps import GROUPS, Caps
from queueadmin.schedulers.yunikorn.config import PartitionConfig, partition_name
from queueadmin.schedulers.yunikorn.document import YuniKornDocument
from queueadmin.schedulers.yunikorn.rules.limits import EVERYONE
from queueadmin.schedulers.yunikorn.running import Quota, nodes_of, started
from queueadmin.schedulers.yunikorn.workloads.replay.inputs.jobs import MOST_PODS, PodJob, TooMany, sizes_of
from queueadmin.schedulers.yunikorn.workloads.replay.queues import effect

BACKOFF = "application.unschedasks.backoff"
REFUSED_SHARE = 0.1
"""Of a queue's jobs. Where nodes with room refused the pods of more, the choice of nodes decides their waits."""


def left_out(document: YuniKornDocument, environment: Environment, jobs: Sequence[Job]) -> Iterator[NotModelled]:
    if any(isinstance(job, TooMany) for job in jobs):
        return iter([NotModelled(f"A replay takes at most {MOST_PODS:,} pods. Choose a shorter period.")])
    by_partition: dict[str, dict[str, list[Job]]] = defaultdict(lambda: defaultdict(list))
    for job in jobs:
        by_partition[partition_name(job.partition)][job.queue].append(job)
    affected: dict[str, set[QueueId]] = defaultdict(set)
    for name, by_queue in by_partition.items():
        if partition := document.partition(name):
            for message, path in _in_partition(partition, environment, by_queue):
                affected[message].add(QueueId(name, path))
    return (NotModelled(message, frozenset(queues)) for message, queues in affected.items())


def _in_partition(
    partition: PartitionConfig, environment: Environment, by_queue: dict[str, list[Job]]
) -> Iterator[tuple[str, str]]:
    loaded, caps = started(partition), Caps(partition, {})
    present = {name for node in nodes_of(partition.id, environment.nodes) for name in node.capacity}
    for path, jobs in by_queue.items():
        own = loaded[path].quota if path in loaded else None
        above = loaded.get(nearest(path, loaded))
        if int(effect(own or (above and above.template) or Quota(), BACKOFF)):
            yield f"The replay does not model {BACKOFF}, which makes YuniKorn skip applications for a while.", path
        subjects = (subject for each in upwards(path) for subject in caps.entries.get(each, ()))
        if any(key == GROUPS and name != EVERYONE for key, name in subjects) and any(
            job.groups is None and job.stages for job in jobs
        ):
            yield "A limit names groups, and the recording does not have the groups of every user.", path
        asked = {
            name for job in jobs for size in sizes_of(job) for name, amount in (size.other or {}).items() if amount
        }
        for name in sorted(asked - present):
            yield f"Pods asked for {name}, which none of the nodes has.", path
        if sum(isinstance(job, PodJob) and job.refused_by_nodes for job in jobs) > REFUSED_SHARE * len(jobs):
            yield "Pods waited because of node selectors, taints, affinities or volumes, which are not recorded.", path
