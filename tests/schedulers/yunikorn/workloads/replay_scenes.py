"""Small workloads that each show one rule of the scheduler, with when each application ends."""

import json
from typing import NamedTuple

from tests.differential.yunikorn_workloads.cases import GPU, pod_size

REJECTED, NEVER = "rejected", "never"


class Scene(NamedTuple):
    config: str
    workload: list
    ends: list | dict
    """By version, where they differ."""
    nodes: tuple = ({"memory_mb": 65536, "vcores": 4},)


def config(*queues, root=(), **partition):
    top = {"name": "root", "submitacl": "*", "queues": list(queues), **dict(root)}
    return json.dumps({"partitions": [{"name": "default", "queues": [top], **partition}]})


def queue(name, *children, most=0, least=0, properties=(), **fields):
    resources = {key: {"vcore": str(cores)} for key, cores in (("max", most), ("guaranteed", least)) if cores}
    return {"name": name, "queues": list(children), "resources": resources, "properties": dict(properties), **fields}


def app(path, at=0, pods=1, cores=1, seconds=100, gpus=0, user="ann", groups=("staff",), **fields):
    stages = [{"size": pod_size(cores, 1, gpus), "seconds": [seconds] * pods}]
    who = {"user": user, "groups": list(groups), "tags": {"namespace": path}}
    return {"queue": f"root.{path}", "submitted": at, "stages": stages, **who, **fields}


def limit(key, name, cores=0, **fields):
    return {"limits": [{key: [name], **({"maxresources": {"vcore": str(cores)}} if cores else {}), **fields}]}


FULL = app("a", pods=4)
HOG = app("a", pods=4, seconds=1000)
TWO_NODES = ({"memory_mb": 65536, "vcores": 2},) * 2
NO_PREEMPTION = {"preemption": {"enabled": False}}
FAIR, FENCE = {"application.sort.policy": "fair"}, {"priority.policy": "fence"}

