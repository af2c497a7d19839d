"""Seeded workloads for YuniKorn, each with a config before and after a change. A seed's family is fixed by its number.

`target` is the queue that the change is about. Where `cause` is set, that limit holds the target back, and the
config after is a known fix. A messy case adds what real clusters have: pods of unequal length, priorities, services,
applications that grow step by step or keep a few pods going, nodes of two sizes, and polls that were missed.
"""

import random

import yaml

from queueadmin.core.units import GB

SPAN = 1800
"""Applications are submitted during this many seconds."""
NAMES = ("etl", "bi", "ml", "web", "ops")
GPU = "nvidia.com/gpu"


def pod_size(cores, gigabytes, gpus=0):
    return {"memory": gigabytes * GB, "vcore": int(cores * 1000), **({GPU: gpus} if gpus else {})}


class Draft:
    """A case while its family shapes it. Amounts are shares of the cluster."""

    def __init__(self, seed, messy):
        self.random = chance = random.Random(f"{seed} {messy}")
        self.messy = messy
        self.nodes = [{"memory_mb": 65536, "vcores": 16} for _ in range(chance.randint(4, 8))]
        if messy:
            self.nodes += [{"memory_mb": 32768, "vcores": 8} for _ in range(2)]
        self.cores = sum(node["vcores"] for node in self.nodes)
        self.name, *self.others = chance.sample(NAMES, chance.randint(3, 4))
        self.queues = {name: {"name": name} for name in sorted((self.name, *self.others))}
        self.target = self.queues[self.name]
        if chance.random() < 0.7:
            weights = {name: chance.randint(2, 5) for name in self.queues}
            for name, weight in weights.items():
                self.bound(name, "guaranteed", 0.4 * weight / sum(weights.values()))
        self.root = {"name": "root", "submitacl": "*", "queues": list(self.queues.values())}
        self.paths = {name: f"root.{name}" for name in self.queues}
        if chance.random() < 0.3:
            nested = self.root["queues"][:2]
            self.root["queues"][:2] = [{"name": "team", "queues": nested}]
            self.paths |= {queue["name"]: f"root.team.{queue['name']}" for queue in nested}
        self.partition = {"name": "default", "preemption": {"enabled": chance.random() < 0.5}, "queues": [self.root]}
        if messy and chance.random() < 0.3:
            self.partition["nodesortpolicy"] = {"type": "binpacking"}
        self.applications = []

    def amount(self, share):
        cores = max(1, round(share * self.cores))
        return {"memory": f"{4 * cores}Gi", "vcore": str(cores)}

    def bound(self, name, key, share):
        self.queues[name].setdefault("resources", {})[key] = self.amount(share)

    def cap(self, share):
        self.bound(self.name, "max", share)
        if "guaranteed" in self.target["resources"]:
            self.bound(self.name, "guaranteed", 0.05)

    def limit(self, **fields):
        self.target["limits"] = [{"limit": "each", **fields}]

    def text(self):
        return yaml.safe_dump({"partitions": [self.partition]}, sort_keys=False)

    def load(self, share, others, **kinds):
        """The target's applications would use this share of the cores, and the other queues' together theirs."""
        self.submit(self.name, share, **kinds)
        for name in self.others:
            self.submit(name, others / len(self.others), gangs=0.1 if self.messy else 0)

    def submit(self, name, share, users=3, gangs=0.0, gpus=0):
        chance, work = self.random, share * self.cores * 1000 * SPAN
        if self.messy and chance.random() < 0.4:
            service = {"size": pod_size(1, 2), "seconds": [chance.randint(SPAN, 2 * SPAN)] * chance.randint(1, 2)}
            self._add(name, users, submitted=chance.randint(0, 60), driver=None, stages=[service])
        while work > 0:
            gang = chance.random() < gangs
            stages = [self._stage(gang, gpus) for _ in range(1 if gang else chance.randint(1, 2))]
            driver = pod_size(0.5, 1) if chance.random() < 0.5 else None
            stages[0]["pause"] = chance.randint(0, 8) if driver else 0
            priority = chance.choice((0, 0, 0, 10, 100)) if self.messy else 0
            at = chance.randint(0, SPAN)
            self._add(name, users, submitted=at, driver=driver, stages=stages, gang=gang, priority=priority)
            work -= sum(stage["size"]["vcore"] * sum(stage["seconds"]) for stage in stages)

    def _stage(self, gang, gpus):
        chance = self.random
        cores, count, seconds = chance.choice((1, 1, 2, 2, 3)), chance.randint(2, 10), chance.randint(40, 200)
        stage = {"size": pod_size(cores, cores * chance.choice((2, 4, 4)), gpus), "pause": chance.randint(0, 3)}
        spread = 0.4 if self.messy else 0
        count = min(count, 4) if gang else count
        stage["seconds"] = [round(seconds * chance.uniform(1 - spread, 1 + spread)) for _ in range(count)]
        if self.messy and not gang:
            stage |= chance.choice(({}, {}, {"parallel": chance.randint(2, 4)}, {"ramp": chance.randint(2, 10)}))
        return stage

    def _add(self, name, users, **fields):
        number = self.random.randrange(users)
        who = {"user": f"{name}{number}", "groups": ["staff" if number < 2 else "guests"]}
        self.applications.append({**who, "queue": self.paths[name], "tags": {"namespace": name}, **fields})


# A family shapes the config before, yields the cause or None, and then makes the change.


def ceiling(draft):
    draft.load(0.3, 0.25)
    draft.cap(draft.random.uniform(0.16, 0.25))
    yield "ceiling"
    draft.cap(draft.random.uniform(0.4, 0.8))


