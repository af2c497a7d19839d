"""Seeded workloads for the real Capacity Scheduler, each with a config and a change to it.

They are messy on purpose: labels, priorities, uneven tasks, pauses, elastic and long-running applications, and kills.
"""

import random
from typing import NamedTuple

from queueadmin.core.snapshot import Environment, Node
from queueadmin.core.units import GB
from queueadmin.schedulers.yarn.tree import DOMINANT_CALCULATOR
from tests.real.yarn import scheduler_xml

NAMES = ("etl", "bi", "ml", "adhoc", "ops")
LABEL = "fast"
NODE_GB = 64
CHANGES = ("user-limit", "ceiling", "master-limit", "parallel-limit", "ordering", "shares", "queue-priority", "mapping")


class Case(NamedTuple):
    name: str
    nodes: tuple[Node, ...]
    site: dict[str, str]
    before: bytes
    after: bytes
    jobs: list[dict]
    poll_seconds: int
    seconds: int
    """For how long jobs are submitted."""
    earlier: bytes | None = None
    """The config of the first half of that time, if `before` only came then."""

    @property
    def environment(self):
        return Environment(self.nodes, self.site)


def nodes_of(plain, labelled=0):
    size = {"memory": NODE_GB * GB, "vcore": 32_000}
    return tuple(Node(f"node{number}", size, LABEL * (number >= plain)) for number in range(plain + labelled))


def case(seed, number, seconds=3600):
    rng = random.Random(f"replay {seed} {number}")
    plain, labelled = rng.randint(5, 9), rng.choice((0, 0, 2, 3))
    shares = _shares(rng, rng.sample(NAMES, rng.randint(3, 5)))
    settings = _settings(rng, shares, labelled)
    kind, target = CHANGES[number % len(CHANGES)], rng.choice(list(shares))
    is_busy = kind in ("shares", "queue-priority", "ordering")
    jobs = []
    for name, share in shares.items():
        load = rng.uniform(0.9, 1.4) if name == target else rng.uniform(0.6, 1.1) if is_busy else rng.uniform(0.3, 0.8)
        jobs += queue_jobs(rng, f"root.{name}", load * plain * NODE_GB * share / 100, seconds)
    for name in list(shares)[:2] if labelled else ():
        jobs += queue_jobs(rng, f"root.{name}", rng.uniform(0.2, 0.5) * labelled * NODE_GB, seconds, LABEL)
    before, after = rng.sample(_change(rng, kind, target, shares), 2)
    site = {
        "yarn.cluster.max-application-priority": "5",
        "yarn.resourcemanager.scheduler.monitor.enable": rng.choice(("true", "false", "false")),
    }
    configs = (scheduler_xml(settings | before), scheduler_xml(settings | after))
    nodes, poll_seconds = nodes_of(plain, labelled), rng.choice((15, 30, 60))
    return Case(f"{seed}-{number} {kind}", nodes, site, *configs, numbered(jobs), poll_seconds, seconds)


def numbered(jobs):
    ordered = sorted(jobs, key=lambda job: job["submitted"])
    return [job | {"id": f"app-{number}"} for number, job in enumerate(ordered, 1)]


def _shares(rng, names):
    shares = dict.fromkeys(names, 10)
    for _ in range(10 - len(names)):
        shares[rng.choice(names)] += 10
    return shares


def _settings(rng, shares, labelled):
    settings = {"root.queues": ",".join(shares), "maximum-am-resource-percent": rng.choice((0.2, 0.3, 0.5))}
    if rng.random() < 0.3:
        settings["resource-calculator"] = DOMINANT_CALCULATOR
    for name, share in shares.items():
        settings |= {
            f"root.{name}.capacity": share,
            f"root.{name}.user-limit-factor": rng.choice((2, 4, 10)),
            f"root.{name}.minimum-user-limit-percent": rng.choice((100, 100, 50, 25)),
            f"root.{name}.ordering-policy": rng.choice(("fifo", "fifo", "fair")),
        }
    if labelled:
        first = rng.choice((30, 50, 70))
        settings[f"root.accessible-node-labels.{LABEL}.capacity"] = 100
        for name, share in zip(shares, (first, 100 - first), strict=False):
            settings[f"root.{name}.accessible-node-labels.{LABEL}.capacity"] = share
    return settings