SCENES = {
    "max": Scene(config(queue("a", most=2)), [FULL], [200]),
    "max of a parent": Scene(
        config(queue("p", queue("a"), queue("b"), most=2)), [app("p.a", pods=2), app("p.b", 1)], [100, 200]
    ),
    "a pod above the max": Scene(config(queue("a", most=2)), [app("a", cores=3), app("a", 1)], [NEVER, 101]),
    "a limit for each user": Scene(
        config(queue("a", **limit("users", "*", 1))), [app("a", pods=2), app("a", 1, user="bob")], [200, 101]
    ),
    "a group shares its limit": Scene(
        config(queue("a", **limit("groups", "staff", 1))),
        [app("a"), app("a", 1, user="bob"), app("a", 2, user="cat", groups=["guests"])],
        [100, 200, 102],
    ),
    "running applications": Scene(config(queue("a", maxapplications=1)), [app("a"), app("a", 1)], [100, 200]),
    "running applications of a user, in all queues": Scene(
        config(queue("a"), queue("b"), root=limit("users", "ann", maxapplications=1)),
        [app("a"), app("b", 1), app("b", 2, user="bob")],
        [100, 200, 102],
    ),
    "fifo": Scene(config(queue("a")), [FULL, app("a", 1, 4), app("a", 2, 2)], [100, 200, 300]),
    "fair": Scene(config(queue("a", properties=FAIR)), [FULL, app("a", 1, 4), app("a", 2, 2)], [100, 300, 200]),
    "priority": Scene(config(queue("a")), [FULL, app("a", 1, 4), app("a", 2, 4, priority=5)], [100, 300, 200]),
    "priority switched off": Scene(
        config(queue("a", properties={"application.sort.priority": "disabled"})),
        [FULL, app("a", 1, 4), app("a", 2, 4, priority=5)],
        [100, 200, 300],
    ),
    "priority behind a fence": Scene(
        config(queue("a"), queue("b", properties=FENCE), queue("c", properties={"priority.offset": "1"})),
        [FULL, app("b", 1, 4, priority=5), app("c", 2, 4)],
        [100, 300, 200],
    ),
    "queues share by guarantee": Scene(
        config(queue("a"), queue("b", least=3), queue("c", least=1), **NO_PREEMPTION),
        [FULL, app("c", 1, 2), app("b", 2, 3)],
        [100, 300, 200],
    ),
    "a large pod reserves the node": Scene(
        config(queue("a")),
        [app("a"), app("a", 1), app("a", 2, cores=2), app("a", 10, 2, seconds=500)],
        [100, 101, 200, 601],
        TWO_NODES,
    ),
    "binpacking leaves room for a large pod": Scene(
        config(queue("a"), nodesortpolicy={"type": "binpacking"}),
        [app("a"), app("a", 1), app("a", 2, cores=2)],
        [100, 101, 102],
        TWO_NODES,
    ),
    "only one node has a GPU": Scene(
        config(queue("a")),
        [app("a", pods=2, gpus=1), app("a", 1)],
        [200, 101],
        (TWO_NODES[0], {**TWO_NODES[0], "resources": {GPU: 1}}),
    ),
    "a template": Scene(
        config(
            root={"childtemplate": {"resources": {"max": {"vcore": "1"}}}},
            placementrules=[{"name": "provided", "create": True}],
        ),
        [app("a", pods=2), app("p.b", pods=3)],
        [200, 300],
    ),
    "a gang waits for all its members": Scene(
        config(queue("a")), [app("a", pods=2), app("a", 1, 3, gang=True), app("a", 2, 2)], [100, 200, 300]
    ),
    "a gang above the max": Scene(config(queue("a", most=2)), [app("a", pods=3, gang=True)], [REJECTED]),
    "a gang in a fair queue": Scene(config(queue("a", properties=FAIR)), [app("a", gang=True)], [REJECTED]),
    "a gang times out": Scene(config(queue("a", **limit("users", "*", 2))), [app("a", pods=3, gang=True)], [1100]),
    "preemption": Scene(config(queue("a"), queue("b", least=2)), [HOG, app("b", 10, cores=2)], [1140, 140]),
    "preemption only up to the guarantee": Scene(
        config(queue("a"), queue("b", least=1, properties={"preemption.delay": "5s"})),
        [HOG, app("b", 10, 2)],
        [1215, 215],
    ),
    "no preemption below the victim's guarantee": Scene(
        config(queue("a", least=4), queue("b", least=2)), [HOG, app("b", 10)], [1000, 1100]
    ),
    "no preemption of a higher priority": Scene(
        config(queue("a"), queue("b", least=2)), [HOG | {"priority": 1}, app("b", 10)], [1000, 1100]
    ),
    "preemption behind a priority fence": Scene(
        config(queue("a", properties=FENCE), queue("b", least=2)), [HOG | {"priority": 1}, app("b", 10)], [1140, 140]
    ),
    "no preemption where it is disabled": Scene(
        config(queue("a", properties={"preemption.policy": "disabled"}), queue("b", least=2)),
        [HOG, app("b", 10)],
        [1000, 1100],
    ),
    "no preemption beyond a fence": Scene(
        config(queue("a"), queue("p", queue("b", least=2), properties={"preemption.policy": "fence"})),
        [HOG, app("p.b", 10)],
        [1000, 1100],
    ),
    "no preemption where the partition has none": Scene(
        config(queue("a"), queue("b", least=2), **NO_PREEMPTION), [HOG, app("b", 10)], [1000, 1100]
    ),
    "preemption under a parent at its max": Scene(
        config(queue("a"), queue("p", queue("b", least=1), queue("c"), most=2)),
        [app("p.c", pods=2, seconds=1000), app("a", 5, 2, seconds=1000), app("p.b", 10)],
        {"1.8.0": [1000, 2000, 1100], "1.9.0": [1140, 1005, 140]},
    ),
}