def user_limit(draft):
    draft.load(0.28, 0.25, users=2)
    draft.limit(users=["*"], maxresources=draft.amount(draft.random.uniform(0.09, 0.13)))
    yield "user-limit"
    draft.limit(users=["*"], maxresources=draft.amount(draft.random.uniform(0.25, 0.5)))


def group_limit(draft):
    draft.load(0.35, 0.2)
    draft.limit(groups=["staff"], maxresources=draft.amount(draft.random.uniform(0.13, 0.19)))
    yield "user-limit"
    draft.limit(groups=["staff"], maxresources=draft.amount(draft.random.uniform(0.35, 0.6)))


def parallel_limit(draft):
    draft.load(0.3, 0.25)
    draft.target["maxapplications"] = 2
    yield "parallel-limit"
    draft.target["maxapplications"] = draft.random.randint(5, 12)


def user_parallel_limit(draft):
    draft.load(0.3, 0.25, users=2)
    draft.limit(users=["*"], maxapplications=1)
    yield "parallel-limit"
    draft.limit(users=["*"], maxapplications=draft.random.randint(3, 6))


def wrong_fix(draft):
    draft.load(0.28, 0.25, users=2)
    draft.limit(users=["*"], maxresources=draft.amount(draft.random.uniform(0.09, 0.13)))
    draft.cap(0.4)
    yield None
    draft.cap(0.9)


def lower_ceiling(draft):
    draft.load(0.3, 0.35)
    draft.cap(0.8)
    yield None
    draft.cap(draft.random.uniform(0.18, 0.3))


def lower_user_limit(draft):
    draft.load(0.3, 0.35)
    yield None
    draft.limit(users=["*"], maxresources=draft.amount(draft.random.uniform(0.08, 0.14)))


def ordering(draft):
    draft.load(0.35, 0.3)
    draft.cap(draft.random.uniform(0.22, 0.33))
    yield None
    draft.target["properties"] = {"application.sort.policy": "fair"}


def guaranteed(draft):
    draft.load(0.45, 0.65)
    for name in draft.queues:
        draft.bound(name, "guaranteed", 0.08 if name == draft.name else 0.28)
    yield None
    for name in draft.queues:
        draft.bound(name, "guaranteed", 0.6 if name == draft.name else 0.1)


def priority(draft):
    draft.load(0.4, 0.7)
    yield None
    fence = draft.random.choice(({}, {"priority.policy": "fence"}))
    draft.target["properties"] = {"priority.offset": draft.random.choice(("500", "-500")), **fence}


def gangs(draft):
    draft.load(0.25, 0.35, gangs=0.8)
    draft.cap(draft.random.uniform(0.2, 0.24))
    yield "ceiling"
    draft.cap(draft.random.uniform(0.4, 0.7))


def preemption(draft):
    draft.load(0.2, 0.9)
    for application in draft.applications:
        if application["tags"]["namespace"] != draft.name:
            for stage in application["stages"]:
                stage["seconds"] = [4 * each for each in stage["seconds"]]
    others = [each for each in draft.applications if each["tags"]["namespace"] != draft.name]
    draft.applications = [each for each in draft.applications if each not in others] + others[::3]
    for name in draft.queues:
        draft.bound(name, "guaranteed", 0.5 if name == draft.name else 0.12)
    draft.partition["preemption"] = {"enabled": False}
    yield None
    draft.partition["preemption"] = {"enabled": True}
    draft.target["properties"] = {"preemption.delay": draft.random.choice(("5s", "30s"))}


def template(draft):
    draft.paths = {name: f"root.{name}" for name in draft.queues}
    draft.load(0.3, 0.3)
    del draft.root["queues"]
    draft.partition["placementrules"] = [{"name": "tag", "value": "namespace", "create": True}]
    draft.root["childtemplate"] = {"resources": {"max": draft.amount(draft.random.uniform(0.18, 0.25))}}
    yield "ceiling"
    draft.root["childtemplate"] = {"resources": {"max": draft.amount(draft.random.uniform(0.4, 0.6))}}


def new_rule(draft):
    draft.load(0.3, 0.25)
    draft.cap(draft.random.uniform(0.18, 0.25))
    yield None
    moved = {"name": "fixed", "value": draft.paths[draft.others[0]], "filter": {"users": [f"{draft.name}0"]}}
    draft.partition["placementrules"] = [moved, {"name": "provided"}]


def gpus(draft):
    for node in draft.nodes[: len(draft.nodes) * 2 // 3]:
        node["resources"] = {GPU: 6}
    draft.load(0.22, 0.3, gpus=1)
    draft.target["resources"] = {"max": {GPU: str(round(draft.cores * 0.09))}}
    yield "ceiling"
    draft.target["resources"] = {"max": {GPU: str(round(draft.cores * 0.22))}}


FAMILIES = (
    *(ceiling, user_limit, group_limit, parallel_limit, user_parallel_limit, wrong_fix, lower_ceiling),
    *(lower_user_limit, ordering, guaranteed, priority, gangs, preemption, template, new_rule, gpus),
)


def generate(seed, *, messy=False):
    draft, family = Draft(seed, messy), FAMILIES[seed % len(FAMILIES)]
    steps = family(draft)
    cause, before = next(steps), draft.text()
    next(steps, None)
    in_order = sorted(draft.applications, key=lambda application: application["submitted"])
    gap = draft.random.randrange(0, SPAN, 30)
    return {
        "id": f"{'messy' if messy else 'plain'}-{seed}",
        "family": family.__name__.replace("_", "-"),
        "target": draft.paths[draft.name],
        "cause": cause,
        "cluster": {"nodes": draft.nodes},
        "before": before,
        "after": draft.text(),
        "workload": [{"id": f"app-{number}", **each} for number, each in enumerate(in_order, 1)],
        "missed": [[gap + 1, gap + 119]] if messy else [],
    }