def _change(rng, kind, target, shares):
    """Two versions of some settings. Either can be the one that ran."""
    queue = f"root.{target}"
    other = max((name for name in shares if name != target), key=shares.get)
    moved = shares[other] - 5
    pairs = {
        "user-limit": (f"{queue}.user-limit-factor", rng.choice((0.4, 0.6, 1)), 10),
        "ceiling": (f"{queue}.maximum-capacity", shares[target], 100),
        "master-limit": (f"{queue}.maximum-am-resource-percent", rng.choice((0.01, 0.02)), 0.5),
        "parallel-limit": (f"{queue}.max-parallel-apps", rng.choice((2, 3, 4)), 50),
        "ordering": (f"{queue}.ordering-policy", "fifo", "fair"),
    }
    if kind in pairs:
        key, *values = pairs[kind]
        return [{key: value} for value in values]
    limited = {f"{queue}.maximum-capacity": shares[target]}
    rule = {"queue-mappings": f"u:{target}1:root.{other}", "queue-mappings-override.enable": "true"}
    return {
        "shares": [{}, {f"{queue}.capacity": shares[target] + moved, f"root.{other}.capacity": 5}],
        "queue-priority": [{}, {"root.ordering-policy": "priority-utilization", f"{queue}.priority": 5}],
        "mapping": [limited, limited | rule],
    }[kind]


def queue_jobs(rng, queue, gigabytes, seconds, label="", *, is_messy=True, width=None):
    """Jobs that need this much memory on average, in bursts."""
    users = [f"{queue.rpartition('.')[2]}{number}" for number in range(1, rng.randint(2, 6))]
    width = width or rng.choice((6, 12, 25))
    bursts = [rng.randrange(seconds) for _ in range(max(2, seconds // 1200))]
    jobs, left = [], gigabytes * 1024 * seconds
    while left > 0:
        submitted = rng.randrange(seconds) if rng.random() < 0.6 else rng.choice(bursts) + rng.randrange(300)
        job = {"user": rng.choice(users), "queue": queue, "label": label, "submitted": submitted % seconds}
        job |= {"master": [rng.choice((1024, 2048)), 1], "priority": rng.choice((0, 0, 0, 3)) * is_messy}
        jobs.append(job | _behaviour(rng, job["submitted"], width, seconds, rng.random() if is_messy else 1, is_messy))
        length = jobs[-1].get("killed", 10**9) - job["submitted"]
        for stage in jobs[-1]["stages"]:
            work = stage.get("work") or sum(min(each, length) for each in stage["seconds"])
            left -= work * stage["task"][0] + min(length, 100) * job["master"][0]
    return jobs


def _behaviour(rng, submitted, width, seconds, draw, is_messy):
    task = [rng.choice((1024, 2048, 2048, 4096, 4096, 8192)), rng.choice((1, 1, 2))]
    if draw < 0.03:
        service = {"task": [2048, 1], "seconds": [10**6] * rng.randint(1, 4)}
        return {"stages": [service], "killed": submitted + rng.randint(seconds // 3, seconds)}
    if draw < 0.25:
        most = rng.randint(2, 2 * width)
        return {"stages": [{"task": task, "most": most, "work": most * rng.randint(40, 250)}]}
    stages = []
    for _ in range(rng.choice((1, 1, 2, 3))):
        usual, spread = rng.randint(8 if is_messy else 30, 150), rng.choice((0, 0.2, 0.5)) * is_messy
        lengths = [max(1, round(usual * rng.lognormvariate(0, spread))) for _ in range(rng.randint(1, width))]
        stages.append({"task": task, "seconds": lengths, "pause": rng.choice((0, 0, 5, 20)) * is_messy})
    return {"stages": stages} | ({"killed": submitted + rng.randint(30, 400)} if draw < 0.29 else {})
